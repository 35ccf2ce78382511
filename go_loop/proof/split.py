"""Splitting what a story changed into its tests, and the source that they are about."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from go_loop.git import repository as git

LARGEST_FILE_READ = 1_000_000
MOST_BYTES_READ = 5_000_000
CODE = re.compile(r"\.(py|[cm]?[jt]sx?|go|rs|sh)$")
_TEST_FILE = re.compile(
    r"(?:^|/)(?:test_[^/]*|tests?)\.py$|_test\.(?:py|go)$|(?:^|/)tests/[^/]*\.rs$"
    r"|(?:^|[/._-])(?:tests?|spec)\.(?:[cm]?[jt]sx?|rs)$|(?:^|/)test-[^/]*\.[cm]?js$"
    r"|(?:^|/)(?:tests?|__tests__)/(?!_*(?:helper|support|fixture|util|setup|mock)).*\.[cm]?[jt]sx?$"
)
_TEST_SUPPORT = re.compile(
    r"(?:^|/)(?:tests?|spec|testdata|testutils?|fixtures|__(?:tests|mocks|snapshots)__)/"
    r"|(?:^|/)(?:conftest\.py|setupTests\.\w+)$"
)
# A test that fails only for want of its runner's settings says nothing about the source.
_SETTINGS = re.compile(
    r"(?:package|tsconfig.*)\.json|(?:pyproject|pytest|Cargo)\.toml|(?:pytest|tox)\.ini|setup\.cfg"
    r"|go\.(?:mod|sum|work)|.*\.lock|.*-lock\.\w+|(?:jest|vite|vitest|babel)\.(?:config|setup)\..*"
    r"|\.(?:babelrc|mocharc).*|(?:GNUm|[Mm])akefile"
)
_STRING = r""""(?:\\.|[^"\\\n])*"?|'(?:\\.|[^'\\\n])*'?"""
_HASH_COMMENTS = re.compile(rf"({_STRING})|(?<!\S)#.*")
_SLASH_COMMENTS = re.compile(rf"({_STRING}|`[^`]*`?)|//.*|/\*(?s:.*?)(?:\*/|\Z)")
# As rustfmt lays it out: the module ends at the first brace in the first column.
_RUST_TESTS = re.compile(
    r"^#\[cfg\(test\)\]\s*(?:#\[.*\n)?(?:pub )?mod \w+ \{(?:.*\}\s*\Z|(?s:.*?)(?:^\}|\Z))", re.M
)
_RUST_MODULE = re.compile(r"^(?:pub\S* )?mod (\w+);", re.M)


class Edit(NamedTuple):
    before: str
    after: str


@dataclass
class Split:
    tests: dict[str, Edit] = field(default_factory=dict)  # without comments, as are the next two
    support: dict[str, Edit] = field(default_factory=dict)  # helpers, fixtures and snapshots
    source: dict[str, Edit] = field(default_factory=dict)
    added: set[str] = field(default_factory=set)
    kept: set[str] = field(default_factory=set)  # These stay as they are now on the old code.
    spliced: dict[str, str] = field(default_factory=dict)  # old Rust source with the new tests


def split_changes(tree: Path, base: str, head: str, bookkeeping: Collection[str]) -> Split:
    rows = git.paths(tree, "diff-tree", "-r", "--name-status", base, head)
    split, rust = Split(), {}
    sizes_before = _sizes(tree, base)
    sizes_after = _sizes(tree, head)
    room = MOST_BYTES_READ
    for status, path in zip(rows[::2], rows[1::2], strict=True):
        if status == "A":
            split.added.add(path)
        if path in bookkeeping or _SETTINGS.fullmatch(PurePosixPath(path).name):
            split.kept.add(path)
            continue
        edit = Edit("", status)  # Only code is read. Any other file just counts as changed.
        size = max(sizes.get(path, 0) for sizes in (sizes_before, sizes_after))
        if CODE.search(path) and size <= min(LARGEST_FILE_READ, room):
            room -= size
            edit = Edit(
                *(git.ask(tree, "cat-file", "blob", f"{c}:{path}") or "" for c in (base, head))
            )
        if _TEST_FILE.search(path) or _TEST_SUPPORT.search(path):
            split.kept.add(path)
            if status != "D":
                _note(split.tests if _TEST_FILE.search(path) else split.support, path, edit)
        elif path.endswith(".rs") and status != "D" and edit.after != status:
            rust[path] = edit
        else:
            _note(split.source, path, edit)
    _split_rust(split, rust)
    return split


def _sizes(tree: Path, commit: str) -> dict[str, int]:
    sizes = {}
    for row in git.paths(tree, "ls-tree", "-r", "-l", commit):
        fields, _, path = row.partition("\t")
        size = fields.split()[-1]
        sizes[path] = int(size) if size.isdigit() else 0
    return sizes


def _note(edits: dict[str, Edit], path: str, edit: Edit) -> None:
    """Record an edit, unless it is only to comments and blank lines."""
    comments = _HASH_COMMENTS if path.endswith((".py", ".sh")) else _SLASH_COMMENTS
    before, after = (
        "\n".join(filter(None, map(str.rstrip, comments.sub(r"\1", text).splitlines())))
        for text in edit
    )
    if before != after:
        edits[path] = Edit(before, after)


def _split_rust(split: Split, edits: dict[str, Edit]) -> None:
    """Rust keeps tests inside the source, so move the new test modules into the old files."""
    declared = {name for edit in edits.values() for name in _RUST_MODULE.findall(edit.after)}
    for path, edit in edits.items():
        source = Edit(*(_RUST_TESTS.sub("", text) for text in edit))
        tests = Edit(*("\n".join(_RUST_TESTS.findall(text)) for text in edit))
        _note(split.source, path, source)
        _note(split.tests, path, tests)
        # The tests of a new module are compiled only if the old code declares it.
        known = _RUST_MODULE.findall(source.before)
        modules = [m[0] for m in _RUST_MODULE.finditer(source.after) if m[1] not in known]
        if edit.before or tests.after or module_name(path) in {"lib", *declared}:
            split.spliced[path] = "\n".join([source.before, *modules, tests.after, ""])


def module_name(path: str) -> str:
    """The name by which a file is imported."""
    file = PurePosixPath(path)
    return file.parent.name if file.stem in ("__init__", "index", "mod") else file.stem
