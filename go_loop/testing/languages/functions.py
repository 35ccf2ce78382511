"""A test as its source shows it, in any language."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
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
)

SKIPPED, EXPECTED_TO_FAIL = "skipped", "expected to fail"
_CHECKING_NAME = re.compile(r"_?(assert|expect|verify|check|must)", re.IGNORECASE)
# What stands before the arguments that word a failure, and before a string that names a case.
_TAKES_MESSAGE = re.compile(
    r"(?:\b(?:t|tb|b|f|\)) \. (?:Error|Fatal|Log|Skip)f?|throw new Error|raise AssertionError"
    r"|\b(?:fail|skip|skipTest|print|console \. \w+|(?:panic|println|unreachable) !))$"
)
_TAKES_LABEL = re.compile(
    r"\b(?:(?:parametrize|Run|require|patch|setattr|mock) \("
    r"|(?:ids?|reason) =|(?:desc|description) :)$"
)
# Names that have nothing to do with the code under test.
_INERT = re.compile(
    r"pass|return|not|is|self|t|assert(_eq|True|Equal)?|ok|(strictE|e)qual|expect"
    r"|to(Be|Equal|BeTruthy)|print(ln)?|console|log|Logf?"
    r"|done|const|let|var|await|async|if|err|got|want|Errorf?|Fatalf?|with|as|in|for"
    r"|time|[Ss]leep|str|repr|format|len|list|dict|tuple|int|range|String"
)


class Assertion(NamedTuple):
    tokens: tuple[str, ...]
    operands: tuple[Tokens, ...]
    strength: Strength
    callee: str = ""  # if this is a helper of the tests, its assertions count instead
    certain: bool = True  # not behind a condition, an early return or a swallowed exception
    message: tuple[str, ...] = ()  # what it says when it fails; not a part of `tokens`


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
    setup: Tokens = ()  # what its classes or suites do for each of their tests
    rows: Counter[tuple[str, ...]] = field(default_factory=Counter)  # of the tables that it runs
    labels: Tokens = ()  # the strings that only name those rows
    unread_tables: int = 0  # loops over something that is computed or imported

    @property
    def label(self) -> str:
        separator = "::" if self.file.endswith((".py", ".rs")) else " > "
        return f"{self.file}::{separator.join(self.path)}"

    @property
    def is_placeholder(self) -> bool:
        """Whether it passes whatever the code does, like `assert True`."""
        return all(map(_INERT.fullmatch, filter(is_name, [*self.tokens, *self.fixtures])))

    @property
    def calls(self) -> list[str]:
        """The functions that it calls without catching their errors, in order."""
        called = (found.callee for found in self.assertions if found.certain)
        return [name for name in called if name and not _INERT.fullmatch(name)]

    @cached_property
    def literals(self) -> Counter[str]:
        """Its inputs and expected values, without messages and labels."""
        messages = Counter(token for found in self.assertions for token in found.message)
        return Counter(values_in(self.tokens)) - messages - Counter(self.labels)

    @cached_property
    def vocabulary(self) -> set[str]:
        """The values and the names that say what it is about."""
        names = {token for token in self.tokens if is_name(token) and not _INERT.fullmatch(token)}
        return names | set(self.literals)


def values_in(tokens: Tokens) -> Iterator[str]:
    """The literals, without messages, labels and Go's `err != nil`."""
    resume = 0
    for index, token in enumerate(tokens):
        if index < resume or not (token in OPENERS or is_literal(token)):
            continue
        before = " ".join(word[:20] for word in tokens[max(index - 3, 0) : index])
        is_title = before.endswith("name :") and token.count(" ") > 1
        if (
            is_title
            or _TAKES_LABEL.search(before)
            or (token == "(" and _TAKES_MESSAGE.search(before))
        ):
            resume = closing(tokens, index)
        elif token not in (*OPENERS, "nil"):
            yield token


def plain_call(name: str, tokens: Tokens, arguments: list[Tokens]) -> Assertion:
    """A call that asserts something if its name says so, or its definition turns out to."""
    checks = _CHECKING_NAME.match(name) or list(arguments[0] if arguments else ()) == ["t"]
    strength = Strength.EXACT if checks else Strength.TRIVIAL
    return Assertion(tuple(tokens), tuple(arguments), strength, name)


def with_message(call: Assertion, arguments: Iterable[Tokens]) -> Assertion:
    """Set the call's last arguments apart, since they only word its failure."""
    message = tuple(token for argument in arguments for token in (",", *argument))
    tokens = call.tokens[: -2 if at(call.tokens, len(call.tokens) - 2) == "," else -1]
    return call._replace(tokens=(*tokens[: len(tokens) - len(message)], ")"), message=message)
