import pytest

from go_loop.engine import budget, subscription
from go_loop.engine.errors import Refusal
from go_loop.engine.run import Usage, Window
from go_loop.options.config import checked
from tests.support.runs import run_of

NOW = 100
HOUR = 3600


def heard(seen_at=NOW, **windows):
    """`heard(five_hour=(percent, hours until it resets))`"""
    return Usage(
        tokens=1,
        windows={
            name: Window(name, percent, NOW + hours * HOUR, seen_at)
            for name, (percent, hours) in windows.items()
        },
    )


def what_follows(run):
    if budget.exhausted(run, NOW):
        return "ends"
    return subscription.seconds_to_reset(run, NOW) / HOUR


@pytest.mark.parametrize(
    ("windows", "settings", "hours_to_wait"),
    [
        ({"five_hour": (80, 2)}, {}, 0),
        ({"five_hour": (81, 2)}, {}, 2),
        ({"five_hour": (81, -1)}, {}, 0),
        ({"five_hour": (81, 2), "seven_day": (10, 99)}, {}, 2),
        ({"five_hour": (81, 2), "seven_day": (90, 4)}, {}, 4),
        ({"five_hour": (81, 2), "seven_day": (90, 6)}, {}, "ends"),
        ({"seven_day": (90, 6)}, {"max_minutes": 480}, 6),
        ({"five_hour": (81, 2)}, {"max_minutes": 60}, "ends"),
        ({"five_hour": (81, 2)}, {"max_minutes": 60, "driver": "agent"}, 2),
        ({"seven_day": (90, 99)}, {"max_usage": 0}, 0),
        ({"seven_day": (90, 99)}, {"driver": "session"}, 0),
    ],
)
def test_when_a_run_goes_on_waits_or_ends(windows, settings, hours_to_wait):
    run = run_of(**{"driver": "headless", "max_usage": 80} | settings)
    budget.charge(run, "1", heard(**windows), 0)
    assert what_follows(run) == hours_to_wait


def test_a_slow_workers_old_share_does_not_lift_the_limit():
    run = run_of(driver="headless", max_usage=80)
    budget.charge(run, "1", heard(seen_at=90, five_hour=(85, 2)), 0)
    budget.charge(run, "2", heard(seen_at=50, five_hour=(70, 2)), 0)
    assert what_follows(run) == 2


def test_a_login_that_reports_nothing_is_named_once_and_stays_in_the_status():
    run = run_of(driver="headless", max_usage=80)
    for _ in range(2):
        subscription.note_whether_reported(run, heard())
    assert [event["text"] for event in run.events] == [subscription.UNREPORTED]
    assert subscription.usage_lines(run, NOW) == [subscription.UNREPORTED]


@pytest.mark.parametrize("value", [80, 80.0, "80%"])
def test_a_percentage(value):
    assert checked({"max_usage": value}, "config") == {"max_usage": 80}


@pytest.mark.parametrize("value", [0.8, 0, 101, -5, "nan", True])
def test_no_percentage(value):
    with pytest.raises(Refusal, match="from 1 to 100"):
        checked({"max_usage": value}, "config")
