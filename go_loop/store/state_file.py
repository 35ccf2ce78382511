"""`.claude/go-loop.local.md`: a view of the live run, and the edits a person may make to it."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from go_loop.engine.errors import Refusal
from go_loop.engine.order import current
from go_loop.engine.paths import log_path, relative
from go_loop.engine.run import Run
from go_loop.store.files import FORMAT_VERSION, append_line, dated_name, timestamp, write_atomic
from go_loop.store.place import END_NOTICE_FILE, STATE_FILE, Place, locate, run_id_in

NO_STORY = "No story is under way."
_NOT_PLAIN_IN_YAML = "[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]"


@dataclass(repr=False)
class Edits:
    """What the person may change in the file."""

    active: bool
    max_iterations: int
    prompt: str


class _GoalView:
    """What the file shows of a kind of plan, and what the person may edit. A goal adds nothing."""

    def header(self, run: Run) -> dict[str, object]:
        return {}

    def body(self, run: Run, prompt: str) -> str:
        return run.plan.steps[0].description

    def is_untouched(self, run: Run, data: bytes) -> bool:
        return data.startswith(_encoded(run, "")[:-1])

    def take_prompt(self, run: Run, prompt: str) -> None:
        """Only a task's prompt can be edited."""


class _TaskView(_GoalView):
    def header(self, run: Run) -> dict[str, object]:
        return {"completion_promise": run.settings.completion_promise}

    def is_untouched(self, run: Run, data: bytes) -> bool:
        return data == _encoded(run, run.plan.target)

    def take_prompt(self, run: Run, prompt: str) -> None:
        run.plan.steps[0].description = prompt


class _StoriesView(_GoalView):
    def header(self, run: Run) -> dict[str, object]:
        plan = run.plan
        step = current(run)
        return {
            "prd_path": relative(run, plan.path),
            "spec_path": plan.spec and relative(run, plan.spec),
            "progress_path": relative(run, log_path(run)),
            "feature_name": plan.name,
            "current_story_id": step and step.id,
            "total_stories": len(plan.steps),
        }

    def body(self, run: Run, prompt: str) -> str:
        """With no new prompt, the one that the file shows stays."""
        if not prompt:
            with suppress(OSError):
                text = path_of(run).read_bytes().decode(errors="replace")
                prompt = text.partition("\n---\n")[2].removesuffix("\n")
        return prompt if prompt.strip() else NO_STORY


_VIEWS = {"task": _TaskView(), "goal": _GoalView(), "stories": _StoriesView()}


def path_of(run: Run) -> Path:
    return Path(run.root, STATE_FILE)


def write(run: Run, prompt: str, store: Path) -> None:
    path = path_of(run)
    data = _encoded(run, _VIEWS[run.plan.kind].body(run, prompt))
    if not path.is_file() or path.read_bytes() != data:
        _hide_from_git(locate(Path(run.root)), store)
        write_atomic(path, data, durable=False)


def _hide_from_git(place: Place, store: Path) -> None:
    if not (store / ".gitignore").exists():  # For a store in the tree, outside git so far.
        write_atomic(store / ".gitignore", "*\n")
    if place.common_dir:
        exclude = place.common_dir / "info/exclude"
        present = exclude.read_bytes().splitlines() if exclude.is_file() else []
        for pattern in (f"/{STATE_FILE}", f"/{END_NOTICE_FILE}", "*.go-loop-draft"):
            if pattern.encode() not in present:
                append_line(exclude, pattern)
        return
    ignore = place.state_file.with_name(".gitignore")
    if not ignore.exists():  # In case of a later `git init`.
        ours = (ignore, place.state_file, place.end_notice_file)
        write_atomic(ignore, "".join(f"/{file.name}\n" for file in ours))


def set_aside(path: Path, store: Path) -> Path:
    """Move a state file that we cannot use out of the way, and keep it."""
    kept = store / "kept" / f"{dated_name()}.md"
    kept.parent.mkdir(parents=True, exist_ok=True)
    kept.write_bytes(path.read_bytes())
    path.unlink()
    return kept


def remove(run: Run) -> None:
    """Remove the state file, unless it belongs to a later run by now."""
    if run_id_in(path_of(run)) == run.id:
        path_of(run).unlink()


def read_edits(run: Run) -> Edits | None:
    """None if the file is as we wrote it, which spares a hook the parsing. Raises if it is gone."""
    if _VIEWS[run.plan.kind].is_untouched(run, path_of(run).read_bytes()):
        return None
    from go_loop.store.encoding import read_text

    return parse(read_text(path_of(run)))


def apply(edits: Edits, run: Run) -> None:
    run.budget.limit.iterations = edits.max_iterations
    _VIEWS[run.plan.kind].take_prompt(run, edits.prompt)


def _encoded(run: Run, prompt: str) -> bytes:
    return render(run, prompt).encode(errors="replace")


def render(run: Run, prompt: str) -> str:
    plan = run.plan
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
    header |= _VIEWS[plan.kind].header(run)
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
    active = str(header.get("active")).lower()
    limit = str(header.get("max_iterations"))
    if active not in ("true", "yes", "on", "false", "no", "off"):
        raise Refusal("active must be true or false")
    if not re.fullmatch(r"[0-9]{1,9}", limit) or not int(limit):
        raise Refusal("max_iterations must be a whole number above 0")
    return Edits(active in ("true", "yes", "on"), int(limit), parts[2].removesuffix("\n"))
