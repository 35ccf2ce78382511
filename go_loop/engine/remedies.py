"""The commands that settle what a run leaves for a person. Each can be run just as it is."""

from shlex import join, quote
from typing import NamedTuple

from go_loop.engine.evidence import verdicts_in
from go_loop.engine.masking import Secrets
from go_loop.engine.paths import relative
from go_loop.engine.plan import Step
from go_loop.engine.progress import Progress
from go_loop.engine.run import Backup, Branch, Exposure, Run
from go_loop.engine.text import joined, one_line, some, without_issue_links
from go_loop.engine.verdict import DISPUTED, UNDOES, UNTESTED, WEAKENED

_MORE_TICKS = 10
# Other waivers are about files that may be private, so the person has to say what to do with them.
_REFUSED_WAIVERS = {
    WEAKENED: "Restore the tests that {} weakened, and make them pass.",
    UNDOES: "Bring back the work of other stories that {} undid.",
    UNTESTED: "Add tests for what {} changed.",
}


class Remedy(NamedTuple):
    purpose: str  # As in "To send it back".
    command: str


Remedies = tuple[Remedy, ...]


def way_on(run: Run, max_ticks: str = "N") -> str:
    has_used_all = run.budget.spent.iterations >= run.budget.limit.iterations
    more_ticks = f" --max-ticks {max_ticks}" if has_used_all else ""
    return {
        "session": "/go --resume",
        "headless": f"go-loop resume {run.id}",
        "agent": f"go-loop agent resume {run.holder.name}{more_ticks}",
    }[run.holder.driver]


def go_on(run: Run, purpose: str = "To go on") -> Remedies:
    if run.status in ("running", "complete"):
        return ()
    if run.holder.driver != "session":
        max_ticks = run.budget.spent.iterations + _MORE_TICKS
        return (Remedy(purpose, way_on(run, str(max_ticks))),)
    return (
        Remedy(f"{purpose} in Claude Code", way_on(run)),
        Remedy("Or from a terminal", f"go-loop resume {run.id}"),
    )


def ways_to_merge(run: Run) -> Remedies:
    branch = run.branch
    if run.status != "complete" or run.private.exposed:  # A merge or a push would spread them.
        return ()
    has_commits = any(progress.commit_ids for progress in run.steps.values())
    if not (branch and branch.name and branch.merges_into and has_commits):
        return ()
    merge = Remedy(
        "To merge", f"git switch {quote(branch.merges_into)} && git merge {quote(branch.name)}"
    )
    return (merge, _open_pull_request(run, branch)) if branch.remote else (merge,)


def _open_pull_request(run: Run, branch: Branch) -> Remedy:
    title = without_issue_links(Secrets().mask(one_line(run.plan.title)))
    head = joined(":", branch.fork_owner, branch.name)
    push = join(["git", "push", "-u", branch.pushes_to or branch.remote, branch.name])
    options = join(["--base", branch.merges_into, "--head", head, "--title", title])
    create = f"go-loop report {run.id} --pr | gh pr create {options} --body-file -"
    return Remedy("Or open a pull request", f"{push} && {create}")


def send_back(run: Run, step: Step) -> Remedies:
    """One command for all doubts about a story. A task or a goal cannot be reopened."""
    if not run.plan.has_stories:
        base = run.steps[step.id].start.base
        return (Remedy("To read its changes", _git(run, "diff", base[:12])),) if base else ()
    if run.steps[step.id].status == "skipped":
        command = _on_story(run, "reopen", step.id, "Do this story after all.")
        return (Remedy("To take it up again", command),)
    if reason := _reason_to_send_back(run.steps[step.id]):
        return (Remedy("To send it back", _on_story(run, "reopen", step.id, reason)),)
    return (Remedy("To send it back, and say why", _on_story(run, "reopen", step.id)),)


