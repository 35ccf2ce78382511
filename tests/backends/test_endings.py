"""Turns that the API cuts short, through the real programs and under both drivers."""

import re

import pytest

from tests.support import project
from tests.support.model import Failure, bash, call, cut_short, say
from tests.support.project import PRD, do
from tests.support.sandbox import wait_for

TASK = ("run", "polish", "--completion-promise", "DONE")
GO = "/go polish --completion-promise DONE"
QUICK = ("--retry-wait", "0.01")
FILTERED = Failure(
    400, "invalid_request_error", message="Output blocked by content filtering policy"
)
SPEND_LIMIT = Failure(400, "invalid_request_error", message="The workspace has spent its limit.")
CUTS = {
    "refusal": cut_short("refusal"),
    "output limit": cut_short("max_tokens"),
    "overload": Failure(529, "overloaded_error"),
}
each_cut = pytest.mark.parametrize("cut", CUTS.values(), ids=CUTS)


def once_a_turn(command_for, then):
    """A model that runs a command in each iteration, and meets `then` in every later reply."""
    begun = []

    def reply(request):
        # A turn that is tried again has the same number, but a conversation of its own.
        position = re.findall(r"go-loop · .*iteration \d+", request.whole)[-1]
        is_woken = "should be back" in request.news and "output" not in request.news
        if request.replies and not is_woken and begun[-1] == position:
            return then
        begun.append(position)
        return bash(command_for(request))

    return reply


def do_the_story(request):
    return do(re.findall(r"Do story #(\d)", request.whole)[-1])


def pay(request):
    return "echo paid >>~/turns"


def status_at_the_end(box):
    wait_for(lambda: box.status()["status"] in ("complete", "blocked", "stuck", "out_of_budget"))
    return box.status()


@pytest.mark.long(but_first=1)
@each_cut
def test_turns_that_are_cut_short_after_work_count(box, host, cut):
    host.model.otherwise = once_a_turn(pay, cut)
    result = box.cli(*TASK, *QUICK, "--max-iterations", "2", "--allow", "Bash")
    assert result.returncode == 3, result.stdout
    assert len(project.turns(box)) == 2


@pytest.mark.long
@each_cut
def test_under_go_they_count_too(box, host, cut):
    host.model.otherwise = once_a_turn(pay, cut)
    host.open_terminal()
    host.type(f"{GO} --retry-wait 0.01 --max-iterations 2")
    assert status_at_the_end(box)["status"] == "out_of_budget"
    assert len(project.turns(box)) == 2


@pytest.mark.long
@each_cut
def test_the_work_of_such_a_turn_is_judged(box, host, cut):
    project.make(box, 2)
    host.model.otherwise = once_a_turn(do_the_story, cut)
    result = box.cli("run", PRD, *QUICK, "--max-iterations", "2", "--allow", "Bash")
    assert result.returncode == 0, result.stdout


@pytest.mark.long
@each_cut
def test_under_go_it_is_judged_and_the_next_story_is_given(box, host, cut):
    project.make(box, 2)
    host.model.otherwise = once_a_turn(do_the_story, cut)
    host.open_terminal()
    host.type(f"/go {PRD} --retry-wait 0.01 --max-iterations 2")
    assert status_at_the_end(box)["status"] == "complete", host.screen()


@pytest.mark.long
def test_under_go_a_reply_that_ran_no_tool_is_paid_work_too(box, host):
    host.model.script += [call("NoSuchTool"), CUTS["overload"]]
    host.open_terminal()
    host.type(f"{GO} --retry-wait 0.01 --max-iterations 1")
    assert status_at_the_end(box)["status"] == "out_of_budget"
    assert len(host.model.requests) == 2


@pytest.mark.long
def test_under_go_a_lasting_400_blocks_with_the_apis_words(box, host):
    host.model.otherwise = SPEND_LIMIT
    host.open_terminal()
    host.type(GO)
    status = status_at_the_end(box)
    assert status["status"] == "blocked"
    assert SPEND_LIMIT.message in status["reason"]


@pytest.mark.long
def test_a_lasting_400_is_no_fault_of_one_story(box, host):
    project.make(box, project.independent(2))
    host.model.otherwise = SPEND_LIMIT
    box.cli("run", PRD)
    status = box.status()
    assert SPEND_LIMIT.message in status["reason"]
    assert status["iteration"] == 3


@pytest.mark.long
@pytest.mark.parametrize("jobs", ["1", "2"])
def test_a_story_that_always_meets_the_content_filter_is_a_snag(box, host, jobs):
    project.make(box, project.independent(2))

    def reply(request):
        if "Do story #1" in request.whole:
            return FILTERED
        return say("Done.") if request.replies else bash(do(2))

    host.model.otherwise = reply
    result = box.cli("run", PRD, "--allow", "Bash", "--jobs", jobs)
    assert project.flags(box) == [False, True], result.stdout
    case = box.cli("snag", "show", *box.status()["open_cases"])
    assert FILTERED.message in case.stdout


@pytest.mark.long
def test_codexs_content_filter_counts_and_the_work_is_judged(box, model):
    project.make(box, 2)
    model.script += [bash(do(1))]
    model.otherwise = cut_short("content_filter")
    result = box.cli("run", PRD, "--agent", "codex", *QUICK, "--max-iterations", "2")
    assert result.returncode == 3, result.stdout
    assert project.flags(box) == [True, False]
    assert len(model.requests) == 3


@pytest.mark.long
def test_a_background_subagent_is_waited_for_past_claude_codes_own_limit(box, host):
    box.env["CLAUDE_CODE_PRINT_BG_WAIT_CEILING_MS"] = "500"  # In place of its ten minutes.
    helper = call("Agent", description="build", prompt="Build it.", run_in_background=True)

    def reply(request):
        if "go-loop ·" not in request.whole:
            return say("Built.") if request.replies else bash("sleep 10; touch built")
        if not request.replies:
            return helper
        return say("<promise>DONE</promise>" if "Built." in request.news else "I am waiting.")

    host.model.otherwise = reply
    result = box.cli(*TASK, "--max-iterations", "1", "--allow", "Bash")
    assert result.returncode == 0, result.stdout
    assert (box.project / "built").exists()
