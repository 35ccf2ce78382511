"""What the history holds of one file."""

from pathlib import Path

from go_loop.git import repository as git


def text_in_commit(tree: Path, commit: str, path: str) -> str:
    """Without its last line break. Empty if there is no such commit or file."""
    if not commit:
        return ""
    return git.ask(tree, "cat-file", "blob", f"{commit}:{path}") or ""


def first_change_since(tree: Path, base: str, path: str) -> str:
    """The first commit after `base` that changed the file, or nothing."""
    span = f"{base}..HEAD" if base else "HEAD"
    commits = git.ask(tree, "rev-list", "--reverse", span, "--", path) or ""
    return commits.partition("\n")[0]


def was_ever_committed(tree: Path, path: Path, copy: Path) -> bool:
    """Whether a commit on any branch has the bytes of `copy` at this path."""
    blob = git.ask(tree, "hash-object", "--no-filters", "--", str(copy))
    if not blob:
        return False
    return bool(git.ask(tree, "log", "--all", "-1", f"--find-object={blob}", "--", str(path)))
