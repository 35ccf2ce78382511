"""The real Claude Code, in print mode or in a terminal, talking to the scripted model."""

import json
import shlex
import time
from pathlib import Path

from tests.support.model import Model
from tests.support.sandbox import REPO, wait_for


class Host:
    def __init__(self, box):
        self.box, self.model = box, Model()
        self.flags = ["--plugin-dir", str(REPO), "--allowedTools", "Bash,Edit,Write,Read"]
        self._socket = Path(box.env["TMPDIR"], "tmux")
        box.env["ANTHROPIC_BASE_URL"] = self.model.url
        trusted = {str(box.project): {"hasTrustDialogAccepted": True}}
        (box.home / ".claude.json").write_text(
            json.dumps({"hasCompletedOnboarding": True, "projects": trusted})
        )

    def close(self):
        if self._socket.exists():
            self._tmux("kill-server")
        self.model.shutdown()
        self.model.server_close()

    def send(self, prompt, *script, flags=(), cwd=None):
        """One `claude -p` session. Returns all the text in its stream of events."""
        self.model.script += script
        output = ("-p", "--output-format", "stream-json", "--verbose")
        result = self.box.run("claude", *self.flags, *output, *flags, "--", prompt, cwd=cwd)
        self.events = [json.loads(line) for line in result.stdout.splitlines()]
        return "\n".join([*_strings(self.events), result.stderr])

    def open_terminal(self, *flags):
        command = shlex.join(["claude", *self.flags, "--permission-mode", "default", *flags])
        self._tmux("new-session", "-d", "-x", "160", "-y", "200", command)
        self.wait_to_see("❯")

    def type(self, text):
        self._tmux("send-keys", "-l", text)
        self.wait_to_see(text[-20:])
        time.sleep(0.3)  # an Enter that comes at once is taken as part of a paste
        self.press("Enter")

    def press(self, key):
        self._tmux("send-keys", key)

    def screen(self):
        return self._tmux("capture-pane", "-p", "-J", "-S", "-").stdout

    def wait_to_see(self, text):
        try:
            wait_for(lambda: text in self.screen())
        except AssertionError:
            raise AssertionError(f"{text!r} is not on the screen:\n{self.screen()}") from None

    def _tmux(self, *words):
        return self.box.run("tmux", "-u", "-S", self._socket, *words)


def _strings(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)
