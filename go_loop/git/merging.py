"""The steps of a merge, whatever the person's settings say about merging."""

from collections.abc import Collection
from pathlib import Path

from go_loop.git import repository as git
from go_loop.git.repository import GitFailed
from go_loop.git.submodules import follow_pointers
from go_loop.system.stopping import Stop, never

_MARKER = "^>{7} [0-9a-f]{40}"


def is_merging(tree: Path) -> bool:
    return git.ask(tree, "rev-parse", "-q", "--verify", "MERGE_HEAD") is not None


def begin_merge(tree: Path, commit: str, source: Path, stop: Stop) -> None:
    """Merge without committing. `source` is the working tree that has the commit's submodules."""
    try:
        git.run(tree, *_plain_merge(tree), "--no-ff", "--no-commit", commit, stop=stop)
    except GitFailed:
        if not is_merging(tree):  # Otherwise it is a conflict, which the caller may settle.
            raise
    follow_pointers(tree, "HEAD", source, stop)


def fast_forward(tree: Path, commit: str, stop: Stop) -> None:
    # By default a merge replaces git-ignored files, which may be the person's only copy.
    git.run(tree, *_plain_merge(tree), "--ff-only", "--no-overwrite-ignore", commit, stop=stop)


def _plain_merge(tree: Path) -> list[str]:
    no_options = f"branch.{git.branch_of(tree)}.mergeOptions="
    return ["-c", no_options, "-c", "merge.ff=true", "merge", "-q", "--no-autostash"]


def force_checkout(tree: Path, commit: str, stop: Stop) -> None:
    """This discards changes, so it is only for a worktree that holds nobody's work."""
    git.run(tree, "checkout", "-qf", "--detach", commit, stop=stop)


def conflicts(tree: Path) -> list[str]:
    rows = git.paths(tree, "ls-files", "--unmerged")
    return sorted({row.split("\t")[1] for row in rows})


def files_with_markers(tree: Path, since: str) -> list[str]:
    """The files in which a merge of ours left conflict markers.

    We merge by commit id, so our markers end in an id, unlike those in a project's test data.
    """
    changed = git.paths(tree, "diff", "--name-only", f"-G{_MARKER}", since, "HEAD")
    if not changed:
        return []
    found = git.ask(tree, "grep", "-lE", _MARKER, "--", *changed) or ""
    return found.splitlines()


def has_file(tree: Path, commit: str, path: str) -> bool:
    return bool(git.read(tree, "ls-tree", commit, "--", path))


def take_files(tree: Path, commit: str, paths: Collection[str]) -> None:
    """Make these files as the commit has them. Those that it lacks are removed."""
    if not paths:
        return
    committed = git.paths(tree, "ls-tree", "--name-only", commit, "--", *paths)
    if committed:
        git.run(tree, "checkout", commit, "--", *committed)
    for path in set(paths) - set(committed):
        git.read(tree, "update-index", "--force-remove", "--", path)
        (tree / path).unlink(missing_ok=True)


def stage(tree: Path, path: str, stop: Stop = never) -> None:
    git.run(tree, "add", "--force", "--", path, stop=stop)


def staged_files(tree: Path) -> set[str]:
    return set(git.paths(tree, "diff-index", "--cached", "--name-only", "HEAD"))


def commit_staged(tree: Path, subject: str, stop: Stop) -> None:
    try:
        git.run(tree, "commit", "-qm", subject, stop=stop)
    except GitFailed as failure:
        raise GitFailed(f"{failure}\n{git.SUBJECT_HINT}") from failure
