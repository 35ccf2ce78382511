"""Parsing JSON with comments and trailing commas. They become spaces, so offsets do not move."""

import json
import re
from typing import Any, NamedTuple

from go_loop.engine.errors import Refusal

# The closing quote and */ are optional: if one is missing, the scan still takes linear time.
_STRING = r'("[^"\\]*(?:\\.[^"\\]*)*"?)'
_COMMENTS = re.compile(_STRING + r"|(?://|#|```)[^\r\n]*|/\*.*?(?:\*/|\Z)|[\xa0\ufeff]", re.S)
_TRAILING_COMMAS = re.compile(_STRING + r"|,(?=\s*[\]}])", re.S)
_VISIBLE = re.compile(r"[^\r\n]")
_SEPARATORS = re.compile(r"[\s,:]*")


class Number(str):
    """A number kept as text, because the ids 1.10 and 1.1 are different."""


class Member(NamedTuple):
    """The offsets of one entry of an object or array. In an array the key is the index."""

    key: str | int
    start: int
    key_end: int
    value_start: int
    end: int
    value: Any


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found = dict(pairs)
    if len(found) < len(pairs):
        for key, value in pairs:
            # JSON keeps only the last of two equal keys, which would silently lose stories.
            if value != found[key] and (key == "id" or isinstance(value, list)):
                near = json.dumps(value, ensure_ascii=False)[:60]
                raise Refusal(f'the key "{key}" is given twice, first as {near}. Keep one.')
    return found


_DECODER = json.JSONDecoder(
    object_pairs_hook=_object,
    parse_int=Number,
    parse_float=Number,
    parse_constant=Number,
    strict=False,
)


def _blank(match: re.Match[str]) -> str:
    return match[1] or _VISIBLE.sub(" ", match[0])


def parse(text: str) -> tuple[Any, str]:
    """The document, and its text as strict JSON of the same length."""
    try:
        return _DECODER.decode(text), text
    except json.JSONDecodeError:
        strict = _TRAILING_COMMAS.sub(_blank, _COMMENTS.sub(_blank, text))
    if not strict.strip():
        raise Refusal('the file is empty. Write {"stories": [{"title": "..."}]} in it.')
    try:
        return _DECODER.decode(strict), strict
    except json.JSONDecodeError as error:
        near = re.split(r"[\r\n]", text[error.pos : error.pos + 30])[0]
        raise Refusal(
            f"broken JSON at line {error.lineno}, column {error.colno}"
            f" ({repr(near) if near else 'the end'}): {error.msg.removesuffix(' at')}."
            " Mend it and try again."
        ) from error


def next_token(strict: str, offset: int) -> int:
    gap = _SEPARATORS.match(strict, offset)
    return gap.end() if gap else offset


def members(strict: str, opening: int) -> list[Member]:
    """The entries of the object or array that opens at this offset."""
    found: list[Member] = []
    start = next_token(strict, opening + 1)
    while strict[start] not in "]}":
        key, key_end = len(found), start
        if strict[opening] == "{":
            key, key_end = _DECODER.raw_decode(strict, start)
        value_start = next_token(strict, key_end)
        value, end = _DECODER.raw_decode(strict, value_start)
        found.append(Member(key, start, key_end, value_start, end, value))
        start = next_token(strict, end)
    return found
