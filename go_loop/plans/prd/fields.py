"""Reading the fields of a story or a PRD as text, under whichever names the file uses."""

import re
from collections.abc import Container, Iterable, Iterator, Mapping
from functools import lru_cache
from itertools import filterfalse
from typing import Any

from go_loop.engine.errors import Refusal

IDS = ("id", "storyid", "taskid", "featureid")
TITLES = ("title", "name", "story", "userstory", "task", "summary")
DESCRIPTIONS = ("description", "desc", "story", "userstory", "text", "content", "feature")
VERIFY = ("verify", "verifycommand", "verifycommands", "verifycmd")
CRITERIA = (
    *("acceptancecriteria", "acceptance", "criteria", "successcriteria", "acceptancetests"),
    *("definitionofdone", "donewhen", "ac", "steps"),
)
# Agents also keep notes under these, so they are criteria only for a story that has no others.
FALLBACK_CRITERIA = (
    *("requirements", "subtasks", "microtasks", "tasks", "checklist", "teststeps", "testcases"),
    *("stepstoverify", "verificationsteps", "verification", "validation", "tests"),
)
_ITEM_TEXT = (
    *("title", "name", "text", "description", "criterion", "criteria", "step", "task", "action"),
    *("given", "when", "then", "expected", "check", "command"),
)
_COMMAND_LIKE = re.compile(r"(commands?|cmds?|^gates|quality(gates?|checks))$")
_TIMESTAMP = re.compile(
    r"(created|updated|started|completed|completion|finished|revised|modified|passed)"
    r"(at|on|date|time)?|last(updated|modified)|timestamp"
)
_ANNOTATION = re.compile(r"id|notes?|comments?|evidence|result|status|passes|done|met|checked")
# JSON escapes can hold terminal codes, NUL and lone surrogates. None of them is safe to print.
_UNPRINTABLE = re.compile(r"\x1b\[[0-9;]*m|[\0-\x08\x0b-\x1f\ud800-\udfff]")
_TICK = re.compile(r"^(?:[-*] )?(?:\[[ xX✓]?\]|[✅✓✔☑☐⬜]\ufe0f?) *| ?[✅✓✔]\ufe0f?$")
MAX_DEPTH = 6
MAX_LINE = 2000
MAX_LINES_TOTAL = 6000


@lru_cache(maxsize=1024)
def plain(key: str) -> str:
    """One spelling for userStories, user_stories and "User Stories"."""
    return re.sub(r"[\W_]", "", key).casefold()


@lru_cache(maxsize=1024)
def _by_plain_name(keys: tuple[str, ...]) -> Mapping[str, str]:
    """Cached, since the stories of a plan mostly have the same keys."""
    return {plain(key): key for key in keys}


@lru_cache(maxsize=1024)
def _is_command_like(name: str) -> bool:
    return bool(_COMMAND_LIKE.search(name))


