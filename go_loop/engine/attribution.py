"""Which story a commit belongs to."""

import re
from collections.abc import Callable

from go_loop.engine.evidence import Commit
from go_loop.engine.plan import Plan
from go_loop.engine.run import Run

_TRAILER = r"(?im)^story:[ \t]*#?(\S.*)"
_MENTION = r"(?i)\bstory #(?=(\S.{0,200}))"


def namer(plan: Plan) -> Callable[[str], list[str]]:
    """A function that lists the stories a commit message names, known to the plan or not."""
    known = {step.id.lstrip("#").lower(): step.id for step in plan.steps}
    known |= {step.id: step.id for step in plan.steps}  # "a" and "A" may both be ids

    def story(text: str) -> str:
        # The longest id that ends at a word's end, so that "#12" and "#1.2" are not "#1".
        ends = [end.start() for end in re.finditer(r"[\s,;:)\]]|[.!?-](?!\S)|$", text[:200])]
        for candidate in (text[:end] for end in reversed(ends)):
            if found := known.get(candidate) or known.get(candidate.lower()):
                return found
        return text[: ends[0]]

    return lambda message: [
        story(text) for pattern in (_TRAILER, _MENTION) for text in re.findall(pattern, message)
    ]


def attribute(
    run: Run, step_id: str, flagged: set[str], in_run: list[Commit], in_step: list[Commit]
) -> dict[str, list[Commit]]:
    """The commits of the current story, and of each further story that claims to be done."""
    names = namer(run.plan)
    taken = {commit.sha for progress in run.steps.values() for commit in progress.result.commits}
    taken.update(sha for p in run.steps.values() if p.reopened for sha in p.reopened.commits)
    in_history = {commit.sha for commit in in_run}
    recent = {commit.sha for commit in in_step if commit.files}
    owned = {step_id: [c for c in run.steps[step_id].result.commits if c.sha in in_history]}
    for commit in in_run:
        if commit.sha in taken or not (commit.files or commit.sha in recent):
            continue
        named = names(commit.message)
        owner = named[0] if named else ""
        if owner in flagged and owner in run.steps and run.steps[owner].status == "pending":
            owned.setdefault(owner, []).append(commit)
        elif owner == step_id or (commit.sha in recent and (not named or step_id in named)):
            owned[step_id].append(commit)
    return owned


def undone(run: Run, in_run: list[Commit]) -> list[str]:
    """The passed stories whose commits are gone from the history, even as a rebase or a squash."""
    ids = {commit.sha for commit in in_run}
    passed = {step.id: run.steps[step.id].result.commits for step in run.having("passed")}
    if all(commits[-1].sha in ids for commits in passed.values() if commits):
        return []
    names = namer(run.plan)
    named = {story for commit in in_run for story in names(commit.message)}
    there = {trace for commit in in_run for trace in (commit.sha, commit.subject, *commit.files)}
    return [
        step_id
        for step_id, commits in passed.items()
        if step_id not in named
        and commits
        and all(there.isdisjoint([c.sha, c.subject, *c.files]) for c in commits)
    ]
