"""Reading the tags in the agent's final message."""

import re
from collections.abc import Iterator

PLACEHOLDER = "reason"  # what our own instructions put inside a tag
NO_CHANGE = "no-change"  # holds the answer to a comment on a pull request
_LABELS = {
    "note": "Note for later turns",
    "attention": "For you to look at",
    "waiver": "Asks for a waiver",
    "blocked": "Blocked",
    NO_CHANGE: "Changes nothing",
    "promise": "",
}
_REACH = 300  # how far around a tag we look, which keeps reading linear
_SENTENCE_END = r"[.!?]+[*_)\]]*\s|[。！？]"
_SAYS_NOTHING = rf"(?i)({PLACEHOLDER}|n/a|(none|not|no waiver)( is)?( needed| required)?)?"
_SAY = r"(print|output|say|write|emit|send|give|include|reply|respond|end|finish)( with)?"
_IT = r"( it| this| that| the following| the( \w+)? (promise|tag))?[:\s]*$"
_LATER = r"\b(once|when|if|until|after)\b"
# A line that postpones or denies the tag on the next line, as in "I will then write:".
_PUT_OFF = rf"{_LATER}.*\b(I|we)('ll|'d| will| would| can)"
_NOT_YET = rf"(?i)({_PUT_OFF}|\b(cannot|not|never)|n't) (\w+ )?{_SAY}{_IT}"
_NOT = r"(n['’]t|\b(cannot|not|never))\b"
# Other words that make the tag conditional, before a colon or after the tag.
_WITHHELD = rf"(?i)withh[eo]ld|{_NOT}.*\b(promise|tag)\b|{_LATER}.*(\bwill|\bwould|'ll)\b"
_STILL_TO_DO = rf"(?i){_NOT}.*\byet\b"


def _spans(message: str, tag: str) -> Iterator[tuple[int, int, str]]:
    opening, closing, position = f"<{tag}>", f"</{tag}>", 0
    while (close := message.find(closing, position)) >= 0:
        start, position = message.rfind(opening, position, close), close + len(closing)
        if start >= 0:
            yield start, position, message[start + len(opening) : close].strip()


def _around(message: str, start: int, end: int) -> tuple[str, str]:
    """The rest of the tag's line, before it and after it."""
    before = message[max(0, start - _REACH) : start].rpartition("\n")[2]
    return before, message[end : end + _REACH].partition("\n")[0]


def _quoted(before: str) -> bool:
    return before.lstrip().startswith(">") or before.endswith(('"', "'", "“", "‘"))


def _last_sentence(text: str) -> str:
    return re.split(_SENTENCE_END, text)[-1]


def _has_words(text: str) -> bool:
    return any(character.isalnum() for character in text)


def contents(message: str, tag: str) -> list[str]:
    """What the agent put in a tag, leaving out mere mentions of the tag."""
    found = []
    for start, end, text in _spans(message, tag):
        before, after = _around(message, start, end)
        in_passing = _has_words(_last_sentence(before)) and after.lstrip("*_`, ")[:1].islower()
        if not re.fullmatch(_SAYS_NOTHING, text.strip(".…")) and not _quoted(before):
            found += [text] if tag in ("note", "attention") or not in_passing else []
    return found


def _without(message: str, tag: str) -> str:
    kept, position = [], 0
    for start, end, _ in _spans(message, tag):
        kept.append(message[position:start])
        position = end
    return "\n".join([*kept, message[position:]])


def _stands_alone(message: str, start: int, end: int) -> bool:
    before, after = _around(message, start, end)
    is_list_item = re.fullmatch(r"\s*(\d+[.)]|[-*+]( \[ \])?)\s+", before)
    if _quoted(before) or is_list_item or _has_words(_last_sentence(before)):
        return False
    after = after.lstrip("*_` ")
    if after.startswith("?") or (_has_words(after) and not re.match(r"[.!。A-Z0-9]", after)):
        return False
    lead_in = re.sub(r"```\w*\s*$", "", message[max(0, start - _REACH) : start]).rstrip()
    lead_in = _last_sentence(lead_in + " ").rpartition("\n")[2].rstrip("*_ ")
    return not _is_part_of_a_sentence(lead_in, message[end : end + _REACH])


def _is_part_of_a_sentence(lead_in: str, sequel: str) -> bool:
    """Whether a tag on its own line continues a sentence.

    In doubt it does: a missed promise costs one iteration, but a false one ends the run.
    """
    if re.match(rf"\s*{_LATER}", sequel) or re.search(_NOT_YET, lead_in):
        return True
    if lead_in.endswith(":"):
        return bool(re.search(_WITHHELD, lead_in) or re.search(_STILL_TO_DO, sequel))
    return _has_words(lead_in) and sequel.lstrip()[:1].islower()


def promised(message: str, promise: str) -> bool:
    """Whether the promise stands as a sentence of its own, or alone in a closing code fence."""
    for tag in ("note", "attention", "waiver", "blocked"):
        message = _without(message, tag)
    message = message.rstrip()
    fenced, position = False, 0
    for start, end, text in _spans(message, "promise"):
        fenced ^= message.count("```", position, start) % 2 == 1
        position = start
        if not promise or text != promise or not _stands_alone(message, start, end):
            continue
        if not fenced or (
            len(message) - end < _REACH
            and message[end:].strip() == "```"
            and re.search(r"```\w*\s*$", message[max(0, start - _REACH) : start])
        ):
            return True
    return False


def near_miss(message: str, promise: str) -> str:
    """Why something that looks like a way to end the loop did not count, or nothing."""
    if "</blocked>" in message and not contents(message, "blocked"):
        return "The blocked tag did not count: give it a reason and a sentence of its own."
    if not promise:
        return ""
    said = [text for _, _, text in _spans(message, "promise")]
    if promise in said:
        return "The promise did not count: it must be a sentence of its own, with no condition."
    if said:
        return f"The promise did not count: the text in the tag must be exactly {promise}"
    if promise in message:
        return "The promise did not count: it must be inside the promise tag."
    return ""


def for_a_reader(message: str) -> str:
    """The message with plain words in place of its tags. The promise tells a reader nothing."""
    for tag, label in _LABELS.items():
        pieces = []
        position = 0
        for start, end, text in _spans(message, tag):
            pieces += [message[position:start], f"[{label}: {text}]" if label else ""]
            position = end
        message = "".join([*pieces, message[position:]])
    return message.strip()


def defused(text: str) -> str:
    """Someone else's text with its tags disabled, so that none counts if the agent repeats it."""
    return re.sub(r"<(?=/?(?:promise|blocked|waiver|note|attention|no-change)>)", "&lt;", text)
