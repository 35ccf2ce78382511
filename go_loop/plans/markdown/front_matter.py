"""The YAML between two `---` lines at the top of a plan."""

import re
from itertools import pairwise

from go_loop.engine.errors import Refusal
from go_loop.plans.markdown.marks import Status
from go_loop.plans.prd.fields import Fields
from go_loop.plans.prd.yaml_syntax import parse_yaml

# It has to open with a key, since a document may also open with a horizontal rule.
_FRONT_MATTER = re.compile(
    r"\s*---[ \t]*\n(?=(?:#.*\n|\n)*[\w-]+ ?:)(?:.*\n)*?(?=(?:---|\.\.\.)[ \t]*$)", re.M
)
_SETTING = re.compile(r"(?mi)^(verify|branch|unit)\w* ?:")
_ENTRY = re.compile(r"""(\w+):[ \t]*(["']?)([^\r\n]*)""")
_PLAIN_STATUS = re.compile(r"[^\s#>|&*!\[{].*")  # no comment, block, alias or list
_TASK_ID = re.compile(r"(?i)task-\d")


def front_matter(text: str) -> tuple[Fields, int]:
    """Its fields, and the number of lines that it takes."""
    found = _FRONT_MATTER.match(re.sub(r"\r\n?", "\n", text))
    if not found:
        return Fields({}), 0
    # Other tools' front matter is often not valid YAML, which matters only if it is for us.
    document = parse_yaml(found[0]) if _SETTING.search(found[0]) else {}
    if not isinstance(document, dict):
        raise Refusal("its front matter has no keys. Write them as in `verify: npm test`.")
    return Fields(document), found[0].count("\n") + 1


class FileFacts:
    """What other tools' front matter says of the file. It is read by line, as it may be invalid."""

    def __init__(self, text: str, offsets: list[int]) -> None:
        """`offsets` are those of the front matter's lines, and of the line after it."""
        self._values: dict[str, str] = {}
        self.status: Status | None = None
        for line, (start, end) in enumerate(pairwise(offsets)):
            if found := _ENTRY.match(text[start:end]):
                key = found[1].lower()
                value = _unquoted(found[3], found[2])
                self._values[key] = value
                if key == "status" and _PLAIN_STATUS.fullmatch(value):
                    self.status = _status(value, line, found.start(3), start)
        if "stepscompleted" in self._values:
            self.status = None  # BMAD's says how far the writing of the document has come.
        id = self._values.get("id", "")
        self.id = id if re.fullmatch(r"\w[\w.-]{0,59}", id) else ""
        title = self._values.get("title", "")
        self.title = "" if title.startswith((">", "|")) else title

    @property
    def is_one_task(self) -> bool:
        """Backlog.md keeps each task in a file of its own, with these keys."""
        has_its_keys = _TASK_ID.match(self.id) or "created_date" in self._values
        return bool(self.status and self.id and has_its_keys)


def _unquoted(value: str, quote: str) -> str:
    if quote:
        return value.rpartition(quote)[0]
    return value.partition(" #")[0].rstrip()


def _status(value: str, line: int, column: int, line_offset: int) -> Status:
    tick, blank = ("done", "todo") if value.islower() else ("Done", "To Do")
    return Status(line, column, line_offset + column, value, tick=tick, blank=blank)
