"""The sections that are in no story, and which of them look like work all the same."""

from collections.abc import Iterator

from go_loop.engine.plan import OtherSection
from go_loop.engine.text import shortened
from go_loop.plans.markdown.doubts.audit import Audit, Doubt
from go_loop.plans.markdown.outline import Node
from go_loop.plans.markdown.stories import MarkdownStory, why_not_now
from go_loop.plans.markdown.survey import is_under_checks
from go_loop.plans.prd.fields import plain


def other_sections(
    audit: Audit, doubts: list[Doubt], stories: list[MarkdownStory]
) -> list[OtherSection]:
    """The outermost ones, and each within them that looks like work."""
    told = {story.node for story in stories}
    signs: dict[Node, str] = {}
    for reason, nodes in _signs_of_work(audit, doubts).items():
        for node in nodes:
            if told.isdisjoint((node, *node.ancestors())) and not why_not_now(node):
                signs.setdefault(_section_of(node), reason)
    found = [_other(section, reason, True) for section, reason in signs.items() if section.level]
    outermost = audit.survey.root.outermost(lambda node: node in told or audit.is_outside(node))
    for section in outermost:
        if section.level and section not in told and section not in signs:
            found.append(_other(section, _why_not_work(section, audit), False))
    return sorted(found, key=lambda section: section.line)


def _signs_of_work(audit: Audit, doubts: list[Doubt]) -> dict[str, list[Node]]:
    """What is in no story and looks like work, by the reason."""
    headings = [node for node in audit.survey.root.walk() if node.level]
    with_plain_tasks = list(filter(_has_plain_tasks, headings))
    return {
        "it is named like a phase or a task": [*_counted(audit), *_uncounted(audit, headings)],
        "it has open boxes": _open_boxes(audit),
        "it lists tasks or steps": audit.unexplained(with_plain_tasks),
        "another reading takes it as work": [node for each in doubts for node in each.maybe_work],
    }


def _counted(audit: Audit) -> Iterator[Node]:
    for series in audit.survey.series:
        if series.is_named:
            yield from (
                each for each in audit.unexplained(series.members) if not each.words.says_done
            )


def _uncounted(audit: Audit, headings: list[Node]) -> Iterator[Node]:
    """Such as "Final phase", beside "Phase 1" and "Phase 2"."""
    words = {(member.parent, series.word) for member, series in audit.survey.series_of.items()}
    for heading in filter(audit.is_outside, headings):
        label = heading.words.name.partition(":")[0].split()
        if len(label) == 2 and (heading.parent, plain(label[1])) in words:
            yield heading


def _open_boxes(audit: Audit) -> list[Node]:
    boxes = [box for box in audit.survey.work if box.box and not box.box.ticked]
    boxes = [box for box in boxes if box not in audit.summaries and audit.is_outside(box)]
    return [box for box in boxes if _section_of(box) not in audit.holders]


def _has_plain_tasks(heading: Node) -> bool:
    has_items = any(not child.level and not child.boxes() for child in heading.children)
    return has_items and heading.words.names_work and not heading.words.is_about_checks


def _section_of(node: Node) -> Node:
    return next((each for each in (node, *node.ancestors()) if each.level), node)


def _why_not_work(section: Node, audit: Audit) -> str:
    if reason := why_not_now(section):
        return reason
    if audit.survey.summaries.get(section) in audit.taken:
        return "it describes a story"
    if section.words.is_about_checks or is_under_checks(section):
        return "it is about checking the work"
    return "no task is taken from it"


def _other(section: Node, reason: str, looks_like_work: bool) -> OtherSection:
    title = shortened(section.words.name, 200)
    return OtherSection(section.start + 1, title, reason, looks_like_work)
