"""A run as the description of a pull request."""

import re
from collections.abc import Iterable, Sequence

from go_loop.engine.concerns import Concern
from go_loop.engine.summaries import figures, way_on
from go_loop.engine.text import (
    ISSUE_URL,
    both_ends,
    duration,
    first_line,
    joined,
    one_line,
    shortened,
)
from go_loop.report.account import Account, CriterionRow, Story
from go_loop.report.attempts import Attempt

# GitHub allows 65,536 characters. We count bytes, which can only overestimate.
MOST_BYTES = 64_000
_CONCERNS_BYTES = 20_000
_TABLE_BYTES = 16_000
_MOST_ITEMS = 15  # In one list of one story.
_LONGEST_TEXT = 500
_LONGEST_QUOTE = 1500
_THE_REST = "`go-loop report --html FILE` shows"
_SIGNS = {"tested": "✅", "read": "☑️", "met": "✅", "unmet": "❌", "unclear": "❓"}
# Code is kept as code. A mention or an issue becomes code, which GitHub does not link.
_ISSUE = rf"(?:{ISSUE_URL}|(?:[\w.-]{{1,100}}/[\w.-]{{1,100}})?#)\d+"
_AT_A_WORDS_START = r"(?:@[\w/-]+|(?i:GH-)\d+)"
# What follows code starts a word, so it has to be in the same code.
_AS_CODE = re.compile(
    rf"`([^`|\\]+)`|((?:{_ISSUE}|(?<![A-Za-z0-9]){_AT_A_WORDS_START}){_AT_A_WORDS_START}*)"
)
# An underscore is safe only between two letters or digits.
_MARKUP = re.compile(r"[\\`*\[\]|<&~$]|(?<![^\W_])_|_(?![^\W_])|^[#=>-]")


def markdown(account: Account) -> str:
    run = account.run
    outcome = joined(": ", f"**go-loop {run.status.replace('_', ' ')}**", _plain(run.reason))
    needs = [_concern(account, concern) for concern in account.concerns]
    parts = [
        f"# {_plain(run.plan.title)}",
        " · ".join([outcome, *figures(run, account.now)]),
        "## Needs a person",
        _as_many_as_fit(needs, _CONCERNS_BYTES) or "Nothing is unproven, waived or left open.",
        "" if run.status in ("running", "complete") else f"To go on: `{way_on(run)}`",
        "## Stories" if run.plan.has_stories else "## Result",
        _table(account.stories.values()) if run.plan.has_stories else "",
    ]
    text = joined("\n\n", *parts)
    return joined("\n\n", text, *_sections(account, MOST_BYTES - _size(text)))


def _plain(text: str, most: int = _LONGEST_TEXT) -> str:
    """Other people's text, kept from being read as Markdown, HTML or a mention."""
    text, pieces, position = shortened(one_line(text), most), list[str](), 0
    for found in _AS_CODE.finditer(text):
        between = _MARKUP.sub(r"\\\g<0>", text[position : found.start()])
        # Markdown would misread two code spans that touch.
        pieces += [between or (" " if pieces else ""), f"`{found[1] or found[2]}`"]
        position = found.end()
    return "".join([*pieces, _MARKUP.sub(r"\\\g<0>", text[position:])])


def _size(text: str) -> int:
    return len(text.encode(errors="replace")) + 2  # With the line breaks that follow it.


def _as_many_as_fit(lines: list[str], room: int) -> str:
    for count, line in enumerate(lines):
        if (room := room - _size(line)) < 0:
            return "\n".join([*lines[:count], "", f"{_THE_REST} {len(lines) - count} more."])
    return "\n".join(lines)


def _name(story_id: str, title: str) -> str:
    return f"{_plain(story_id.lstrip('#'), 60)}: {_plain(title, 100)}"


def _concern(account: Account, concern: Concern) -> str:
    step = concern.step if account.run.plan.has_stories else None
    about = f", story {_name(step.id, step.title).rstrip('.')}" if step else ""
    words = account.words_on(concern)
    said = f" The agent said: “{_plain(words)}”" if words else ""
    return f"- **{concern.kind.capitalize()}**{about}. {_plain(concern.text, 1000)}{said}"


