"""All that is known of a run, gathered once for the Markdown and for the page."""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from go_loop.agents import roster
from go_loop.engine import remedies
from go_loop.engine.concerns import Concern, concerns, why_unproven, worst_first
from go_loop.engine.masking import Secrets
from go_loop.engine.paths import bookkeeping
from go_loop.engine.plan import Step
from go_loop.engine.progress import Progress
from go_loop.engine.run import Holder, Run
from go_loop.engine.standings import Standing, standings
from go_loop.engine.text import counted, duration, joined, one_line, shortened
from go_loop.git.branch import checked_out
from go_loop.plans.task import Task
from go_loop.report.attempts import Attempt, History, attempt_of_each
from go_loop.report.branch import read_branch, tree_to_ask
from go_loop.report.branch_concerns import about_the_branch
from go_loop.report.diffs import CommitDiff, FileDiff, read_diffs
from go_loop.runs.lifecycle.finish import note_unfinished_commits
from go_loop.runs.lookup import is_alive
from go_loop.runs.plan.persons_file import unseen_edit
from go_loop.store import event_log
from go_loop.store.records import Records
from go_loop.store.secrets import secrets_of, values_around

_MOST_LINES_OF_A_COMMIT = 2000
_LONGEST_QUOTE = 800
_STATUSES = {
    "pending": "not begun",
    "inherited": "done before",
    "accepted": "accepted by the person",
}


class CriterionRow(NamedTuple):
    text: str
    standing: str = "unchecked"
    shown_by: str = ""  # The test, the line and the reason.


@dataclass
class Story:
    """A step with its history. A task or a goal is a run of one."""

    step: Step
    progress: Progress
    status: str
    evidence: str  # What shows that it is done, or why nothing does.
    criteria: list[CriterionRow]
    commits: list[CommitDiff]
    attempts: list[Attempt]
    last_words: str
    concerns: list[Concern]
    # By commit. Empty if there was only one attempt, or it is not known.
    attempt_of: dict[str, int]

    @property
    def steering(self) -> list[str]:
        """What the person did and said. An advisor's words may repeat a confidential reason."""
        snag = self.progress.snag
        found = []
        if self.progress.reopened:
            found.append(f"The person reopened it: {_quoted(self.progress.reopened.reason)}")
        for case, advice in snag.advice.items():
            if case in snag.advised_by_person:
                found.append(f"The person advised: {_quoted(advice)}")
            else:
                found.append(f"An advisor answered case {case}.")
        return found

    def commits_of(self, attempt_number: int) -> list[str]:
        return [sha for sha, number in self.attempt_of.items() if number == attempt_number]

    @property
    def proving_files(self) -> dict[str, str]:
        """Each file with a test that proves it, and the last commit that changed that file."""
        return {f.path: commit.sha for commit in self.commits for f in commit.files if f.proves}

    @property
    def labels(self) -> list[str]:
        """What its evidence has earned it, and any doubts that qualify that."""
        doubts = [concern.kind for concern in self.concerns if concern.kind != "not done"]
        return list(dict.fromkeys([*self.progress.labels, *doubts]))

    @property
    def files(self) -> list[FileDiff]:
        """Each file once, with the lines that all of the commits added and removed."""
        totals: dict[str, FileDiff] = {}
        for file in (file for commit in self.commits for file in commit.files):
            total = totals.setdefault(file.path, FileDiff(file.path))
            total.added, total.removed = total.added + file.added, total.removed + file.removed
            total.note = file.note or total.note
        return list(totals.values())

    @property
    def diffstat(self) -> str:
        files = self.files
        added, removed = sum(f.added for f in files), sum(f.removed for f in files)
        return f"{counted(len(files), 'file')} +{added} −{removed}" if files else ""

    @property
    def effort(self) -> str:
        turns = self.progress.turns
        cost = f"${turns.usd:.2f}" if turns.usd else ""
        effort = joined(" · ", counted(turns.attempts, "attempt"), duration(turns.seconds), cost)
        return joined(" · ", effort if turns.attempts else "", self.progress.passed_by)


