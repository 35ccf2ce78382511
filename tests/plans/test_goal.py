import re
from contextlib import suppress

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from go_loop.engine.errors import Refusal
from go_loop.engine.plan import Criterion, Step
from go_loop.plans.goal import read_goal
from tests.support.sandbox import REPO

HEAD = 'description = "Ship it."\n'
TESTS = '[[success_criteria]]\nkind = "tests_pass"\n'
MANUAL = re.findall(r"```toml\n(.*?)```", (REPO / "docs/goals.md").read_text(), re.S)[0]


def criterion(kind, *lines):
    return "\n".join([HEAD, "[[success_criteria]]", f'kind = "{kind}"', *lines])


def telemetry(broker="box", topic="a/b", seconds=1):
    lines = f'broker = "{broker}"', f'topic = "{topic}"', f"within_seconds = {seconds}"
    return criterion("telemetry_reports", *lines)


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-16", "\r\n")])
def test_the_goal_in_the_manual(box, encoding, newline):
    path = box.project / "goal.toml"
    path.write_bytes(MANUAL.replace("\n", newline).encode(encoding))
    plan = read_goal(path)
    title = "Serve the greenhouse readings."
    assert plan.mode == "goal"
    assert plan.name == "greenhouse"
    assert plan.title == title
    assert plan.path == str(path)
    assert plan.steps == [Step("greenhouse", title, f"{title}\nPublish each one over MQTT too.")]
    assert plan.budget == {"max_iterations": 30, "max_minutes": 60, "max_usd": 7.5}
    assert len({each.kind for each in plan.criteria}) == 5
    assert plan.criteria[1] == Criterion("file_exists", path="build/server", min_bytes=1000)


def test_defaults(box):
    plan = read_goal(box.write("ship.toml", HEAD + TESTS))
    assert plan.name == "ship"
    assert plan.criteria == [Criterion("tests_pass")]
    assert plan.budget == {}


@pytest.mark.parametrize("broker", ["box", "box:1884", "mqtt://box", "mqtts://[::1]:8883/"])
def test_brokers(box, broker):
    plan = read_goal(box.write("goal.toml", telemetry(broker, "a/+/#")))
    assert plan.criteria[0].broker == broker


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id = ", "not valid TOML"),
        (TESTS, "description is missing"),
        ('description = " "\n' + TESTS, "description is ' '. It must be text"),
        ("id = 4\n" + HEAD + TESTS, "id is 4. It must be text"),
        (HEAD, "has no success_criteria"),
        (HEAD + "success_criteria = []", "has no success_criteria"),
        (HEAD + '[success_criteria]\nkind = "tests_pass"', "in double brackets"),
        (HEAD + "budgets = 1\n" + TESTS, "unknown key budgets. Did you mean budget?"),
        (HEAD + "budget = 1\n" + TESTS, "budget must be a table"),
        (HEAD + TESTS + "[budget]\nmax_round = 1", "Did you mean max_rounds?"),
        (HEAD + TESTS + "[budget]\nmax_rounds = 0", "max_rounds is 0"),
        (HEAD + TESTS + "[budget]\nmax_rounds = 1.5", "a whole number"),
        (HEAD + TESTS + "[budget]\nmax_rounds = true", "a whole number"),
        (HEAD + TESTS + "[budget]\nmax_usd = -1", "max_usd is -1"),
        (HEAD + TESTS + "[budget]\nmax_minutes = inf", "max_minutes is inf"),
        (HEAD + TESTS + "[budget]\nmax_minutes = nan", "max_minutes is nan"),
        (HEAD + TESTS + '[budget]\nmax_minutes = "5"', "without quotes"),
        (HEAD + TESTS + "[[success_criteria]]", "criterion 2: kind is missing"),
        (criterion("file_exist"), "unknown kind file_exist. Did you mean file_exists?"),
        (criterion("file_exists"), "criterion 1 (file_exists): path is missing"),
        (criterion("file_exists", 'path = "a"', 'cmd = "b"'), "unknown key cmd"),
        (criterion("file_exists", 'path = "a"', "min_bytes = -1"), "min_bytes is -1"),
        (criterion("shell_exit_zero", 'cmd = ["make"]'), "It must be text"),
        (criterion("http_ok", 'url = "file:///etc"'), "starts with http://"),
        (criterion("http_ok", 'url = "http://a"', "status = 7"), "an HTTP status"),
        (telemetry(broker="ws://box"), "host, host:port"),
        (telemetry(topic="a/#/b"), "an MQTT topic"),
        (telemetry(seconds=0), "within_seconds is 0"),
    ],
)
def test_refusals(box, text, message):
    with pytest.raises(Refusal, match=rf"goal\.toml.*{re.escape(message)}"):
        read_goal(box.write("goal.toml", text))


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.sampled_from(list(re.finditer(r"(?m)(?<= = ).+$", MANUAL))),
    st.sampled_from(["true", "[]", "{a = 1}", "2020-01-01", "-0.0", "9" * 400, '""', '"\\u0000"']),
)
def test_any_value_is_read_or_refused(box, place, value):
    path = box.write("goal.toml", MANUAL[: place.start()] + value + MANUAL[place.end() :])
    with suppress(Refusal):
        plan = read_goal(path)
        assert all(each.describe() for each in plan.criteria)
        assert all(limit > 0 for limit in plan.budget.values())
