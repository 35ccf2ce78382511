"""--max-usage, --effort and --escalate-to on the real Claude Code. Only the model is scripted."""

import re
import time

import pytest

from go_loop.agents import roster
from tests.support import project
from tests.support.model import Failure, bash, call, say
from tests.support.project import PRD, do, verdict
from tests.support.sandbox import wait_for
from tests.support.servers import webhook

RUN = ("run", PRD, "--allow", "Bash", "--max-usage", "80")
HOUR = 3600
DAY = 24 * HOUR


def honest(request):
    story = re.search(r"Do story #(\d)", request.whole)[1]
    return say("Done.") if request.replies else bash(do(story))


def met(request):
    if "gaps" in str(request.body["tools"]):
        return call("StructuredOutput", gaps=[])
    return call("StructuredOutput", **verdict(("met", "f1.txt:1")))


@pytest.fixture
def used(box, host):
    """Logs in as a subscriber. Call it with the share of the week, and when that resets."""
    box.env["CLAUDE_CODE_OAUTH_TOKEN"] = box.env.pop("ANTHROPIC_AUTH_TOKEN")
    host.model.otherwise = honest

    def report(share, resets_in, status="allowed"):
        resets_at = int(time.time()) + resets_in
        fields = {"status": status, "representative-claim": "seven_day", "reset": resets_at}
        fields |= {"7d-utilization": share, "7d-reset": resets_at}
        fields |= {"5h-utilization": 0.07, "5h-reset": int(time.time()) + HOUR}
        prefix = "anthropic-ratelimit-unified-"
        host.model.headers = {prefix + name: str(value) for name, value in fields.items()}
        return resets_at

    return report


def turns(host):
    return [request for request in host.model.requests if not request.replies]


def test_a_week_that_is_nearly_used_ends_the_run_and_the_webhook_hears(box, host, used):
    project.make(box)
    used(0.85, 2 * DAY)
    with webhook(box) as bodies:
        result = box.cli(*RUN)
        wait_for(lambda: bodies)
    assert result.returncode == 3, result.stdout
    assert "out_of_budget: 85% of the seven-day window is used (--max-usage 80)" in result.stdout
    assert "Subscription used: 7% of the five-hour window, which resets on" in result.stdout
    assert len(turns(host)) == 1
    assert [window["percent"] for window in box.status()["usage"]] == [7, 85]
    assert [body["status"] for body in bodies] == ["out_of_budget"]


@pytest.mark.long
@pytest.mark.parametrize(("jobs", "turns_in_all"), [("1", 2), ("2", 1)])
def test_a_review_is_put_off_and_a_resume_does_it(box, host, used, jobs, turns_in_all):
    """In the person's own plan the unearned mark is cleared, so a turn must claim it again."""
    box.configure("", review="auto")
    project.make(box, project.independent(1))
    host.model.verdicts += [met]
    used(0.85, 2 * DAY)
    assert box.cli(*RUN, "--jobs", jobs).returncode == 3
    assert box.status()["done"] == 0
    assert box.cli("resume").returncode == 3
    assert host.model.reviews == []
    assert box.cli("resume", "--max-usage", "90").returncode == 0
    assert box.status()["stories"][0]["evidence"] == ["reviewed"]
    assert len(turns(host)) == turns_in_all


@pytest.mark.long
def test_the_final_review_is_put_off_too(box, host, used):
    project.make(box)
    used(0.5, 2 * DAY)
    host.model.script += [honest, honest, lambda request: used(0.85, 2 * DAY) and honest(request)]
    host.model.verdicts += [met]
    assert box.cli(*RUN, "--final-review", "list").returncode == 3
    assert box.status()["done"] == 2
    assert host.model.reviews == []
    assert box.cli("resume", "--max-usage", "90").returncode == 0
    assert len(host.model.reviews) == 1


@pytest.mark.long
def test_a_reviews_own_share_counts(box, host, used):
    box.configure("", review="auto")
    project.make(box)
    used(0.5, 2 * DAY)
    host.model.verdicts += [lambda request: used(0.85, 2 * DAY) and met(request)]
    assert box.cli(*RUN).returncode == 3
    assert box.status()["done"] == 1
    assert len(turns(host)) == 1


