import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from go_loop.engine.evidence import Commit, CriterionVerdict, Evidence
from go_loop.engine.run import Backup
from go_loop.engine.verdict import DISPUTED
from go_loop.evidence.proof.result import Proof
from go_loop.report.account import account_of
from go_loop.report.markdown import markdown
from go_loop.report.page import run_page
from go_loop.runs.handle import RunHandle
from go_loop.store.place import locate
from go_loop.store.records import Records
from tests.support import project
from tests.support.project import PRD, agent, commit
from tests.support.runs import run_of

PIECES = [*"`*_[]()<>|\\&#@~$!-= \na1", "```", "<b>", "&lt;", "[a](b)", "fixes #12"]


def report_on(box, run):
    return markdown(account_of(Records(locate(box.project)), run, 100))


def finished(count):
    run = run_of(ids=[str(n) for n in range(1, count + 1)])
    run.status = "complete"
    for progress in run.steps.values():
        progress.status = "passed"
        progress.result.evidence = [Proof(how="failure", tests=["test_a"]).as_evidence("proof")]
    return run


def test_what_needs_a_person_comes_worst_first(box):
    run = finished(5)
    first, waived, disputed, lazy, _ = (each.result for each in run.steps.values())
    first.to_check = ["test_a is flaky."]
    waived.not_shown, waived.waiver = ["no commit"], "it was done"
    disputed.not_shown, disputed.waiver = [DISPUTED], "it is fast"
    unmet = CriterionVerdict(1, "Be fast", "unmet", "a.py:1", "It sleeps")
    disputed.evidence.append(Evidence("criteria_review", verdicts=[unmet]))
    lazy.evidence = [Proof("The story added no test.").as_evidence("proof")]
    run.uncommitted.backups = [Backup("/copies", "", lost=["mine.py"])]
    needs = report_on(box, run).split("\n\n")[3].splitlines()
    assert [line for line in needs if line.startswith("- ")] == [
        "- **Lost files**. The uncommitted changes that the run found in mine.py are no longer "
        "there. Copies are in /copies",
        "- **Unproven**, story 4: Feature 4. The story added no test.",
        "- **Disputed**, story 3: Feature 3. The reviewer finds criterion 1 unmet: Be fast - It "
        "sleeps (a.py:1). The agent's reason: it is fast",
        "- **Waiver**, story 2: Feature 2. No commit. The agent's reason: it was done",
        "- **To check**, story 1: Feature 1. test_a is flaky.",
        "- **To check**. Nobody checked the criteria of stories `#1`, `#2`, `#5`, so some may be "
        "unmet. `go-loop review` does that.",
    ]


@pytest.mark.long
def test_500_wordy_stories_fit_a_pull_request_and_the_doubtful_one_is_kept(box):
    run = finished(500)
    for step in run.plan.steps:
        step.title, step.criteria = "界*" * 200, ["<é>" * 300] * 5
        run.steps[step.id].result.commits = [Commit(f"{int(step.id):040}", "lost in a rebase")]
    run.steps["500"].result.evidence = []
    text = report_on(box, run)
    assert 50_000 < len(text.encode()) < 65_536
    assert "### Story 500: " in text
    assert "lost in a rebase (git no longer has this commit)" in text
    assert text.endswith(" more.")
    assert run_page(RunHandle(Records(locate(box.project)), run), 100).count('class="story"') == 500


def test_no_title_becomes_markup_a_mention_or_a_link_to_an_issue(box):
    @given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
    @example("Export it from __init__")
    def check(title):
        run = finished(1)
        run.plan.title = run.plan.steps[0].title = title
        tokens = MarkdownIt().enable(["table", "strikethrough"]).parse(report_on(box, run))
        heading, *_, name, status, _, _, _ = (t for t in tokens[:-6] if t.type == "inline")
        assert status.content == "passed"
        for child in heading.children + name.children:
            assert child.type in ("text", "code_inline")
            assert child.type == "code_inline" or "#1" not in child.content

    check()


@pytest.mark.long
def test_commits_of_an_unfinished_story_count_even_if_no_turn_judged_them(box, session):
    project.make(box)
    session.go(PRD)
    session.work(f"touch a; {commit('first half')}", "I did not get to the rest.")
    session.tool(f"touch b; {commit('second half')}")
    assert "second half" in box.cli("report").stdout
    assert "0/2 stories · 2 commits" in session.command("cancel-go").shown
    box.sh(f"touch c; {commit('by the person')}")
    text = box.cli("report").stdout
    assert "- a +0 −0 (new)\n- b +0 −0 (new)\n\n" in text
    assert "last words:\n> I did not get to the rest." in text
    assert "It is unfinished after 2 attempts." in text


@pytest.mark.long
def test_the_newest_run_may_be_an_agents_and_its_name_finds_it(box):
    project.make(box, 1)
    box.cli("run", PRD, *agent(box))
    work = agent(box, f"echo hi >note; {commit('a note')}; echo Wrote it.")
    box.cli("agent", "start", "night", "Write a note", "--no-timer", *work)
    box.cli("agent", "tick")
    text = box.cli("report").stdout
    assert text.startswith("# Write a note")
    assert "a note\n\nFiles: note +1 −0 (new)" in text
    assert box.cli("report", "night", cwd=box.home).stdout.endswith("> Wrote it.\n")
    assert box.json("report", "demo")["title"] == "Demo"
