"""Changes to tracked files that git has been told to overlook."""

from pathlib import Path

from go_loop.git import calls as git

_BATCH = 200  # Their names must fit in one command line.


def overlooked_changes(tree: Path) -> list[str]:
    """The `assume-unchanged` and `skip-worktree` files that differ from what git has."""
    blobs = {}
    for row in git.paths(tree, "ls-files", "-v", "--stage"):
        fields, _, path = row.partition("\t")
        tag, _, blob, _ = fields.split()
        is_overlooked = tag.islower() or tag == "S"
        if is_overlooked and (tree / path).is_file():
            blobs[path] = blob
    paths = list(blobs)
    on_disk = []
    for start in range(0, len(paths), _BATCH):
        on_disk += git.read(tree, "hash-object", "--", *paths[start : start + _BATCH]).split()
    return [path for path, blob in zip(paths, on_disk, strict=True) if blob != blobs[path]]
