"""A test as its source shows it, in any language."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from go_loop.testing.languages.strength import Strength
from go_loop.testing.languages.tokens import (
    OPENERS,
    Tokens,
    at,
    closing,
    is_literal,
    is_name,
    outermost,
)

SKIPPED, EXPECTED_TO_FAIL = "skipped", "expected to fail"
_CHECKING_NAME = re.compile(r"_?(assert|expect|verify|check|must)", re.IGNORECASE)
_TAKES_NO_VALUE = re.compile(r"(Error|Fatal|Log)f?|parametrize|Run")
# Names that have nothing to do with the code under test.
_INERT = re.compile(
    r"pass|return|not|is|self|t|assert(_eq|True|Equal)?|ok|(strictE|e)qual|expect"
    r"|to(Be|Equal|BeTruthy)|print(ln)?|console|log|Logf?"
    r"|time|[Ss]leep|str|repr|format|len|list|dict|tuple|int|range|String"
)


class Assertion(NamedTuple):
    tokens: tuple[str, ...]
    operands: tuple[Tokens, ...]
    strength: Strength
    callee: str = ""  # if this is a helper of the tests, its assertions count instead
    certain: bool = True  # not behind a condition, an early return or a swallowed exception


@dataclass(eq=False)
class Function:
    """A test, or a helper or fixture in a test file."""

    file: str
    path: tuple[str, ...]  # enclosing classes, suites or modules, then its own name
    tokens: Tokens
    assertions: list[Assertion]
    is_test: bool
    mark: str = ""
    fixtures: tuple[str, ...] = ()

    @property
    def label(self) -> str:
        separator = "::" if self.file.endswith((".py", ".rs")) else " > "
        return f"{self.file}::{separator.join(self.path)}"

    @property
    def is_placeholder(self) -> bool:
        """Whether it passes whatever the code does, like `assert True`."""
        return all(map(_INERT.fullmatch, filter(is_name, [*self.tokens, *self.fixtures])))

    @property
    def calls(self) -> set[str]:
        """The functions that it calls without catching their errors."""
        called = {found.callee for found in self.assertions if found.certain}
        return {name for name in called if name and not _INERT.fullmatch(name)}

    @cached_property
    def literals(self) -> Counter[str]:
        """Its inputs and expected values, without messages, labels and Go's `err != nil`."""
        return Counter(
            token
            for index, token in enumerate(self.tokens)
            if is_literal(token)
            and token != "nil"
            and not _TAKES_NO_VALUE.fullmatch(at(self.tokens, index - 2))
        )


def plain_call(name: str, tokens: Tokens, arguments: list[Tokens]) -> Assertion:
    """A call that asserts something if its name says so, or its definition turns out to."""
    checks = _CHECKING_NAME.match(name) or list(arguments[0] if arguments else ()) == ["t"]
    strength = Strength.EXACT if checks else Strength.TRIVIAL
    return Assertion(tuple(tokens), tuple(arguments), strength, name)


def with_tables(functions: list[Function], tokens: Tokens) -> list[Function]:
    """Count a file's top-level lists and maps as part of each function that names them."""
    tables = {}
    for index in outermost(tokens):
        if tokens[index] == "=" and at(tokens, end := index + 1) in (*OPENERS, "map"):
            while at(tokens, end) in (*OPENERS, "map") or at(tokens, end + 1) == "{":
                end = closing(tokens, end) + 1
            tables[at(tokens, index - 1)] = tokens[index + 1 : end]
    for function in functions:
        named = (tables.get(name, ()) for name in dict.fromkeys(function.tokens))
        function.tokens = [*function.tokens, *(token for table in named for token in table)]
    return functions
