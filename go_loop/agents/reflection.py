"""Having a model distil an agent's latest run into its notes."""

import tempfile
import time
from contextlib import nullcontext
from pathlib import Path

from go_loop.agents import roster
from go_loop.backends.registry import backend_for
from go_loop.engine.errors import Refusal
from go_loop.engine.run import Run
from go_loop.engine.summaries import summary
from go_loop.runs.lookup import all_runs
from go_loop.store import event_log
from go_loop.store.place import locate
from go_loop.store.records import Records
from go_loop.system.child import Job
from go_loop.system.stopping import never
from go_loop.workspaces import notes

REFLECT_SECONDS = 600


def reflect(name: str, folder: Path) -> Path:
    """One model pass over the latest run that used this workspace. Returns the backup's folder."""
    starts = roster.history(name) if roster.history_file(name).exists() else []
    homes = [Path(row["home"]) for row in starts if "home" in row]
    stores = [Records(locate(each)) for each in (*homes[-1:], folder)]
    found = [(s, run) for s in stores for run in all_runs(s) if run.settings.workspace == name]
    if not found:
        raise Refusal(f"No run has used workspace {name}, so there is nothing to learn from.")
    records, run = max(found, key=lambda each: each[1].updated_at)
    happened, _ = event_log.read(records.folder(run.id))
    texts = [str(event.get("text")) for event in happened if event.get("kind") != "tool"]
    account = "\n".join([run.plan.title, summary(run, time.time()), *texts, *run.notes])[-30_000:]
    logs = records.folder(run.id) / "turns" / "reflect"
    with roster.load(name).in_its_environment() if name in roster.names() else nullcontext():
        return notes.reflect(name, Path(run.home), account, lambda prompt: _ask(run, prompt, logs))


def _ask(run: Run, prompt: str, logs: Path) -> str:
    with tempfile.TemporaryDirectory() as folder:
        job = Job(prompt, Path(folder), logs, REFLECT_SECONDS, never, run.settings.model)
        outcome = backend_for(run.settings).ask(job)
    if outcome.problem:
        raise Refusal(f"The model gave no answer: {outcome.problem}. Nothing changed.")
    return outcome.turn.message
