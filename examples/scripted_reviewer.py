"""Plays the reviewer in `go-loop demo`. It is a script, not a model: it tries each criterion."""

import json
import re
import runpy
import sys
from pathlib import Path

CRITERION = re.compile(r'^> (\d+)\. slug\("(.*)"\) is "(.*)"$', re.MULTILINE)


def test_of(title: str) -> str:
    """The test that has this input, if there is one."""
    for test in Path("test_slugs.py").read_text().split("def ")[1:]:
        if ascii(title) in test:
            return f"test_slugs.py::{test.partition('(')[0]}"
    return ""


def judge(title: str, expected: str) -> dict[str, str]:
    found = runpy.run_path("slugs.py")["slug"](title)
    last_line = len(Path("slugs.py").read_text().splitlines())
    return {
        "verdict": "met" if found == expected else "unmet",
        "evidence": f"slugs.py:{last_line}",
        "test": test_of(title),
        "reason": f'It gives "{found}".',
    }


def main() -> None:
    criteria = CRITERION.findall(sys.stdin.buffer.read().decode())
    rows = [{"n": int(n), **judge(title, expected)} for n, title, expected in criteria]
    print(json.dumps({"criteria": rows}))


if __name__ == "__main__":
    main()
