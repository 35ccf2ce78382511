"""The reviewer's verdicts on a story's criteria."""

from dataclasses import dataclass, field
from typing import Literal

from go_loop.engine.text import joined

DISPUTED = "the agent disputes the review"
MOST_SEND_BACKS = 2


@dataclass(repr=False, eq=False)
class Finding:
    """The verdict on one criterion."""

    n: int
    criterion: str
    verdict: Literal["met", "unmet", "unclear"]
    evidence: str = ""  # As "path:line".
    reason: str = ""

    def in_words(self) -> str:
        where = f" ({self.evidence})" if self.evidence else ""
        heading = f"The reviewer finds criterion {self.n} {self.verdict}: {self.criterion}"
        return joined(" - ", heading, self.reason) + where


@dataclass(repr=False, eq=False)
class Review:
    """The findings, or why there are none."""

    work: str = ""  # A digest of what was reviewed.
    findings: list[Finding] = field(default_factory=list)
    problem: str = ""  # Why there are no findings.

    @property
    def all_met(self) -> bool:
        return bool(self.findings) and all(each.verdict == "met" for each in self.findings)

    def having(self, *verdicts: str) -> list[Finding]:
        return [finding for finding in self.findings if finding.verdict in verdicts]