@dataclass
class Account:
    run: Run
    now: float
    concerns: list[Concern]
    stories: dict[str, Story]  # By id, in the plan's order.
    attempts: list[Attempt]
    secrets: Secrets  # For what is read later. All the above is masked already.
    # The other runs with work on the branch, oldest first, without their attempts and diffs.
    others: list["Account"] = field(default_factory=list)


def account_of(records: Records, run: Run, now: float, diff_lines: int = 0) -> Account:
    """Gather a run's account, masked. `diff_lines` is the limit for all its commits together."""
    if not run.ending.tidied and not _has_left_its_branch(run):  # It is live, or it crashed.
        note_unfinished_commits(run)
    run = with_its_agents_state(run)
    history = History(event_log.each(records.folder(run.id)), now, run.running)
    secrets = secrets_of(run, records.folder(run.id))
    diffs = _diffs(records, run, diff_lines, secrets)
    account = _account(run, now, history, diffs, secrets)
    if text := unseen_edit(run):
        account.concerns.append(Concern("to check", None, text, remedies.reload(run), in_public=""))
    _add_the_branch(account, records, run)
    return account


def with_its_agents_state(run: Run) -> Run:
    """The record does not say that its background agent is paused, or has been stopped."""
    if run.holder.driver != "agent":
        return run
    agent = next((each for each in roster.everyone() if each.run_id == run.id), None)
    if not agent:  # Then `go-loop resume` is the way on.
        return replace(run, holder=Holder("headless", gone=True))
    if run.running and agent.paused and not is_alive(agent.ticker):
        return replace(run, status="paused", reason=f"agent {agent.name} is paused")
    return run


def _quoted(words: str) -> str:
    return f"“{shortened(one_line(words), _LONGEST_QUOTE)}”"


def _has_left_its_branch(run: Run) -> bool:
    """The commits of whatever the person has checked out since a crash are not the run's."""
    if run.running or not run.branch or run.tree != run.root:
        return False
    return checked_out(Path(run.tree)) != run.branch.name


def _add_the_branch(account: Account, records: Records, run: Run) -> None:
    branch = read_branch(records, run)
    all_secrets = [account.secrets]
    around = values_around(run.home, run.root, run.tree) if branch.other_runs else set()
    for other in branch.other_runs:
        secrets = secrets_of(other, records.folder(other.id), around)
        no_history = History([], account.now, False)
        subjects = _without_diffs(other)
        masked = _account(other, account.now, no_history, subjects, secrets)
        masked = account.secrets.mask_all(replace(masked, secrets=Secrets()))
        all_secrets.append(secrets)
        account.others.append(masked)
    found = about_the_branch(branch, account.run, all_secrets)
    account.concerns = worst_first([*found, *account.concerns])


def _without_diffs(run: Run) -> dict[str, CommitDiff]:
    return {sha: CommitDiff(sha, "") for each in run.steps.values() for sha in each.commit_ids}


def _account(
    run: Run, now: float, history: History, diffs: dict[str, CommitDiff], secrets: Secrets
) -> Account:
    found = concerns(run)
    attempts_at, concerns_at = defaultdict(list), defaultdict(list)
    for attempt in history.attempts:
        attempts_at[attempt.step_id].append(attempt)
    for concern in found:
        concerns_at[concern.step and concern.step.id].append(concern)
    stories = {
        step.id: Story(
            step,
            progress := run.steps[step.id],
            _status(run, progress),
            _evidence(run, progress),
            _criteria(run, step),
            [diffs.get(sha) or _gone(progress, sha) for sha in progress.commit_ids],
            attempts_at[step.id],
            history.last_words.get(step.id, ""),
            concerns_at[step.id],
            _attempt_of(run, progress, attempts_at[step.id]),
        )
        for step in run.plan.steps
    }
    account = secrets.mask_all(Account(run, now, found, stories, history.attempts, Secrets()))
    account.run.plan.title = masked_title(run, secrets)
    if run.plan.needs_promise:
        account.run.plan.steps[0].title = account.run.plan.title
    return replace(account, secrets=secrets)


