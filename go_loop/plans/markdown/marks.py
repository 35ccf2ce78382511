"""The places in a Markdown file that say whether something is done: boxes and statuses."""

import re
from dataclasses import dataclass

from go_loop.plans.prd.fields import Fields, plain
from go_loop.plans.prd.status import is_set_aside, says_done

TICKS = ("✅", "✓", "✔", "☑")
_OPEN_SIGNS = ("⬜", "☐", "🔲", "⏳", "🚧", "🔄", "❌")
_OPEN_WORDS = {"todo", "pending", "open", "notstarted", "inprogress", "blocked", "planned"}
# What follows the status itself, as in "Done (3 May)" or "Blocked: no key".
_REMARK = re.compile(r"[(,:;—–\d]| - ")
_IN_PART = re.compile(r"(?i)\bpart(ly|ial)")
_QUOTING = "*_`'\"[] "


@dataclass(eq=False)
class Box:
    line: int
    column: int  # of the mark
    offset: int  # of the mark, in the file's text
    mark: str  # what stands between the brackets
    starred: bool = False  # Kiro writes `[ ]*` for an optional task.
    tick: str = "x"  # the mark that go-loop sets
    blank: str = " "  # the mark that clears it, if it was first read as done

    @property
    def ticked(self) -> bool:
        return self.is_tick(self.mark)

    @property
    def why_not_now(self) -> str:
        return ""

    def is_tick(self, mark: str) -> bool:
        return any(tick in mark for tick in "xX✓✔✅")

    def taken_out_of(self, line: str) -> str:
        return line[: self.column - 1] + line[self.column + len(self.mark) + 1 :].lstrip(" ")


@dataclass(eq=False)
class Status(Box):
    """A mark that is a word or a sign, in a table's cell or in the front matter."""

    tick: str = "Done"
    blank: str = "Todo"
    key: str = "status"  # the heading of its column, in its plain spelling

    @property
    def why_not_now(self) -> str:
        word = _without_remark(self.mark)
        return f'marked "{word}"' if is_set_aside(Fields({"status": word})) else ""

    def is_tick(self, mark: str) -> bool:
        return is_done_status(mark, self.key)

    def taken_out_of(self, line: str) -> str:
        return f"{line[: self.column].rstrip()} {line[self.column + len(self.mark) :].lstrip()}"


def is_done_status(status: str, key: str = "status") -> bool:
    word = _without_remark(status)
    is_ticked = word.startswith(TICKS) and not _IN_PART.search(status)
    return is_ticked or says_done(key, word)


def is_known_status(status: str) -> bool:
    """Whether it is sure what this status means. Any other counts as open."""
    word = _without_remark(status)
    if word.startswith(_OPEN_SIGNS) or plain(word) in _OPEN_WORDS:
        return True
    return is_done_status(status) or is_set_aside(Fields({"status": word}))


def _without_remark(status: str) -> str:
    return _REMARK.split(status, maxsplit=1)[0].strip(_QUOTING)
