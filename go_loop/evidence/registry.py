"""The sources of evidence. Every re-feed loads them, so each imports its work on demand."""

from go_loop.engine.run import Run
from go_loop.evidence.proof.source import ProofSource
from go_loop.evidence.review.source import ReviewSource
from go_loop.evidence.source import EvidenceSource

SOURCES: list[EvidenceSource] = [
    ProofSource(),
    ReviewSource(),
]


def sources_for(run: Run) -> list[EvidenceSource]:
    return [source for source in SOURCES if source.when(run) != "never"]
