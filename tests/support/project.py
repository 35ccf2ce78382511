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
