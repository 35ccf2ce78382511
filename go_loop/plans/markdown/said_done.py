"""What says that a task with no box is done: a status line, a summary, or a heading above it.

go-loop only reads these. Once such a story has passed, the log says so.
"""

import re

from go_loop.plans.markdown.marks import Status, is_done_status
from go_loop.plans.markdown.outline import Node
from go_loop.plans.markdown.survey import Survey

_STATUS_LINE = re.compile(r"(?i)\W{0,8}status[*_ ]{0,3}[:：](.*)")


def note_what_is_said_done(tasks: list[Node], survey: Survey, status: Status | None) -> None:
    """`status` is that of the whole file."""
    is_file_done = status and status.ticked
    unmarked = [task for task in tasks if not task.boxes()]
    headings = {node for task in unmarked for node in (task, *task.ancestors()) if node.level}
    done = {heading for heading in headings if _is_said_done(heading, survey)}
    for task in unmarked:
        if is_file_done or not done.isdisjoint((task, *task.ancestors())):
            task.words.says_done = True


def _is_said_done(heading: Node, survey: Survey) -> bool:
    words = heading.words
    # On any other heading a tick may be decoration, as in "✅ Tasks".
    if words.says_done and heading in survey.series_of:
        return True
    if is_named_done(heading):
        return True
    summary = survey.summaries.get(heading)
    if summary and summary.box and summary.box.ticked:
        return True
    return bool(words.id or heading in survey.series_of) and _has_done_status(heading, survey)


def is_named_done(heading: Node) -> bool:
    """Such as "## Completed"."""
    return heading.words.name.isalpha() and is_done_status(heading.words.name)


def _has_done_status(section: Node, survey: Survey) -> bool:
    """By the first "Status:" line that stands before its subheadings."""
    outline = survey.outline
    end = next((child.start for child in section.children if child.level), section.end)
    for number in range(section.start, end):
        found = _STATUS_LINE.match(outline.lines[number])
        if found and number not in outline.verbatim:
            return is_done_status(found[1])
    return False
