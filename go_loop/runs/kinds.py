"""What each kind of plan does differently when a run starts, goes round, resumes and finishes.

A re-feed passes through here, so the work itself is in modules that are imported on demand.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from go_loop.engine.errors import Refusal
from go_loop.engine.messages import STORY_RELOADED, for_agent
from go_loop.engine.order import current, ready
from go_loop.engine.paths import relative
from go_loop.engine.plan import Step
from go_loop.engine.run import Run
from go_loop.engine.statuses import OPEN
from go_loop.gates.gate import Claim
from go_loop.gates.registry import describe_gates
from go_loop.runs.handle import RunHandle
from go_loop.runs.sites import site_of, worker_trees_of
from go_loop.store.state_file import NO_STORY
from go_loop.system.stopping import Stop

if TYPE_CHECKING:
    from go_loop.options.request import Request
    from go_loop.runs.plan.adoption import Adoption


class Kind:
    """Each kind overrides what concerns it. A returned list of texts is remarks for the person."""

    name_in_a_case = "the run"
    keeps_daemons = False  # Whether a server that the agent starts outlives its turn.

    def stories(self, run: Run) -> list[Step]:
        """The steps that have a name and a title of their own, and that workers can share out."""
        return []

    # Starting

    def settle_paths(self, run: Run) -> None:
        pass

    def recall_added_stories(self, run: Run) -> None:
        pass

    def fit_settings(self, run: Run, request: "Request") -> None:
        """Refuse the settings that do not suit this kind, or drop them."""
        run.settings.jobs = 1
        for flag in ("story", "jobs", "independent"):
            if flag in request.named:
                raise Refusal(f"--{flag} applies only to a PRD.")

    def refuse_unfit_repository(self, run: Run) -> None:
        """Most kinds need no git, and a task may well be to finish a rebase."""

    def begin(self, handle: RunHandle) -> list[str]:
        """Prepare a run that is not stored yet."""
        return []

    def sandbox_remarks(self, run: Run) -> list[str]:
        return []

    def watch(self, handle: RunHandle) -> None:
        """Called when a driver has taken the run."""

    # Going round

    def needs_baseline_first(self, run: Run) -> bool:
        return run.has_tests_to_guard

    def steps_to_recheck(self, handle: RunHandle) -> list[Step]:
        """The steps that may be done before any turn."""
        return []

    def follow_file(self, run: Run) -> None:
        """Take up and hold stories as the plan's file demands. Called inside an edit of `run`."""

    def hidden_files(self, tree: Path, stop: Stop) -> dict[str, str] | None:
        """The files that git overlooks when a step begins, if the kind cares about them."""
        return None

    def title_of(self, step: Step) -> str:
        return ""

    def show_prompt(self, handle: RunHandle) -> None:
        """Bring the state file's body up to date. A plan's own text is there already."""

    def watched_plan(self, run: Run) -> str:
        """The path of the file that the agent marks, or nothing."""
        return ""

    def read_claim(self, handle: RunHandle, claim: Claim, objections: Sequence[str]) -> Claim:
        """Fill in what the agent claims."""
        raise NotImplementedError

    # Resuming

    def is_continued_by(self, run: Run, request: "Request") -> bool:
        """Whether a request for the same target means this run, and not a new one."""
        return True

    def refuse_unfit_resume(self, run: Run, request: "Request") -> None:
        from go_loop.runs.plan.plan_file import source_in

        if request.reload:  # A file that cannot be read must leave the run as it is.
            source_in(run, run.tree).read()

    def reread(self, handle: RunHandle, request: "Request") -> "Adoption":
        """Take in what the person has changed in the plan."""
        from go_loop.runs.plan.adoption import adopt_file

        return adopt_file(handle.run, request, unchecked=set())

    def copy_changed_plan(self, handle: RunHandle, tree: Path) -> None:
        """Keep a copy of the plan, if the agent will be told to undo a change to it."""

    # Finishing

    def on_completion(self, handle: RunHandle) -> None:
        pass

    def clear_unearned_marks(self, handle: RunHandle, run: Run) -> None:
        """Called inside an edit of `run`."""

    def changes_to_file(self, run: Run) -> list[str]:
        from go_loop.engine.contract import differences
        from go_loop.runs.plan.plan_file import source_in

        reading = source_in(run, run.tree).read()
        return differences(run, reading.plan, reading.skipped)

    def unfinished_steps(self, run: Run) -> list[Step]:
        """The steps that may have commits which no pass has recorded."""
        return run.plan.steps

    def clear_after_crash(self, run: Run) -> None:
        pass


