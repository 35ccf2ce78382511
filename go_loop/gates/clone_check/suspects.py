"""The files in no commit on which a story's checks may depend."""

import os
import re
from functools import cache, partial
from pathlib import PurePosixPath
from typing import NamedTuple

from go_loop.engine.paths import bookkeeping, relative
from go_loop.gates.gate import Claim
from go_loop.git.hidden import hidden_files
from go_loop.git.private_files import ignored_at_start


class Suspects(NamedTuple):
    new: list[str]  # Git overlooks them, and the agent made them for this story.
    others: list[str]  # These may be the person's, so nobody is asked to commit them.


def find_suspects(claim: Claim) -> Suspects:
    """An ignored file that was there before counts only if the story changed or names it."""
    bench = claim.bench
    before = claim.progress.start.hidden
    if before is None:  # An earlier version of go-loop began the story.
        return Suspects([], [])
    not_work = _not_work(claim)
    words = cache(partial(_words_added, claim))  # Most projects have no file to look for.
    new = []
    others = [path for path in bench.before.dirty if path not in not_work]
    for path, content in hidden_files(bench.tree, bench.stop).items():
        was_written_by_check = os.lstat(bench.tree / path).st_ctime_ns >= bench.began
        if path in not_work or was_written_by_check:
            continue
        is_changed = before.get(path) != content or path in claim.run.uncommitted.half_done
        if is_changed and not _may_be_the_persons(claim, before, path):
            new.append(path)
        elif is_changed or _name_of(path) in words():
            others.append(path)
    others.sort(key=lambda path: _name_of(path) not in words())  # Only the first few are shown.
    return Suspects(new, others)


def _not_work(claim: Claim) -> set[str]:
    run = claim.run
    documents = [relative(run, path) for path in (run.plan.spec, *run.plan.documents) if path]
    return {*bookkeeping(run), *documents, *claim.bench.produced()}


def _may_be_the_persons(claim: Claim, before: dict[str, str], path: str) -> bool:
    if path in before or path in claim.progress.start.already_dirty:
        return True
    if ignored_at_start(claim.run, path):
        return True
    # Of a large folder, nobody knows which files were there.
    return path.endswith("/") or any(f"{above}/" in before for above in PurePosixPath(path).parents)


def _name_of(path: str) -> str:
    """The word by which code would import or open it."""
    file = PurePosixPath(path)
    name = file.name.lstrip(".").partition(".")[0]
    return file.parent.name if name in ("__init__", "index", "mod") else name


def _words_added(claim: Claim) -> set[str]:
    words = set()
    for file in claim.change.files:
        if file.edit:
            added = set(file.edit.after.splitlines()) - set(file.edit.before.splitlines())
        elif file.counts.added and not file.is_generated:
            added = {line.text for line in claim.change.changed_lines(file)[0]}
        else:
            continue
        words.update(re.findall(r"[\w-]+", " ".join(added)))
    return words
