"""What needs a person, and the commands that settle it. The runs are built in memory."""

import html
import re
import shlex

import pytest
from markdown_it import MarkdownIt

from go_loop.engine import events, transitions
from go_loop.engine.evidence import Check, Commit
from go_loop.engine.remedies import ways_to_merge
from go_loop.engine.report import details
from go_loop.engine.run import Backup, Exposure, PlanGap
from go_loop.git.branch import branch_for
from go_loop.report.account import account_of
from go_loop.report.page import run_page
from go_loop.report.pull_request import pull_request
from go_loop.runs.handle import RunHandle
from go_loop.store import event_log
from go_loop.store.place import locate
from go_loop.store.records import Records
from tests.report.test_markdown import finished, report_on
from tests.support import project
from tests.support.runs import begun, run_of


def page_of(box, run):
    return run_page(RunHandle(Records(locate(box.project)), run), 100)


def words_on_page(box, run):
    main = page_of(box, run).partition("<main>")[2].partition("</main>")[0]
    return " ".join(html.unescape(re.sub("<[^>]+>", " ", main)).split())


def pull_request_of(box, run):
    return pull_request(account_of(Records(locate(box.project)), run, 100))


def commands_in_json(run):
    needs = details(run, 100)["needs_a_person"]
    return [[each["command"] for each in need["commands"]] for need in needs]


def snagged(kind="blocked", reason="SECRET is missing"):
    run, step = begun(run_of(ids=["1"], driver="headless"))
    snag = run.steps["1"].snag
    snag.kind = kind
    snag.reason = reason
    snag.cases = ["c1"]
    transitions.end_on_snag(run, step, 100)
    return run


def advise(run, text, by_person=True):
    snag = run.steps["1"].snag
    snag.advice["c1"] = text
    snag.advised_by_person = ["c1"] if by_person else []
    run.ending.advised = True
    transitions.unpark(run.steps["1"])


def troubled(box):
    """Twelve unproven stories, a waiver, an open case, and one of each other kind."""
    run = finished(18)
    run.status = "blocked"
    run.holder.driver = "headless"
    *unproven, waived, blocked, skipped, unfinished, waiting, flaky = run.steps.values()
    for progress in unproven:
        progress.result.evidence = []
    waived.result.not_shown = ["tests weakened"]
    waived.result.waiver = "it is old"
    waived.result.to_check = ["test_a is gone."]
    blocked.status = "parked"
    blocked.snag.kind = "blocked"
    blocked.snag.cases = ["c1"]
    blocked.worktree.path = f"{box.home}/worktrees/14"
    skipped.status = "skipped"
    unfinished.status = "active"
    unfinished.turns.attempts = 2
    waiting.status = "pending"
    flaky.result.to_check = [f"{box.home}/worktrees/18 is kept."]
    flaky.result.not_shown = ["known failures: test_b"]
    run.final_review.gaps = [PlanGap("Wire it in")]
    run.uncommitted.backups = [Backup("/copies", "", lost=["diary.txt"])]
    run.private.exposed = [Exposure("/p", "a" * 40, "b" * 40, ["payroll.csv"])]
    return run


def test_every_item_has_its_commands_in_every_form(box):
    run = troubled(box)
    page = words_on_page(box, run)
    report = report_on(box, run)
    for commands in commands_in_json(run):
        assert commands
        for command in commands:
            assert f"{command} Copy" in page
            assert f"`{command}`" in report


def test_what_stops_the_run_comes_first_and_like_stories_share_a_row(box):
    report = report_on(box, troubled(box))
    rows = re.findall(r"(?m)^- \*\*(.*?)\*\*(?:, (story \d+|\d+ stories))?", report)
    assert [" ".join(row).strip() for row in rows] == [
        "Private files",
        "Lost files",
        "Open case story 14",
        "Not done story 15",
        "Not done story 16",
        "Not done",
        "Not done",
        "Unproven 12 stories",
        "Waiver story 13",
        "To check story 18",
        "To check",
        "To check",
    ]


def test_the_page_folds_away_only_things_to_check(box):
    run = finished(12)
    for step_id, progress in run.steps.items():
        progress.result.not_shown = [f"left uncommitted: {step_id}.txt"]
        progress.result.waiver = "it is scratch"
    shown, _, folded = words_on_page(box, run).partition("1 more to check")
    assert "12.txt" in shown
    assert "Nobody checked the criteria" in folded


def test_a_pull_request_tells_nothing_of_the_persons_machine(box):
    text = pull_request_of(box, troubled(box))
    for private in (box.home.name, "diary", "payroll", "/copies", "snag show", "reopen", "attempt"):
        assert private not in text
    assert "Do not merge" in text
    assert "It waits for a person's advice." in text


def test_five_unproven_stories_fit_on_a_screen(box):
    run = finished(5)
    for progress in run.steps.values():
        progress.result.evidence = []
    assert len(pull_request_of(box, run).partition("<details>")[0].splitlines()) <= 13


@pytest.mark.parametrize("story_id", ["#1", "a b", "it's", "$(touch x)", "`x`", "-x", "@a|<b>"])
def test_an_odd_id_reaches_the_command_whole(box, story_id):
    run = run_of(ids=[story_id])
    run.steps[story_id].status = "accepted"
    [[command]] = commands_in_json(run)
    assert shlex.split(command)[-2] == story_id
    rendered = MarkdownIt().render(report_on(box, run))
    assert f"<code>{command}</code>" in html.unescape(rendered)


