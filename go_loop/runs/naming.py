"""Finding the story and the run that the person means, and naming them in the answer."""

from go_loop.engine.errors import Refusal
from go_loop.engine.paths import plan_key
from go_loop.engine.plan import Step
from go_loop.engine.remedies import way_on
from go_loop.engine.run import Run
from go_loop.engine.text import first_lines, joined, one_line, tagged
from go_loop.runs import lookup
from go_loop.runs.handle import RunHandle
from go_loop.runs.kinds import kind_of
from go_loop.store.records import Records


def stories_named(stories: list[Step], name: str) -> list[Step]:
    """An id wins, then a position, then the beginning of an id or of a title."""
    exact = [story for story in stories if story.id == name]
    wanted = name.strip().lstrip("#").lower()
    if exact or not wanted:
        return exact
    by_id = [story for story in stories if story.id.lstrip("#").lower() == wanted]
    by_position = [story for number, story in enumerate(stories, 1) if str(number) == wanted]
    by_beginning = []
    for story in stories:
        if story.id.lower().startswith(wanted) or story.title.lower().startswith(wanted):
            by_beginning.append(story)
    return by_id or by_position or by_beginning


def story_in(run: Run, name: str) -> Step:
    matches = stories_named(kind_of(run).stories(run), name)
    if not matches:
        raise Refusal(f"There is no story {name}. `go-loop plan FILE` lists a PRD's stories.")
    if len(matches) > 1:
        lines = first_lines([f"  {story.id}  {story.title}" for story in matches])
        raise Refusal("\n".join([f"Several stories match {name}. Give the id of one:", *lines]))
    return matches[0]


def find_story(records: Records, name: str, run_name: str | None) -> tuple[RunHandle, Step]:
    """With no run named, the story is looked for in the latest run of each plan."""
    runs = [] if run_name else _latest_runs_with(records, name)
    if len(runs) > 1:
        lines = [f"More than one plan has a story {name}. Say which:"]
        for run in runs:
            story = stories_named(run.plan.steps, name)[0]
            lines.append(f"  --run {run.id}  {one_line(run.plan.title)}: {story.title}")
        raise Refusal("\n".join(lines))
    run = runs[0] if runs else lookup.find(records, run_name)
    return RunHandle(records, run), story_in(run, name)


def _latest_runs_with(records: Records, name: str) -> list[Run]:
    latest: dict[tuple[str, str], Run] = {}
    for run in sorted(lookup.runs_here(records), key=lambda run: not run.running):
        latest.setdefault(plan_key(run), run)
    return [run for run in latest.values() if stories_named(kind_of(run).stories(run), name)]


def answer(run: Run, story: Step, what_happened: str) -> str:
    return answer_on_run(run, f'Story {tagged(story.id)}, "{story.title}", {what_happened}')


def answer_on_run(run: Run, what_happened: str) -> str:
    """It names the plan, so that the person sees at once if another run was meant."""
    heading = f"{one_line(run.plan.title)} (run {run.id})"
    is_stopped = not lookup.is_live(run) and run.status != "complete"
    return joined("\n", heading, what_happened, f"To go on: {way_on(run)}" if is_stopped else "")