def _attempt_of(run: Run, progress: Progress, attempts: list[Attempt]) -> dict[str, int]:
    """The commits of a task or a goal are noted only at its end."""
    if not run.plan.has_stories or len(attempts) < 2:
        return {}
    return attempt_of_each(progress.commit_ids, attempts)


def masked_title(run: Run, secrets: Secrets) -> str:
    """A task's title was cut from its text, perhaps within a secret, so it is cut anew."""
    if run.plan.needs_promise and run.plan.title.endswith("…"):
        return Task(secrets.mask(run.plan.target)).read().plan.title
    return secrets.mask(run.plan.title)


def _diffs(records: Records, run: Run, diff_lines: int, secrets: Secrets) -> dict[str, CommitDiff]:
    """The commits' diffs, without the plan and the log."""
    shas = tuple(sha for progress in run.steps.values() for sha in progress.commit_ids)
    share = min(_MOST_LINES_OF_A_COMMIT, diff_lines // max(1, len(shas)))
    tree = tree_to_ask(records, run)
    not_work = bookkeeping(run)
    return {
        sha: replace(commit, files=[file for file in commit.files if file.path not in not_work])
        for sha, commit in read_diffs(tree, shas, share, secrets, _proving(run)).items()
    }


def _proving(run: Run) -> frozenset[tuple[str, str]]:
    """Each commit of a proven story, paired with each file that its proof names."""
    pairs = set()
    for progress in run.steps.values():
        showing = [each for each in progress.result.evidence if each.label]
        for test in (test for each in showing for test in each.details.get("tests", ())):
            pairs |= {(sha, test.partition("::")[0]) for sha in progress.commit_ids}
    return frozenset(pairs)


def _gone(progress: Progress, sha: str) -> CommitDiff:
    subject = next((each.subject for each in progress.result.commits if each.sha == sha), "")
    return CommitDiff(sha, joined(" ", subject, "(git no longer has this commit)"))


def _status(run: Run, progress: Progress) -> str:
    if progress.result.answer:
        return "answered"
    if progress.is_held:
        return "held"
    if progress.status == "active" and run.running:
        return "under way"
    if progress.status == "pending" and progress.reopened:
        return "reopened"
    if progress.status in ("active", "pending") and progress.turns.attempts:
        is_advised = progress.snag.advice and (run.ending.advised or progress.status == "pending")
        return progress.snag.kind or ("advised" if is_advised else "unfinished")
    if progress.status == "parked":
        return progress.snag.kind or "parked"
    return _STATUSES.get(progress.status, progress.status)


def _evidence(run: Run, progress: Progress) -> str:
    return progress.result.words if progress.labels else why_unproven(run, progress)


def _criteria(run: Run, step: Step) -> list[CriterionRow]:
    progress = run.steps[step.id]
    if run.plan.criteria:
        return [_of_a_goal(progress, each.describe()) for each in run.plan.criteria]
    judged = [each for each in standings(run, step) if each.standing != "unchecked"]
    if not judged:
        return [CriterionRow(text) for text in step.criteria]
    return [CriterionRow(each.text, each.standing, _shown_by(each)) for each in judged]


def _shown_by(standing: Standing) -> str:
    reading = joined(": ", standing.line, standing.reason)
    if not standing.test:
        return reading
    before = "failed before only at an import" if standing.only_at_import else "failed before"
    return f"{standing.test} {before}, and passes now. {reading}"


def _of_a_goal(progress: Progress, text: str) -> CriterionRow:
    check = next((check for check in progress.result.checks if check.name == text), None)
    if check:
        return CriterionRow(text, "met" if check.passed else "unmet", f"The check {check.outcome}.")
    return CriterionRow(text, "met" if progress.status == "passed" else "unchecked")
