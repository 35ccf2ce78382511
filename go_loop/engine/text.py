"""Small values as text for a person."""

import re

ISSUE_URL = (
    r"(?i:(?:https?://|www\.|github\.com/)[\w.:@*/-]{0,300}?"
    r"/(?:issues|pulls?|discussions|merge_requests)/)"
)
_DIRECTION_CODES = {*range(0x202A, 0x202F), *range(0x2066, 0x206A)}
_CONTROL_CODES = dict.fromkeys({*range(32), *range(127, 160), *_DIRECTION_CODES} - {9, 10})


def duration(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    if minutes >= 60:
        return f"{minutes // 60}h{minutes % 60:02}m"
    if not minutes:
        return f"{rest}s"
    return f"{minutes}m{rest:02}s" if rest else f"{minutes}m"


def printable(text: str) -> str:
    """The text without control codes, which could otherwise take over the terminal."""
    return text.translate(_CONTROL_CODES)


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"


def shortened(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[:most]}…"


def both_ends(text: str, most: int) -> str:
    """Shorten a text by cutting its middle, since the end often says what was left undone."""
    return text if len(text) <= most else f"{text[: most // 2]}\n[…]\n{text[-most // 2 :]}"


def first_line(text: str) -> str:
    return text.partition("\n")[0]


def first_sentence(text: str) -> str:
    """A full stop inside backticks or double quotes ends none."""
    for found in re.finditer(r'`[^`]*`|"[^"]*"|(\.) (?=[A-Z])', text):
        if found[1]:
            return text[: found.end(1)]
    return text


def tagged(step_id: str) -> str:
    return "#" + step_id.lstrip("#")


def without_issue_links(title: str) -> str:
    """For a commit's subject or a pull request's title, where "Fixes #12" would close an issue."""
    title = re.sub(rf"{ISSUE_URL}(?=\d)", "issue ", title)
    title = re.sub(r"(?<=\w)#(?=\d)", " ", title)
    title = re.sub(r"#+(?=\d)", "", title)
    return re.sub(r"(?i)(?<![a-z])(GH)-(?=\d)", r"\1 ", title)


def joined(separator: str, *parts: str) -> str:
    """Join the parts that are not empty."""
    return separator.join(part for part in parts if part)


def some(names: list[str], most: int = 20) -> str:
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more


def first_lines(lines: list[str], most: int = 20) -> list[str]:
    """The first few distinct lines, and a count of the rest."""
    lines = list(dict.fromkeys(lines))
    return lines if len(lines) <= most else [*lines[:most], f"… and {len(lines) - most} more."]


def quoted(text: str) -> str:
    return "\n".join(f"> {line}" for line in text.splitlines())


def one_line(text: str) -> str:
    """Someone else's text on one line, without the codes that change the direction of text."""
    return printable(" ".join(text.split()))


def unformatted(markdown: str) -> str:
    """For comparing: without the emphasis, escapes and spacing that a formatter may change."""
    with_bare_links = re.sub(r"<(https?:[^\s<>]*)>", r"\1", markdown)
    return re.sub(r"[\s*_\\]+", "", with_bare_links)
