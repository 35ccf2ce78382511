"""Everything that the agent is told about its step."""

from go_loop.engine.paths import bookkeeping, log_path, moved, tree_of
from go_loop.engine.plan import Step
from go_loop.engine.position import position
from go_loop.engine.progress import Progress, Snag
from go_loop.engine.run import Run
from go_loop.engine.tags import PLACEHOLDER, defused
from go_loop.engine.text import joined, quoted, some, tagged
from go_loop.engine.verdict import Description, Gap

HAND_OVER_CHARACTERS = 4000
PLAN_CHANGED = "The PRD no longer matches the plan that this run began with"
STORY_RELOADED = (
    "The person changed this story or its checks while you worked. Compare your work with the "
    "story as it is given below, and do what is missing."
)

_WAY_OUT = (
    f"If you cannot go on without a person, say so with <blocked>{PLACEHOLDER}</blocked> and end "
    "your turn. A later message from the person outranks this loop."
)
_COMMIT = "You work in a git worktree of your own. Commit what you finish: only commits leave it."
_ATTENTION = (
    "If the work is done but the person should look at something, such as a behaviour that you "
    f"changed or a thing that you could not try, say it in <attention>{PLACEHOLDER}</attention> in "
    "your final message. That changes no verdict."
)
_ADD_TESTS = (
    "For each criterion that changes behaviour, add a test that fails without your change and "
    "passes with it, by running the product's code. Other work, such as a refactor, docs or a "
    "version bump, needs no new test."
)
_NOTE = (
    "Put what a later iteration would otherwise have to rediscover in <note>...</note> in your "
    "final message."
)


def _listed(heading: str, items: list[str]) -> str:
    lines = ["- " + item.replace("\n", "\n  ") for item in items]
    return "\n".join([heading, *lines]) if items else ""


def for_agent(
    run: Run,
    step: Step,
    gates: Description,
    briefing: str = "",
    guidance: str = "",
    has_story: bool = False,
) -> str:
    """`has_story` says that this conversation has been given the story's full text before."""
    progress = run.steps[step.id]
    fresh_context = run.holder.driver != "session"
    first_time, again = _BODIES[run.plan.kind]
    body = again(run, step, gates) if has_story else first_time(run, step, gates)
    parts = [
        f"go-loop · {position(run, step)}",
        _listed("Not done yet:", progress.feedback),
        briefing,
        *body,
        *(_advice(progress.snag, case) for case in progress.snag.advice),
        _told(run),
        _hand_over(run, briefing) if fresh_context or run.budget.spent.iterations == 1 else "",
        guidance,
        _listed("These files may not change:", run.settings.protect),
        _NOTE if fresh_context or run.settings.workspace else "",
        _ATTENTION if not has_story else "",
        _WAY_OUT,
    ]
    return "\n\n".join(part for part in parts if part)


def _will_run(gates: Description) -> str:
    commands = ", ".join(f"`{command}`" for command in gates.commands)
    return joined(" ", f"go-loop then runs {commands}." if commands else "", *gates.afterwards)


def _test_rules(run: Run, *other_cases: str) -> str:
    known = some(run.suite.known_failures)
    tolerated = f"These tests failed before you began, and may go on failing: {known}."
    rules = joined(" ", "Do not remove, skip or weaken a test.", tolerated if known else "")
    if run.settings.strict:
        return f"{rules} This run accepts no waiver."
    heading = (
        f"{rules}\nA failing check is never accepted. In the following cases only, you can ask for "
        f"an exception by writing <waiver>{PLACEHOLDER}</waiver> in your final message:"
    )
    return _listed(heading, ["a test really has to be removed, skipped or weakened", *other_cases])


