"""Finding what a merge brought in and the branch has lost again."""

from pathlib import Path

from go_loop.system import git

LARGEST_COMPARED = 2_000_000  # Bytes. A larger file is only the same or not.


def undone_files(tree: Path, base: str) -> set[str]:
    """Where the merged side's change is gone, and nothing new was written in its place."""
    merges = git.read(tree, "rev-list", "--first-parent", "--merges", f"{base}..HEAD").split()
    if not merges:
        return set()
    revisions = (base, f"{merges[-1]}^1", f"{merges[0]}^2", "HEAD")
    by_them = git.changed_files(tree, base, revisions[2])
    undone = set()
    for path in by_them & git.changed_files(tree, revisions[2], "HEAD"):
        old, ours, theirs, now = (_lines(tree, revision, path) for revision in revisions)
        is_lost = (theirs - old - now) or ((old - theirs) & now)
        if is_lost and now <= old | ours | theirs:
            undone.add(path)
    return undone


def _lines(tree: Path, revision: str, path: str) -> set[str]:
    entry = git.read(tree, "ls-tree", "-l", revision, "--", path).split()
    if not entry:
        return set()
    _, kind, name, size = entry[:4]
    if kind != "blob" or int(size) > LARGEST_COMPARED:
        return {name}
    return {line.strip() for line in git.read(tree, "cat-file", "blob", name).splitlines()} - {""}
