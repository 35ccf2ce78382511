"""What an agent remembers: reading it into a prompt, adding to it and distilling it."""

import re
from collections.abc import Callable
from pathlib import Path

from go_loop.engine.errors import Refusal
from go_loop.store.files import write_atomic
from go_loop.workspaces.blocks import append, as_item, join, missing, split, under_own_heading
from go_loop.workspaces.folder import (
    CAP,
    FILES,
    NOTES,
    OLDER_FILES,
    OLDER_LAYOUT,
    PENDING,
    back_up,
    filled,
    layout_version,
    lock,
    text_of,
)
from go_loop.workspaces.places import check_name, resolve

BRIEFING_LIMIT = 34_000  # characters: over twice the cap, so that full notes always come whole
HISTORY_LIMIT = 4 * CAP

_BRIEFING = """\
## Your workspace

You are the agent named {name}. These files from {folder} outlive this run. Do not edit them. \
Put in <note>...</note> whatever your next turn would otherwise have to rediscover."""
_FILE = '\n\n<file name="{}">\n{}\n</file>'
_CUT = "\n[Cut for length. Read the file for the rest.]"
_REFLECT = """\
You keep the notes of {name}, a coding agent. Rewrite them so that its next run goes better.
Keep every fact that is still true, work in the pending notes, and add the lasting lessons of \
the latest run. Drop repeats and whatever mattered only to that run.
Answer with the new notes alone, in Markdown, in well under {cap} characters.

<notes>
{notes}
</notes>

<pending-notes>
{pending}
</pending-notes>

<latest-run>
{history}
</latest-run>
"""


def briefing(name: str, root: Path, limit: int = BRIEFING_LIMIT) -> str:
    """The workspace as a section of a prompt, in at most `limit` characters (1,500 or more)."""
    folder = resolve(name, root)
    older = OLDER_FILES if layout_version(folder) == OLDER_LAYOUT else {}
    texts = {file: text_of(folder / file).strip() for file in filled(folder, *older, *FILES)}
    opening = _BRIEFING.format(name=name, folder=folder)
    room = limit - len(opening) - sum(len(_FILE.format(file, "")) for file in texts)
    shares = _shares({file: len(text) for file, text in texts.items()}, room)
    return opening + "".join(
        _FILE.format(file, _cut(text, shares[file], keep_end=file in (NOTES, PENDING)))
        for file, text in texts.items()
    )


def add_notes(name: str, root: Path, notes: list[str]) -> None:
    """Add what fits under the cap, earlier pending notes first, and keep the rest pending."""
    with lock(check_name(name)):
        folder = resolve(name, root)
        items = [as_item(note) for note in notes if note.strip()]
        _take_in(folder, [*split(text_of(folder / PENDING)), *items])


def reflect(name: str, root: Path, history: str, ask: Callable[[str], str]) -> Path:
    """Replace the notes with a model's distillation of them, and return the backup's folder."""
    with lock(check_name(name)):
        notes, pending = _memory(resolve(name, root))
    prompt = _REFLECT.format(
        name=name, cap=CAP, notes=notes, pending=pending, history=history[-HISTORY_LIMIT:]
    )
    distilled = _checked(ask(prompt), name)
    with lock(name):
        folder = resolve(name, root)
        backup = back_up(name, [("", folder)])
        now = [block for text in _memory(folder) for block in split(text)]
        unseen = missing(now, join([*split(notes), *split(pending)]))
        write_atomic(folder / NOTES, distilled)
        _take_in(folder, unseen)
    return backup


def _take_in(folder: Path, waiting: list[str]) -> None:
    """Put each block in the notes or, where it does not fit, in the pending file."""
    before = notes = text_of(folder / NOTES)
    left = []
    for block in missing(waiting, notes):
        longer = append(under_own_heading(notes) if notes == before else notes, block)
        if len(longer) <= CAP:
            notes = longer
        else:
            left.append(block)
    if notes != before:
        write_atomic(folder / NOTES, notes)
    if left:
        write_atomic(folder / PENDING, join(left))
    else:
        (folder / PENDING).unlink(missing_ok=True)


def _memory(folder: Path) -> tuple[str, str]:
    return text_of(folder / NOTES), text_of(folder / PENDING)


def _checked(answer: str, name: str) -> str:
    wrapped = re.fullmatch(r"```(?:markdown|md)\s(.*)```", answer.strip(), re.DOTALL)
    text = (wrapped[1] if wrapped else answer).strip() + "\n"
    if text.strip() and len(text) <= CAP:
        return text
    fault = f"has {len(text)} characters, over the cap of {CAP}" if text.strip() else "is empty"
    raise Refusal(
        f"The model's answer {fault}, so the notes are unchanged. "
        f"Run `go-loop agent reflect {name}` again."
    )


def _shares(sizes: dict[str, int], room: int) -> dict[str, int]:
    """Share out the room.

    The notes can always have half, and the other files share the rest, the shortest first.
    """
    others = sorted((file for file in sizes if file != NOTES), key=sizes.__getitem__)
    left, shares = room - min(sizes.get(NOTES, 0), room // 2), {}
    for served, file in enumerate(others):
        shares[file] = min(sizes[file], left // (len(others) - served))
        left -= shares[file]
    return {**shares, NOTES: room - sum(shares.values())}


def _cut(text: str, size: int, keep_end: bool) -> str:
    if len(text) <= size:
        return text
    kept = max(size - len(_CUT), 0)
    return (text[len(text) - kept :] if keep_end else text[:kept]) + _CUT
