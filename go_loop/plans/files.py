"""Reading a plan's file within the limits, and editing it without touching any other byte."""

import json
import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from go_loop.engine.errors import Refusal
from go_loop.engine.text import printable
from go_loop.store.encoding import decode, read_text
from go_loop.store.files import write_atomic

MAX_BYTES = 10 * 1024 * 1024
MAX_PREAMBLE = 12_000  # characters

Edit = tuple[int, int, str]  # start offset, end offset, replacement


@contextmanager
def errors_naming(path: Path) -> Iterator[None]:
    """Start the message of any refusal raised inside with the file's path."""
    try:
        yield
    except Refusal as refusal:
        raise Refusal(f"{path}: {refusal}") from refusal
    except RecursionError as error:
        raise Refusal(f"{path}: it is nested too deeply. Flatten it.") from error


def read_plan_text(path: Path) -> str:
    if os.path.exists(path) and not os.path.isfile(path):
        raise Refusal(f"{path} is not a file. Give the path of the plan itself.")
    if os.path.exists(path) and os.path.getsize(path) > MAX_BYTES:
        raise Refusal(f"{path} is larger than 10 MB. Split it into several plans.")
    return read_text(path)


def lines_in(text: str) -> list[str]:
    """As an editor counts them, which `splitlines` does not."""
    return text.replace("\r\n", "\n").replace("\r", "\n").removesuffix("\n").split("\n")


def context_from(text: str) -> str:
    """As much of a plan's text outside its stories as goes to the agent with each story."""
    text = printable("\n".join(lines_in(text))).strip()
    return text if len(text) <= MAX_PREAMBLE else f"{text[:MAX_PREAMBLE]}… (more in the plan)"


def edit_file(path: Path, edits_for: Callable[[str], Iterable[Edit]]) -> None:
    read_plan_text(path)  # Refuses a file that is missing, too large or not text.
    before = path.read_bytes()
    with errors_naming(path):
        after = edited(before, edits_for)
    if after != before:
        write_atomic(path, after)


def edited(data: bytes, edits_for: Callable[[str], Iterable[Edit]]) -> bytes:
    try:
        text, codec = decode(data)
        edits = list(edits_for(text))
    except (UnicodeError, RecursionError) as error:
        raise Refusal("it cannot be read as a plan. Mend it and try again.") from error
    byte_order_mark = data.removesuffix(text.encode(codec))
    escaped = [(start, end, _escaped(new, codec)) for start, end, new in edits]
    return byte_order_mark + spliced(text, escaped).encode(codec)


def spliced(text: str, edits: list[Edit]) -> str:
    pieces, copied = [], 0
    for start, end, new in sorted(edits):
        pieces += [text[copied:start], new]
        copied = end
    return "".join([*pieces, text[copied:]])


def _escaped(new: str, codec: str) -> str:
    """A character that the file's encoding lacks is escaped, as JSON and YAML allow."""
    try:
        return new.encode(codec).decode(codec)
    except UnicodeEncodeError:
        return re.sub(r"[^\0-\x7f]", lambda found: json.dumps(found[0])[1:-1], new)
