"""Questions about a repository's branches and history."""

from collections.abc import Collection, Sequence
from pathlib import Path

from go_loop.engine.errors import Interrupted
from go_loop.engine.evidence import Commit
from go_loop.git.calls import GitFailed as GitFailed
from go_loop.git.calls import ask as ask
from go_loop.git.calls import paths as paths
from go_loop.git.calls import read as read
from go_loop.git.calls import run as run
from go_loop.git.revisions import base_or_empty_tree as base_or_empty_tree
from go_loop.git.revisions import head as head
from go_loop.git.revisions import is_ancestor as is_ancestor
from go_loop.git.revisions import last_merged as last_merged
from go_loop.system.stopping import Stop

OLDEST_GIT = (2, 33)  # Git 2.30 does not list the ignored files inside an untracked folder.
SUBJECT_HINT = "If a hook rejects go-loop's own commit message, set one with --commit-subject."


def branch_of(tree: Path) -> str:
    return ask(tree, "symbolic-ref", "--short", "HEAD") or "a detached HEAD"


def has_branch(tree: Path, branch: str) -> bool:
    return ask(tree, "show-ref", "--verify", f"refs/heads/{branch}") is not None


def is_pushed(tree: Path) -> bool:
    return bool(ask(tree, "for-each-ref", "--contains=HEAD", "refs/remotes"))


def span_of(tree: Path, commits: Sequence[Commit]) -> tuple[str, str]:
    """Two commits between which these commits' files were changed by nobody else."""
    first = commits[0].sha
    last = commits[-1].sha
    # A conflict may have been settled either way, so after a merge only its result counts.
    merged = last_merged(tree, first)
    if merged and not is_ancestor(tree, first, merged):
        return merged, head(tree)
    own = {commit.sha for commit in commits}
    files = {path for commit in commits for path in commit.files}
    for sha in read(tree, "rev-list", f"{first}..{last}").split():
        if sha not in own and files & changed_files(tree, f"{sha}^", sha):
            return sha, last
    parent = ask(tree, "rev-parse", "--verify", "-q", f"{first}^")
    return base_or_empty_tree(tree, parent or ""), last


def changed_files(tree: Path, old: str, new: str) -> set[str]:
    options = ("-r", "--name-only", "--no-renames", "--ignore-submodules=none")
    return set(paths(tree, "diff-tree", *options, old, new, "--"))


def commits_since(
    tree: Path,
    base: str,
    older: Collection[str],
    leave_out: Collection[str],
    own_line: bool = False,
) -> list[Commit]:
    """New commits, oldest first, each with those of its files that still differ from `base`.

    What the `older` commits reach is not new, and nor is a rebased copy of what `base` reaches.
    Work that was undone again is no work.
    """
    if not head(tree):
        return []
    options = ["--reverse", "--no-merges", "--name-only", "--no-renames", "-z"]
    options += ["--format=%x01%H%n%B%x02", "--ignore-submodules=none", "--ignore-missing"]
    before = base_or_empty_tree(tree, base)
    if own_line:
        options.append("--first-parent")
        before = last_merged(tree, base) or before
    span = ["--cherry-pick", "--right-only", f"{base}...HEAD"] if base else ["HEAD"]
    changed = changed_files(tree, before, "HEAD") - set(leave_out)
    log = read(tree, "log", *options, *span, "--not", *older, "--")
    commits = []
    for entry in log.split("\x01")[1:]:
        text, _, files = entry.partition("\x02")
        sha, _, message = text.partition("\n")
        names = files.lstrip("\0\n").split("\0")
        commits.append(Commit(sha, message.strip(), [name for name in names if name in changed]))
    return commits


def ids_since(tree: Path, base: str) -> list[str]:
    """The commits on this branch's own line since `base`, oldest first."""
    span = f"{base}..HEAD" if base else "HEAD"
    return (ask(tree, "rev-list", "--first-parent", "--reverse", span, "--") or "").split()


def branch_tips(tree: Path) -> list[str]:
    """The tips of the most recent local and remote branches, except those that HEAD contains."""
    newest = ("--no-merged=HEAD", "--sort=-committerdate", "--count=200", "--format=%(objectname)")
    return (ask(tree, "for-each-ref", *newest, "refs/heads", "refs/remotes") or "").split()


def submodules(tree: Path) -> dict[str, str]:
    """The path of each submodule, by its name."""
    if not (tree / ".gitmodules").exists():
        return {}
    rows = ask(tree, "config", "-z", "-f", ".gitmodules", "--get-regexp", r"^submodule\..*\.path$")
    found = {}
    for row in (rows or "").split("\0"):
        key, has_value, path = row.partition("\n")
        if has_value:
            name = key.removeprefix("submodule.").removesuffix(".path")
            found[name] = path
    return found


def history(tree: Path) -> list[Commit]:
    log = ask(tree, "log", "-z", "--format=%H%n%B") or ""
    commits = []
    for entry in filter(None, log.split("\0")):
        sha, _, message = entry.partition("\n")
        commits.append(Commit(sha, message))
    return commits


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
