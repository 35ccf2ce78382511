"""Finding an outline's parts again in a file that has been edited since."""

from collections import Counter
from difflib import SequenceMatcher
from itertools import groupby

from go_loop.engine.plan import OutlinePart, PlanOutline


class Alignment:
    """Only lines with text are in it.

    A part is still there if at least half of its lines are unchanged. A new line belongs to a
    story only if it stands between two of that story's lines.
    """

    def __init__(self, outline: PlanOutline, fingerprints: list[str]) -> None:
        self.unchanged: dict[int, int] = {}  # Each line's number now, by its number then.
        self._reworded: dict[int, int] = {}
        self._match(outline.fingerprints, fingerprints)
        self.lines: dict[OutlinePart, list[int]] = {}
        self.new_passages: list[list[int]] = []  # The runs of lines that are in no part.
        self._share_out(self._owners(outline), _with_text(fingerprints))

    def _match(self, then: list[str], now: list[str]) -> None:
        old_numbers = _with_text(then)
        new_numbers = _with_text(now)
        old = list(filter(None, then))
        new = list(filter(None, now))
        if old == new:
            self.unchanged = dict(zip(old_numbers, new_numbers, strict=True))
            return
        matcher = SequenceMatcher(None, old, new)
        for change, old_start, old_end, new_start, new_end in matcher.get_opcodes():
            old_block = old_numbers[old_start:old_end]
            new_block = new_numbers[new_start:new_end]
            if change == "equal":
                self.unchanged.update(zip(old_block, new_block, strict=True))
            elif len(old_block) == len(new_block):
                self._reworded.update(zip(old_block, new_block, strict=True))

    def _owners(self, outline: PlanOutline) -> dict[int, OutlinePart]:
        """The part of each present line that the outline knew."""
        owners: dict[int, OutlinePart] = {}
        present = self.unchanged | self._reworded
        for part in outline.parts:
            numbers = [n for n in range(part.first, part.last + 1) if outline.fingerprints[n - 1]]
            is_unchanged = Counter(number in self.unchanged for number in numbers)
            if is_unchanged[True] >= is_unchanged[False]:
                owners |= {present[number]: part for number in numbers if number in present}
        return owners

    def _share_out(self, owners: dict[int, OutlinePart], numbers: list[int]) -> None:
        passages = [(part, list(lines)) for part, lines in groupby(numbers, owners.get)]
        for at, (part, lines) in enumerate(passages):
            if not part and 0 < at < len(passages) - 1:
                around = passages[at - 1][0]
                if around and around.story_id and around is passages[at + 1][0]:
                    part = around
            if part:
                self.lines.setdefault(part, []).extend(lines)
            else:
                self.new_passages.append(lines)


def _with_text(fingerprints: list[str]) -> list[int]:
    return [number for number, fingerprint in enumerate(fingerprints, 1) if fingerprint]
