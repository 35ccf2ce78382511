"""Source without its comments and blank lines, for telling whether an edit changed any code."""

import shlex
import tokenize
from collections.abc import Iterator

from go_loop.testing.languages.grammars import Parsed, is_code
from go_loop.testing.languages.python_tokens import python_tokens
from go_loop.testing.languages.syntax import COMMENTS, STRINGS, find

_DIRECTIVES = ("//go:", "// +build ")  # The compiler obeys these.


def without_comments(path: str, text: str) -> str:
    """What is inside a string stays as it is, and so does whatever cannot be read.

    A file of a type with no parser here is returned whole, so any edit to it counts.
    """
    if not is_code(path) and not path.endswith(".sh"):
        return text
    text = text.removeprefix("\ufeff").replace("\r\n", "\n")
    if path.endswith(".py"):
        return "\n".join(_python_lines(text))
    if path.endswith(".sh"):
        return "\n".join(_shell_lines(text))
    return _tree_without_comments(Parsed(path, text))


def _python_lines(text: str) -> Iterator[str]:
    comment_columns = {}
    ends_in_string: set[int] = set()
    last_read = 0
    for token in python_tokens(text):
        row, column = token.start
        last_read = token.end[0]
        if token.type == tokenize.COMMENT:
            comment_columns[row] = column
        elif token.type not in (tokenize.NL, tokenize.NEWLINE):
            ends_in_string.update(range(row, last_read))
    for row, line in enumerate(text.split("\n"), start=1):
        if row in ends_in_string or row > last_read:
            yield line
        elif code := line[: comment_columns.get(row)].rstrip():
            yield code


def _shell_lines(text: str) -> Iterator[str]:
    """Only whole lines go, and none after a line that may start a text of several lines."""
    lines = iter(text.split("\n"))
    for line in lines:
        is_comment = line.lstrip().startswith("#") and not line.startswith("#!")
        if is_comment or not line.strip():
            continue
        yield line
        if _may_continue(line):
            break
    yield from lines


def _may_continue(line: str) -> bool:
    try:
        shlex.split(line)
    except ValueError:  # an open quote, or a backslash at the end
        return True
    return "<<" in line


def _tree_without_comments(parsed: Parsed) -> str:
    literals = {*STRINGS, "jsx_text"}
    pieces = []
    code = ""  # since the last literal
    position = 0
    for node in find(parsed.root, COMMENTS | literals, not_in=COMMENTS | literals):
        code += parsed.between(position, node.start_byte)
        position = node.end_byte
        text = parsed.text_of(node)
        if node.type in literals:
            pieces += [_without_blank_lines(code), text]
            code = ""
        elif text.startswith(_DIRECTIVES):
            code += text
        elif text.endswith("\n"):  # Rust's documentation comments include their line break.
            code += "\n"
    pieces.append(_without_blank_lines(code + parsed.between(position)))
    return "".join(pieces).lstrip("\n").rstrip()


def _without_blank_lines(code: str) -> str:
    """Its first and last lines stay, since they continue the lines of the literals around it."""
    if "\n" not in code:
        return code
    first, *middle, last = code.split("\n")
    kept = [line.rstrip() for line in middle if line.strip()]
    return "\n".join([first.rstrip(), *kept, last])
