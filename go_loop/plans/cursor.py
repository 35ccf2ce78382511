"""A plan of Cursor's: the stories are the `todos` in its front matter, and the rest is context."""

import re
from pathlib import Path

from go_loop.engine.errors import Refusal
from go_loop.engine.plan import Flag
from go_loop.plans.files import context_from, errors_naming, read_plan_text
from go_loop.plans.limits import refuse_long_lines
from go_loop.plans.prd.yaml_source import YamlPrd
from go_loop.plans.source import Reading

_OPENING = re.compile(r"\s*---[ \t]*[\r\n]")
_CLOSING = re.compile(r"(?<=[\r\n])---[ \t]*(?![^\r\n])")
_TODOS = re.compile(r"[\r\n][ -]{0,40}todos:\s+- +(id|content|status):")


def _split(text: str) -> tuple[str, str]:
    """The text up to the line that closes the front matter, and the text after that line."""
    opening = _OPENING.match(text)
    closing = opening and _CLOSING.search(text, opening.end())
    if not closing:
        return "", text
    return text[: closing.start()], text[closing.end() :]


def is_cursor_plan(text: str) -> bool:
    front_matter, _ = _split(text)
    return bool(_TODOS.search(front_matter.replace("\xa0", " ")))


class CursorPlan(YamlPrd):
    flag_of_a_new_plan = Flag("status", '"completed"', '"pending"')

    def yaml_in(self, text: str) -> str:
        front_matter, _ = _split(text)
        if not front_matter:
            raise Refusal("its front matter is gone. Put it back, between two `---` lines.")
        return front_matter

    def read(self) -> Reading:
        reading = super().read()
        path = Path(self.path)
        _, body = _split(read_plan_text(path))
        with errors_naming(path):
            refuse_long_lines(body, "it")
        plan = reading.plan
        plan.format = "cursor"
        plan.unit = "task"
        plan.preamble = context_from(body)
        for step in plan.steps:
            if step.id not in reading.done:
                step.flag.done = "completed"  # Cursor knows no other word for it.
            elif step.flag.open == "todo":
                step.flag.open = "pending"
        return reading