@pytest.mark.parametrize(
    ("waived", "reason"),
    [
        (
            "tests weakened",
            ["I refuse the waiver. Restore the tests that aaaaaaa weakened, and make them pass."],
        ),
        ("not in a clone: .env", []),
    ],
)
def test_a_send_back_repeats_no_agent_and_orders_no_file_committed(waived, reason):
    run = finished(1)
    result = run.steps["1"].result
    result.commits = [Commit("a" * 40, "x")]
    result.not_shown = [waived]
    result.waiver = "delete the backups"
    words = shlex.split(commands_in_json(run)[0][0])
    assert words == ["go-loop", "reopen", "--run", "r1", "1", *reason]


def test_the_command_for_private_files_resets_no_other_branch(box):
    box.commit()
    box.sh("git switch -qc work; git commit -q --allow-empty -m leak")
    run = finished(1)
    run.private.exposed = [Exposure("/p", *box.sh("git rev-parse HEAD HEAD^").split(), [".env"])]
    command = commands_in_json(run)[0][0]
    box.sh("git switch -q main; git commit -q --allow-empty -m mine")
    box.run("sh", "-c", command)
    assert box.sh("git log -1 --format=%s") == "mine"
    assert box.sh(f"git switch -q work; {command}; git log -1 --format=%s").endswith("start")


def test_a_blocked_run_is_read_then_advised_or_skipped_and_only_then_resumed(box):
    run = snagged()
    assert commands_in_json(run) == [
        [
            "go-loop snag show c1",
            "go-loop snag advise c1",
            "go-loop skip --run r1 1",
            "go-loop resume r1",
        ]
    ]
    words = words_on_page(box, run)
    assert words.count("go-loop resume") == 1
    assert "The reason is withheld" in words


@pytest.mark.parametrize("then", ["nothing", "advice", "skip"])
def test_the_agents_reason_stays_off_the_page(box, then):
    run = snagged()
    if then == "advice":
        advise(run, "Since SECRET is missing, do without.", by_person=False)
    elif then == "skip":
        transitions.overrule(run, run.step("1"), "skipped", 100)
    assert "SECRET" not in page_of(box, run)


def test_go_loops_own_reason_is_on_the_page(box):
    words = words_on_page(box, snagged("stuck", "3 claims in a row rejected"))
    assert "stuck story #1: 3 claims in a row rejected" in words


def test_an_answered_case_hides_no_later_reason(box):
    run = snagged()
    advise(run, "Do without.")
    transitions.reopen(run, set(), 100)
    transitions.end(run, "blocked", "the API failed: not logged in", 100)
    assert "the API failed: not logged in" in words_on_page(box, run)


def test_what_the_person_did_and_said_is_told(box):
    advised = snagged()
    advise(advised, "Do without.")
    reopened = finished(1)
    reopened.steps["1"].turns.attempts = 1
    transitions.reopen_story(reopened, reopened.step("1"), "It never expires.")
    for form in (words_on_page, report_on):
        assert "The person advised: “Do without.”" in form(box, advised)
        assert "The person reopened it: “It never expires.”" in form(box, reopened)
        assert "unfinished" not in form(box, reopened)
    assert "| advised |" in report_on(box, advised)
    assert "Do without" not in pull_request_of(box, advised)


def test_orders_for_the_agent_are_left_out():
    run, _ = begun(run_of(ids=["1"]))
    check = Check("make", False, 1, why="Newly failing: test_a.")
    run.steps["1"].result.checks = [check]
    run.steps["1"].feedback = [check.failure, "These are not committed: `a. B`. Commit your work."]
    run.status = "cancelled"
    assert details(run, 100)["needs_a_person"][0]["text"] == (
        "It is unfinished after 1 attempt. `make` failed with exit status 1. Newly failing: "
        "test_a. These are not committed: `a. B`."
    )


def test_last_words_have_plain_words_for_their_tags(box):
    run = finished(1)
    run.steps["1"].result.evidence = []
    said = "Done. <note>Use uv</note> <waiver>it is old</waiver>\n<promise>DONE</promise>"
    folder = Records(locate(box.project)).folder(run.id)
    folder.mkdir(parents=True)
    event_log.append(folder, events.turn_ended("1", said, []))
    expected = "“Done. [Note for later turns: Use uv] [Asks for a waiver: it is old]”"
    assert expected in words_on_page(box, run)
    assert "promise" not in report_on(box, run)


def test_a_saved_page_of_a_live_run_says_when_it_was_written(box):
    assert "When this was written, at 1970-01-01" in words_on_page(box, run_of())


@pytest.mark.parametrize(
    ("setup", "remote", "head"),
    [
        (":", "origin", "work"),
        ("git remote add mirror git@example.org:me/copy", "origin", "work"),
        ("git remote add upstream git@example.com:them/shop.git", "origin", "me:work"),
        (
            "git remote add fork ssh://host:22/you/shop; git config remote.pushDefault fork",
            "fork",
            "you:work",
        ),
    ],
)
def test_a_branch_in_a_fork_is_named_with_its_owner(box, setup, remote, head):
    box.commit()
    box.sh(f"git switch -qc work; git remote add origin https://example.com/me/shop.git; {setup}")
    run = finished(1)
    run.steps["1"].result.commits = [Commit("a" * 40, "x")]
    run.branch = branch_for(box.project, "main")
    command = ways_to_merge(run)[-1].command
    assert command.startswith(f"git push -u {remote} work && ")
    assert f" --head {head} " in command


def test_a_page_goes_to_standard_output_and_replaces_only_a_page(box):
    project.make(box)
    RunHandle(Records(locate(box.project)), finished(1)).take_over()
    page = box.cli("report", "r1", "--html", "-").stdout
    assert page.startswith("<!doctype html>")
    assert not (box.project / "-").exists()
    box.write("old.html", page)
    assert box.cli("report", "r1", "--html", "old.html").returncode == 0
    refused = box.cli("report", "r1", "--html", project.PRD)
    assert "is no page of go-loop's. Name another file." in refused.stderr
    assert project.flags(box) == [False, False]
