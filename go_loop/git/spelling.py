"""Git's name for a file, on a disk where case does not count."""

import os
from pathlib import Path

from go_loop.git.quick import quick_git
from go_loop.git.snapshot import uses_git
from go_loop.store.place import locate, spelled_as_on_disk


def spelled_as_in_git(path: Path) -> Path:
    """Git keeps the name under which a file was added, even if the disk's has changed since."""
    path = spelled_as_on_disk(path)
    other_case = path.parent / path.name.swapcase()
    if not (os.path.isfile(path) and os.path.isfile(other_case) and uses_git(path.parent)):
        return path
    root = locate(path.parent).root
    if not path.is_relative_to(root):
        return path
    pattern = f":(icase,literal){path.relative_to(root)}"
    names = quick_git(root, "ls-files", "-z", "--cached", "--others", "--", pattern)
    known = [root / name for name in names]
    if path in known:
        return path
    return next((each for each in known if each.exists() and each.samefile(path)), path)
