"""A check whose keeper was killed together with go-loop."""

import os
import signal

import psutil
import pytest

from tests.support import project
from tests.support.project import PRD, agent, independent
from tests.support.sandbox import is_running

HANGS = "[ ! -e f1.txt ] || { echo $$ >~/check; exec sleep 99; }"


def orphan_the_check(box):
    check = psutil.Process(box.pid_in("check"))
    keeper = check.parent()
    go_loop = keeper.parent()
    go_loop.suspend()
    for process in (keeper, go_loop):
        os.kill(process.pid, signal.SIGKILL)
    return check.pid


@pytest.mark.long(but_first=1)
@pytest.mark.parametrize("jobs", ["1", "2"])
def test_a_cancel_ends_the_runners_check(box, jobs):
    project.make(box, independent(1), verify=HANGS)
    runner = box.spawn("run", PRD, "--jobs", jobs, *agent(box))
    check = orphan_the_check(box)
    runner.wait()
    assert is_running(check)
    box.cli("cancel")
    assert not is_running(check)


@pytest.mark.long
@pytest.mark.parametrize("ending", ["clear", "cancel"])
def test_the_end_of_a_sessions_run_ends_its_check(box, session, ending):
    project.make(box, 1, verify=HANGS)
    session.go(PRD)
    session.tool(project.do(1))
    hook = session.launch("Stop", last_assistant_message="Done.")
    check = orphan_the_check(box)
    hook.communicate()
    assert is_running(check)
    if ending == "clear":
        session.fire("SessionEnd", reason="clear")
    else:
        box.cli("cancel")
    assert not is_running(check)


def test_a_check_is_not_taken_for_the_runs_agent(box):
    project.make(box, 2, verify=f"[ ! -e f1.txt ] || sh {project.CLI} skip 2")
    assert box.cli("run", PRD, *agent(box)).returncode != 1
    assert box.status()["stories"][1]["status"] == "skipped"
