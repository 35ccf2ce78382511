"""Finding work that a clone would lack: nested repositories, and files that git ignores."""

import os
import shutil
from pathlib import Path

from go_loop.engine import events
from go_loop.engine.errors import Refusal
from go_loop.engine.paths import bookkeeping, relative
from go_loop.engine.text import some
from go_loop.engine.verdict import Gap, GateResult
from go_loop.gates.gate import Claim
from go_loop.proof.scratch import scratch_tree
from go_loop.system import git
from go_loop.system.hidden import hidden_files
from go_loop.system.shell import Shell
from go_loop.testing.runners.observe import observe


def judge_repositories(claim: Claim) -> GateResult:
    """A commit holds only a pointer to a repository inside the project."""
    tree, gaps, review = claim.bench.tree, [], []
    changed = {path for commit in claim.commits for path in commit.files}
    for path in sorted(path for path in changed if os.path.exists(tree / path / ".git")):
        if path not in git.submodules(tree).values():
            text = (
                f"{path} is a git repository of its own, so a clone gets none of its files. Make "
                "it a submodule, or commit its files as ordinary ones."
            )
            gaps.append(Gap(text))
        elif not git.is_pushed(tree / path):
            review.append(f"Submodule {path} is at a commit that has not been pushed.")
    return GateResult(gaps=gaps, review=review)


def judge_hidden_files(claim: Claim) -> GateResult:
    """Most new ignored files are harmless, so the checks are tried without them."""
    before, bench = claim.progress.start.hidden, claim.bench
    if before is None:  # An earlier version of go-loop began the story.
        return GateResult()
    suspects = [
        path
        for path, content in hidden_files(bench.tree).items()
        if before.get(path) != content
        and path not in bookkeeping(claim.run)
        and os.lstat(bench.tree / path).st_ctime_ns < bench.began  # Otherwise a check wrote it.
    ]
    if not suspects:
        return GateResult()
    names = some(suspects, 5)
    bench.announce(events.check_started("the checks in a clone"))
    try:
        are_needed = _checks_need(claim, suspects)
    except Refusal:
        return GateResult(
            review=[f"These new files are in no commit, as git overlooks them: {names}"]
        )
    text = (
        f"The checks pass only with these files, which git overlooks and no clone gets: {names}. "
        "Commit them, after correcting the ignore rule. If they are generated or secret, say so "
        "in a waiver."
    )
    return GateResult(gaps=[Gap(text, f"not in a clone: {names}")] if are_needed else [])


def _checks_need(claim: Claim, paths: list[str]) -> bool:
    run, bench = claim.run, claim.bench
    shell, suite = (
        Shell(bench.logs, run.settings.verify_timeout, bench.stop, env=bench.env),
        bench.tests.suite,
    )
    commands = [(command, suite.folder) for command in suite.commands]
    commands += [(command, run.folder) for command in claim.step.verify]
    with scratch_tree(bench.tree, bench.before.head, shell) as scratch:

        def failures() -> set[object]:
            found: set[object] = set()
            for command, folder in commands:
                inner = Path(relative(run, folder))
                confined = scratch.confine(command, inner)
                check, seen = observe(confined, scratch.root / inner, scratch.root, shell, {})
                found.update(seen.failing if check.passed else [command, *seen.failing])
            return found

        safe = [
            p for p in paths if (scratch.root / p).parent.resolve().is_relative_to(scratch.root)
        ]
        for path in safe:
            (scratch.root / path).unlink(missing_ok=True)
        scratch.check_out(bench.before.head)
        if not (without := failures()):
            return False
        for path in safe:
            (scratch.root / path).unlink(missing_ok=True)
            (scratch.root / path).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(bench.tree / path, scratch.root / path, follow_symlinks=False)
        return bool(without - failures())
