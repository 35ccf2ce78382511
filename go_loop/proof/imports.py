"""Telling a test of new code from a test that only imports it.

Both fail to load on the old code, so running them shows no difference. Their text does.
"""

import re

from go_loop.proof.split import CODE, Edit, Split, module_name

_IMPORT = re.compile(
    r"^[ \t]*(?:from \S+ import (?:\([^()]*\)|[^;\n]*)|(?:pub )?use (?:[\w:]*\{[^{}]*\}|)[^;\n]*"
    r"|import (?:\([^()]*\)|(?:\w+,? )?\{[^{}]*\}|)[^;\n]*"
    r"|(?:const|let|var) (?:\{[^{}]*\}|\w+) = (?:require|await import)\([^;\n]*)",
    re.MULTILINE,
)
_ONLY_THAT_IT_EXISTS = re.compile(
    r"\b(?:callable|hasattr|typeof)\b|\b_ = [\w.:]+;?$|^\s*(?:assert )?[\w.]+(?: is not None)?;?$"
    r"|\([\w.]+\)\.toBe(?:Defined|Truthy)|\b(?:assert|ok|assertTrue|assertIsNotNone)\([\w.]+\)"
)
_ASSERTION = re.compile(r"assert|expect|should|raises|\bt\.(?:Err|Fa|is|deep|eq)|require\.")
_FAILED_AT_A_USE = re.compile(r"\[build failed\]|error\[E0(?!432)|TS2(?:339|55)|AttributeError")
# Words that reach none of the project's code.
_INERT = re.compile(
    r"\d\w*|assert\w*|expect|to[A-Z]\w*|ok|\w*[eE]qual|self|t|[Tt]rue|[Ff]alse|None|nil|not|is|in"
    r"|as|if|for|from|import|const|let|var|use|fn|func|test|it|require"
)


def exercises_new_code(split: Split, failure: str) -> bool:
    """Whether the story's tests use a name that the old code lacks, and assert something.

    `failure` is the output of the tests on the old code.
    """
    tests = [edit for path, edit in (split.tests | split.support).items() if CODE.search(path)]
    source = [edit for path, edit in split.source.items() if CODE.search(path)]
    modules = [module_name(path) for path in split.source if path in split.added]
    missing = _imported_new_names(tests, source, modules)
    if _FAILED_AT_A_USE.search(failure):
        missing |= _words(failure) & _words(*(line for e in source for line in _new_lines(e)))
    used = _words(*(line for edit in tests for line in _uses(_new_lines(edit))))
    lines = (line for edit in tests for line in _uses(_IMPORT.sub("", edit.after).splitlines()))
    return bool(missing & used) and any(map(_asserts_something, lines))


def _imported_new_names(tests: list[Edit], source: list[Edit], modules: list[str]) -> set[str]:
    new = {
        word
        for before, after in source
        for word in _words(after) - _words(before, *_IMPORT.findall(after))
    }
    names = set()
    for statement in (found for edit in tests for found in _IMPORT.findall(edit.after)):
        if set(modules) & set(re.findall(r"[\w-]+", statement)):
            names |= _words(statement)
        names |= _words(statement) & new
        names |= {
            alias for name, alias in re.findall(r"\b(\w+) as (\w+)", statement) if name in new
        }
    return names


def _new_lines(edit: Edit) -> list[str]:
    old = set(edit.before.splitlines())
    return [line for line in _IMPORT.sub("", edit.after).splitlines() if line not in old]


def _uses(lines: list[str]) -> list[str]:
    """Without strings, which hold the titles of tests, and mere checks that a name exists."""
    bare = (re.sub(r""""[^"]*"|'[^']*'""", '""', line) for line in lines)
    return [line for line in bare if not _ONLY_THAT_IT_EXISTS.search(line)]


def _asserts_something(line: str) -> bool:
    """An open bracket at the end means that the operands follow."""
    found = _ASSERTION.search(line)
    return bool(found and (_words(line[found.start() :]) or line.endswith("(")))


def _words(*texts: str) -> set[str]:
    found = {word for text in texts for word in re.findall(r"\w+", text)}
    return {word for word in found if not _INERT.fullmatch(word)}
