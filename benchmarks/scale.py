"""The same hooks on a job of two sizes, the second ten times the first."""

import json

from benchmarks.measure import ENDLESS, row, scratch
from tests.support import project
from tests.support.hooks import Session

ROUNDS = 5


def measure(label: str, session: Session) -> None:
    def do_a_story(number: int) -> None:
        session.box.sh(project.do(number + 1))

    row(f"{label}: PostToolUse", session, "PostToolUse", "", ROUNDS)
    row(f"{label}: Stop that passes a story", session, "Stop", "passed", ROUNDS, do_a_story)


def main() -> None:
    for count in (500, 5000):
        with scratch() as session:
            project.make(session.box, count)
            session.go(f"{project.PRD} {ENDLESS}")
            measure(f"{count:,} stories", session)
    for count in (5000, 50_000):
        with scratch() as session:
            for number in range(count):
                session.box.write(f"src/{number // 100}/{number}.py", f"x = {number}\n")
            project.make(session.box, 10)
            session.go(f"{project.PRD} {ENDLESS}")
            measure(f"{count:,} files", session)
    for count in (2000, 20_000):
        with scratch() as session:
            project.make(session.box, 10)
            for number in range(count):
                session.box.write(f"data/{number // 100}/{number}.txt", f"{number}\n")
            session.go(f"{project.PRD} {ENDLESS}")
            row(f"{count:,} untracked files: Stop, nothing claimed", session, "Stop", "#1", ROUNDS)
    for count in (1000, 10_000):
        with scratch() as session:
            project.make(session.box, 10)
            session.go(f"{project.PRD} {ENDLESS}")
            [events] = session.box.project.glob(".git/go-loop/runs/*/events.jsonl")
            with open(events, "a") as file:
                file.write((json.dumps({"kind": "tool", "text": "Read a.py"}) + "\n") * count)
            measure(f"{count:,} events", session)


if __name__ == "__main__":
    main()
