"""Where on GitHub a plan came from."""

from dataclasses import dataclass, field
from typing import Literal

# A reply ends in this hidden mark, by which a later fetch knows that its story has been answered.
REPLY_MARK = "<!-- go-loop: {} -->"


@dataclass(slots=True, repr=False, eq=False)
class PassedOver:
    """A comment that is no work. Its text is stored nowhere, so no model can come across it."""

    author: str
    url: str
    reason: str


@dataclass(slots=True, repr=False, eq=False)
class PullRequestItem:
    """What on a pull request a story stands for."""

    kind: Literal["thread", "review", "check"]
    url: str = ""
    first_comment: str = ""  # The id to which a reply in a thread goes.


@dataclass(repr=False, eq=False)
class Origin:
    """The issue or the pull request."""

    kind: Literal["issue", "pull request"]
    host: str
    repository: str  # as "owner/name"
    number: int
    url: str
    passed_over: list[PassedOver] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)  # For the person, on how it was read.
    # Only for a pull request.
    head_branch: str = ""
    head_commit: str = ""
    push_to: str = ""  # A remote of this clone, or else a URL.

    @property
    def name(self) -> str:
        return f"{self.kind} {self.number} of {self.repository}"
