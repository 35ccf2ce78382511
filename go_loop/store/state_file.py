"""`.claude/go-loop.local.md`: a view of the live run, and the edits a person may make to it."""

import json
import re
from dataclasses import dataclass
from pathlib import Path

from go_loop.engine.errors import Refusal
from go_loop.engine.order import current
from go_loop.engine.paths import log_path, relative
from go_loop.engine.run import Run
from go_loop.store.files import FORMAT_VERSION, timestamp
from go_loop.store.place import STATE_FILE, run_id_in

_NOT_PLAIN_IN_YAML = "[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]"


@dataclass(repr=False)
class Edits:
    """What the person may change in the file."""

    active: bool
    max_iterations: int
    prompt: str


def path_of(run: Run) -> Path:
    return Path(run.root, STATE_FILE)


def remove(run: Run) -> None:
    """Remove the state file, unless it belongs to a later run by now."""
    if run_id_in(path_of(run)) == run.id:
        path_of(run).unlink()


def read_edits(run: Run) -> Edits | None:
    """None if the file is as we wrote it, which spares a hook the parsing. Raises if it is gone."""
    data = path_of(run).read_bytes()
    if run.plan.needs_promise:  # Only a task's prompt can be edited.
        is_ours = data == render(run, run.plan.target).encode(errors="replace")
    else:
        is_ours = data.startswith(render(run, "")[:-1].encode(errors="replace"))
    if is_ours:
        return None
    from go_loop.store.encoding import read_text

    return parse(read_text(path_of(run)))


def render(run: Run, prompt: str) -> str:
    plan, step = run.plan, current(run)
    header: dict[str, object] = {
        "version": FORMAT_VERSION,
        "run_id": run.id,
        "session_id": run.holder.name if run.holder.driver == "session" else "",
        "mode": plan.mode,
        "active": True,
        "once": run.settings.once,
        "iteration": run.budget.spent.iterations,
        "max_iterations": run.budget.limit.iterations,
        "started_at": timestamp(run.started_at),
    }
    if plan.needs_promise:
        header["completion_promise"] = run.settings.completion_promise
    elif plan.has_stories:
        header |= {
            "prd_path": relative(run, plan.path),
            "spec_path": plan.spec and relative(run, plan.spec),
            "progress_path": relative(run, log_path(run)),
            "feature_name": plan.name,
            "current_story_id": step and step.id,
            "total_stories": len(plan.steps),
        }
    lines = "".join(f"{key}: {_scalar(value)}\n" for key, value in header.items())
    return f"---\n{lines}---\n{prompt}\n"


def _scalar(value: object) -> str:
    # JSON scalars are YAML, and writing them spares every hook the import of a YAML library.
    text = json.dumps(value, ensure_ascii=False)
    if text.isascii() and "\x7f" not in text:
        return text
    return re.sub(_NOT_PLAIN_IN_YAML, lambda found: f"\\u{ord(found[0]):04x}", text)


def parse(text: str) -> Edits:
    import yaml
    from frontmatter.default_handlers import YAMLHandler

    # The library's own split would trim the prompt, and take a "---" inside it for a fence.
    parts = re.match(r"(?s)\s*---[ \t]*\n(.*?\n)---[ \t]*\n(.*)", text.replace("\r\n", "\n"))
    try:
        header = YAMLHandler().load(parts[1], Loader=yaml.BaseLoader) if parts else None
    except yaml.YAMLError as error:
        raise Refusal(f"its frontmatter is not YAML ({' '.join(str(error).split())})") from error
    if not parts or not isinstance(header, dict) or not parts[2].strip():
        raise Refusal("its frontmatter or its prompt is missing")
    # Values are read as text, or YAML would take a limit of 010 for eight.
    active, limit = str(header.get("active")).lower(), str(header.get("max_iterations"))
    if active not in ("true", "yes", "on", "false", "no", "off"):
        raise Refusal("active must be true or false")
    if not re.fullmatch(r"[0-9]{1,9}", limit) or not int(limit):
        raise Refusal("max_iterations must be a whole number above 0")
    return Edits(active in ("true", "yes", "on"), int(limit), parts[2].removesuffix("\n"))
