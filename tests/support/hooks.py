"""The hooks, launched as `hooks.json` says but without Claude Code, for the many small cases."""

import json
import os
import subprocess

from tests.support.sandbox import REPO

STATE = ".claude/go-loop.local.md"
_HOOKS = json.loads((REPO / "hooks/hooks.json").read_text())["hooks"]
COMMANDS = {event: entries[0]["hooks"][0]["command"] for event, entries in _HOOKS.items()}
COMMANDS["timer"] = _HOOKS["Stop"][0]["hooks"][1]["command"]


class Answer:
    def __init__(self, text):
        self.raw = json.loads(text) if text else {}
        context = self.raw.get("hookSpecificOutput", {}).get("additionalContext", "")
        self.fed = context or self.raw.get("reason", "")
        self.shown = self.raw.get("systemMessage", "") + self.raw.get("stopReason", "")
        self.halts = self.raw.get("continue") is False


class Session:
    def __init__(self, box, name="session-1", pid=None):
        self.box, self.name, self.cwd, self.turn = box, name, box.project, "turn-1"
        self.transcript = box.home / f"{name}.jsonl"
        self.env = {
            "CLAUDE_PLUGIN_ROOT": str(REPO),
            "CLAUDE_PROJECT_DIR": str(box.project),
            "CLAUDE_PID": str(pid or os.getpid()),
        }

    def payload(self, event, **fields):
        return {
            "session_id": self.name,
            "prompt_id": self.turn,
            "cwd": str(self.cwd),
            "transcript_path": str(self.transcript),
            "hook_event_name": event,
            **fields,
        }

    def launch(self, event, **fields):
        read, write = os.pipe()
        os.write(write, json.dumps(self.payload(event, **fields)).encode())
        os.close(write)
        with open(read) as stdin:
            return subprocess.Popen(
                ["/bin/sh", "-c", COMMANDS[event]],
                cwd=self.cwd,
                env={**self.box.env, **self.env},
                stdin=stdin,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                start_new_session=True,
            )

    def fire(self, event, **fields):
        return finish(self.launch(event, **fields))

    def command(self, name, text=""):
        return self.fire("UserPromptExpansion", command_name=f"go-loop:{name}", command_args=text)

    def go(self, text=""):
        return self.command("go", text)

    def tool(self, command=":", **fields):
        self.box.sh(command, cwd=self.cwd)
        return self.fire("PostToolUse", tool_name="Bash", tool_input={"command": command}, **fields)

    def stop(self, message="Done.", **fields):
        return self.fire("Stop", last_assistant_message=message, **fields)

    def work(self, command, message="Done."):
        self.tool(command)
        return self.stop(message)

    def queue(self, operation, content=None):
        row = {"type": "queue-operation", "operation": operation}
        with open(self.transcript, "a") as file:
            print(json.dumps(row | ({"content": content} if content else {})), file=file)


def finish(process):
    output, errors = process.communicate(timeout=120)
    assert process.returncode == 0, errors
    return Answer(output.decode())
