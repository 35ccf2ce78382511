"""Telling a test of new code from a test that only imports it.

Both fail to load on the old code, so running them shows no difference. Their text does.
"""

import re
from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

from go_loop.testing.languages.edits import Edit, module_name
from go_loop.testing.languages.grammars import is_code
from go_loop.testing.languages.statements import Statements, statements_of

# These read one statement at a time, as `statements_of` spells it.
_ONLY_THAT_IT_EXISTS = re.compile(
    r"\b(?:callable|hasattr|typeof)\b|\b_ = [\w.:]+;?$|^(?:assert )?[\w.]+(?: is not None)?;?$"
    r"|\([\w.]+\)\.toBe(?:Defined|Truthy)|\b(?:assert|ok|assertTrue|assertIsNotNone)\([\w.]+\)"
)
_ASSERTION = re.compile(r"assert|expect|should|raises|\bt\.(?:Err|Fa|is|deep|eq)|require\.")
_MATCHER = re.compile(r"\.(?:to[A-Z]\w*|\w*[eE]qual)\b")
# Words that reach none of the project's code.
_INERT = re.compile(
    r"\d\w*|assert\w*|expect|ok|self|t|[Tt]rue|[Ff]alse|None|nil|not|is|in"
    r"|as|if|for|from|import|const|let|var|use|fn|func|test|it|require"
)
# What Go, Rust, TypeScript and Python say of a missing name at the place where it is used.
_FAILED_AT_A_USE = re.compile(
    r"\[build failed\]|error\[E0(?!432)|TS2(?:339|55)|AttributeError|unexpected keyword argument"
)


class _File(NamedTuple):
    before: Statements
    after: Statements

    @property
    def new_statements(self) -> list[str]:
        old = set(self.before.others)
        return [statement for statement in self.after.others if statement not in old]

    @property
    def new_names(self) -> set[str]:
        """Without the names that it only imports."""
        known = _names([*self.before.others, *self.before.imports, *self.after.imports])
        return _names(self.after.others) - known


def uses_new_code(
    tests: Mapping[str, Edit], source: Mapping[str, Edit], added: Collection[str], log: str
) -> bool:
    """Whether the changed tests use a name that the old source lacks, and assert something.

    `tests` has their helpers too. `added` has the paths of the new files, and `log` is the output
    of the tests on the old code.
    """
    test_files = _read(tests)
    source_files = _read(source)
    new_modules = {module_name(path) for path in source if path in added}
    missing = _imported_new_names(test_files, source_files, new_modules)
    if _FAILED_AT_A_USE.search(log):
        written = _names(line for file in source_files for line in file.new_statements)
        missing |= written & _names([log])
    used = set()
    asserts = False
    for file in test_files:
        used |= _names(_uses(file.new_statements))
        asserts = asserts or any(map(_asserts_something, _uses(file.after.others)))
    return asserts and not missing.isdisjoint(used)


def _read(edits: Mapping[str, Edit]) -> list[_File]:
    return [
        _File(statements_of(path, edit.before), statements_of(path, edit.after))
        for path, edit in edits.items()
        if is_code(path)
    ]


def _imported_new_names(tests: list[_File], source: list[_File], modules: set[str]) -> set[str]:
    new = {name for file in source for name in file.new_names}
    imported = set()
    for file in tests:
        for statement in file.after.imports:
            names = _names([statement])
            is_from_new_module = not modules.isdisjoint(re.findall(r"[\w-]+", statement))
            imported |= names if is_from_new_module else names & new
            for name, alias in re.findall(r"\b(\w+)(?: as |: )(\w+)", statement):
                if name in new:
                    imported.add(alias)
    return imported


def _uses(statements: list[str]) -> list[str]:
    return [statement for statement in statements if not _ONLY_THAT_IT_EXISTS.search(statement)]


def _asserts_something(statement: str) -> bool:
    assertion = _ASSERTION.search(statement)
    if not assertion:
        return False
    operands = _MATCHER.sub("", statement[assertion.start() :])
    return bool(_names([operands]))


def _names(texts: Iterable[str]) -> set[str]:
    words = {word for text in texts for word in re.findall(r"\w+", text)}
    return {word for word in words if not _INERT.fullmatch(word)}