class Task(Kind):
    """A text. Nothing in it can show that it is done, so the agent has to say so."""

    def fit_settings(self, run: Run, request: "Request") -> None:
        from go_loop.plans.formats import is_url, url_refusal

        if not run.settings.completion_promise and run.holder.driver != "agent":
            task = request.target.strip()
            if is_url(task):
                raise url_refusal(task)
            as_file = " If it is a PRD, give its path with --prd." if "/" in task else ""
            raise Refusal(f"A task needs a way to end. Add --completion-promise DONE.{as_file}")
        super().fit_settings(run, request)

    def begin(self, handle: RunHandle) -> list[str]:
        from go_loop.runs.requirements import advice_on_tests

        return advice_on_tests(handle.run)

    def read_claim(self, handle: RunHandle, claim: Claim, objections: Sequence[str]) -> Claim:
        has_promised = claim.turn.promised(claim.run.settings.completion_promise)
        return claim._replace(claimed=has_promised and not claim.turn.said("blocked"))

    def refuse_unfit_resume(self, run: Run, request: "Request") -> None:
        if request.reload:
            raise Refusal(
                "--reload is for a PRD or a goal. Edit a task in .claude/go-loop.local.md."
            )

    def reread(self, handle: RunHandle, request: "Request") -> "Adoption":
        from go_loop.runs.plan.adoption import Adoption

        return Adoption([])

    def changes_to_file(self, run: Run) -> list[str]:
        return []


class Goal(Kind):
    """Criteria, which are checked before the first turn and after every one."""

    keeps_daemons = True  # A criterion may be about a server.

    def begin(self, handle: RunHandle) -> list[str]:
        from go_loop.runs.plan.earlier_run import follow_on

        return follow_on(handle)

    def needs_baseline_first(self, run: Run) -> bool:
        return False  # It gets one when its criteria are first checked.

    def steps_to_recheck(self, handle: RunHandle) -> list[Step]:
        return ready(handle.run)

    def read_claim(self, handle: RunHandle, claim: Claim, objections: Sequence[str]) -> Claim:
        return claim._replace(claimed=True)

    def reread(self, handle: RunHandle, request: "Request") -> "Adoption":
        adoption = super().reread(handle, request)
        return adoption._replace(needs_new_suite=request.reload)


