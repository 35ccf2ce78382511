"""What each hook costs, as `hooks.json` launches it."""

import json

from benchmarks.measure import ENDLESS, row, scratch
from tests.support import project

ROUNDS = 100
TASK = "polish the widget"
TRANSCRIPT_LINE = json.dumps({"type": "assistant", "message": {"content": "x" * 950}}) + "\n"


def main() -> None:
    with scratch() as session:
        row("Stop, no loop", session, "Stop", "", ROUNDS)
        row("PostToolUse, no loop", session, "PostToolUse", "", ROUNDS)
        session.go(f"{TASK} --completion-promise DONE {ENDLESS}")
        for label, lines in (("10 KB", 10), ("100 MB", 100_000)):
            session.transcript.write_text(TRANSCRIPT_LINE * lines)
            row(f"Stop that re-feeds, {label} transcript", session, "Stop", TASK, ROUNDS)
        row("PostToolUse in a live loop, nothing to report", session, "PostToolUse", "", ROUNDS)
        print(f"Copies of the prompt in a re-feed: {json.dumps(session.stop().raw).count(TASK)}")
    with scratch() as session:
        project.make(session.box, 10)
        session.go(f"{project.PRD} {ENDLESS}")
        row("PostToolUse in a PRD loop, nothing to report", session, "PostToolUse", "", ROUNDS)
        row("Stop in a PRD loop, nothing claimed", session, "Stop", "Not done yet", ROUNDS // 4)


if __name__ == "__main__":
    main()
