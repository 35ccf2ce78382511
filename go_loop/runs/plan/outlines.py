"""The outlines that a model has given, and reading a plan by one.

The latest answer for a text is kept in the store. A run also puts its outline in the plan's log,
where another clone finds it.
"""

import hashlib
import json
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from go_loop.engine.errors import Refusal
from go_loop.engine.plan import BY_OUTLINE, OutlinePart, PlanOutline
from go_loop.engine.text import one_line
from go_loop.options.request import Request
from go_loop.plans.formats import format_of
from go_loop.plans.source import Reading
from go_loop.runs.plan.plan_log import log_beside, with_log
from go_loop.store import progress_log
from go_loop.store.files import FORMAT_VERSION, json_lines, write_atomic
from go_loop.store.home import home
from go_loop.store.place import Place


def read_plan(place: Place, request: Request) -> Reading:
    """By the outline of the file as it is now, if there is one and no unit was chosen.

    The unit `BY_OUTLINE` asks for the last run's outline, even if the file has changed since.
    """
    outline = None
    if request.unit in ("", BY_OUTLINE) and can_be_outlined(request):
        outline = _known_outline(place, Path(request.target), request.unit == BY_OUTLINE)
    if outline:
        from go_loop.plans.outlined.source import OutlinedPlan

        return with_log(OutlinedPlan(request.target, outline).read(), place)
    if request.unit == BY_OUTLINE:
        request = replace(request, unit="")
    return with_log(request.read(), place)


def can_be_outlined(request: Request) -> bool:
    if request.address or request.kind != "prd":  # An issue with no clear steps is one story.
        return False
    return format_of(Path(request.target)) == "markdown"


def keep(place: Place, outline: PlanOutline) -> None:
    data = {"version": FORMAT_VERSION, **asdict(outline)}
    write_atomic(_file_for(place, outline.fingerprints), json.dumps(data))


def _folder(place: Place) -> Path:
    return (place.store if place.common_dir else home()) / "outlines"


def _file_for(place: Place, fingerprints: list[str]) -> Path:
    text = " ".join(filter(None, fingerprints))
    return _folder(place) / f"{hashlib.sha256(text.encode()).hexdigest()[:16]}.json"


def _known_outline(place: Place, path: Path, as_last_run: bool) -> PlanOutline | None:
    logged = _sound_ones(progress_log.outlines(Path(log_beside(str(path)))))
    if as_last_run and logged:
        return logged[-1]
    if not logged and not _folder(place).is_dir():  # Most projects never need one.
        return None
    from go_loop.plans.outlined.page import read_page

    file = _file_for(place, read_page(path).fingerprints)
    kept = _sound_ones(list(json_lines(file.read_bytes()))) if file.is_file() else []
    fitting = [each for each in logged if _file_for(place, each.fingerprints) == file]
    return next(reversed(fitting + kept), None)


def _sound_ones(rows: list[dict[str, Any]]) -> list[PlanOutline]:
    """A damaged one is passed over, so the model is asked again."""
    if not rows:
        return []
    from go_loop.plans.outlined.answer import check_ranges

    outlines = []
    for row in rows:
        with suppress(Refusal, LookupError, TypeError, ValueError):
            parts = [_part(**part) for part in row["parts"]]
            outline = PlanOutline(list(map(str, row["fingerprints"])), parts)
            check_ranges(outline)
            outlines.append(outline)
    return outlines


def _part(
    first: int, last: int, title: Any, story_id: Any, has_mark: Any, done_line: Any, **_: Any
) -> OutlinePart:
    """Anyone may have edited the log."""
    words = one_line(str(title))
    return OutlinePart(first, last, words, one_line(str(story_id)), bool(has_mark), int(done_line))
