"""What the rest of the branch leaves for a person to look at."""

from collections.abc import Iterator

from go_loop.engine import remedies
from go_loop.engine.concerns import Concern
from go_loop.engine.evidence import Commit
from go_loop.engine.masking import Secrets
from go_loop.engine.run import Run
from go_loop.engine.text import counted, joined, shortened
from go_loop.report.branch import BranchState

_MOST_NAMED = 10
_LONGEST_SUBJECT = 60


def about_the_branch(branch: BranchState, run: Run, secrets: list[Secrets]) -> Iterator[Concern]:
    """A commit's subject may hold a secret of any run on the branch."""
    name = f"Branch {_masked(branch.name, secrets)}" if branch.name else "HEAD"
    moved = f"{name} has moved since it was checked."
    verify = remedies.verify(run)
    if branch.problem:
        problem = _masked(branch.problem, secrets)
        text = f"{name} could not be compared with what was checked. {problem}"
        yield Concern("unproven", None, text, verify)
    if branch.is_deleted:
        text = f"{name} no longer exists, so this describes only the commits that were checked."
        yield Concern("to check", None, text, verify)
    if branch.missing:
        count = counted(len(branch.missing), "checked commit")
        names = _named(branch.missing, secrets)
        text = f"It lacks {count}, as after an amend, a rebase or a reset: {names}"
        yield Concern("unproven", None, f"{moved} {text}", verify)
    if branch.after_the_check:
        text = _unaccounted(branch.after_the_check, "later commit", secrets)
        text = text if branch.missing else f"{moved} {text}"
        yield Concern("unproven", None, text, (*_show(branch.after_the_check), *verify))
    if branch.before_the_check:
        text = _unaccounted(branch.before_the_check, "commit", secrets)
        yield Concern("to check", None, text, _show(branch.before_the_check))


def _show(commits: list[Commit]) -> remedies.Remedies:
    return remedies.show_commits([commit.sha for commit in commits[:_MOST_NAMED]])


def _unaccounted(commits: list[Commit], noun: str, secrets: list[Secrets]) -> str:
    return f"No story accounts for {counted(len(commits), noun)}: {_named(commits, secrets)}"


def _named(commits: list[Commit], secrets: list[Secrets]) -> str:
    names = []
    for commit in commits[:_MOST_NAMED]:
        subject = shortened(_masked(commit.subject, secrets), _LONGEST_SUBJECT)
        names.append(joined(" ", commit.sha[:7], subject and f"“{subject}”"))
    rest = len(commits) - len(names)
    return ", ".join(names) + (f" and {rest} more." if rest else ".")


def _masked(text: str, secrets: list[Secrets]) -> str:
    for each in secrets:
        text = each.mask(text)
    return text
