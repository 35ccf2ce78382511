"""Headings that count up, such as "Session 1" and "Session 2", whatever their word or language."""

import re
from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

from go_loop.plans.markdown.outline import Node

_NAMED_KINDS = ("phase", "task", "story", "t-number")
_HAN = "零一二三四五六七八九十"
_ROMAN = ("", "I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX")
_SPELLED = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_WORD = r"(?P<word>[^\W\d_]{1,20}?(?: [^\W\d_]{1,20}?)?)"
_DIGITS = r"\d{1,6}[a-zA-Z]?(?:\.\d{1,6}[a-z]?){0,5}"
_LABELS = [
    re.compile(rf"\W{{0,4}}{form}")
    for form in (
        rf"{_WORD}[ #-]{{0,2}}(?P<count>{_DIGITS}|[{_HAN}]{{1,3}})",  # Schritt 1, U1, 阶段一
        rf"{_WORD} (?P<count>[IVX]{{1,5}}|[A-Z])(?=\s?[:：.(—–-]|$)",  # Part II, Track B
        rf"{_WORD} (?P<count>(?i:{'|'.join(_SPELLED)}))(?=\s?[:.(—–-]|$)",
        r"(?P<count>\d{1,6})(?P<word>[^\W\d_a-zA-Z]{1,3})",  # 1단계
    )
]
_MENTION = re.compile(rf"\b([^\W\d_]{{1,20}})[ #-]{{0,2}}({_DIGITS}|[A-Z]\b)")


class Label(NamedTuple):
    word: str  # in lower case
    number: str  # as it is written


@dataclass(eq=False)
class Series:
    word: str
    members: list[Node]
    is_named: bool  # by a word that is known to mean work, such as "Phase" or "Task"

    @property
    def may_be_a_catalogue(self) -> bool:
        """Letters and dotted numbers also count options, appendices and past releases."""
        counts = [label_of(member).number for member in self.members]
        return not self.is_named and all("." in each or _is_a_letter(each) for each in counts)


def label_of(node: Node) -> Label:
    """The word and the count that it opens with. Both are empty if it has none."""
    for pattern in _LABELS:
        if found := pattern.match(node.words.name):
            return Label(found["word"].casefold(), found["count"])
    return Label("", "")


def labels_in(text: str) -> set[Label]:
    """Those that the start of a text refers to, as in "(3 May) Milestone 2: Undo"."""
    return {Label(word.casefold(), count) for word, count in _MENTION.findall(text[:80])}


def series_among(nodes: list[Node]) -> list[Series]:
    """In file order. A word that is not known to mean work has to be seen counting."""
    by_word = defaultdict(list)
    for node in nodes:
        if word := label_of(node).word:
            by_word[word].append(node)
    found = []
    for word, members in by_word.items():
        is_named = members[0].words.kind in _NAMED_KINDS
        if is_named or _counts_up(members):
            found.append(Series(word, members, is_named))
    return found


def _counts_up(members: list[Node]) -> bool:
    """Whether a member follows on from the one before it at its level."""
    latest: dict[int, str] = {}
    for member in members:
        count = label_of(member).number
        before = latest.get(member.level, count)
        if before != count and _value(count) - _value(before) in (0, 1):
            return True
        latest[member.level] = count
    return False


def _is_a_letter(count: str) -> bool:
    return bool(re.fullmatch(r"[A-Z]", count)) and count not in "IVX"


def _value(count: str) -> int:
    """The whole number that a count starts with."""
    if digits := re.match(r"\d+", count):
        return int(digits[0])
    if count.lower() in _SPELLED:
        return _SPELLED.index(count.lower())
    if count[0] in _HAN:
        tens, ten, units = count.rpartition("十")
        value = _HAN.index(units[0]) if units else 0
        return value + 10 * _HAN.index((tens or "一")[0]) if ten else value
    units = count.lstrip("X")
    return (
        10 * (len(count) - len(units)) + _ROMAN.index(units) if units in _ROMAN else ord(count[0])
    )


def name_as_phase(node: Node, is_among_tasks: bool) -> None:
    """Give a heading of a series its id. Among tasks, a bare number could be one of theirs."""
    word, count = label_of(node)
    if not word:
        return
    number = str(_value(count)) if count[0] in _HAN else count
    if node.words.kind in ("", "phase"):
        node.words.kind = "phase"
        node.words.id = f"{word.replace(' ', '-')}-{number}" if is_among_tasks else number
