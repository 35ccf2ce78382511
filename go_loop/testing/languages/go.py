"""Tests in Go source."""

import re

from go_loop.testing.languages.braces import assertions_in
from go_loop.testing.languages.functions import SKIPPED, Function, with_tables
from go_loop.testing.languages.tokens import at, closing, inside, is_name, outermost, tokenize


def go_functions(file: str, text: str) -> list[Function]:
    tokens, functions = tokenize(text, "go"), []
    for index in outermost(tokens):
        if tokens[index] != "func":
            continue
        is_method = at(tokens, index + 1) == "("
        name = at(tokens, closing(tokens, index + 1) + 1 if is_method else index + 1)
        start = next((i for i in outermost(tokens, index) if tokens[i] == "{"), None)
        if start is None or not is_name(name):
            continue
        body = inside(tokens, start)
        is_test = file.endswith("_test.go") and bool(re.match(r"Test(?!Main$|[a-z])", name))
        mark = SKIPPED if {"Skip", "Skipf", "SkipNow"} & set(body) else ""
        functions.append(Function(file, (name,), body, assertions_in(body, "go"), is_test, mark))
    return with_tables(functions, tokens)
