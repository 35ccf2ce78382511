"""Cases and their advice: private files that are written once and never changed."""

import os
import re
from contextlib import suppress
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path

from go_loop.engine.errors import Refusal
from go_loop.engine.plan import Step
from go_loop.engine.progress import Progress
from go_loop.engine.run import Run
from go_loop.store import codec
from go_loop.store.files import timestamp, write_atomic
from go_loop.store.place import locate
from go_loop.store.secrets import secrets_of

MAX_SUMMARY = 4096
MAX_ADVICE = 8192


@dataclass
class Case:
    id: str
    run_id: str
    step_id: str
    commit: str
    kind: str  # "blocked" or "stuck"
    project: str
    opened_at: str
    public: str
    confidential: str


@dataclass
class Advice:
    text: str
    source: str  # "person" or "advisor"
    given_at: str


def _file(run_folder: Path, case_id: str, part: str = "case") -> Path:
    return run_folder / "cases" / f"{case_id}.{part}.json"


def _create(path: Path, record: object) -> bool:
    """Write a file only if it does not exist.

    Of several racing writers exactly one succeeds, since making a hard link never replaces a file.
    """
    draft = path.with_suffix(f".{os.urandom(4).hex()}")
    write_atomic(draft, codec.encode(record), 0o600)
    try:
        os.link(draft, path)
    except FileExistsError:
        return False
    finally:
        draft.unlink()
    return True


def _reason(progress: Progress) -> str:
    return f"Reason: {progress.snag.reason[:1000]}"


def _confidential(run: Run, step: Step) -> str:
    progress = run.steps[step.id]
    failures = [check.failure for check in progress.result.checks if not check.passed]
    feedback = list(dict.fromkeys(progress.feedback + failures))
    parts = [
        _reason(progress),
        "Task: " + "\n".join([step.title, step.description, *step.criteria])[:800],
        f"Attempts: {progress.turns.attempts}",
        "Notes on what was tried: " + " ".join(run.notes)[-600:] if run.notes else "",
        "Last feedback: " + "\n".join(feedback)[-1500:] if feedback else "",
    ]
    return "\n".join(part for part in parts if part)[:MAX_SUMMARY]


def _is_same_snag(case: Case, progress: Progress, commit: str) -> bool:
    """Whether the case is about this snag.

    An agent rewords its reason each time, so sharing half the words is enough.
    """
    was = case.confidential.partition("\nTask: ")[0]
    now = _reason(progress)
    old, new = (set(re.findall(r"\w{4,}", text.lower())) - {"reason"} for text in (was, now))
    is_alike = was == now or 2 * len(old & new) >= max(1, min(len(old), len(new)))
    is_still_stuck = case.kind == "stuck" and case.commit == commit
    return case.kind == progress.snag.kind and (is_alike or is_still_stuck)


def project_of(run: Run) -> str:
    """The name of the project's folder, which is the same from each of its worktrees."""
    tree = Path(run.home if os.path.isdir(run.home) else run.root)
    git_folder = locate(tree).common_dir or tree / ".git"
    return git_folder.parent.name


def open_case(run_folder: Path, run: Run, step: Step, commit: str, name: str) -> tuple[Case, bool]:
    """The case for this snag, and whether it is new. A snag after advice is a new one.

    `name` is how its public summary calls the step, with `{id}` for the step's id.
    """
    progress = run.steps[step.id]
    for case in cases_of(run_folder):
        is_open = case.id in progress.snag.cases and case.id not in progress.snag.advice
        if is_open and _is_same_snag(case, progress, commit):
            return case, False
    identity = repr((run.id, step.id, commit, progress.snag.kind, len(progress.snag.cases)))
    case_id = sha256(identity.encode()).hexdigest()[:10]
    project = project_of(run)
    story = secrets_of(run, run_folder).mask(step.id)
    where = name.format(id=story[:100])
    public = f"{project}: {where} is {progress.snag.kind} (case {case_id})"
    summary = _confidential(run, step)
    case = Case(
        case_id, run.id, step.id, commit, progress.snag.kind, project, timestamp(), public, summary
    )
    is_new = _create(_file(run_folder, case_id), case)
    return codec.decode(Case, _file(run_folder, case_id)), is_new


def cases_of(run_folder: Path) -> list[Case]:
    """A damaged case must not hide the others; `doctor` names it."""
    cases = []
    for file in (run_folder / "cases").glob("*.case.json"):
        with suppress(Refusal):
            cases.append(codec.decode(Case, file))
    return sorted(cases, key=lambda case: case.opened_at)


def advice_on(run_folder: Path, case_id: str) -> Advice | None:
    path = _file(run_folder, case_id, "advice")
    return codec.decode(Advice, path) if path.exists() else None


def give_advice(run_folder: Path, case: Case, text: str, source: str) -> None:
    text = text.strip()
    if not text:
        raise Refusal("The advice is empty. Write what the agent should try.")
    if len(text) > MAX_ADVICE:
        raise Refusal(f"The advice has {len(text):,} characters. Shorten it to {MAX_ADVICE:,}.")
    if not _create(_file(run_folder, case.id, "advice"), Advice(text, source, timestamp())):
        raise Refusal(
            f"Case {case.id} is answered. See the advice with `go-loop snag show {case.id}`."
        )
