import random
import time

import pytest

from tests.support import project
from tests.support.hooks import STATE, Session, finish
from tests.support.project import PRD, do, flags, logged
from tests.support.sandbox import LONG


@pytest.mark.long(but_first=1)
@pytest.mark.parametrize("seed", range(100 if LONG else 4))
def test_cancel_wins_against_stop_and_post_tool_use(box, session, seed):
    project.make(box, 3)
    session.go(PRD)
    box.sh(do(1))
    cancel = box.spawn("cancel")
    time.sleep(random.Random(seed).uniform(0, 0.4))
    hooks = [session.launch(event) for event in ("PostToolUse", "Stop", "PostToolUse")]
    answers = [finish(hook) for hook in hooks]
    assert cancel.wait() == 0
    status = box.status()
    assert (status["status"], (box.project / STATE).exists()) == ("cancelled", False)
    assert status["iteration"] == 1 + bool(answers[1].fed)
    assert status["done"] == logged(box).count("1 PASSED") == sum(flags(box))
    assert not session.stop().fed


def test_of_racing_starts_one_gets_the_tree(box):
    box.commit()
    arguments = {"command_name": "go-loop:go", "command_args": "x --completion-promise X"}
    hooks = [Session(box, f"s{n}").launch("UserPromptExpansion", **arguments) for n in range(5)]
    assert sum(bool(finish(hook).fed) for hook in hooks) == len(box.json("list")) == 1
