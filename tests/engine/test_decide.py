import pytest

from go_loop.engine import budget, transitions
from go_loop.engine.attribution import attribute, namer
from go_loop.engine.decide import decide
from go_loop.engine.evidence import Check, Commit, SuiteResult
from go_loop.engine.order import ready
from go_loop.engine.run import Usage
from go_loop.engine.turn import Turn
from tests.support.runs import begun, run_of, verdict_on

GREEN, RED = Check("pytest", True, 0), Check("pytest", False, 1, output="assert 1 == 2")
WAIVER = "<waiver>docs only</waiver>"


def end_turn(run, turn, fingerprint="", now=101, **claim):
    verdict = verdict_on(run, run.plan.steps[0], turn, **claim)
    decide(run, turn, [verdict], fingerprint, now)


UNCLAIMED = {"claimed": False, "commits": []}
# What is wrong, what the agent is told, and the mark that a waiver leaves (None: it cannot).
GAPS = [
    ({"claimed": False}, 'does not have "passes": true', None),
    ({"suite": SuiteResult([RED])}, "assert 1 == 2", None),
    ({"own": RED}, "exit status 1", None),
    ({"final": RED}, "exit status 1", None),
    ({"suite": SuiteResult([Check("pytest", False, timed_out=True)])}, "timed out", None),
    ({"objections": ["story #2 is gone"]}, "story #2 is gone", None),
    ({"commits": []}, "no commit for story #1", "no commit"),
    ({"leftovers": ["a.py"]}, "not committed: a.py", "left uncommitted: a.py"),
    ({"suite": SuiteResult(no_tests=True)}, "No tests were found", "no tests run"),
    ({"own": Check("go test", True, 0, tests=0)}, "found no tests", "no tests run"),
    ({"suite": SuiteResult([GREEN], weakened=["t is gone"])}, "t is gone", "tests weakened"),
]


@pytest.mark.parametrize(("changes", "told", "mark"), GAPS)
@pytest.mark.parametrize(("message", "strict"), [("", False), (WAIVER, False), (WAIVER, True)])
def test_each_gap_with_and_without_a_waiver(changes, told, mark, message, strict):
    run, _ = begun(run_of(strict=strict))
    end_turn(run, Turn(message), **changes)
    progress = run.steps["1"]
    if mark and message and not strict:
        assert (progress.status, progress.result.not_shown) == ("passed", [mark])
        assert (progress.result.waiver, progress.result.needs_review) == (
            "docs only",
            mark == "tests weakened",
        )
    else:
        assert progress.status == "active"
        assert told in "\n".join(progress.feedback)


def test_everything_missing_is_told_at_once():
    run, _ = begun(run_of())
    end_turn(run, Turn(), commits=[], leftovers=["a"], suite=SuiteResult([RED]), own=RED)
    assert len(run.steps["1"].feedback) == 4


@pytest.mark.parametrize(
    ("message", "named"),
    [
        ("feat: story #1 - add it", ["1"]),
        ("feat: Story #12", ["12"]),
        ("story #1.", ["1"]),
        ("story #1.5", ["1.5"]),
        ("story #1-b", ["1-b"]),
        ("(story #us-7)", ["US-7"]),
        ("story #log in - form", ["log in"]),
        ("story #4", ["#4"]),
        ("fix: reset the form, history #1", []),
        ("feat: add\n\nafter story #1\n\nStory: reset", ["reset", "1"]),
    ],
)
def test_what_names_a_story(message, named):
    assert namer(run_of(ids=("1", "reset", "US-7", "log in", "#4")).plan)(message) == named


def test_a_further_story_needs_its_own_named_commit():
    run, _ = begun(run_of())
    made = [Commit("a", "work", ["f"]), Commit("b", "story #2", ["g"]), Commit("c", "story #3")]
    owned = attribute(run, "1", {"1", "2", "3"}, made, made)
    assert {id: [c.sha for c in commits] for id, commits in owned.items()} == {
        "1": ["a"],
        "2": ["b"],
    }


def rounds_until_stuck(run, turn, facts_of):
    for number in range(1, 21):
        _, step = begun(run)
        end_turn(run, turn, **facts_of(number))
        if run.steps[step.id].snag.kind:
            return number
    return None


def idle(fingerprint):
    return {"fingerprint": fingerprint, **UNCLAIMED}


def failing(number, output):
    return {"fingerprint": str(number), "suite": SuiteResult([Check("t", False, 1, output=output)])}


