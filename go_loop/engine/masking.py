"""Taking secrets out of a text or a record before it is published."""

import copy
import re
from collections.abc import Iterable, Iterator
from dataclasses import fields, is_dataclass
from typing import Any, NamedTuple, TypeVar
from zlib import crc32

T = TypeVar("T")
Span = tuple[int, int]

MASK = "***"
SHORTEST = 6  # A shorter value turns up in honest text by chance.
# The second form is a token in place of the user's name. The third was cut before its `@`.
URL_PASSWORD = (
    r"://[^\s/:]{0,200}:(?!\d+[/,\"'`)?#])([^\s/\"`]{1,500}|[\w+=/%-]{1,500})@"
    r"|(?<=http)s?://([\w-]{20,500})(?::x-oauth-basic|:)?@"
    r"|://[\w.%-]{0,200}:(?!\d+…)([^\s/@…]{1,500})…"
)
_SHORTEST_CUT_TEXT = 60
_SHORTEST_PIECE = 4
_LONGEST_PIECE = 400
_CUT_MARK = r"\s\[…\]\s|…"
# go-loop finds things by these fields, and none holds anyone's prose.
_KEPT_FIELDS = frozenset(
    {"id", "step", "step_id", "story_id", "run_id", "sha", "commit", "log", "inherited", "ts"}
    | {"after"}
    | {"status", "kind", "outcome", "verdict", "unit", "driver", "how"}
    | {"source", "label", "standing", "failed_by"}
    | {"lines"}  # A diff's lines are masked as they are read.
)


class Fingerprint(NamedTuple):
    """Enough to recognise a secret in a text, without holding it."""

    length: int
    hint: int  # One byte, which spares hashing at most places in a text.
    digest: str


def fingerprint(value: str, salt: str) -> Fingerprint:
    from hashlib import sha256  # It is slow to load, and a re-feed has no use for it.

    digest = sha256(_bytes(salt + value)).hexdigest()
    return Fingerprint(len(value), _hint(value[:SHORTEST]), digest)


def _bytes(text: str) -> bytes:
    return text.encode(errors="replace")


def _hint(start: str) -> int:
    return crc32(_bytes(start)) & 0xFF


class Secrets(NamedTuple):
    """With no values, it still masks the password in a URL."""

    values: frozenset[str] = frozenset()
    fingerprints: frozenset[Fingerprint] = frozenset()  # Of values that are no longer at hand.
    salt: str = ""

    def mask(self, text: str) -> str:
        """Call this before the text is shortened or escaped."""
        whole = [*self._known_spans(text), *self._remembered_spans(text)]
        spans = [span for span in whole if not _is_part_of_a_word(text, span)]
        spans += self._cut_spans(text)
        if "://" in text:
            spans += [found.span(found.lastindex or 0) for found in re.finditer(URL_PASSWORD, text)]
        return _without(text, spans)

    def mask_all(self, record: T) -> T:
        """A masked copy of JSON data or of a dataclass."""
        masked: T = _Copier(self).masked(record)
        return masked

    def _known_spans(self, text: str) -> Iterator[Span]:
        for value in self.values:
            start = text.find(value)
            while start >= 0:
                yield start, start + len(value)
                start = text.find(value, start + 1)

    def _remembered_spans(self, text: str) -> Iterator[Span]:
        if not self.fingerprints:
            return
        lengths: dict[int, set[int]] = {}
        for each in self.fingerprints:
            lengths.setdefault(each.hint, set()).add(each.length)
        for start in range(len(text) - SHORTEST + 1):
            for length in lengths.get(_hint(text[start : start + SHORTEST]), ()):
                if fingerprint(text[start : start + length], self.salt) in self.fingerprints:
                    yield start, start + length

    def _cut_spans(self, text: str) -> Iterator[Span]:
        """What is left of a secret where the text was cut already, as a check's output is."""
        may_be_cut = len(text) >= _SHORTEST_CUT_TEXT or "…" in text
        for value in self.values if may_be_cut else ():
            if value[:_SHORTEST_PIECE] in text or value[-_SHORTEST_PIECE:] in text:
                yield from _pieces_at_cuts(text, value)


def _pieces_at_cuts(text: str, value: str) -> Iterator[Span]:
    marked = [found.span() for found in re.finditer(_CUT_MARK, text)]
    for cut in [(0, 0), *marked, (len(text), len(text))]:
        before, after = cut
        for size in range(_SHORTEST_PIECE, min(len(value), _LONGEST_PIECE)):
            start = value[:size]
            end = value[-size:]
            # With no mark of a cut, a word such as `test` is more likely the text's own.
            if text.endswith(start, 0, before) and (cut in marked or not _is_plain_word(start)):
                yield before - size, before
            if text.startswith(end, after) and (cut in marked or not _is_plain_word(end)):
                yield after, after + size


def _is_plain_word(text: str) -> bool:
    return text.isalpha() and text.islower() and len(text) < 12


class _Copier:
    def __init__(self, secrets: Secrets) -> None:
        self._secrets = secrets
        self._copies: dict[int, Any] = {}  # A part that several others hold is masked only once.

    def masked(self, value: Any) -> Any:
        if id(value) not in self._copies:
            self._copies[id(value)] = self._copy(value)
        return self._copies[id(value)]

    def _field(self, name: object, value: Any) -> Any:
        is_kept = name in _KEPT_FIELDS and not is_dataclass(value)
        return value if is_kept else self.masked(value)

    def _copy(self, value: Any) -> Any:
        if isinstance(value, str):
            return self._secrets.mask(value)
        if isinstance(value, dict):
            return {key: self._field(key, item) for key, item in value.items()}
        if hasattr(value, "_fields"):
            return value._make(map(self._field, value._fields, value))
        if isinstance(value, list | tuple):
            return type(value)(map(self.masked, value))
        if not is_dataclass(value):
            return value
        duplicate = copy.copy(value)
        for field in fields(value):
            item = self._field(field.name, getattr(value, field.name))
            object.__setattr__(duplicate, field.name, item)
        return duplicate


def _is_part_of_a_word(text: str, span: Span) -> bool:
    """A password such as `postgres` must not spoil the name `test_postgres`."""
    start, end = span
    value = text[start:end]
    neighbours = text[max(0, start - 1) : start] + text[end : end + 1]
    return _is_plain_word(value) and bool(re.search(r"\w", neighbours))


def _without(text: str, spans: Iterable[Span]) -> str:
    """Spans that overlap become one mask, so that no end of either is left."""
    pieces = []
    position = 0
    for start, end in sorted(spans):
        if start >= position:
            pieces += [text[position:start], MASK]
        position = max(position, end)
    return "".join([*pieces, text[position:]])


def reads_as(masked: str, text: str) -> bool:
    """Whether masking this text can have given `masked`, whatever the secrets were then."""
    if MASK not in masked:
        return masked == text
    first, *middle, last = masked.split(MASK)
    if not text.startswith(first):
        return False
    position = len(first)
    for piece in middle:
        position = text.find(piece, position)
        if position < 0:
            return False
        position += len(piece)
    return text[position:].endswith(last)
