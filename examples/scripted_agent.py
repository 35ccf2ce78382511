"""Plays the agent in `go-loop demo`. It is a script, not a model, and once does half a story."""

import json
import os
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

PRD = Path("plans/slugs/prd.json")
ACCENTS = 'title = unicodedata.normalize("NFKD", title).encode("ascii", "ignore").decode()'
APOSTROPHES = 'title = title.replace("\'", "")'
WORDS = 'return "-".join(re.findall(r"\\w+", title.lower()))'


class Work(NamedTuple):
    name: str
    title: str  # The input of its test.
    expected: str
    code: list[str]


FIRST_TRY = {
    "1": Work("hyphens", "Hello world", "hello-world", ['return "-".join(title.lower().split())']),
    "2": Work("punctuation", "Hello, world!", "hello-world", [WORDS]),
    "3": Work("accents", "Café crème", "cafe-creme", [ACCENTS, APOSTROPHES, WORDS]),
}
THE_OTHER_HALF = Work("apostrophes", "Don't panic", "dont-panic", [APOSTROPHES, WORDS])


def write(work: Work) -> None:
    body = "".join(f"    {line}\n" for line in work.code)
    imports = "".join(f"import {name}\n" for name in ("re", "unicodedata") if f"{name}." in body)
    Path("slugs.py").write_text(f"{imports}\n\ndef slug(title):\n{body}")
    with open("test_slugs.py", "a") as tests:
        tests.write(f"\n    def test_{work.name}(self):\n")
        tests.write(f"        self.assertEqual(slug({work.title!a}), {work.expected!r})\n")


def main() -> None:
    story = os.environ["GO_LOOP_STEP"]
    was_sent_back = "Not done yet" in sys.stdin.read()
    work = THE_OTHER_HALF if was_sent_back else FIRST_TRY[story]
    write(work)
    prd = json.loads(PRD.read_bytes())
    prd["stories"][int(story) - 1]["passes"] = True
    PRD.write_bytes(json.dumps(prd, indent=2, ensure_ascii=False).encode() + b"\n")
    subject = f"feat(slugs): story #{story} - {work.name}"
    subprocess.run(["git", "commit", "-qam", subject], check=True)
    print("Done, and all tests pass.")


if __name__ == "__main__":
    main()
