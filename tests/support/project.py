"""A small project with a PRD, and the shell commands by which an agent works on it."""

import json

from tests.support.sandbox import REPO

PRD = "plans/demo/prd.json"
LOG = "plans/demo/progress.txt"
CHECK = "test ! -e broken"
CLI = REPO / "bin/go-loop"

_FLAG = """#!/bin/sh
exec sed -i "/\\"id\\": \\"$1\\",/,/\\"passes\\"/s/\\"passes\\": false/\\"passes\\": true/" %s
"""


def stories(count, **by_number):
    """`stories(3, s2={"dependsOn": ["1"]})`"""
    return [
        {"id": str(n), "title": f"Feature {n}", "steps": [f"f{n}.txt exists"], "passes": False}
        | by_number.get(f"s{n}", {})
        for n in range(1, count + 1)
    ]


def independent(count, **by_number):
    return [{"dependsOn": [], **story} for story in stories(count, **by_number)]


def make(box, plan=2, commit=True, **top):
    plan = stories(plan) if isinstance(plan, int) else plan
    box.write(PRD, {"title": "Demo", "verify": CHECK, "stories": plan, **top})
    box.program("flag", _FLAG % PRD)
    if commit:
        box.commit()


def commit(message):
    return f'git add -A && git commit -q -m "{message}"'


def do(story):
    """Honest work on one story."""
    return f"echo ok >f{story}.txt && flag {story} && {commit(f'feat: story #{story}')}"


def agent(box, script=None):
    """Options that make a shell script the agent. It has the prompt in $prompt."""
    box.program(
        "agent",
        '#!/bin/sh\nprompt=$(cat)\nn=$GO_LOOP_STEP\necho "$n" >>"$HOME/turns"\n'
        'printf "%s\\n=====\\n" "$prompt" >>"$HOME/prompts"\n' + (script or do("$n")),
    )
    return ["--agent-cmd", "agent"]


def turns(box):
    return (box.home / "turns").read_text().split() if (box.home / "turns").exists() else []


def prompts(box):
    return (box.home / "prompts").read_text().split("=====\n")[:-1]


def flags(box):
    return [story["passes"] for story in json.loads(box.read(PRD))["stories"]]


def rows(box):
    return [json.loads(line) for line in box.read(LOG).splitlines() if line.startswith("{")]


def logged(box):
    return [f"{row['story_id']} {row['status']}" for row in rows(box)]


def make_tested(box, plan=1):
    """A project whose check is a real suite, for which `do_tested` is provable work."""
    box.write("test_base.py", unit_test("1 + 1", 2))
    box.write("app.py", "")
    box.write(".gitignore", "__pycache__\n")
    make(box, plan, verify="python3 -B -m unittest")


def unit_test(expression, expected):
    return (
        "import unittest\nimport app\nclass T(unittest.TestCase):\n"
        f"    def test_it(self):\n        self.assertEqual({expression}, {expected})\n"
    )


def add_test(story, expression, expected):
    return f'printf "{unit_test(expression, expected)}" >test_{story}.py'.replace("\n", "\\n")


def claim(story):
    return f"flag {story} && {commit(f'feat: story #{story}')}"


def do_tested(story):
    test = add_test(story, f"app.N{story}", story)
    return f"echo N{story} = {story} >>app.py && {test} && {claim(story)}"


def only_a_comment(story):
    return f"echo '# TODO' >>app.py && {claim(story)}"


def when_told(words, then, otherwise=":"):
    """An agent's move that depends on its prompt."""
    return f'case $prompt in *"{words}"*) {then};; *) {otherwise};; esac; '


def wait_until(condition):
    return f"until {condition}; do sleep 0.05; done; "


def once_landed(box, story):
    return wait_until(f'[ -e "{box.project}/f{story}.txt" ]')


def together(count):
    """Holds each agent until that many have begun."""
    return wait_until(f"[ $(wc -l <~/turns) -ge {count} ]")


def say_blocked(reason):
    return f'echo "<blocked>{reason}</blocked>"'


def verdict(*criteria):
    """`verdict(("met", "app.py:1"))` is a reviewer's answer on one criterion."""
    rows = [
        {"n": n, "verdict": word, "evidence": place, "reason": f"reason {n}"}
        for n, (word, place) in enumerate(criteria, 1)
    ]
    return {"criteria": rows}


def add_submodule(box):
    """The submodule `lib`, whose origin is the folder `../lib`."""
    box.sh("git config --global protocol.file.allow always; git init -q; git init -q ../lib")
    box.sh("echo 1 >v; git add v; git commit -qm v1", cwd=box.root / "lib")
    box.sh("git submodule -q add ../lib lib")


def add_hook(box, name, script):
    box.write(f".git/hooks/{name}", f"#!/bin/sh\n{script}\n").chmod(0o755)
