"""The report describes the branch as it is now. The runs are built in memory, on real commits."""

import copy
import re
import time

import pytest
from markdown_it import MarkdownIt

from go_loop.engine.evidence import Commit, CriterionVerdict, Evidence
from go_loop.engine.run import Branch
from go_loop.report.account import account_of
from go_loop.report.markdown import markdown
from go_loop.report.markdown_text import ALL_CLEAR
from go_loop.report.page import run_page
from go_loop.report.pull_request import pull_request
from go_loop.runs.handle import RunHandle
from go_loop.store.place import locate
from go_loop.store.records import Records
from tests.support import project
from tests.support.project import LOG, PRD, agent, commit
from tests.support.runs import run_of

MOVED = "Branch work has moved since it was checked."


class Repository:
    def __init__(self, box):
        self.box = box
        project.make(box)
        box.sh("git branch -M main; git switch -qc work")
        self.records = Records(locate(box.project))
        self.runs = []
        self.records.newest_first = lambda: reversed(self.runs)

    def head(self):
        return self.box.sh("git rev-parse HEAD").strip()

    def run(self, title, stories=1):
        run = run_of(ids=[str(n) for n in range(1, stories + 1)])
        run.id = run.plan.title = title
        run.root = run.home = run.tree = str(self.box.project)
        run.plan.path = f"{run.root}/{PRD}"
        run.branch = Branch("work", "main")
        run.base = self.head()
        run.status = "complete"
        run.ending.tidied = True
        run.started_at = len(self.runs)
        for step in run.plan.steps:
            subject = f"{title} {step.id}"
            self.box.sh(f"echo 1 >{title}{step.id}; {commit(subject)}")
            verdict = CriterionVerdict(1, f"{title} works", "met", "app.py:1", "It is called")
            progress = run.steps[step.id]
            progress.status = "passed"
            progress.result.commits = [Commit(self.head(), subject)]
            progress.result.evidence = [Evidence("review", "reviewed", verdicts=[verdict])]
        self.runs.append(run)
        return run

    def report(self, form=pull_request):
        return form(account_of(self.records, self.runs[-1], time.time()))


@pytest.fixture
def repo(box):
    return Repository(box)


NEW_ON_MAIN = f"git switch -q main; touch theirs; {commit('theirs')}"


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (":", ALL_CLEAR),
        (f"echo row >{LOG}; {commit('any subject')}", ALL_CLEAR),
        (NEW_ON_MAIN, ALL_CLEAR),
        ("git switch -q main; git merge -q work", ALL_CLEAR),
        ("git tag work main", ALL_CLEAR),
        (f"touch fix; {commit('Address review')}; git switch -q main", "“Address review”"),
        (f"touch {LOG} fix; {commit('chore: update the progress log')}", MOVED),
        (f"echo >>{PRD}; {commit('Ask for more')}", MOVED),
        (f"touch fix; {commit('fix')}; git switch -q main; git merge -q work", MOVED),
        ("echo 2 >a1; git commit -qa --amend --no-edit", "It lacks 1 checked commit,"),
        ("git reset -q --hard HEAD^", "It lacks 1 checked commit,"),
        (f"{NEW_ON_MAIN}; git rebase -q main work", "It lacks 2 checked commits,"),
        (f"{NEW_ON_MAIN}; git switch -q work; git merge -q --no-edit main", "1 later commit:"),
        ("git switch -q main; git branch -qD work", "Branch work no longer exists"),
    ],
)
def test_what_happened_to_the_branch_after_the_check(repo, change, expected):
    repo.run("a", stories=2)
    repo.box.sh(change)
    assert expected in repo.report()


def test_an_earlier_plan_is_in_every_form_with_its_doubts(repo):
    repo.run("first").steps["1"].result.to_check = ["test_a is flaky."]
    repo.box.sh(f"touch mine; {commit('by hand')}")
    last = repo.run("second")
    page = run_page(RunHandle(repo.records, last), time.time())
    for text in (repo.report(), repo.report(markdown), page):
        assert re.search(r"(?s)[Ii]n “first”.{1,50}Feature 1.{1,20}test_a is flaky", text)
        assert "“by hand”" in text
        assert MOVED not in text
        assert "first works" in text