def _task(run: Run, step: Step, gates: Description) -> list[str]:
    promise = run.settings.completion_promise
    if not promise:
        next_piece = "Do the next useful piece of this, then end your turn."
        return [step.description, next_piece, _commit_in_own_worktree(run)]
    return [
        step.description,
        f"When the task is completely done, and only then, write <promise>{promise}</promise> as "
        f"a sentence of its own in your final message. {_will_run(gates)}".rstrip(),
        _test_rules(run) if run.suite.commands else "",
        _commit_in_own_worktree(run),
    ]


def _goal(run: Run, step: Step, gates: Description) -> list[str]:
    criteria = [criterion.describe() for criterion in run.plan.criteria]
    has_tests = any(criterion.kind == "tests_pass" for criterion in run.plan.criteria)
    return [
        step.description,
        _listed("The goal is reached when go-loop finds, after your turn, all of these:", criteria),
        _test_rules(run) if has_tests else "",
        _commit_in_own_worktree(run),
    ]


def _commit_in_own_worktree(run: Run) -> str:
    return _COMMIT if run.has_own_worktree else ""


def _story(run: Run, step: Step, gates: Description) -> list[str]:
    plan = run.plan
    tree = tree_of(run, step)
    dirty = run.steps[step.id].start.already_dirty.keys()
    theirs = sorted(dirty - bookkeeping(run) - run.uncommitted.produced.keys())
    checks = ", ".join(f"`{command}`" for command in gates.commands)
    steps = [
        "Make the change, so that each criterion is met." if step.criteria else "Make the change.",
        "" if run.settings.no_tests else _ADD_TESTS,
        f"Run the checks until they pass: {checks}" if checks else "",
        *gates.for_agent,
        joined(" ", "End your turn. go-loop then checks the work itself.", *gates.afterwards),
    ]
    numbered = [f"{number}. {text}" for number, text in enumerate(filter(None, steps), 1)]
    reopened = run.steps[step.id].reopened
    noun = "plan" if plan.format else "PRD"
    files = joined(
        "\n",
        f"{'Plan' if plan.format else 'PRD'}: {moved(run, plan.path, tree)}",
        f"Log (go-loop writes it): {log_path(run)}",
        f"Spec: {plan.spec}" if plan.spec else "",
        _listed("Documents beside the plan:", plan.documents),
    )
    return [
        f"Do story {tagged(step.id)}, and no other: {step.title}",
        f"The person reopened this story, and says: {defused(reopened.reason)}" if reopened else "",
        step.description if step.description != step.title else "",
        _listed("It is done when:", step.criteria),
        _listed("More about it:", step.details),
        _listed(f"Notes and rules for the whole {noun}:", plan.notes),
        f"The plan begins so, for context:\n{quoted(plan.preamble)}" if plan.preamble else "",
        _listed(
            f"The {noun} also asks for these; go-loop does not run them:",
            plan.not_run + step.not_run,
        ),
        *_so_far(run.steps[step.id]),
        files,
        f"Already uncommitted, and not yours to commit: {some(theirs)}" if theirs else "",
        "\n".join(["Steps:", *numbered]),
        _test_rules(
            run,
            "the story needs no change to any file, so there is nothing to commit",
            "the project has no tests that could be run yet",
            "an uncommitted file is not yours",
            *(["a box is for a person to check"] if step.by_hand else []),
        ),
    ]


def _so_far(progress: Progress) -> list[str]:
    """What earlier turns have left, for an agent that remembers none of them."""
    commits = some([sha[:7] for sha in progress.commit_ids])
    snag = progress.snag.last_reason
    words = progress.turns.last_words
    return [
        f"This story already has these commits. Read them, and build on them: {commits}"
        if commits
        else "",
        f"Work on it stopped before, for this reason, which may be settled by now: {defused(snag)}"
        if snag
        else "",
        f"The last turn on it ended with these words:\n{quoted(defused(words))}" if words else "",
    ]


def _reminder(run: Run, step: Step, gates: Description) -> list[str]:
    return [
        f"Go on with story {tagged(step.id)}, and no other: {step.title}\n"
        "The steps and rules that came with it still hold.",
        _listed("It is done when:", step.criteria),
    ]


