"""Splitting the text after a slash command. No shell is involved and nothing is expanded."""

import re
from collections.abc import Collection
from difflib import get_close_matches

from go_loop.engine.errors import Refusal

_CLOSING_QUOTES = {'"': '"”', "'": "'’", "“": '”"', "‘": "’'", "„": "“”", "”": "”"}
_SPACE = re.compile(r"\s*")
_WORD = re.compile(r"\S*")
_DASHED = re.compile(r"(--|[—–]-?|-)([A-Za-z][\w-]{0,40})")
# Finds a dash that may start an option. Quoted text is matched too, to skip the dashes in it.
_IN_BARE_TEXT = re.compile(
    r"""(?<!\S)(?:"[^"]{0,500}"|“[^”]{0,500}”|'[^'\n]{0,200}'(?!\w)|(?P<dash>[-—–]))|`[^`]{0,5000}`"""
)


def split(
    text: str, takes_value: Collection[str], switches: Collection[str]
) -> tuple[list[str], str]:
    """The options as a list like argv, and the rest of the text, which is the task or path."""
    return _Splitter(text, takes_value, switches).split()


class _Splitter:
    def __init__(self, text: str, takes_value: Collection[str], switches: Collection[str]) -> None:
        self.text, self.takes_value = text.strip(), takes_value
        self.known = [*takes_value, *switches]

    def split(self) -> tuple[list[str], str]:
        words: list[str] = []
        task, at = None, 0
        while (at := self._skip(at)) < len(self.text):
            if option := self._option(at):
                at = self._read_option(*option, words)
            elif task is None:
                task, at = self._read_task(at)
            else:
                raise Refusal(
                    f"Unexpected text after {' '.join(words[-2:])}: {self.text[at : at + 40]!r}. "
                    "Put quotes around a task or value of several words."
                )
        return words, task or ""

    def _skip(self, at: int, pattern: re.Pattern[str] = _SPACE) -> int:
        found = pattern.match(self.text, at)
        return found.end() if found else at

    def _option(self, at: int) -> tuple[str, int] | None:
        """The name and end of the option here. A mistyped -- (one hyphen, a long dash) counts."""
        found = _DASHED.match(self.text, at)
        if not found:
            return None
        name = f"--{found[2]}"
        is_option = found[1] == "--" or get_close_matches(name, self.known, 1, 0.9)
        return (name, found.end()) if is_option else None

    def _read_option(self, name: str, at: int, words: list[str]) -> int:
        if name not in self.known:
            near = get_close_matches(name, self.known, 1)
            guess = f" Did you mean {near[0]}?" if near else ""
            raise Refusal(
                f"Unknown option {name}.{guess} If it is part of the task, put the task in quotes."
            )
        has_equals = self.text.startswith("=", at)
        if name not in self.takes_value and not has_equals:
            words.append(name)
            return at
        at = at + 1 if has_equals else self._skip(at)
        if at == len(self.text) or self.text[at].isspace() or self._option(at):
            raise Refusal(f"{name} needs a value.")
        value, at = self._read_value(name, at)
        words.append(f"{name}={value}")
        return at

    def _read_value(self, name: str, at: int) -> tuple[str, int]:
        start = at + 1 if self.text.startswith(('@"', "@'"), at) else at
        quote = self.text[start]
        if quote not in _CLOSING_QUOTES:
            end = self._skip(at, _WORD)
            return self.text[at:end], end
        close = self._closing_quote(start)
        if close is None:
            raise Refusal(f"The value of {name} opens a quote that it does not close.")
        return self.text[start + 1 : close].replace("\\" + quote, quote), close + 1

    def _read_task(self, at: int) -> tuple[str, int]:
        start = at + 1 if self.text.startswith("@", at) else at
        if self.text[start : start + 1] in _CLOSING_QUOTES:
            close = self._closing_quote(start)
            if close is not None and self._ends_argument(close + 1):
                return self.text[at:start] + self.text[start + 1 : close], close + 1
        dashes = (m.start() for m in _IN_BARE_TEXT.finditer(self.text, at) if m["dash"])
        end = next((dash for dash in dashes if self._option(dash)), len(self.text))
        return self.text[at:end].rstrip(), end

    def _ends_argument(self, at: int) -> bool:
        after = self._skip(at)
        return after == len(self.text) or (after > at and self._option(after) is not None)

    def _closing_quote(self, start: int) -> int | None:
        """The offset of the closing quote. Nested quotes and apostrophes do not close it."""
        text, opener = self.text, self.text[start]
        depth, fallback = 1, None
        for found in re.compile(f"[{opener}{_CLOSING_QUOTES[opener]}]").finditer(text, start + 1):
            at = found.start()
            before, after, last = text[at - 1], text[at + 1 : at + 2], self._ends_argument(at + 1)
            if last and fallback is None:
                fallback = at
            if not last and (before == "\\" or (before.isalnum() and after.isalnum())):
                continue
            opens = not last and (before.isspace() or before in "([{=:,") and not after.isspace()
            if opens:
                depth += 1
            elif depth > 1:
                depth -= 1
            elif last or after.isspace():
                return at
            if last and depth == 1 and self._is_known_option(self._skip(at + 1)):
                return at
        return fallback

    def _is_known_option(self, at: int) -> bool:
        option = self._option(at)
        return option is not None and option[0] in self.known