def _reason_to_send_back(progress: Progress) -> str:
    """The agent gets this as the person's words, so it quotes nothing that a model has said."""
    result = progress.result
    sentences = []
    if not progress.labels:
        sentences.append(
            "Nothing shows that this story is done. Finish what is missing, and test its behaviour."
        )
    if DISPUTED in result.not_shown:
        for verdict in verdicts_in(result.evidence, "unmet"):
            sentences.append(f"I agree with the reviewer: criterion {verdict.n} is unmet. Meet it.")
    commits = some([commit.sha[:7] for commit in result.commits], 5) or "the earlier work"
    for label in result.not_shown:
        if result.waiver and label in _REFUSED_WAIVERS:
            sentences.append(f"I refuse the waiver. {_REFUSED_WAIVERS[label].format(commits)}")
    return " ".join(sentences)


def skip(run: Run, step: Step) -> Remedies:
    if not run.plan.has_stories:
        return ()
    return (Remedy("Or to skip the story", _on_story(run, "skip", step.id)),)


def answer_case(run: Run, step: Step, case: str) -> Remedies:
    """In this order, since a resume without advice is likely to meet the same snag."""
    return (
        Remedy("To read the case", f"go-loop snag show {case}"),
        Remedy("To type your advice", f"go-loop snag advise {case}"),
        *skip(run, step),
        *go_on(run, "Then, to go on"),
    )


def reload(run: Run) -> Remedies:
    return (Remedy("If the plan's edit is yours", f"go-loop reload --run {run.id}"),)


def review(run: Run) -> Remedies:
    if not run.plan.has_stories:
        return (Remedy("To check the reviewer's setup", "go-loop doctor"),)
    reviewer = ["--reviewer", run.settings.reviewer_name]
    if run.settings.review_cmd:
        reviewer = ["--review-cmd", run.settings.review_cmd]
    return (Remedy("To have it reviewed", _on_plan(run, "review", *reviewer)),)


def verify(run: Run) -> Remedies:
    if not run.plan.has_stories:
        return run_tests(run)
    return (Remedy("To check it as it is now", _on_plan(run, "verify")),)


def run_tests(run: Run) -> Remedies:
    folder = relative(run, run.suite.folder or run.root)
    commands = (_in(run, command, folder) for command in run.suite.commands)
    return tuple(Remedy("To run the tests", command) for command in commands)


def show_plan(run: Run) -> Remedies:
    return (Remedy("To see how the plan is read", _on_plan(run, "plan")),)


def show_commits(shas: list[str]) -> Remedies:
    return (Remedy("To read the commits", join(["git", "show", *(sha[:12] for sha in shas)])),)


def show_uncommitted(run: Run) -> Remedies:
    return (Remedy("To see them", _git(run, "status")),)


def show_copies(backup: Backup) -> Remedies:
    return (Remedy("To see the copies", join(["ls", "-AR", backup.folder])),)


def take_out(run: Run, exposure: Exposure) -> Remedy:
    git = "git" if exposure.tree == run.home else join(["git", "-C", exposure.tree])
    command = f"{git} update-ref -d HEAD && {git} reset"
    if exposure.parent:
        command = f"{git} reset {exposure.parent[:12]}"
    # On another branch, or a second time, the reset would drop commits that are not meant.
    guard = f"{git} merge-base --is-ancestor {exposure.commit[:12]} HEAD"
    return Remedy("To take them out", f"{guard} && {command}")


def _on_story(run: Run, verb: str, *arguments: str) -> str:
    end_of_options = ["--"] if arguments[0].startswith("-") else []
    return join(["go-loop", verb, "--run", run.id, *end_of_options, *arguments])


def _on_plan(run: Run, verb: str, *options: str) -> str:
    unit = ["--unit", run.plan.unit] if run.plan.unit in ("section", "file") else []
    plan = run.plan.origin.url if run.plan.origin else relative(run, run.plan.path)
    return _in(run, join(["go-loop", verb, plan, *unit, *options]))


def _git(run: Run, *words: str) -> str:
    return _in(run, join(["git", *words]))


def _in(run: Run, command: str, folder: str = ".") -> str:
    """For a person at the top of their own tree. Their shell stays where it is."""
    place = joined("/", "" if run.tree == run.home else run.tree, "" if folder == "." else folder)
    return f"({join(['cd', place])} && {command})" if place else command