def _table(stories: Iterable[Story]) -> str:
    rows = ["| Story | Status | Marks | Changes | Effort |", "|---|---|---|---|---|"]
    for story in stories:
        name = _name(story.step.id, story.step.title)
        labels = ", ".join(story.labels)
        rows.append(f"| {name} | {story.status} | {labels} | {story.diffstat} | {story.effort} |")
    return _as_many_as_fit(rows, _TABLE_BYTES)


def _sections(account: Account, room: int) -> list[str]:
    """A section for each story, in order. If not all fit, those that need a person are kept."""
    stories = list(account.stories.values())
    if account.run.plan.has_stories:
        stories = [story for story in stories if story.attempts or story.commits or story.evidence]
    kept: dict[str, str] = {}
    for story in sorted(stories, key=lambda story: not story.concerns):
        text = _section(story, account.run.plan.has_stories)
        if _size(text) <= room:
            kept[story.step.id], room = text, room - _size(text)
    rest = [f"{_THE_REST} {len(stories) - len(kept)} more."] if len(kept) < len(stories) else []
    return [kept[story.step.id] for story in stories if story.step.id in kept] + rest


def _section(story: Story, has_heading: bool) -> str:
    result = story.progress.result
    labels = story.progress.labels
    standing = " and ".join(labels) or ("unproven" if story.evidence else story.status)
    is_judged = any(criterion.standing for criterion in story.criteria)
    checks = [f"{_plain(check.name, 200)}: {check.outcome}" for check in result.checks]
    commits = [f"{commit.sha[:7]} {_plain(commit.subject, 120)}" for commit in story.commits]
    files = [
        joined(
            " ", _plain(f.path, 200), f"+{f.added} −{f.removed}", f.note and f"({_plain(f.note)})"
        )
        for f in story.files
    ]
    attempts = [_attempt(number, each) for number, each in enumerate(story.attempts, 1)]
    reason = story.progress.snag.reason if story.progress.snag.kind else ""
    return joined(
        "\n\n",
        f"### Story {_name(story.step.id, story.step.title)}" if has_heading else "",
        joined(" ", f"**{standing.capitalize()}.**", _plain(story.evidence or reason)),
        _list(
            "Criteria" if is_judged else "Criteria, not checked one by one",
            [_criterion(criterion) for criterion in story.criteria],
        ),
        _list("Checks", checks),
        _list("Commits", commits),
        _list("Files", files),
        _list("History", attempts) if any(a.outcome != "passed" for a in story.attempts) else "",
        _quote(story.last_words),
    )


def _list(heading: str, items: Sequence[str]) -> str:
    if len(items) > _MOST_ITEMS:  # The last attempts and commits matter as much as the first.
        items = [*items[:10], f"… {len(items) - _MOST_ITEMS} more …", *items[10 - _MOST_ITEMS :]]
    if len(items) > 1:
        return "\n".join([f"{heading}:", *(f"- {item}" for item in items)])
    return f"{heading}: {items[0]}" if items else ""


def _criterion(criterion: CriterionRow) -> str:
    verdict = criterion.standing and f"— {criterion.standing}."
    sign = _SIGNS.get(criterion.standing, "")
    return joined(" ", sign, _plain(criterion.text), verdict, _plain(criterion.shown_by))


def _attempt(number: int, attempt: Attempt) -> str:
    why = " ".join(map(first_line, attempt.feedback)) if attempt.outcome != "snag" else ""
    outcome = "hit a snag" if attempt.outcome == "snag" else attempt.outcome
    return joined(": ", f"Attempt {number} ({duration(attempt.seconds)}), {outcome}", _plain(why))


def _quote(words: str) -> str:
    lines = both_ends(words, _LONGEST_QUOTE).splitlines()
    quote = "\n".join(f"> {_plain(line, _LONGEST_QUOTE)}".rstrip() for line in lines)
    return f"The agent's last words:\n{quote}" if words else ""
