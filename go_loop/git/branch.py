"""Which branch a run commits to, and moving to the one that a PRD names where that is safe."""

import re
from collections.abc import Collection
from pathlib import Path

from go_loop.engine.run import Branch
from go_loop.git import repository as git
from go_loop.git.snapshot import snapshot, uses_git

# As in https://host/owner/name.git, or git@host:owner/name.
_OWNER_IN_URL = r"(?:\w+://[^/]+/|[^/:]+:)(?P<owner>[\w.-]+)/[^/]+/?"


def _default_branches(tree: Path) -> set[str]:
    remote = git.ask(tree, "symbolic-ref", "--short", "refs/remotes/origin/HEAD") or ""
    configured = git.ask(tree, "config", "init.defaultBranch") or ""
    return {"main", "master", remote.removeprefix("origin/"), configured}


def checked_out(tree: Path) -> str:
    """The current branch. Empty on a detached HEAD, and outside git."""
    return git.ask(tree, "branch", "--show-current") or ""


def branch_for(tree: Path, began_on: str) -> Branch | None:
    """The work goes back to the branch that the person `began_on`, or else to the default one."""
    if not uses_git(tree):
        return None
    branch, remotes = Branch(checked_out(tree)), git.read(tree, "remote").split()
    branch.remote = "origin" if "origin" in remotes else next(iter(remotes), "")
    pushes_to = _push_remote(tree, branch.name)
    if pushes_to in remotes and pushes_to != branch.remote:
        branch.pushes_to = pushes_to
    if len(remotes) > 1:
        branch.fork_owner = _fork_owner(tree, branch.pushes_to or branch.remote, remotes)
    if began_on and began_on != branch.name:
        branch.merges_into = began_on
    elif branch.name not in (defaults := _default_branches(tree)):
        branch.merges_into = next((n for n in sorted(defaults) if git.has_branch(tree, n)), "")
    return branch


def _push_remote(tree: Path, branch: str) -> str:
    own = git.ask(tree, "config", f"branch.{branch}.pushRemote")
    return own or git.ask(tree, "config", "remote.pushDefault") or ""


def _fork_owner(tree: Path, pushes_to: str, remotes: list[str]) -> str:
    """Whose repository the branch is pushed to, if another remote is someone else's."""
    owners = {}
    for remote in remotes:
        url = git.ask(tree, "remote", "get-url", "--", remote) or ""
        if found := re.fullmatch(_OWNER_IN_URL, url):
            owners[remote] = found["owner"]
    return owners.get(pushes_to, "") if len(set(owners.values())) > 1 else ""


def switch_to(tree: Path, branch: str, own_files: Collection[str]) -> str:
    """Switch or stay, and say which."""
    now = git.branch_of(tree)
    if now == branch:
        return f"On branch {branch}, as the PRD asks."
    exists = git.has_branch(tree, branch)
    stay = f"Staying on {now}, not switching to {branch}:"
    if branch.startswith("-") or git.ask(tree, "check-ref-format", f"refs/heads/{branch}") is None:
        return f"{stay} it is no valid branch name."
    if branch in _default_branches(tree):
        return f"{stay} it is the default branch."
    if exists and not git.is_ancestor(tree, git.head(tree), f"refs/heads/{branch}"):
        return f"{stay} it lacks your current commit."
    state = snapshot(tree)
    if any(
        path not in own_files and (exists or path not in state.untracked) for path in state.dirty
    ):
        return f"{stay} you have uncommitted work."
    try:
        git.run(tree, "switch", "-q", "--no-overwrite-ignore", *([] if exists else ["-c"]), branch)
    except git.GitFailed as error:
        return f"{stay} {error}"
    return f"{'Switched to' if exists else 'Created'} branch {branch} (--no-branch prevents this)."
