"""Source text as tokens, so that layout, comments and quoting make no difference."""

import re
from collections.abc import Iterator, Sequence

Tokens = Sequence[str]

OPENERS, CLOSERS = {"(", "[", "{"}, {")", "]", "}"}
CONSTANTS = {"true", "false", "True", "False", "None", "null", "nil", "undefined"}
_PUNCTUATION = {*OPENERS, *CLOSERS, ",", ";"}
_DOUBLE = r'"(?:\\.|[^"\\\n])*"'
_SINGLE = r"'(?:\\.|[^'\\\n])*'"
_COMMENT = r"//[^\n]*|/\*.*?(?:\*/|\Z)"
_REGEX = r"(?:(?<=[(,=:\[!])|(?<=[(,=:>&|] ))/(?![*/>])(?:\\.|\[[^\]\n]*\]|[^/\\\n\[])+/"
_TEMPLATE = r"`(?:\\.|\$\{(?:[^{}`]|`[^`]*`)*\}|[^`\\])*`"
_STRINGS = {
    "py": f"{_DOUBLE}|{_SINGLE}",
    "js": f"{_DOUBLE}|{_SINGLE}|{_TEMPLATE}|{_REGEX}",
    "go": f"{_DOUBLE}|{_SINGLE}|`[^`]*`",
    "rs": r"""r(?P<hashes>#*)".*?"(?P=hashes)|"(?:\\.|[^"\\])*"|'(?:\\.[^']*|[^'\\])'""",
}
_PATTERNS = {
    syntax: re.compile(
        rf"(?P<comment>{'#' if syntax == 'py' else _COMMENT})|(?P<string>{strings})"
        r"|(?P<jump>return(?=[ \t]*(?:\n|//)))|\d[\w.]*|[\w$]+|[=!]==?|[<>:]=|=>|&&|\|\||::|\S",
        re.DOTALL,
    )
    for syntax, strings in _STRINGS.items()
}


def tokenize(text: str, syntax: str) -> list[str]:
    tokens: list[str] = []
    for match in _PATTERNS[syntax].finditer(text):
        if match["string"]:
            tokens.append('"' + re.sub(r"""\\(["'`])""", r"\1", match[0][1:-1]) + '"')
        elif match["jump"]:
            tokens += ["return", ";"]
        elif not match["comment"]:
            tokens.append(match[0])
    return tokens


def at(tokens: Tokens, index: int) -> str:
    return tokens[index] if 0 <= index < len(tokens) else ""


def is_literal(token: str) -> bool:
    return token[0] == '"' or token[0].isdigit() or token in CONSTANTS


def is_name(token: str) -> bool:
    return token.replace("$", "_").isidentifier() and token not in CONSTANTS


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
    return re.sub(r"(?<=[(\[.!]) | (?=[()\[\].,;]|! ?\()", "", " ".join(tokens))