class Stories(Kind):
    """Steps that each have a mark, end in a commit, and are logged."""

    name_in_a_case = "story {id}"

    def stories(self, run: Run) -> list[Step]:
        return run.plan.steps

    def settle_paths(self, run: Run) -> None:
        from go_loop.runs.plan.plan_log import name_files_as_git_does

        name_files_as_git_does(run)

    def recall_added_stories(self, run: Run) -> None:
        from go_loop.runs.plan.plan_log import recall_added_stories

        recall_added_stories(run)

    def fit_settings(self, run: Run, request: "Request") -> None:
        if run.holder.driver != "headless":
            run.settings.jobs = 1

    def refuse_unfit_repository(self, run: Run) -> None:
        from go_loop.runs.plan.pull_request_branch import check_at_start
        from go_loop.runs.requirements import check_repository

        check_repository(Path(run.root))
        check_at_start(run)

    def begin(self, handle: RunHandle) -> list[str]:
        from go_loop.runs.plan.opening import open_stories

        return open_stories(handle)

    def sandbox_remarks(self, run: Run) -> list[str]:
        from go_loop.runs.requirements import sandbox_remarks

        return sandbox_remarks(run)

    def watch(self, handle: RunHandle) -> None:
        from go_loop.runs.plan.last_seen import watch_plan

        watch_plan(handle)

    def steps_to_recheck(self, handle: RunHandle) -> list[Step]:
        """The stories that were claimed just before a crash."""
        from go_loop.runs.plan.plan_file import inspect

        claimed = []
        for step in handle.run.having("active"):
            site = site_of(handle.run, step)
            if not site.progress.turns.unjudged or not site.is_prepared():
                continue
            if step.has_no_mark or step.id in inspect(handle, str(site.tree)).marked:
                claimed.append(step)
        return claimed

    def follow_file(self, run: Run) -> None:
        from go_loop.runs.plan.plan_file import follow_file

        follow_file(run)

    def hidden_files(self, tree: Path, stop: Stop) -> dict[str, str] | None:
        from go_loop.git.hidden import hidden_files

        return hidden_files(tree, stop)

    def title_of(self, step: Step) -> str:
        return step.title

    def show_prompt(self, handle: RunHandle) -> None:
        run = handle.peek()
        if not run.running:
            return
        step = current(run)
        if step:
            handle.show(for_agent(run, step, describe_gates(run, [step])))
        else:
            handle.show(NO_STORY)

    def watched_plan(self, run: Run) -> str:
        return run.plan.path

    def read_claim(self, handle: RunHandle, claim: Claim, objections: Sequence[str]) -> Claim:
        from go_loop.runs.plan.commits import is_claimed
        from go_loop.runs.plan.plan_file import head_has_marks, inspect

        step = claim.step
        marked, breaches, edited = inspect(handle, str(claim.bench.tree))
        commits, undone = site_of(claim.run, step).commits(marked, claim.bench.before.head)
        for step_id in set(edited) - {step.id}:  # It cannot pass along with this one.
            commits.pop(step_id, None)
        if claim.progress.turns.outdated:
            breaches.append(STORY_RELOADED)
        plan = relative(claim.run, claim.run.plan.path)
        is_excused = plan in claim.uncommitted_files and head_has_marks(handle, claim.run, marked)
        return claim._replace(
            excused=[plan] if is_excused else [],
            claimed=is_claimed(step, claim.turn, marked, commits[step.id]),
            commits_by_story=commits,
            marked=marked,
            undone=undone,
            objections=[*objections, *breaches],
        )

    def is_continued_by(self, run: Run, request: "Request") -> bool:
        from go_loop.engine.contract import is_another_plan
        from go_loop.plans.source import NoSteps
        from go_loop.runs.plan.plan_file import source_in

        try:
            now = source_in(run, run.tree).read().plan
        except NoSteps:
            return False
        if is_another_plan(run, now):
            return False
        is_same_unit = request.unit in ("", run.plan.unit or "task")
        return is_same_unit and request.named.get("story", "") == run.settings.story

    def refuse_unfit_resume(self, run: Run, request: "Request") -> None:
        from go_loop.git.operations import check_no_operation
        from go_loop.runs.plan.pull_request_branch import check_at_resume

        if request.reload and run.plan.origin:
            raise Refusal("A run keeps what it fetched. To fetch anew, cancel it and give the URL.")
        super().refuse_unfit_resume(run, request)
        check_at_resume(run)
        # Only between stories: within one, a merge or rebase in progress may be the agent's.
        if not run.having("active"):
            check_no_operation(Path(run.root))

    def reread(self, handle: RunHandle, request: "Request") -> "Adoption":
        from go_loop.runs.plan.adoption import adopt_stories

        workers = worker_trees_of(handle.run, handle.run.having(*OPEN))
        merged = {site.step.id for site in workers if site.was_merged_by_hand()}
        return adopt_stories(handle, request, unchecked=merged)

    def copy_changed_plan(self, handle: RunHandle, tree: Path) -> None:
        from go_loop.runs.plan.plan_file import inspect

        inspect(handle, str(tree))

    def on_completion(self, handle: RunHandle) -> None:
        from go_loop.runs.plan.plan_log import commit_log

        commit_log(handle)

    def clear_unearned_marks(self, handle: RunHandle, run: Run) -> None:
        from go_loop.runs.plan.last_seen import marked_after_crash
        from go_loop.runs.plan.plan_file import set_back_unearned

        cleared = set_back_unearned(run, marked_after_crash(run, handle.folder))
        run.ending.set_back = list(dict.fromkeys(run.ending.set_back + cleared))

    def unfinished_steps(self, run: Run) -> list[Step]:
        return run.having("active")

    def clear_after_crash(self, run: Run) -> None:
        from go_loop.checkouts.temp_folder import remove_stale_folders

        remove_stale_folders(Path(run.root))


_KINDS = {"task": Task(), "goal": Goal(), "stories": Stories()}


def kind_of(run: Run) -> Kind:
    return _KINDS[run.plan.kind]