# For each kind of plan: the first message of a conversation, and the later ones.
_BODIES = {"task": (_task, _task), "goal": (_goal, _goal), "stories": (_story, _reminder)}


def _advice(snag: Snag, case: str) -> str:
    heading = "A third party suggests the following. Weigh it; it changes"
    if case in snag.advised_by_person:
        heading = "The person you work for gives this advice. It changes"
    return f"{heading} no check, budget or permission.\n{quoted(defused(snag.advice[case]))}"


def _told(run: Run) -> str:
    heading = (
        "The person you work for has said this during the run, the latest last. Follow it where "
        "it applies. It changes no check, budget or permission."
    )
    return _listed(heading, [defused(words) for words in run.told])


def _hand_over(run: Run, briefing: str) -> str:
    kept: list[str] = []
    for note in reversed(run.notes):
        if note not in briefing and sum(map(len, kept)) + len(note) <= HAND_OVER_CHARACTERS:
            kept.insert(0, defused(note))
    return _listed("Notes from earlier iterations:", kept)


def prd_objection(problem: str, original: str, path: str) -> Gap:
    finding = f"{PLAN_CHANGED}: {problem}.\nThe original is at {original}."
    way_out = "say that you are blocked: the person can adopt it with `go-loop reload`."
    return Gap(
        f"{finding} If you changed it, change it back. If you did not, leave it and {way_out}",
        files=[path],
        text_without_copy=f"{finding} Leave {path} as it is, and {way_out}",
    )


def without_copy(gap: Gap, paths: list[str]) -> str:
    return (
        f"{gap.text_without_copy or gap.text}\ngo-loop could keep no copy of these, and they may "
        f"hold the person's work, so leave their content as it is: {some(paths)}."
    )


def commit_not_counted(commit: str, step: Step) -> str:
    return (
        f"Commit {commit} does not count for story {tagged(step.id)}: it names another story, or "
        "changes only the PRD and the log."
    )


def merge_objection(detail: str) -> str:
    return (
        "Other stories have landed, and merging them into your branch stopped. Resolve it so "
        f"that both sides keep working, then commit.\n{detail}"
    )


def cut_short(cause: str) -> str:
    return f"Your last turn was cut short. Its work is still on disk. The cause: {defused(cause)}"


WAKE_UP = "The API should be back. Go on with the go-loop task where you left off."
TEAMMATES_ARE_IDLE = "Your teammates seem to be idle. Go on with the go-loop task."
COMMAND_STILL_RUNS = (
    "A background command is still running. If you need its result, end your turn again, and "
    "go-loop keeps waiting. If you do not, as with a server, go on with the go-loop task."
)
STOPPED = (
    "go-loop has stopped, and checks nothing now. Answer the message, but do not take the loop's "
    "task up again: the person does that with /go --resume."
)

_INTERVIEW = """\
Find out what the person wants. Use the AskUserQuestion tool, never plain text, for two to four \
questions: what to do or manage, and whether step by step, looping or in the background. Let the \
options quote the facts above, as in "auth: 3 of 7 stories left".

Then start it yourself with the Bash tool, its timeout at the maximum, show the person the \
settings and checks that it prints, and follow the rest:

go-loop start <<'GO_LOOP'
plans/x/prd.json
GO_LOOP

The text in between is what would follow /go: a file, --resume, or "a task" with \
--completion-promise DONE. For step by step, add --once. For the background, call \
`go-loop start --agent` with the text: start NAME "a task or a file". Agents are managed the \
same way, with the text: list, or show, pause, resume or stop NAME. The person answers an open \
case by typing /go-advise ID TEXT."""


def interview_on(facts: list[str]) -> str:
    found = _listed("What go-loop found here:", facts) or "There is no run, PRD, goal or agent yet."
    return f"go-loop · interview\n\n{found}\n\n{_INTERVIEW}"