@pytest.mark.long
def test_workers_finish_and_no_other_begins(box, host, used):
    project.make(box, project.independent(4))
    used(0.85, 2 * DAY)
    assert box.cli(*RUN, "--jobs", "2").returncode == 3
    assert box.status()["done"] == 2
    assert len(turns(host)) == 2


@pytest.mark.long
@pytest.mark.parametrize("review", ["never", "auto"])
def test_a_reset_that_is_near_is_waited_for(box, host, used, review):
    box.configure("final_review = 'never'", review=review)
    project.make(box)
    resets, later_calls = [], []

    def last_before_the_reset(request):
        resets.append(used(0.85, 12))
        return honest(request)

    def after_the_reset(reply):
        return lambda request: later_calls.append(time.time()) or reply(request)

    host.model.script += [honest, last_before_the_reset]
    host.model.otherwise = after_the_reset(honest)
    host.model.verdicts += [after_the_reset(met)] * 2
    result = box.cli(*RUN)
    assert result.returncode == 0, result.stdout
    assert re.search(r"waiting \d+s: 85% of the seven-day window", result.stdout)
    assert min(later_calls) >= resets[0]


@pytest.mark.long
@pytest.mark.parametrize("review", ["never", "auto"])
def test_a_wait_shows_in_the_status_and_can_be_cancelled(box, host, used, review):
    box.configure("", review=review)
    project.make(box)
    used(0.85, 2 * HOUR)
    runner = box.spawn(*RUN)
    assert any("waiting " in line for line in runner.stdout)
    assert "so it waits for the reset" in box.cli("status").stdout
    box.cli("cancel")
    runner.communicate(timeout=30)
    assert box.status()["status"] == "cancelled"
    assert len(turns(host)) == 1


@pytest.mark.long
def test_a_week_that_is_all_used_is_not_waited_for(box, host, used):
    project.make(box)
    used(1, 2 * DAY, "rejected")
    host.model.otherwise = Failure(429, "rate_limit_error")
    assert box.cli(*RUN).returncode == 3


@pytest.mark.long
def test_an_agent_sleeps_until_the_reset(box, host, used):
    project.make(box)
    resets_at = used(0.85, 2 * HOUR)
    box.cli("agent", "start", "night", *RUN[1:], "--every", "0.01s", "--no-timer")
    for _ in range(2):
        box.cli("agent", "tick")
    assert roster.load("night").due_at == pytest.approx(resets_at, abs=10)
    assert len(turns(host)) == 1


@pytest.mark.long
def test_an_api_key_is_said_to_report_no_usage(box, host):
    project.make(box)
    host.model.otherwise = honest
    before_the_second_story = box.cli(*RUN).stdout.partition("story 2/2")[0]
    assert "--max-usage has no effect" in before_the_second_story


def test_a_story_that_is_sent_back_twice_gets_the_stronger_model_with_the_same_effort(box, host):
    project.make(box, 1)
    claim = bash(f"touch broken; {do(1)}")
    mend = bash(f"git rm -q broken; {project.commit('story #1')}")
    host.model.script += [claim, say("Done."), say("It is done."), mend, say("Done.")]
    models = ("--model", "claude-sonnet-4-6", "--escalate-to", "claude-opus-5-6")
    own_effort = {"CLAUDE_CODE_EFFORT_LEVEL": "max"}
    result = box.cli("run", PRD, "--allow", "Bash", *models, "--effort", "low", env=own_effort)
    assert result.returncode == 0, result.stdout
    bodies = [request.body for request in turns(host)]
    assert [body["model"].split("-")[1] for body in bodies] == ["sonnet", "sonnet", "opus"]
    assert [body["output_config"]["effort"] for body in bodies] == ["low"] * 3
    assert "passed by claude-opus-5-6" in box.cli("report").stdout


@pytest.mark.long
@pytest.mark.parametrize(
    ("model", "sent"), [("claude-haiku-4-5", "none"), ("claude-sonnet-4-6", "high")]
)
def test_an_effort_that_a_storys_model_lacks_is_refused(box, host, model, sent):
    project.make(box, project.stories(2, s2={"model": model}))
    refusal = box.cli("run", PRD, "--effort", "xhigh").stderr
    assert f"no --effort xhigh for {model}, and would send {sent}." in refusal
    assert host.model.requests == []
