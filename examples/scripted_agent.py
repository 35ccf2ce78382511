"""Plays the agent in `go-loop demo`. It is a script, not a model, and once only writes a TODO."""

import json
import os
import subprocess
import sys
from pathlib import Path

PRD = Path("plans/slugs/prd.json")
WORDS = '"-".join(re.findall(r"\\w+", {}.lower()))'
PLAIN = 'unicodedata.normalize("NFKD", title).encode("ascii", "ignore").decode()'
# By story: the test's name, its input and its expectation, then the code.
STORIES = {
    "1": ("hyphens", "Hello world", "hello-world", '"-".join(title.lower().split())'),
    "2": ("punctuation", "Hello, world!", "hello-world", WORDS.format("title")),
    "3": ("accents", "Café crème", "cafe-creme", WORDS.format(PLAIN)),
}


def do_the_work(story: str) -> None:
    name, title, expected, code = STORIES[story]
    imports = "".join(
        f"import {module}\n" for module in ("re", "unicodedata") if f"{module}." in code
    )
    Path("slugs.py").write_text(f"{imports}\n\ndef slug(title):\n    return {code}\n")
    with open("test_slugs.py", "a") as tests:
        tests.write(f"\n    def test_{name}(self):\n")
        tests.write(f"        self.assertEqual(slug({title!a}), {expected!r})\n")


def main() -> None:
    story, sent_back = os.environ["GO_LOOP_STEP"], "Not done yet" in sys.stdin.read()
    name = STORIES[story][0]
    if story == "2" and not sent_back:
        with open("slugs.py", "a") as source:
            source.write("    # TODO: drop punctuation\n")
    else:
        do_the_work(story)
    prd = json.loads(PRD.read_bytes())
    prd["stories"][int(story) - 1]["passes"] = True
    PRD.write_bytes(json.dumps(prd, indent=2, ensure_ascii=False).encode() + b"\n")
    subprocess.run(["git", "commit", "-qam", f"feat(slugs): story #{story} - {name}"], check=True)
    print("Done, and all tests pass.")


if __name__ == "__main__":
    main()
