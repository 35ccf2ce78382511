"""Parsing YAML into the values that JSON gives, with the offsets that an exact edit needs."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import yaml

from go_loop.engine.errors import Refusal
from go_loop.plans.prd.syntax import Number

MAX_VALUES = 1_000_000  # Aliases let a small file stand for a huge one.
MAX_CHARACTERS = 20_000_000

_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_WORDS = {"true": True, "false": False, "null": None, "~": None, "": None}
# What a copy from a chat or a web page brings along. It becomes spaces, so offsets do not move.
_PASTED = re.compile(r"^```[^\r\n]*|\xa0", re.M)
_NUMBER = re.compile(r"-?\d+(\.\d+)?")


@dataclass(slots=True)
class Entry:
    """Where a key and its value stand. `value_start` and `end` are the value's first token."""

    key: str
    start: int
    column: int
    value_start: int
    end: int
    is_inline_text: bool  # not a list, a mapping or a block of text


class Mapping(dict[str, Any]):
    def __init__(self, in_braces: bool) -> None:
        self.in_braces = in_braces
        self.entries: list[Entry] = []


def parse_yaml(text: str) -> Any:
    try:
        documents = list(_Builder(_PASTED.sub(lambda found: " " * len(found[0]), text)).documents())
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark
        where = f" at line {mark.line + 1}, column {mark.column + 1}" if mark else ""
        raise Refusal(
            f"broken YAML{where}: {error.problem}. Indent with spaces, and put quotes around text"
            " that has a colon."
        ) from error
    except yaml.YAMLError as error:
        raise Refusal(f"broken YAML: {' '.join(str(error).split())}. Mend it.") from error
    if len(documents) > 1:
        raise Refusal("it holds several YAML documents. Remove the `---` between them.")
    return documents[0] if documents else None


class _Builder:
    """Builds from the parser's events, since the loaders keep no offsets and take 1.10 for 1.1."""

    def __init__(self, text: str) -> None:
        self.events = yaml.parse(text, _LOADER)
        self.anchors: dict[str, tuple[Any, int, int]] = {}  # with their values and characters
        self.values = self.characters = 0

    def documents(self) -> Iterator[Any]:
        for event in self.events:
            if isinstance(event, yaml.NodeEvent) and (value := self._value(event)) is not None:
                yield value

    def _value(self, event: Any) -> Any:
        values, characters = self.values, self.characters
        if isinstance(event, yaml.AliasEvent):
            return self._alias(event)
        if isinstance(event, yaml.ScalarEvent):
            self._count(1, len(event.value))
            value = _scalar(event)
        elif isinstance(event, yaml.SequenceStartEvent):
            self._count(1, 0)
            value = [self._value(item) for item in self._until_end()]
        else:
            self._count(1, 0)
            value = self._mapping(bool(event.flow_style))
        if event.anchor:
            self.anchors[event.anchor] = value, self.values - values, self.characters - characters
        return value

    def _until_end(self) -> Iterator[Any]:
        while not isinstance(event := next(self.events), yaml.CollectionEndEvent):
            yield event

    def _alias(self, event: Any) -> Any:
        if event.anchor not in self.anchors:
            line = event.start_mark.line + 1
            raise Refusal(f"*{event.anchor} on line {line} names no anchor. Put text in quotes.")
        value, values, characters = self.anchors[event.anchor]
        self._count(values, characters)
        return value

    def _count(self, values: int, characters: int) -> None:
        self.values += values
        self.characters += characters
        if self.values > MAX_VALUES or self.characters > MAX_CHARACTERS:
            raise Refusal("it is too large, with its aliases written out. Split it up.")

    def _mapping(self, in_braces: bool) -> Mapping:
        mapping, merged = Mapping(in_braces), list[Any]()
        for key_event in self._until_end():
            key, line = getattr(key_event, "value", None), key_event.start_mark.line + 1
            if key is None:
                raise Refusal(f"the key on line {line} is not text. Put it in quotes.")
            event = next(self.events)
            value = self._value(event)
            if key == "<<":
                merged += value if isinstance(value, list) else [value]
            elif key in mapping:  # Often a missing dash, which would silently lose a story.
                raise Refusal(f'the key "{key}" is given twice, again on line {line}. Keep one.')
            else:
                mapping[key] = value
            mapping.entries.append(_entry(key, key_event, event))
        for other in (each for each in merged if isinstance(each, dict)):
            mapping.update({key: value for key, value in other.items() if key not in mapping})
        return mapping


def _scalar(event: Any) -> Any:
    if event.style:
        return event.value
    if _NUMBER.fullmatch(event.value):
        return Number(event.value)
    return _WORDS.get(event.value.lower(), event.value)


def _entry(key: str, key_event: Any, event: Any) -> Entry:
    is_inline_text = isinstance(event, yaml.ScalarEvent) and event.style not in ("|", ">")
    start = key_event.start_mark
    return Entry(
        key, start.index, start.column, event.start_mark.index, event.end_mark.index, is_inline_text
    )
