"""Source text as tokens, so that layout, comments and quoting make no difference."""

import re
from collections.abc import Iterator, Sequence

Tokens = Sequence[str]

OPENERS, CLOSERS = {"(", "[", "{"}, {")", "]", "}"}
CONSTANTS = {"true", "false", "True", "False", "None", "null", "nil", "undefined"}
_PUNCTUATION = {*OPENERS, *CLOSERS, ",", ";"}
_TIGHT_AFTER, _TIGHT_BEFORE = {"", "(", "[", ".", "!", "::"}, {")", "]", ".", ",", ";", ":", "::"}
_KEYWORDS = {"if", "in", "not", "and", "or", "is"}


def quoted(text: str) -> str:
    """The token for a string, whichever quotes it had."""
    return '"' + re.sub(r"""\\(["'`])""", r"\1", text) + '"'


def at(tokens: Tokens, index: int) -> str:
    return tokens[index] if 0 <= index < len(tokens) else ""


def is_literal(token: str) -> bool:
    return token[:1] == '"' or token[:1].isdigit() or token in CONSTANTS


def is_name(token: str) -> bool:
    return token.replace("$", "_").isidentifier() and token not in CONSTANTS


def name_parts(name: str) -> list[str]:
    """The words of a title or of a name such as `toBeFalsy`, in lower case."""
    return [part.lower() for part in re.findall(r"[A-Z]?[^\W_A-Z]+", name)] or [name]


def words(tokens: Tokens) -> tuple[str, ...]:
    """Without the punctuation that formatters add and drop."""
    return tuple(token for token in tokens if token not in _PUNCTUATION)


def closing(tokens: Tokens, start: int) -> int:
    """Where the bracket at `start` closes, or the end."""
    depth = 0
    for index in range(start, len(tokens)):
        depth += (tokens[index] in OPENERS) - (tokens[index] in CLOSERS)
        if depth <= 0:
            return index
    return len(tokens)


def inside(tokens: Tokens, start: int) -> Tokens:
    return tokens[start + 1 : closing(tokens, start)]


def unwrapped(tokens: Tokens) -> Tokens:
    """Without the parentheses around the whole."""
    while at(tokens, 0) == "(" and closing(tokens, 0) == len(tokens) - 1:
        tokens = tokens[1:-1]
    return tokens


def outermost(tokens: Tokens, start: int = 0) -> Iterator[int]:
    """The positions from `start` on, stepping over the contents of brackets."""
    while start < len(tokens):
        yield start
        start = closing(tokens, start) + 1


def split(tokens: Tokens, *separators: str) -> list[Tokens]:
    cuts = [index for index in outermost(tokens) if tokens[index] in separators]
    spans = zip([-1, *cuts], [*cuts, len(tokens)], strict=True)
    return [tokens[start + 1 : end] for start, end in spans if end > start + 1]


def chain_end(tokens: Tokens, start: int) -> int:
    """Just past an expression like `a.b(c)[d].e`."""
    end = start + 1
    while (token := at(tokens, end)) in ("(", "[", ".", "::"):
        end = closing(tokens, end) + 1 if token in OPENERS else end + 2
    return end


def spell(tokens: Tokens) -> str:
    """As a person would type them."""
    text = ""
    for index, token in enumerate(tokens):
        before = at(tokens, index - 1)
        is_call = token in ("(", "[", "!") and (is_name(before) or before in CLOSERS)
        is_keyword = before in _KEYWORDS and at(tokens, index - 2) != "."
        is_sign = before == "-" and at(tokens, index - 2) in (*OPENERS, ",", "==", "=", ":")
        is_tight = before in _TIGHT_AFTER or token in _TIGHT_BEFORE or is_sign
        text += token if is_tight or (is_call and not is_keyword) else f" {token}"
    return text
