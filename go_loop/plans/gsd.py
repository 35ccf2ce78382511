"""A GSD plan, whose stories are `<task>` elements. They have no mark, so a commit claims one.

No XML parser can read such a file, since its text has bare `<` and `&`.
"""

import os
import re
from dataclasses import dataclass
from pathlib import Path
from textwrap import dedent

from go_loop.engine.errors import Refusal
from go_loop.engine.plan import Plan, Step
from go_loop.engine.text import first_line, one_line, shortened
from go_loop.plans.files import context_from, errors_naming, lines_in, read_plan_text
from go_loop.plans.limits import refuse_long_lines
from go_loop.plans.markdown.front_matter import front_matter
from go_loop.plans.prd.fields import printable_text
from go_loop.plans.prd.layout import refuse_too_many
from go_loop.plans.prd.reader import BRANCHES, slug
from go_loop.plans.source import PlanSource, Reading

_TASK = re.compile(r"\s*(?:<tasks>\s*)?<task(?:[\s>]|$)")
_FENCE = re.compile(r"\s*(`{3,}(?=[^`]*$)|~{3,})")
_TYPE = re.compile(r"""<task\s[^<>]*?type=["']?([\w:-]+)""")
_LABEL = re.compile(r"(?i)task (\d{1,6}[a-z]?(?:\.\d{1,6})?)\b")
_ITEM = re.compile(r"(?m)^[ \t]*(?:[-*]|\d{1,3}\.) (?:\[[ xX]\] )?")
_TITLES = ("name", "what-built", "decision", "action")  # A checkpoint often has no name.
_CRITERIA = ("done", "acceptance_criteria")
_TITLE_CHARACTERS = 200


@dataclass
class _Task:
    line: int
    lines: list[str]
    is_closed: bool = False

    @property
    def text(self) -> str:
        text = "\n".join(self.lines).replace("\xa0", " ")
        return printable_text(dedent(text)).strip()

    @property
    def type(self) -> str:
        found = _TYPE.search(self.text)
        return found[1] if found else ""

    def child(self, name: str) -> str:
        """The text of the first element with this name."""
        _, _, rest = self.text.partition(f"<{name}>")
        inside, closing, _ = rest.partition(f"</{name}>")
        return dedent(inside).strip() if closing else ""


def _tasks_and_the_rest(lines: list[str]) -> tuple[list[_Task], list[str]]:
    """A task in a code block or a comment is only an example."""
    tasks: list[_Task] = []
    rest = []
    example_ends_at = ""
    for number, line in enumerate(lines, 1):
        if not example_ends_at and _TASK.match(line):
            tasks.append(_Task(number, []))
        if tasks and not tasks[-1].is_closed:
            tasks[-1].lines.append(line)
            tasks[-1].is_closed = line.rstrip().removesuffix("</tasks>").endswith("</task>")
        else:
            rest.append(line)
            example_ends_at = _end_of_example(line, example_ends_at)
    return tasks, rest


def _end_of_example(line: str, awaited: str) -> str:
    """After this line, the text that will close the code block or the comment, if one is open."""
    if awaited == "-->" or (not awaited and line.lstrip().startswith("<!--")):
        return "" if "-->" in line else "-->"
    fence = _FENCE.match(line)
    if not awaited:
        return fence[1] if fence else ""
    is_closing = fence and fence[1].startswith(awaited) and fence[1] == line.strip()
    return "" if is_closing else awaited


def is_gsd_plan(text: str) -> bool:
    """A prompt may be wrapped in a bare `<task>` too, so one needs a type or a name."""
    if "<task" not in text:
        return False
    tasks, _ = _tasks_and_the_rest(lines_in(text))
    return any(task.type or task.child("name") for task in tasks)


@dataclass
class GsdPlan(PlanSource):
    path: str

    def read(self) -> Reading:
        path = Path(os.path.abspath(self.path))
        text = read_plan_text(path)
        with errors_naming(path):
            refuse_long_lines(text, "it")
            fields, _ = front_matter(text)
            tasks, rest = _tasks_and_the_rest(lines_in(text))
            steps = _steps(tasks)
            verify = fields.verify("the front matter")
        context = "\n".join(rest)
        objective = _Task(1, rest).child("objective")
        plan = Plan(
            mode="prd",
            format="gsd",
            unit="task",
            name=slug(path.stem, "plan"),
            title=_as_title(objective) or path.stem,
            steps=steps,
            path=str(path),
            preamble=context_from(context),
            verify=verify,
            branch=fields.text(BRANCHES),
        )
        return Reading(plan)

    def how_to_mark(self, step: Step) -> str:
        return "Leave the plan as it is: a task has no mark, so its commit is your claim."


def _steps(tasks: list[_Task]) -> list[Step]:
    if not tasks:
        raise Refusal("it has no <task> element. Add one, with a <name> in it.")
    refuse_too_many(len(tasks))
    steps: dict[str, Step] = {}
    for position, task in enumerate(tasks, 1):
        if not task.is_closed or "</task><task" in task.text.replace(" ", ""):
            raise Refusal(f"the <task> on line {task.line} has no end. End a line with </task>.")
        title = _as_title(next(filter(None, map(task.child, _TITLES)), "")) or f"Task {position}"
        label = _LABEL.match(title)
        step_id = label[1] if label and label[1] not in steps else f"task-{position}"
        steps[step_id] = Step(
            id=step_id,
            title=title,
            description=task.text,
            criteria=_criteria(task),
            by_hand=[title] if task.type.startswith("checkpoint") else [],
            has_no_mark=True,
        )
    return list(steps.values())


def _as_title(text: str) -> str:
    return shortened(one_line(first_line(text)), _TITLE_CHARACTERS)


def _criteria(task: _Task) -> list[str]:
    items = [item for name in _CRITERIA for item in _ITEM.split(task.child(name))]
    return list(filter(None, map(one_line, items)))
