"""Making a fresh clone check files out as the person's repository does."""

import json
import os
import re
import shutil
from pathlib import Path

from go_loop.store.place import locate

# These come last, and so override the person's.
_OWN_SETTINGS = f"""
[core]
bare = false
hooksPath = {os.devnull}
fsmonitor =
[submodule]
recurse = false
[maintenance]
auto = false
"""
# Anything else in a git folder belongs to a tool, such as the key of a filter that decrypts.
_GITS_OWN = re.compile(
    r"[A-Z_]+|objects|refs|reftable|packed-refs|logs|hooks|info|branches|description|shallow"
    r"|worktrees|modules|rr-cache|sequencer|commondir|gitdir|lfs|go-loop|.*\.lock"
    r"|(?:config|index|sharedindex|rebase-|gc\.|fsmonitor).*"
)


def adopt_settings(tree: Path, clone: Path) -> None:
    """Give the clone the filters of `tree`, its sparse patterns and what its filters read."""
    place = locate(tree)
    assert place.git_dir and place.common_dir
    ours = clone / ".git"
    # They are included and not copied, since they may hold a password.
    configs = (place.common_dir / "config", place.git_dir / "config.worktree")
    with open(ours / "config", "a", encoding="utf-8", errors="surrogateescape") as config:
        for path in configs:
            config.write(f"[include]\npath = {json.dumps(str(path), ensure_ascii=False)}\n")
        config.write(_OWN_SETTINGS)
    (ours / "info").mkdir(exist_ok=True)
    patterns = (
        place.git_dir / "info/sparse-checkout",
        place.common_dir / "info/attributes",
        place.common_dir / "info/exclude",
    )
    for file in filter(Path.is_file, patterns):
        shutil.copyfile(file, ours / "info" / file.name)
    for entry in place.common_dir.iterdir():
        if not _GITS_OWN.fullmatch(entry.name):
            (ours / entry.name).symlink_to(entry)
    if (place.common_dir / "lfs/objects").is_dir():
        (ours / "lfs").mkdir()
        (ours / "lfs/objects").symlink_to(place.common_dir / "lfs/objects")
