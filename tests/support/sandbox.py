"""A scratch home and project, with an environment built from nothing."""

import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

from go_loop.engine.report import details
from go_loop.runs.lookup import latest
from go_loop.store.place import locate
from go_loop.store.records import Records
from go_loop.system.processes import start_time

REPO = Path(__file__).resolve().parents[2]
TOOLS = Path(os.environ.get("GO_LOOP_TEST_TOOLS") or sys.exit("Run the tests with scripts/test."))
LONG = bool(os.environ.get("GO_LOOP_TEST_LONG"))
_PROGRAMS = {
    name: shutil.which(name, path=f"{os.environ['PATH']}:/usr/sbin")
    for name in [
        "git",
        "tmux",
        "node",
        "npm",
        "npx",
        "go",
        "cargo",
        "rustc",
        "rustdoc",
        "make",
        "mosquitto",
    ]
}
_OUR_OWN = {name: TOOLS / name for name in ("claude", "codex", "opencode", "gh")}
_RUSTUP_HOME = os.environ.get("RUSTUP_HOME", str(Path.home() / ".rustup"))

# Stands in for the system's crontab program, so that no test can reach a real table.
_CRONTAB = """#!/bin/sh
table="$HOME/crontab"
case $1 in
    -l) cat "$table" 2>/dev/null || { echo "no crontab for test" >&2; exit 1; } ;;
    -r) rm "$table" ;;
    *) cat "$1" >"$table" ;;
esac
"""


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)
    return found


class Sandbox:
    def __init__(self, root):
        self.root = root
        self.home, self.project, self.bin = root / "home", root / "my project", root / "bin"
        for folder in (self.home, self.project, self.bin):
            folder.mkdir(parents=True)
        # Our own claude is first on the PATH, and its API is a closed loopback port
        # until a test starts a scripted model.
        self.env = {
            "PATH": f"{self.bin}:/usr/bin:/bin",
            "HOME": str(self.home),
            "LANG": "C.UTF-8",
            "TERM": "xterm-256color",
            "RUSTUP_HOME": _RUSTUP_HOME,
            "GO_LOOP_PYTHON": sys.executable,
            "GO_LOOP_NO_NOTIFY": "1",
            "ANTHROPIC_BASE_URL": "http://127.0.0.1:9",
            "ANTHROPIC_AUTH_TOKEN": "scripted",
            "DISABLE_AUTOUPDATER": "1",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "CLAUDE_CODE_MAX_RETRIES": "0",
            "GH_NO_UPDATE_NOTIFIER": "1",
            "DO_NOT_TRACK": "1",
        }
        for name, path in (_PROGRAMS | _OUR_OWN).items():
            (self.bin / name).symlink_to(path)
        for name in ("python", "python3"):
            self.program(name, f'#!/bin/sh\nexec "{sys.executable}" "$@"\n')
        self.program("pytest", f'#!/bin/sh\nexec "{Path(sys.executable).parent}/pytest" "$@"\n')
        self.program("crontab", _CRONTAB)
        self.program("launchctl", "#!/bin/sh\n")
        self.configure("")
        self.point_gh_at(root / "no-github")
        (self.home / ".gitconfig").write_text(
            "[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n"
        )

    def program(self, name, text):
        (self.bin / name).unlink(missing_ok=True)
        (self.bin / name).write_text(text)
        (self.bin / name).chmod(0o755)

    def write(self, name, content):
        path = self.project / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content if isinstance(content, str) else json.dumps(content, indent=2))
        return path

    def read(self, name):
        return (self.project / name).read_text()

    def run(self, *argv, stdin="", cwd=None, env=None, timeout=180):
        return subprocess.run(
            [str(word) for word in argv],
            input=stdin,
            cwd=cwd or self.project,
            env={**self.env, **(env or {})},
            capture_output=True,
            text=True,
            timeout=timeout,
        )

    def sh(self, command, cwd=None):
        result = self.run("sh", "-ec", command, cwd=cwd)
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout.strip()

    def commit(self, message="start"):
        self.sh("git init -q; git add -A")
        assert self.run("git", "commit", "-q", "--allow-empty", "-m", message).returncode == 0

    def cli(self, *words, **options):
        return self.run("sh", REPO / "bin/go-loop", *words, **options)

    def json(self, *words):
        result = self.cli(*words, "--json")
        assert result.stdout, result.stderr
        return json.loads(result.stdout)

    def spawn(self, *words, env=None):
        return subprocess.Popen(
            ["sh", str(REPO / "bin/go-loop"), *words],
            cwd=self.project,
            env={**self.env, **(env or {})},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )

    def status(self):
        """As `go-loop status --json` gives it, without the cost of a process."""
        run = latest(Records(locate(self.project)))
        return details(run, time.time()) if run else {"status": None}

    def configure(self, text, review="never"):
        """Reviews are off unless a test is about them, since each starts another `claude`."""
        path = self.home / ".config/go-loop/config.toml"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f'review = "{review}"\n{text}')

    def point_gh_at(self, socket):
        """`gh` sends every request to this Unix socket, whichever host it is meant for."""
        path = self.home / ".config/gh/config.yml"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f'version: "1"\nhttp_unix_socket: {json.dumps(str(socket))}\n')

    def pid_in(self, name):
        """Waits for a process to write its id to this file in the home folder."""
        path = self.home / name
        return int(wait_for(lambda: path.exists() and path.read_text().strip()))


def is_running(pid):
    return start_time(pid) is not None
