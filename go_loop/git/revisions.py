"""Finding single commits, and how they are related."""

from pathlib import Path

from go_loop.git.calls import ask, read


def head(tree: Path) -> str:
    return ask(tree, "rev-parse", "--verify", "-q", "HEAD") or ""


def is_ancestor(tree: Path, commit: str, of: str) -> bool:
    return ask(tree, "merge-base", "--is-ancestor", "--end-of-options", commit, of) is not None


def base_or_empty_tree(tree: Path, base: str) -> str:
    return base or read(tree, "hash-object", "-t", "tree", "/dev/null")


def last_merged(tree: Path, base: str) -> str:
    """The last commit that was merged into this branch since `base`, or nothing."""
    merge = read(tree, "rev-list", "-n1", "--first-parent", "--merges", f"{base}..HEAD")
    if not merge:
        return ""
    return read(tree, "rev-parse", f"{merge}^2")


def commit_named(tree: Path, name: str) -> str:
    """Empty if there is none."""
    return ask(tree, "rev-parse", "--verify", "-q", "--end-of-options", f"{name}^{{commit}}") or ""


def parent_of(tree: Path, commit: str) -> str:
    return commit_named(tree, f"{commit}^")


def common_ancestor(tree: Path, commits: list[str]) -> str:
    return ask(tree, "merge-base", "--octopus", *commits) or ""


def is_committed(tree: Path, path: Path) -> bool:
    return bool(ask(tree, "ls-tree", "HEAD", "--", str(path)))
