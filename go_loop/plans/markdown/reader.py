"""Reading a Markdown file into a Plan."""

import os
import re
from itertools import groupby
from pathlib import Path
from textwrap import dedent

from go_loop.engine.plan import Flag, LeftOut, Plan, Step
from go_loop.engine.text import some
from go_loop.plans.files import MAX_PREAMBLE
from go_loop.plans.markdown.document import Document
from go_loop.plans.markdown.doubts.registry import doubts_of
from go_loop.plans.markdown.marks import Status
from go_loop.plans.markdown.other_sections import other_sections
from go_loop.plans.markdown.outline import Node
from go_loop.plans.markdown.stories import MarkdownStory, why_not_now
from go_loop.plans.prd.fields import printable_text, truncated
from go_loop.plans.prd.reader import BRANCHES, slug
from go_loop.plans.source import Reading
from go_loop.plans.waves import needs_by_wave

MAX_DOUBTS = 10
MAX_CONTEXT = 2000  # The limit is small because this text is stored with each story of the section.
_DOCUMENTS = (
    *("spec.md", "requirements.md", "proposal.md", "prd.md", "plan.md", "design.md"),
    *("research.md", "data-model.md", "quickstart.md", "contracts", "specs"),
)
_COMMAND_ITEM = re.compile(r"\s*(?:[-*+]|\d+[.)]) +`([^`]+)`")
_NO_STEPS = (
    'it has no steps: no boxes such as "- [ ] Add a test", and no headings such as "## Step 1".'
    " Add some, run it as one story with --unit file or as one task with --prompt-file PATH"
    " --completion-promise DONE, or have /go-prd make stories of it."
)


def why_no_steps(document: Document) -> str:
    left_out = _left_out(document)
    hint = f" The box on line {left_out[0].line} is {left_out[0].reason}." if left_out else ""
    return _NO_STEPS + hint


def reading_of(document: Document, path: Path) -> Reading:
    stories, root = document.stories, document.outline.root
    left_out = _left_out(document)
    done = {story.id for story in stories if story.is_done}
    skipped = {story.id for story in stories if story.set_aside} - done
    needs = _needs(stories, done | skipped)
    texts = _Texts(document)
    name = slug(path.parent.name if path.stem.lower() == "tasks" else "", path.stem, "plan")
    documents = _documents_beside(path)
    plan = Plan(
        mode="prd",
        format="markdown",
        name=name,
        title=root.words.title or name,
        steps=[_step(story, texts, needs.get(story.id, [])) for story in stories],
        path=str(path),
        spec=next((each for each in documents if Path(each).name == "spec.md"), ""),
        documents=[each for each in documents if Path(each).name != "spec.md"],
        preamble=texts.preamble(),
        verify=document.fields.verify("the front matter"),
        not_run=texts.commands(),
        declares_needs=bool(needs),
        branch=document.fields.text(BRANCHES),
        unit=document.unit,
        structure=document.structure,
        left_out=left_out,
    )
    if document.unit != "file":
        audit = document.audit(path.stem)
        doubts = doubts_of(audit)
        plan.other_sections = other_sections(audit, doubts, stories)
        if not document.chosen_unit:
            plan.doubts = [doubt.text for doubt in doubts[:MAX_DOUBTS]]
    return Reading(plan, done, skipped)


def _step(story: MarkdownStory, texts: "_Texts", needs: list[str]) -> Step:
    criteria = [node for node in story.boxes if node is not story.node]
    still_open = [node for node in criteria if node.box and not node.box.ticked]
    to_do = still_open or criteria
    ticked = [node.words.name[:60] for node in criteria if node.box and node.box.ticked]
    details = [
        f"part of: {story.place}" if story.place else "",
        f"done already: {some(ticked)}" if ticked and still_open else "",
    ]
    return Step(
        id=story.id,
        title=story.title,
        description=texts.own(story),
        criteria=[node.words.text for node in to_do],
        details=[*filter(None, details), *texts.around(story)],
        needs=needs,
        flag=_flag(story),
        place=story.place,
        boxes=[node.words.text for node in story.boxes],
        by_hand=[node.words.name for node in to_do or story.boxes if _is_by_hand(node)],
        has_no_mark=not story.boxes,
    )


def _flag(story: MarkdownStory) -> Flag:
    """Its `open` has the marks as they stand, between commas. A mark's own commas are newlines."""
    boxes = [node.box for node in story.boxes if node.box]
    marks = ",".join(box.mark.replace(",", "\n") for box in boxes)
    for box in boxes:
        if isinstance(box, Status):
            return Flag("status", box.tick, marks)
    return Flag("box", "[x]", marks)


