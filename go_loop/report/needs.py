"""The rows under "Needs a person". A story has one row, and stories that are alike share it."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple, get_args

from go_loop.engine.concerns import Concern, ConcernKind, findings
from go_loop.engine.remedies import Remedies
from go_loop.engine.text import both_ends, joined, one_line, shortened
from go_loop.report.account import Account, Story

# What must not wait, and what stops the run. Doubts about finished work come after these.
_FIRST: tuple[ConcernKind, ...] = ("private files", "lost files", "open case", "not done")
_LONGEST_QUOTE = 240


class Line(NamedTuple):
    kind: ConcernKind
    text: str


class Subject(NamedTuple):
    """One of the stories that a row is about."""

    story: Story | None  # None for the whole run, a task or a goal.
    notes: list[str]  # What the agent and the person have said.
    remedies: Remedies


class Need(NamedTuple):
    lines: tuple[Line, ...]
    other_plan: str  # Its title, if this is left by another run on the branch.
    subjects: list[Subject]

    @property
    def kinds(self) -> list[ConcernKind]:
        return list(dict.fromkeys(line.kind for line in self.lines))


def needs_of(account: Account, in_public: bool = False) -> list[Need]:
    """`in_public` is for a pull request, whose reader has neither the run nor its machine."""
    rows: dict[tuple[tuple[Line, ...], str], list[Subject]] = defaultdict(list)
    for each in (account, *account.others):
        other_plan = "" if each is account else shortened(each.run.plan.title, 100)
        for group in _by_story(each.concerns):
            step = group[0].step
            story = each.stories[step.id] if step else None
            lines = [Line(concern.kind, _words(concern, story, in_public)) for concern in group]
            distinct = tuple(dict.fromkeys(line for line in lines if line.text))
            subject = _subject(story, group, each.run.plan.has_stories)
            if in_public:
                subject = subject._replace(notes=[], remedies=())
            if distinct:
                rows[distinct, other_plan].append(subject)
    needs = [Need(lines, plan, subjects) for (lines, plan), subjects in rows.items()]
    return sorted(needs, key=lambda need: _urgency(need.lines[0].kind))


def not_yet_given(remedies: Remedies, needs: list[Need]) -> Remedies:
    """A row gives a resume in its place, as after advice. It must not be offered again alone."""
    subjects = [subject for need in needs for subject in need.subjects]
    given = {remedy.command for subject in subjects for remedy in subject.remedies}
    return tuple(remedy for remedy in remedies if remedy.command not in given)


def _urgency(kind: ConcernKind) -> int:
    return (*_FIRST, *get_args(ConcernKind)).index(kind)


def _by_story(found: list[Concern]) -> Iterator[list[Concern]]:
    groups: dict[str | int, list[Concern]] = defaultdict(list)
    for number, concern in enumerate(sorted(found, key=lambda each: _urgency(each.kind))):
        groups[concern.step.id if concern.step else number].append(concern)
    yield from groups.values()


def _words(concern: Concern, story: Story | None, in_public: bool) -> str:
    if in_public:
        text = concern.text if concern.in_public is None else concern.in_public
        return text.replace(f"{Path.home()}/", "~/")
    if concern.kind != "open case" or not story:
        return concern.text
    snag = story.progress.snag
    if snag.kind == "stuck":  # That reason is go-loop's own.
        return joined(" ", f"It is stuck: {snag.reason}.", *findings(story.progress))
    if snag.kind == "blocked":
        return "It is blocked, and waits for your advice. The case has the reason."
    return "It was taken up again without advice, and its case is still open."


def _subject(story: Story | None, group: list[Concern], has_stories: bool) -> Subject:
    remedies = tuple(dict.fromkeys(remedy for concern in group for remedy in concern.remedies))
    if not story:
        return Subject(None, [], remedies)
    notes = list(story.steering)
    # They may say what was left undone.
    if story.last_words and any(concern.kind == "unproven" for concern in group):
        notes.append(f"The agent said: “{one_line(both_ends(story.last_words, _LONGEST_QUOTE))}”")
    return Subject(story if has_stories else None, notes, remedies)
