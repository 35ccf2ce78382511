"""Keeping a working tree's submodules at the commits that it has for them."""

from contextlib import suppress
from pathlib import Path

from go_loop.git import repository as git
from go_loop.system.stopping import Stop

_LOCAL = ("-c", "protocol.file.allow=always")  # The source is the person's own checkout.
_UPDATE = ("submodule", "update", "--checkout", "--")


def copy_submodules(root: Path, tree: Path, stop: Stop) -> None:
    """Give a new worktree the submodules that the person has checked out, with no network."""
    for name, path in git.submodules(tree).items():
        if (root / path / ".git").exists() and not (tree / path / ".git").exists():
            source = (
                "-c",
                f"submodule.{name}.url={root / path}",
                "-c",
                f"submodule.{name}.active=true",
            )
            with suppress(git.GitFailed):  # The first checks will show if it is needed.
                git.run(tree, *_LOCAL, *source, *_UPDATE, path, stop=stop)
                origin = git.read(root / path, "config", "remote.origin.url")
                git.read(tree / path, "config", "remote.origin.url", origin)
                copy_submodules(root / path, tree / path, stop)


def follow_pointers(tree: Path, before: str, source: Path, stop: Stop) -> None:
    """Check out each submodule's commit after a merge.

    Otherwise the next commit would record the old one again.
    """
    for path in git.submodules(tree).values():
        old, new = (git.ask(tree, "rev-parse", f"{revision}:{path}") for revision in (before, ""))
        if new and old != new and (tree / path / ".git").exists() and git.head(tree / path) == old:
            with suppress(git.GitFailed):  # The commit may exist only in the other tree.
                git.run(tree / path, *_LOCAL, "fetch", "-q", str(source / path), "HEAD", stop=stop)
            with suppress(git.GitFailed):
                git.run(tree, *_UPDATE, path, stop=stop)
