"""What the person reads at a start and at an ending."""

from copy import deepcopy

import pytest

from go_loop.engine.banner import opening
from go_loop.engine.contract import breaches
from go_loop.engine.evidence import Commit
from go_loop.engine.position import position
from go_loop.engine.run import Branch
from go_loop.engine.summaries import summary
from go_loop.engine.verdict import Description
from tests.support.runs import run_of


def test_a_start_names_the_branch_and_only_the_settings_that_were_chosen():
    run = run_of(max_usd=20, max_minutes=90, jobs=4, strict=True, retry_wait=1)
    run.branch = Branch("auth")
    assert opening(run, Description(["Check: pytest"]), resumed=False).splitlines() == [
        "go-loop started run r1: Demo, 3 of 3 stories to do",
        "Commits go to branch auth.",
        "Limits: 50 iterations, 1h30m, $20.",
        "Settings: 4 stories at a time; no waivers.",
        "Check: pytest",
    ]


@pytest.mark.parametrize(
    ("ids", "shown"),
    [("1 2", "story 2/2"), ("2 1", "story #1 (2/2)"), ("US-1 US-2", "story #US-2 (2/2)")],
)
def test_a_position_never_reads_as_another_storys_id(ids, shown):
    run = run_of(ids=ids.split())
    assert position(run, run.plan.steps[1]) == f"{shown} · iteration 0/50"


def test_an_ending_names_the_next_step_and_repeats_no_verdict():
    run = run_of(ids=["1"])
    run.status, run.plan.title = "complete", "It's $HOME"
    run.branch = Branch("auth", "main", "origin")
    run.steps["1"].status, run.steps["1"].result.commits = "passed", [Commit("a" * 40, "x")]
    assert summary(run, 100, told={"story #1 passed, unproven (aaaaaaa)"}).splitlines() == [
        "go-loop complete · 1/1 stories · 1 unproven · 1 commit · 0 iterations · 0s",
        "To look at: #1 (unproven)",
        "To read the report: go-loop report r1",
        "To merge: git switch main && git merge auth",
        "Or open a pull request: git push -u origin auth && go-loop report r1 --pr | gh pr create "
        """--base main --head auth --title 'It'"'"'s $HOME' --body-file -""",
    ]


@pytest.mark.parametrize(
    ("criteria", "change"),
    [
        (["a", "easy"], 'from "hard" to "easy"'),
        (["a"], 'by removing "hard"'),
        (["hard", "a"], "by reordering or repeating items"),
    ],
)
def test_a_changed_criterion_shows_old_and_new(criteria, change):
    run = run_of()
    run.plan.steps[0].criteria = ["a", "hard"]
    edited = deepcopy(run.plan)
    edited.steps[0].criteria = criteria
    assert breaches(run, run.plan.steps, edited, set()) == [f"story #1: criteria changed {change}"]
