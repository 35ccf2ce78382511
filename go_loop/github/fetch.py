"""From a URL to a plan. Nothing is stored until a run starts."""

from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path

from go_loop.engine.errors import Refusal
from go_loop.engine.origin import Origin
from go_loop.git.remotes import hosted_repositories
from go_loop.github.address import Address
from go_loop.github.gh import Gh
from go_loop.github.issue import Issue
from go_loop.github.pull_request import PullRequest
from go_loop.github.queries import EVERYTHING
from go_loop.github.trust import Trust
from go_loop.plans.source import Reading
from go_loop.store.files import write_atomic
from go_loop.store.place import Place


@dataclass
class Fetched:
    reading: Reading
    text: str  # All that a model may read.

    def read(self) -> Reading:
        return deepcopy(self.reading)  # A start drafts its run more than once.

    def save_copy(self) -> None:
        write_atomic(Path(self.reading.plan.path), self.text + "\n", 0o600)


def fetch(address: Address, place: Place, unit: str, bots: list[str], code: str) -> Fetched:
    """`code` is the value of --trust-issue."""
    gh = Gh(address)
    gh.check_login()
    data = gh.query(EVERYTHING, owner=address.owner, name=address.name, number=address.number)
    node = data["repository"] and data["repository"]["issueOrPullRequest"]
    if not node:
        raise gh.not_found()
    repository = data["repository"]["nameWithOwner"]
    is_issue = node["__typename"] == "Issue"
    origin = Origin(
        "issue" if is_issue else "pull request",
        address.host,
        repository,
        address.number,
        node["url"],
    )
    if node["closed"]:
        raise Refusal(f"{origin.url} is closed. If work is left, reopen it first.")
    # A pull request is tied to this project by its head, which a start looks for.
    is_ours = not is_issue or _is_our_project(place.root, address.repository, repository)
    trust = Trust(gh, data["viewer"]["login"], bots, is_ours)
    trust.note_writer(repository.partition("/")[0])
    path = address.copy_for(place.store)
    if not is_issue:
        return Fetched(*PullRequest(gh, node, trust, origin).read(path, place.root))
    issue = Issue(gh, node, trust, origin)
    issue.refuse_a_strangers(code)
    return Fetched(*issue.read(path, unit))


def _is_our_project(tree: Path, *names: str) -> bool:
    """By its owner, since issues may have a repository of their own.

    In a clone with no remote on a server, the person's choice of URL is all there is to go by.
    """
    ours = {name.partition("/")[0] for name in hosted_repositories(tree).values()}
    return not ours or any(name.lower().partition("/")[0] in ours for name in names)
