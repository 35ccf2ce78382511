"""Tests in Rust source."""

from collections.abc import Iterator

from go_loop.testing.languages.braces import assertions_in
from go_loop.testing.languages.functions import EXPECTED_TO_FAIL, SKIPPED, Assertion, Function
from go_loop.testing.languages.strength import Strength
from go_loop.testing.languages.tokens import Tokens, at, inside, outermost, tokenize


def rust_functions(file: str, text: str) -> list[Function]:
    return list(_items(file, tokenize(text, "rs"), (), "test" in file))


def _items(file: str, tokens: Tokens, path: tuple[str, ...], in_tests: bool) -> Iterator[Function]:
    attributes: list[Tokens] = []
    kind = name = ""
    for index in outermost(tokens):
        token = tokens[index]
        if token == "[" and at(tokens, index - 1) == "#":
            attributes.append(inside(tokens, index))
        elif token in ("fn", "mod") and not kind:
            kind, name = token, at(tokens, index + 1)
        elif token in ("{", ";"):
            body = inside(tokens, index)
            if kind == "mod":
                is_test_code = in_tests or any("test" in attribute for attribute in attributes)
                yield from _items(file, body, (*path, name), is_test_code)
            elif kind == "fn":
                function = _function(file, (*path, name), body, attributes)
                if function.is_test or in_tests:  # The product's own assertions are not the tests'.
                    yield function
            attributes, kind = [], ""


def _function(file: str, path: tuple[str, ...], body: Tokens, attributes: list[Tokens]) -> Function:
    names = {attribute[i] for attribute in attributes for i in outermost(attribute)}
    assertions, mark = assertions_in(body, "rs"), SKIPPED if "ignore" in names else ""
    if "should_panic" in names:
        # With assertions in the body, a failure of one of them would pass for the panic.
        mark = mark or (EXPECTED_TO_FAIL if any(found.strength for found in assertions) else "")
        strength = Strength.EXACT if any("expected" in a for a in attributes) else Strength.LOOSE
        assertions.append(Assertion(("should_panic",), (), strength))
    is_test = bool(names & {"test", "rstest", "test_case"})
    return Function(file, path, body, assertions, is_test, mark)
