"""The pieces of Markdown that both of its forms use. Other people's text is inert in them."""

import re

from go_loop.engine.plan import Step
from go_loop.engine.remedies import Remedy
from go_loop.engine.text import ISSUE_URL, joined, one_line, printable, shortened
from go_loop.report.account import CriterionRow, Story
from go_loop.report.needs import Need, Subject

# GitHub allows 65,536 characters. We count bytes, which can only overestimate.
MOST_BYTES = 64_000
ALL_CLEAR = "Nothing is unproven, waived or left open."
_LONGEST_TEXT = 500
_MOST_IN_A_ROW = 12  # Of its lines, and of its stories.
THE_REST = "`go-loop report --html FILE` shows"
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


def plain(text: str, most: int = _LONGEST_TEXT) -> str:
    """Other people's text, kept from being read as Markdown, HTML or a mention."""
    text, pieces, position = shortened(one_line(text), most), list[str](), 0
    for found in _AS_CODE.finditer(text):
        between = _MARKUP.sub(r"\\\g<0>", text[position : found.start()])
        # Markdown would misread two code spans that touch.
        pieces += [between or (" " if pieces else ""), f"`{found[1] or found[2]}`"]
        position = found.end()
    return "".join([*pieces, _MARKUP.sub(r"\\\g<0>", text[position:])])


def size(text: str) -> int:
    return len(text.encode(errors="replace")) + 2  # With the line breaks that follow it.


def as_many_as_fit(lines: list[str], room: int) -> str:
    for count, line in enumerate(lines):
        if (room := room - size(line)) < 0:
            return "\n".join([*lines[:count], "", f"{THE_REST} {len(lines) - count} more."])
    return "\n".join(lines)


def story_name(story: Story) -> str:
    step = story.step
    added = f"(added by {plain(step.added_by, 60)})" if step.added_by else ""
    return joined(" ", _name(step), added)


def _name(step: Step) -> str:
    return f"{plain(step.id.lstrip('#'), 60)}: {plain(step.title, 100)}"


def need_item(need: Need) -> str:
    """One item of a list, with any further lines, stories and commands nested in it."""
    first, *further = need.lines
    stories = [subject.story for subject in need.subjects if subject.story]
    about = f"story {_name(stories[0].step).rstrip('.')}" if stories else ""
    if len(stories) > 1:
        about = f"{len(stories)} stories"
    where = need.other_plan and f"in “{plain(need.other_plan, 100)}”"
    heading = joined(", ", f"**{first.kind.capitalize()}**", where, about)
    nested = _first([f"- **{kind.capitalize()}**. {plain(text, 1000)}" for kind, text in further])
    if len(stories) > 1:
        nested += _each_story(need.subjects)
    else:
        nested += _details(need.subjects[0])
    return _item(f"- {heading}. {plain(first.text, 1000)}", nested)


def _each_story(subjects: list[Subject]) -> list[str]:
    names = [_name(subject.story.step) for subject in subjects if subject.story]
    if not any(map(_details, subjects)):
        return [f"- Stories {'; '.join(_first(names, sign=''))}"]
    pairs = zip(names, subjects, strict=True)
    return _first([_item(f"- Story {name}", _details(subject)) for name, subject in pairs])


def _details(subject: Subject) -> list[str]:
    notes = [f"- {plain(note, 1000)}" for note in subject.notes[-_MOST_IN_A_ROW:]]
    return notes + [f"- {remedy_line(remedy)}" for remedy in subject.remedies]


def _item(line: str, nested: list[str]) -> str:
    return "\n".join([line, *nested]).replace("\n", "\n  ")


def _first(items: list[str], sign: str = "- ") -> list[str]:
    rest = len(items) - _MOST_IN_A_ROW
    return [*items[:_MOST_IN_A_ROW], f"{sign}… and {rest} more."] if rest > 0 else items


def remedy_line(remedy: Remedy) -> str:
    """The command is code, whole and unescaped, so that it can be copied."""
    command = printable(remedy.command).replace("\n", " ")
    fence = "`" * (1 + max(map(len, re.findall("`+", command)), default=0))
    padding = " " if "`" in command else ""
    return f"{remedy.purpose}: {fence}{padding}{command}{padding}{fence}"


def criterion_line(criterion: CriterionRow) -> str:
    verdict = f"— {criterion.standing}."
    sign = _SIGNS.get(criterion.standing, "")
    return joined(" ", sign, plain(criterion.text), verdict, plain(criterion.shown_by))
