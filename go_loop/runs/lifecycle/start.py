"""Beginning a run. Bad input is refused before anything is stored."""

from pathlib import Path

from go_loop.engine import events
from go_loop.engine.banner import opening
from go_loop.engine.contract import breaches, is_another_plan
from go_loop.engine.errors import NothingToDo, Refusal
from go_loop.engine.order import remaining
from go_loop.engine.paths import bookkeeping, log_path
from go_loop.engine.progress import Progress, Reopened
from go_loop.engine.run import Holder, Run
from go_loop.engine.summaries import unlanded
from go_loop.engine.text import counted, first_line, some
from go_loop.gates.project_tests import discover_suite
from go_loop.gates.registry import describe_gates
from go_loop.git import repository as git
from go_loop.git.branch import branch_for, checked_out, switch_to
from go_loop.git.hidden import hidden_files
from go_loop.git.listing import protected_files
from go_loop.git.snapshot import snapshot
from go_loop.git.uncommitted import left_by_agent
from go_loop.options.request import Request
from go_loop.runs import lookup
from go_loop.runs.lifecycle.draft import draft
from go_loop.runs.lifecycle.takeover import clear_the_way, create_run_dir
from go_loop.runs.lookup import runs_here
from go_loop.runs.plan import plan_file
from go_loop.runs.plan.last_seen import watch_plan
from go_loop.runs.requirements import (
    check_git,
    check_no_operation,
    check_test_tools,
    sandbox_remarks,
)
from go_loop.runs.safekeeping.backups import keep_copies
from go_loop.runs.safekeeping.privacy import private_at_start
from go_loop.runs.transaction import save
from go_loop.store import progress_log
from go_loop.store.records import Records
from go_loop.workspaces.places import ensure


def start(records: Records, request: Request, holder: Holder) -> Run:
    root = records.place.root
    run, remarks = draft(records, request, holder)
    _refuse_if_unfit(records, run)
    remarks += clear_the_way(records, root)
    began_on = checked_out(request.home)
    if run.plan.branch and remaining(run) and not run.settings.no_branch:
        remarks.append(switch_to(root, run.plan.branch, bookkeeping(run)))
    if run.plan.criteria:
        remarks += _follow_on(records, run)
    # Read the plan again: flags may have been cleared, and another branch has its own PRD.
    if run.plan.has_stories:
        run, _ = draft(records, request, holder)
        if not remaining(run):
            which = f"story {run.settings.story} is" if run.settings.story else "every story is"
            nothing = f"Nothing to do: {which} marked as done or set aside."
            raise NothingToDo("\n".join([nothing, *_follow_on(records, run)]))
        remarks += _follow_on(records, run)
        plan_file.keep_original(records, run)
        Path(log_path(run)).parent.mkdir(parents=True, exist_ok=True)
        run.log_inherited()
        _recall_reopened(run)
        if left_out := run.plan.left_out:
            lines = some([str(box.line) for box in left_out], 8)
            remarks.append(
                f"The boxes on these lines are left out: {lines}. `go-loop plan` says why."
            )
    if run.plan.needs_promise and not run.has_tests_to_guard:
        found = some([f"`{command}`" for command in discover_suite(run, root).commands])
        found = found or "the project's tests (there are none yet)"
        remarks.append(f"Add --tests to run {found} on each claim, or --verify CMD for another.")
    for glob in run.settings.protect:
        remarks.append(f"Protected: {glob} ({counted(len(protected_files(root, [glob])), 'file')})")
    if run.settings.workspace:
        ensure(run.settings.workspace, request.home)
    state = snapshot(root)
    run.base, run.branch = state.head, branch_for(root, began_on)
    if run.plan.has_stories:
        run.older_commits = git.branch_tips(root)
    remarks += sandbox_remarks(run)
    run.private = private_at_start(records, run)
    with records.lock():
        create_run_dir(records, run)  # first, so that a start that loses a race copies nothing
        remarks += keep_copies(records, run, state, by_agent=())
        banner = opening(run, describe_gates(run, remaining(run)), resumed=False)
        run.events.append(events.notice("start", "\n".join([banner, *remarks])))
        save(records, run)
    watch_plan(records, run)
    return run


def _refuse_if_unfit(records: Records, run: Run) -> None:
    root = records.place.root
    if run.plan.has_stories and not records.place.git_dir:
        raise Refusal("A PRD needs git, since each story ends in a commit. Run `git init` first.")
    lookup.refuse_if_held(records, root)
    if run.plan.has_stories:  # A task may well be to finish a rebase.
        check_git()
        check_no_operation(root)
    check_test_tools(run.suite.commands, Path(run.suite.folder), root)


def _recall_reopened(run: Run) -> None:
    for row in progress_log.rows(Path(log_path(run))):
        progress, status = run.steps.get(str(row["story_id"])), row.get("status")
        if progress and status in ("REOPENED", "PASSED", "ACCEPTED"):
            progress.reopened = Reopened(str(row.get("notes"))) if status == "REOPENED" else None


def _hidden_since(root: Path, progress: Progress) -> dict[str, str]:
    """The files that git overlooks, and that are new or changed since the step began."""
    before = progress.start.hidden
    if before is None:
        return {}
    now = hidden_files(root)
    return {path: content for path, content in now.items() if before.get(path) != content}


def _follow_on(records: Records, run: Run) -> list[str]:
    """Say what the last run had objected to, since a new run trusts the files as they are."""
    last = next((r for r in runs_here(records) if r.plan.path == run.plan.path), None)
    if not last or last.status == "complete" or is_another_plan(last, run.plan):
        return []
    open_steps = [last.steps[step.id] for step in last.having("active")]
    for progress in (each for each in open_steps if not each.worktree.path):
        left_over = left_by_agent(last, progress) | _hidden_since(Path(run.root), progress)
        run.uncommitted.half_done = {
            p: c for p, c in left_over.items() if p not in bookkeeping(run)
        }
    objections = [first_line(text) for progress in open_steps for text in progress.feedback]
    left = breaches(last, run.plan, {step.id for step in run.having("skipped")}) + objections
    if last.plan.criteria != run.plan.criteria:
        left.append("the success criteria have changed")
    left += [
        f"advice on case {case}" for s in remaining(last) for case in last.steps[s.id].snag.advice
    ]
    flagged = {step.id for step in run.having("inherited")}
    unchecked = [step.id for step in last.having("active") if step.id in flagged]
    left += [f"story {id} had not passed, but now counts as done, unchecked" for id in unchecked]
    left += unlanded(last)
    left += [f"story {id} had not passed, so its flag was cleared" for id in last.ending.set_back]
    if not left:
        return []
    return [
        f"This new run trusts the files as they are now. Run {last.id} left these open:",
        *(f"  {line}" for line in left[:10]),
        f"To go on with that one instead: cancel any new one, then `go-loop resume {last.id}`.",
    ]
