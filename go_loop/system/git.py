"""Git. `read` goes through GitPython. `run` is for what can start the person's hooks or filters."""

import os
import shlex
import tempfile
from collections.abc import Collection, Sequence
from pathlib import Path

from git import Git, GitCommandError

from go_loop.engine.errors import Interrupted, Refusal
from go_loop.engine.evidence import Commit
from go_loop.system.processes import GRACE_SECONDS
from go_loop.system.shell import Shell
from go_loop.system.stopping import Stop, never

HOOK_SECONDS = 1800  # A pre-commit hook may run a whole suite.


class GitFailed(Refusal):
    pass


def read(tree: Path, *words: str) -> str:
    argv = ["git", "--literal-pathspecs", *words]
    try:
        status, output, errors = Git(tree).execute(
            argv, with_extended_output=True, with_exceptions=False
        )
    except GitCommandError as error:
        raise GitFailed(str(error)) from error
    if status:
        raise GitFailed(f"git {words[0]} failed: {output!s}\n{errors}".strip()[-2000:])
    return str(output)


def ask(tree: Path, *words: str) -> str | None:
    """For questions that git answers "no" to by failing."""
    try:
        return read(tree, *words)
    except GitFailed:
        return None


def paths(tree: Path, command: str, *words: str) -> list[str]:
    return read(tree, command, "-z", *words).split("\0")[:-1]


def run(tree: Path, *words: str, stop: Stop = never) -> str:
    """Run git as a supervised child. Never call this under the lock: a hook may hang."""
    command = shlex.join(["git", "--literal-pathspecs", *words])
    with tempfile.TemporaryDirectory() as logs:
        # A checkout that is cut off leaves half a tree, so git gets a moment to finish.
        shell = Shell(Path(logs), HOOK_SECONDS, stop, patience=GRACE_SECONDS)
        result = shell.run(command, tree, {"CI": os.environ.get("CI", "")})
    if not result.passed:
        raise GitFailed(f"git {words[0]} {result.outcome}: {result.output}")
    return result.output


def head(tree: Path) -> str:
    return ask(tree, "rev-parse", "--verify", "-q", "HEAD") or ""


def branch_of(tree: Path) -> str:
    return ask(tree, "symbolic-ref", "--short", "HEAD") or "a detached HEAD"


def has_branch(tree: Path, branch: str) -> bool:
    return ask(tree, "show-ref", "--verify", f"refs/heads/{branch}") is not None


def is_ancestor(tree: Path, commit: str, of: str) -> bool:
    return ask(tree, "merge-base", "--is-ancestor", "--end-of-options", commit, of) is not None


def base_or_empty_tree(tree: Path, base: str) -> str:
    return base or read(tree, "hash-object", "-t", "tree", "/dev/null")


def span_of(tree: Path, commits: Sequence[Commit]) -> tuple[str, str]:
    """What came before the first of these commits, and the last of them."""
    parent = ask(tree, "rev-parse", "--verify", "-q", f"{commits[0].sha}^")
    return base_or_empty_tree(tree, parent or ""), commits[-1].sha


def changed_files(tree: Path, old: str, new: str) -> set[str]:
    return set(paths(tree, "diff-tree", "-r", "--name-only", "--no-renames", old, new, "--"))


def commits_since(
    tree: Path, base: str, not_before: float, leave_out: Collection[str], own_line: bool = False
) -> list[Commit]:
    """New commits, oldest first, each with those of its files that still differ from `base`.

    A rebased copy of an older commit is not new, and work that was undone again is no work.
    """
    if not head(tree):
        return []
    span = ["--cherry-pick", "--right-only", f"{base}...HEAD"] if base else ["HEAD"]
    names = ["--name-only", "--no-renames", "--no-relative", "-z"]
    start = base_or_empty_tree(tree, base)
    changed = changed_files(tree, start, "HEAD") - set(leave_out)
    log = read(
        tree,
        *("-c", "log.showRoot=true", "log", "--reverse", "--no-merges", "--no-show-signature"),
        *(["--first-parent"] if own_line else []),
        *("--format=%x01%H %ct%n%B%x02", *names, *span, "--"),
    )
    commits = []
    for entry in log.split("\x01")[1:]:
        text, _, files = entry.partition("\x02")
        (sha, _, made), message = text.partition("\n")[0].partition(" "), text.partition("\n")[2]
        if made.isdigit() and int(made) >= int(not_before):
            paths = files.lstrip("\0\n").split("\0")
            commits.append(Commit(sha, message.strip(), [p for p in paths if p in changed]))
    return commits


def history(tree: Path) -> list[Commit]:
    log = ask(tree, "log", "--no-show-signature", "-z", "--format=%H%n%B") or ""
    entries = (entry.partition("\n") for entry in log.split("\0") if entry)
    return [Commit(sha, message) for sha, _, message in entries]


def commits_with_work(tree: Path, leave_out: Collection[str]) -> set[str]:
    """The commits in this history that change something besides the given files."""
    others = [f":(exclude,literal){name}" for name in leave_out if not name.startswith("../")]
    words = ("--no-literal-pathspecs", "rev-list", "--full-history", "HEAD", "--", ".", *others)
    return set((ask(tree, *words) or "").split())


def brought_by(tree: Path, text: str, path: Path) -> str:
    """The commit that first put this text in the file."""
    found = ask(
        tree, "log", "--reverse", "--no-textconv", "--format=%H", f"-S{text}", "--", str(path)
    )
    return (found or "").partition("\n")[0]


def touches(tree: Path, sha: str, files: list[str]) -> bool:
    return bool(sha and files and ask(tree, "show", "--format=", "--name-only", sha, "--", *files))


def diffstat(tree: Path, base: str) -> str:
    return run(tree, "diff", "--stat=100,60,20", base_or_empty_tree(tree, base), "--")


def commit_alone(tree: Path, path: Path, message: str, stop: Stop) -> None:
    """Commit one file if it changed and is not ignored, whatever else is staged."""
    only = ("--", str(path))
    if not path.is_relative_to(tree):
        return
    if not run(tree, "status", "--porcelain", "--untracked-files=all", *only, stop=stop):
        return
    unstage = ("restore", "--staged") if read(tree, "ls-files", *only) else ("rm", "--cached")
    try:
        run(tree, "add", "--force", *only, stop=stop)
        run(tree, "commit", "-qm", message, "--only", *only, stop=stop)
    except (GitFailed, Interrupted):
        run(tree, *unstage, *only)
        raise
