"""Asking the sources side by side, and each only once about the same work."""

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor, as_completed

from go_loop.engine import events
from go_loop.engine.evidence import Evidence, labels_of
from go_loop.engine.standings import confirm_tests
from go_loop.evidence.change import StoryChange
from go_loop.evidence.registry import sources_for
from go_loop.evidence.source import EvidenceSource, Inquiry


class Gathering:
    """`answers` has what each source has said of this work so far, and is added to."""

    def __init__(
        self, change: StoryChange, inquiry: Inquiry, answers: dict[str, Evidence | None]
    ) -> None:
        self._change = change
        self._inquiry = inquiry
        self._answers = answers
        self._sources = sources_for(inquiry.run)

    def gather_all(self) -> list[Evidence]:
        while due := self._due():
            self._ask(due)
        evidence = self._so_far()
        confirm_tests(evidence)
        return evidence

    def gather_while_free(self) -> bool:
        """Stop before the first source that costs money. Returns whether there is one."""
        while due := self._due():
            if any(source.costs_money for source in due):
                return True
            self._ask(due)
        return False

    def _due(self) -> list[EvidenceSource]:
        unasked = [source for source in self._sources if source.name not in self._answers]
        first = [source for source in unasked if source.when(self._inquiry.run) == "always"]
        if first or labels_of(self._so_far()):
            return first
        return unasked

    def _ask(self, sources: Iterable[EvidenceSource]) -> None:
        with ThreadPoolExecutor() as pool:
            futures = {
                source.name: pool.submit(source.gather, self._change, self._inquiry)
                for source in sources
            }
            for _ in as_completed(futures.values()):
                self._tell_of([name for name, future in futures.items() if not future.done()])
        for name, future in futures.items():
            self._answers[name] = future.result()

    def _tell_of(self, unfinished: list[str]) -> None:
        """The source that spoke last may be the one that has just finished."""
        if unfinished:
            names = " and the ".join(name.replace("_", " ") for name in unfinished)
            event = events.activity(self._inquiry.step.id, f"waiting for the {names}")
            self._inquiry.announce(event)

    def _so_far(self) -> list[Evidence]:
        answers = [self._answers.get(source.name) for source in self._sources]
        return [evidence for evidence in answers if evidence]
