"""The pieces of Markdown that both of its forms use. Other people's text is inert in them."""

import re

from go_loop.engine.concerns import Concern
from go_loop.engine.plan import Step
from go_loop.engine.run import Run
from go_loop.engine.text import ISSUE_URL, joined, one_line, shortened
from go_loop.report.account import CriterionRow, Story

# GitHub allows 65,536 characters. We count bytes, which can only overestimate.
MOST_BYTES = 64_000
ALL_CLEAR = "Nothing is unproven, waived or left open."
_LONGEST_TEXT = 500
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


def concern_line(run: Run, concern: Concern, agents_words: str = "") -> str:
    step = concern.step if run.plan.has_stories else None
    about = f", story {_name(step).rstrip('.')}" if step else ""
    said = f" The agent said: “{plain(agents_words)}”" if agents_words else ""
    return f"- **{concern.kind.capitalize()}**{about}. {plain(concern.text, 1000)}{said}"


def criterion_line(criterion: CriterionRow) -> str:
    verdict = criterion.standing and f"— {criterion.standing}."
    sign = _SIGNS.get(criterion.standing, "")
    return joined(" ", sign, plain(criterion.text), verdict, plain(criterion.shown_by))
