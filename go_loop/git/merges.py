"""Finding what a merge brought in and the branch has lost again."""

from collections import Counter
from pathlib import Path

from go_loop.git import repository as git

LARGEST_COMPARED = 2_000_000  # In bytes. A larger file is compared as a whole, not line by line.


def undone_files(tree: Path, base: str) -> tuple[set[str], set[str]]:
    """Where the merged side's change is simply gone, and where other text has replaced it."""
    merges = git.read(tree, "rev-list", "--first-parent", "--merges", f"{base}..HEAD").split()
    undone, replaced = set[str](), set[str]()
    if not merges:
        return undone, replaced
    revisions = (base, f"{merges[-1]}^1", f"{merges[0]}^2", "HEAD")
    by_them = git.changed_files(tree, base, revisions[2])
    for path in by_them & git.changed_files(tree, revisions[2], "HEAD"):
        old, ours, theirs, now = (_lines(tree, revision, path) for revision in revisions)
        added, removed = theirs - old, old - theirs
        lost = added & (theirs - now - (old - ours))
        restored = removed & (now - theirs - (ours - old))
        if (lost or restored) and now.keys() <= {*old, *ours, *theirs}:
            undone.add(path)
        elif added and lost == added:
            replaced.add(path)
    return undone, replaced


def _lines(tree: Path, revision: str, path: str) -> Counter[str]:
    entry = git.read(tree, "ls-tree", "-l", revision, "--", path).split()
    if not entry:
        return Counter()
    _, kind, name, size = entry[:4]
    if kind != "blob" or int(size) > LARGEST_COMPARED:
        return Counter([name])
    lines = git.read(tree, "cat-file", "blob", name).splitlines()
    return Counter(line.strip() for line in lines if line.strip())