@pytest.mark.parametrize(
    ("mode", "settings", "turn", "facts_of", "rounds"),
    [
        ("generic", {}, Turn(used_tools=False), lambda n: idle(str(n)), 3),
        ("generic", {}, Turn(used_tools=True), lambda n: idle("same"), 6),
        ("generic", {"stuck_after": 0}, Turn(used_tools=False), lambda n: idle("same"), None),
        ("generic", {}, Turn(), lambda n: idle(""), None),
        ("generic", {}, Turn(), lambda n: failing(n, f"1 failed in 0.{n}s"), 5),
        ("generic", {"stuck_after": 2}, Turn(), lambda n: failing(n, "no"), 2),
        ("generic", {}, Turn(), lambda n: failing(n, f"{30 - n} failed"), None),
        ("goal", {}, Turn(), lambda n: failing(n, f"1 failed in 0.{n}s at 10:{n}"), 10),
        ("goal", {}, Turn(), lambda n: failing(n, f"coverage {50 + n}.5%"), None),
        ("goal", {}, Turn(), lambda n: failing(n, f"app has only {n}0000000 bytes"), None),
    ],
)
def test_the_stuck_guard(mode, settings, turn, facts_of, rounds):
    assert rounds_until_stuck(run_of(mode, **settings), turn, facts_of) == rounds


@pytest.mark.parametrize(
    ("needs", "settings", "statuses", "expected"),
    [
        (None, {}, {}, ["1"]),
        (None, {}, {"1": "parked"}, []),
        (None, {}, {"1": "skipped"}, ["2"]),
        (None, {"keep_going": True}, {"1": "parked"}, ["2"]),
        (None, {"independent": True}, {}, ["1", "2", "3"]),
        (None, {"story": "3"}, {}, ["3"]),
        ({"1": ["3"]}, {}, {}, ["2", "3"]),
        ({"2": ["1"]}, {"keep_going": True}, {"1": "parked"}, ["3"]),
        ({}, {}, {"3": "active"}, ["3", "1", "2"]),
    ],
)
def test_what_is_ready(needs, settings, statuses, expected):
    run = run_of(needs=needs, **settings)
    for id, status in statuses.items():
        run.steps[id].status = status
    assert [step.id for step in ready(run)] == expected


@pytest.mark.parametrize(
    ("settings", "passes", "status"),
    [
        ({}, False, "running"),
        ({"max_iterations": 1}, False, "out_of_budget"),
        ({"max_iterations": 1}, True, "complete"),
        ({"max_minutes": 1}, False, "out_of_budget"),
        ({"once": True}, False, "paused"),
        ({"once": True}, True, "complete"),
    ],
)
def test_how_a_run_concludes(settings, passes, status):
    run, _ = begun(run_of(ids=("1",), **settings))
    end_turn(run, Turn(), now=200, claimed=passes)
    transitions.conclude(run, 200)
    assert run.status == status


def test_the_first_ending_stands():
    run = run_of()
    transitions.end(run, "cancelled", "", 101)
    transitions.end(run, "complete", "", 102)
    assert run.status == "cancelled"


@pytest.mark.parametrize(
    ("message", "changes"),
    [
        ("<blocked>I stubbed it; I need the key</blocked>", {}),
        (WAIVER, {"commits": [], "leftovers": ["app.py"]}),
        ("No <waiver>tag</waiver> is needed.", {"commits": []}),
    ],
)
def test_what_a_tag_cannot_do(message, changes):
    run, _ = begun(run_of())
    end_turn(run, Turn(message), **changes)
    assert run.steps["1"].status == "active"


def test_commits_with_no_flag_are_progress_and_no_claims():
    assert not rounds_until_stuck(
        run_of(), Turn(), lambda n: {"claimed": False, "fingerprint": str(n)}
    )


def test_a_denial_is_a_snag_whose_reason_stays_out_of_the_log():
    run, _ = begun(run_of())
    end_turn(run, Turn("<blocked>key sk-1</blocked>", denied=["docker"]), **UNCLAIMED)
    assert run.steps["1"].snag.reason == "key sk-1; these were denied: docker"
    assert (run.log_rows[-1]["status"], "sk-1" in str(run.log_rows)) == ("BLOCKED", False)


def test_a_killed_turn_is_charged_by_its_tokens():
    run = run_of(max_usd=5)
    budget.charge(run, "1", Usage(usd=1, tokens=1000), 5)
    budget.charge(run, "1", Usage(tokens=9000), 4)
    assert run.budget.spent.usd == 5
    assert "money is spent" in budget.exhausted(run, 100)


def test_attention_and_denials_from_any_turn_reach_the_person_and_change_no_verdict():
    run, _ = begun(run_of(strict=True))
    end_turn(run, Turn("See <attention>f(None) raises</attention> too", denied=["curl"]), own=RED)
    end_turn(run, Turn("Done."))
    assert run.steps["1"].status == "passed"
    assert run.steps["1"].result.to_check == [
        "The agent asks you to look at this: f(None) raises",
        "These were denied to the agent: curl",
    ]
