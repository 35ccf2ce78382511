"""Splitting what a story changed into its tests, and the source that they are about."""

from dataclasses import dataclass, field

from go_loop.evidence.change import ChangedFile, StoryChange
from go_loop.testing.languages.comments import without_comments
from go_loop.testing.languages.edits import Edit
from go_loop.testing.languages.inline_tests import splice_inline_tests, split_inline_tests

_NOT_READ = Edit("", "")


@dataclass
class Split:
    """The edits are without comments. A file in which only those changed is left out."""

    tests: dict[str, Edit] = field(default_factory=dict)
    support: dict[str, Edit] = field(default_factory=dict)  # Helpers, fixtures and snapshots.
    source: dict[str, Edit] = field(default_factory=dict)
    added: set[str] = field(default_factory=set)
    kept: set[str] = field(default_factory=set)  # These stay as they are now on the old code.
    spliced: dict[str, str] = field(default_factory=dict)  # Old source with the new inline tests.


def split_change(change: StoryChange) -> Split:
    split = Split(kept=set(change.others))
    remaining_source = {}
    for file in change.files:
        if file.is_new:
            split.added.add(file.path)
        if file.role == "source":
            _add_source(split, file)
            if file.edit and not file.is_deleted:
                remaining_source[file.path] = file.edit
            continue
        # A test that failed only for want of its helpers or settings would prove nothing.
        split.kept.add(file.path)
        if file.role == "test" and not file.is_deleted:
            _add(split.tests, file.path, file.edit)
        elif file.role == "support" and not file.is_deleted:
            _add(split.support, file.path, file.edit)
    split.spliced = splice_inline_tests(remaining_source)
    return split


def _add_source(split: Split, file: ChangedFile) -> None:
    if not file.edit or file.is_deleted:
        _add(split.source, file.path, file.edit)
        return
    before = split_inline_tests(file.path, file.edit.before)
    after = split_inline_tests(file.path, file.edit.after)
    _add(split.source, file.path, Edit(before.source, after.source))
    _add(split.tests, file.path, Edit(before.tests, after.tests))


def _add(edits: dict[str, Edit], path: str, edit: Edit | None) -> None:
    if not edit:  # Only code is read. Any other file just counts as changed.
        edits[path] = _NOT_READ
        return
    code = Edit(without_comments(path, edit.before), without_comments(path, edit.after))
    if code.before != code.after:
        edits[path] = code