def _is_by_hand(node: Node) -> bool:
    return any(each.words.is_by_hand for each in (node, *node.ancestors()))


def _needs(stories: list[MarkdownStory], settled: set[str]) -> dict[str, list[str]]:
    """Each story's dependencies.

    Consecutive stories tagged [P] may run together, and others go in file order.
    """
    if not any(story.node.words.parallel for story in stories):
        return {}
    waves = groupby(stories, lambda s: s.node.parent if s.node.words.parallel else s)
    return needs_by_wave([[story.id for story in wave] for _, wave in waves], settled)


def _outermost_first(node: Node) -> tuple[int, int, bool]:
    return node.start - node.end, len(node.ancestors()), node.parent is not None


class _Texts:
    """Shares out the lines of the file: to the stories, to their sections and to the preamble."""

    def __init__(self, document: Document) -> None:
        self.outline, self.stories = document.outline, document.stories
        self.sections: dict[Node, str] = {}
        owner_of = {box: story.node for story in self.stories for box in story.boxes}
        owner_of |= {n: n for story in self.stories for n in (story.node, *story.node.ancestors())}
        self.boxes = {node.box.line: node.box for node in owner_of if node.box}
        # The longest come first, so a line ends up with the innermost node that holds it.
        self.owners: dict[int, Node] = {}
        for node in sorted(owner_of, key=_outermost_first):
            self.owners |= dict.fromkeys(range(node.start, node.end), owner_of[node])
        self.lines: dict[Node, list[int]] = {}
        for line, owner in sorted(self.owners.items()):
            self.lines.setdefault(owner, []).append(line)

    def _text(self, lines: list[int], most: int = 0) -> str:
        text = printable_text(dedent(self.outline.text_of(lines, self.boxes)))
        text = text.strip().removesuffix("\n---").strip()
        return f"{text[:most]}… (more in the plan)" if most and len(text) > most else text

    def own(self, story: MarkdownStory) -> str:
        """The story's own text. Empty if that is a single line, which its title already gives."""
        text = self._text(self.lines.get(story.node, []))
        if header := story.node.header:
            return f"{header}\n{text}"
        return "" if text.lstrip("-*+ ") == story.title else text

    def around(self, story: MarkdownStory) -> list[str]:
        """What the sections that hold the story say besides their tasks."""
        above = story.node.ancestors()[::-1]
        for node in above:
            if node not in self.sections:
                self.sections[node] = self._text(self.lines.get(node, []), MAX_CONTEXT)
        return [text for node in above if "\n" in (text := self.sections[node])]

    def preamble(self) -> str:
        return self._text(list(range(min(self.owners))), MAX_PREAMBLE)

    def commands(self) -> list[str]:
        """Those under a heading such as "Validation Commands"."""
        found = []
        for node in self.outline.root.outermost(lambda n: n.level and n.words.is_about_checks):
            for number in (n for n in range(node.start, node.end) if n not in self.owners):
                line = printable_text(self.outline.lines[number]).strip()
                if item := _COMMAND_ITEM.match(line):
                    found.append(item[1])
                elif "code" in self.outline.verbatim.get(number, "") and line[:1] not in "`~#":
                    found.append(line)
        return truncated(found)


def _left_out(document: Document) -> list[LeftOut]:
    """Every box that is no part of a story to do, and is not simply done."""
    outline = document.outline
    reasons = {n: outline.verbatim.get(n, "not a list item with text") for n in outline.box_lines}
    for node in outline.root.boxes():
        reasons[node.start] = why_not_now(node) or document.tasks.why_not_others
    for node in document.tasks.summaries:
        reasons[node.start] = "a summary; the tasks of its phase decide"
    for story in document.stories:
        for node in story.boxes:
            is_open = node.box and not node.box.ticked
            if is_open and story.is_done and node is not story.node:
                reasons[node.start] = "part of a task that is ticked"
            elif story.is_done or not story.set_aside:
                reasons.pop(node.start, None)
    return [
        LeftOut(number + 1, printable_text(outline.lines[number]).strip()[:200], reason)
        for number, reason in sorted(reasons.items())
    ]


def _documents_beside(path: Path) -> list[str]:
    present = {name.lower(): name for name in os.listdir(path.parent) if name != path.name}
    return [str(path.parent / present[name]) for name in _DOCUMENTS if name in present]