def test_an_earlier_plan_stays_after_a_rebase_and_goes_once_it_is_merged(repo):
    repo.run("first")
    repo.box.sh(f"{NEW_ON_MAIN}; git rebase -q main work")
    repo.run("second")
    assert "first works" in repo.report()
    assert MOVED in repo.report()
    repo.box.sh("git branch -f main work^")
    assert "first" not in repo.report()


def test_a_story_that_a_later_run_finished_is_no_longer_open(repo):
    first = repo.run("first", stories=2)
    first.status = "cancelled"
    first.steps["2"].status = "active"
    first.steps["2"].turns.attempts = 3
    second = repo.run("second", stories=2)
    assert ALL_CLEAR in repo.report()
    second.plan.path += ".other"
    assert "in “first”, story 2: Feature 2. It is unfinished.\n" in repo.report()


def test_on_the_default_branch_earlier_work_is_left_out(repo):
    repo.run("first")
    repo.run("second").branch = Branch("work")
    assert "first" not in repo.report()


def test_a_secret_that_only_an_earlier_run_knew_is_masked(repo):
    first = repo.run("first")
    first.settings.verify = ["API_KEY=hunter2hunter2 make"]
    first.steps["1"].result.to_check = ["It printed hunter2hunter2."]
    repo.run("second")
    repo.box.sh(f"touch fix; {commit('Use hunter2hunter2 for @all, fixes #12 </details>')}")
    assert "hunter2" not in repo.report() + repo.report(markdown)
    assert r"“Use \*\*\* for `@all`, fixes `#12` \</details>”" in repo.report()


@pytest.mark.long
def test_200_wordy_runs_fit_a_pull_request(repo):
    first = repo.run("first")
    first.plan.title = "界" * 200
    first.steps["1"].result.evidence[0].words = "界" * 900
    for number in range(200):
        repo.runs.append(copy.deepcopy(first))
        repo.runs[-1].id = repo.runs[-1].plan.steps[0].title = f"run-{number}"
        repo.runs[-1].steps["1"].result.to_check = [f"{number}{'界' * 900}"]
    repo.run("last")
    repo.box.sh(f"touch fix; {commit('fix')}")
    account = account_of(repo.records, repo.runs[-1], time.time())
    for text in (pull_request(account), markdown(account)):
        assert 30_000 < len(text.encode()) < 65_536
        assert MOVED in text
    assert pull_request(account).endswith("\n\n</details>")


def test_five_stories_fit_on_a_screen_without_their_cost(repo):
    repo.run("a", stories=5).budget.spent.usd = 3
    text = repo.report()
    assert len(text.partition("<details>")[0].splitlines()) <= 12
    assert "$" not in text
    assert MarkdownIt().render(text).count("<li>☑️ a works") == 5


def test_a_story_that_the_plan_does_not_have_is_shown_as_added(repo):
    run = repo.run("a")
    run.plan.steps[0].added_by = "the final review"
    assert "added by the final review" in run_page(RunHandle(repo.records, run), time.time())
    assert "Feature 1 (added by the final review)" in repo.report()
    assert "Feature 1 (added by the final review)" in repo.report(markdown)


@pytest.mark.long
def test_the_merges_and_the_log_of_parallel_workers_are_accounted_for(box):
    project.make(box, project.independent(3))
    box.sh("git switch -qc work")
    box.cli("run", PRD, "--jobs", "3", *agent(box, project.together(3) + project.do("$n")))
    assert box.sh("git rev-list --merges HEAD")
    text = box.cli("report", "--pr").stdout
    assert "- Story 3: Feature 3 — unproven" in text
    assert "No story accounts" not in text
    assert MOVED not in text