class Fields:
    """A JSON object whose keys are looked up by their `plain` spelling."""

    def __init__(self, raw: dict[str, Any]) -> None:
        self.raw = raw
        self.keys = _by_plain_name(tuple(raw))

    def get(self, name: str) -> Any:
        return self.raw[self.keys[name]] if name in self.keys else None

    def present(self, names: Iterable[str]) -> Iterator[str]:
        return filter(self.keys.__contains__, names)

    def text(self, names: Iterable[str]) -> str:
        """The value of the first of these fields that holds text or a number."""
        for name in self.present(names):
            if isinstance(value := self.get(name), str) and (text := text_of(value)):
                return text
        return ""

    def names_with_text(self, names: Iterable[str], *texts: str) -> list[str]:
        return [
            name
            for name in self.present(names)
            if self.get(name) and text_of(self.get(name)) in texts
        ]

    def criteria_names(self) -> list[str]:
        usual = [name for name in self.present(CRITERIA) if self.get(name)]
        return usual or [name for name in self.present(FALLBACK_CRITERIA) if self.get(name)][:1]

    def criteria(self) -> list[str]:
        return [each for name in self.criteria_names() for each in _texts(self.get(name)) if each]

    def verify(self, place: str) -> list[str]:
        commands = []
        for name in self.present(VERIFY):
            for given in filterfalse(_has_expectation, as_list(self.get(name))):
                # isinstance would also accept a Number, which is a subclass of str.
                command = given.replace("\r\n", "\n").strip() if type(given) is str else None
                if command is None or _UNPRINTABLE.search(command):
                    raise Refusal(
                        f'{place} has a "{self.keys[name]}" that is no command.'
                        " Give one command as text, or a list of them."
                    )
                commands.append(command)
        return [command for command in commands if command]

    def not_run(self) -> list[str]:
        names = [name for name in self.keys if _is_command_like(name) and name not in VERIFY]
        items = [item for name in names for item in as_list(self.get(name))]
        items += [
            i
            for name in self.present(VERIFY)
            for i in as_list(self.get(name))
            if _has_expectation(i)
        ]
        return truncated(map(text_of, items))

    def other_lines(self, used: Container[str]) -> list[str]:
        """The remaining fields to show the agent, as "key: value", notes and rules first."""
        names = [
            name
            for name in self.keys
            if name not in used
            and name not in VERIFY
            and not self.keys[name].startswith("$")
            and not (_is_command_like(name) or _TIMESTAMP.fullmatch(name))
        ]
        names.sort(key=lambda name: not name.endswith(("notes", "rules", "constraints")))
        pairs = ((text_of(self.keys[name]), text_of(self.get(name))) for name in names)
        return truncated(f"{key}: {value}" for key, value in pairs if value)


def _has_expectation(item: Any) -> bool:
    """As in {"command": "grep x f", "expect": "no match"}, where the exit status shows nothing."""
    return isinstance(item, dict) and any(plain(key).startswith("expect") for key in item)


def as_list(value: Any) -> list[Any]:
    if isinstance(value, list):
        return value
    return [] if value is None else [value]


def printable_text(text: str) -> str:
    return _UNPRINTABLE.sub("", text)


def text_of(value: Any, depth: int = 0) -> str:
    if isinstance(value, str):
        if value.isprintable():  # As most text is, and a plan is read after every turn.
            return value.strip()
        return printable_text(value).replace("\xa0", " ").strip()
    if isinstance(value, bool):
        return str(value).lower()
    if value is None or depth > MAX_DEPTH:
        return ""
    if isinstance(value, list):
        return "; ".join(text for item in value if (text := text_of(item, depth + 1)))
    pairs = ((text_of(key), text_of(item, depth + 1)) for key, item in value.items())
    return ", ".join(
        f"{key}: {text}" for key, text in pairs if text and not _TIMESTAMP.fullmatch(plain(key))
    )


def _texts(value: Any, depth: int = 0) -> list[str]:
    """The text of each criterion, without ticks or status, so that ticking changes nothing."""
    if isinstance(value, str):
        return ["\n".join(_TICK.sub("", line) for line in text_of(value).split("\n"))]
    if depth > MAX_DEPTH or not isinstance(value, list | dict):
        return []
    if isinstance(value, list):
        return [text for item in value for text in _texts(item, depth + 1)]
    fields = Fields(value)
    if wording := [text for name in _ITEM_TEXT for text in _texts(fields.get(name), depth + 1)]:
        return [" - ".join(wording)]
    return [
        text
        for name, key in fields.keys.items()
        if not (_ANNOTATION.fullmatch(name) or _TIMESTAMP.fullmatch(name))
        for text in _texts(key if isinstance(value[key], bool) else value[key], depth + 1)
    ]


def truncated(lines: Iterable[str]) -> list[str]:
    kept: list[str] = []
    room = MAX_LINES_TOTAL
    for line in filter(None, lines):
        if room <= 0:
            return [*kept, "… (more in the PRD)"]
        kept.append(line if len(line) <= MAX_LINE else f"{line[:MAX_LINE]}… (more in the PRD)")
        room -= len(kept[-1])
    return kept
