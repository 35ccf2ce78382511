"""Git. `read` goes through GitPython. `run` is for what can start the person's hooks or filters."""

import os
import shlex
import tempfile
from collections.abc import Collection, Sequence
from pathlib import Path

from git import CommandError, Git

from go_loop.engine.errors import Interrupted, Refusal
from go_loop.engine.evidence import Commit
from go_loop.system.processes import GRACE_SECONDS
from go_loop.system.shell import Shell
from go_loop.system.stopping import Stop, never

HOOK_SECONDS = 1800  # A pre-commit hook may run a whole suite.
OLDEST_GIT = (2, 33)  # Git 2.30 does not list the ignored files inside an untracked folder.
# Settings of the person's that would change what git prints, or what a merge does.
_FIXED = (
    *("color.ui=never", "color.diff=never", "color.grep=never", "core.quotePath=false"),
    *("diff.relative=false", "diff.ignoreSubmodules=none", "diff.orderFile=/dev/null"),
    *("grep.fullName=true", "i18n.logOutputEncoding=UTF-8", "log.follow=false"),
    *("log.showRoot=true", "log.showSignature=false", "merge.verifySignatures=false"),
    *("rerere.enabled=false", "submodule.recurse=false", "status.branch=false"),
)
_NO_UPKEEP = "maintenance.auto=false"  # The agent's and the person's own commits see to that.
_GIT = ["git", *(word for each in (*_FIXED, _NO_UPKEEP) for word in ("-c", each))]
SUBJECT_HINT = "If a hook rejects go-loop's own commit message, set one with --commit-subject."


class GitFailed(Refusal):
    pass


def read(tree: Path, *words: str) -> str:
    argv = [*_GIT, "--literal-pathspecs", *words]
    try:
        status, output, errors = Git(tree).execute(
            argv, with_extended_output=True, with_exceptions=False
        )
    except CommandError as error:
        raise GitFailed(str(error)) from error
    if status:
        raise GitFailed(f"git {words[0]} failed: {output!s}\n{errors}".strip()[-2000:])
    return str(output)


def ask(tree: Path, *words: str) -> str | None:
    """The output of a git command for which failing means "no"."""
    try:
        return read(tree, *words)
    except GitFailed:
        return None


def paths(tree: Path, command: str, *words: str) -> list[str]:
    return read(tree, command, "-z", *words).split("\0")[:-1]


def run(tree: Path, *words: str, stop: Stop = never) -> str:
    """Run git as a supervised child. Never call this under the lock: a hook may hang."""
    # Not --literal-pathspecs, which the person's hooks would inherit.
    start = words.index("--") + 1 if "--" in words else len(words)
    command = shlex.join([*_GIT, *words[:start], *(f":(literal){path}" for path in words[start:])])
    with tempfile.TemporaryDirectory() as logs:
        # A checkout that is cut off leaves half a tree, so git gets a moment to finish.
        shell = Shell(Path(logs), HOOK_SECONDS, stop, patience=GRACE_SECONDS)
        result = shell.run(command, tree, {"CI": os.environ.get("CI", "")})
    if not result.passed:
        raise GitFailed(f"git {_verb(words)} {result.outcome}: {result.output}")
    return result.output


def _verb(words: Sequence[str]) -> str:
    return next(word for word in words if word[0] != "-" and "=" not in word)


def head(tree: Path) -> str:
    return ask(tree, "rev-parse", "--verify", "-q", "HEAD") or ""


def branch_of(tree: Path) -> str:
    return ask(tree, "symbolic-ref", "--short", "HEAD") or "a detached HEAD"


def has_branch(tree: Path, branch: str) -> bool:
    return ask(tree, "show-ref", "--verify", f"refs/heads/{branch}") is not None


def is_ancestor(tree: Path, commit: str, of: str) -> bool:
    return ask(tree, "merge-base", "--is-ancestor", "--end-of-options", commit, of) is not None


def is_pushed(tree: Path) -> bool:
    return bool(ask(tree, "for-each-ref", "--contains=HEAD", "refs/remotes"))


def base_or_empty_tree(tree: Path, base: str) -> str:
    return base or read(tree, "hash-object", "-t", "tree", "/dev/null")


def last_merged(tree: Path, base: str) -> str:
    """The last commit that was merged into this branch since `base`, or nothing."""
    merge = read(tree, "rev-list", "-n1", "--first-parent", "--merges", f"{base}..HEAD")
    return merge and read(tree, "rev-parse", f"{merge}^2")


def span_of(tree: Path, commits: Sequence[Commit]) -> tuple[str, str]:
    """Two commits between which these commits' files were changed by nobody else."""
    first, last = commits[0].sha, commits[-1].sha
    # A conflict may have been settled either way, so after a merge only its result counts.
    if (merged := last_merged(tree, first)) and not is_ancestor(tree, first, merged):
        return merged, head(tree)
    own = {commit.sha for commit in commits}
    files = {path for commit in commits for path in commit.files}
    for sha in read(tree, "rev-list", f"{first}..{last}").split():
        if sha not in own and files & changed_files(tree, f"{sha}^", sha):
            return sha, last
    parent = ask(tree, "rev-parse", "--verify", "-q", f"{first}^")
    return base_or_empty_tree(tree, parent or ""), last


def changed_files(tree: Path, old: str, new: str) -> set[str]:
    return set(
        paths(
            tree,
            "diff-tree",
            "-r",
            "--name-only",
            "--no-renames",
            "--ignore-submodules=none",
            old,
            new,
            "--",
        )
    )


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
    span = ["--cherry-pick", "--right-only", f"{base}...HEAD"] if base else ["HEAD"]
    before = (own_line and last_merged(tree, base)) or base_or_empty_tree(tree, base)
    changed = changed_files(tree, before, "HEAD") - set(leave_out)
    log = read(
        tree,
        *("log", "--reverse", "--no-merges", "--name-only", "--no-renames", "-z"),
        *(["--first-parent"] if own_line else []),
        *("--format=%x01%H%n%B%x02", "--ignore-submodules=none", "--ignore-missing", *span),
        *("--not", *older, "--"),
    )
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
    pairs = (row.split("\n", 1) for row in (rows or "").split("\0") if "\n" in row)
    return {key.removeprefix("submodule.").removesuffix(".path"): path for key, path in pairs}


def history(tree: Path) -> list[Commit]:
    log = ask(tree, "log", "-z", "--format=%H%n%B") or ""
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
