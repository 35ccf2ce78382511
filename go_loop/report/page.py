"""A run as one page that needs nothing else, and the list of runs that leads to such pages."""

import time
from base64 import b64encode
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from go_loop.engine import summaries
from go_loop.engine.budget import elapsed
from go_loop.engine.evidence import Check
from go_loop.engine.masking import Secrets
from go_loop.engine.remedies import go_on, ways_to_merge
from go_loop.engine.run import Run
from go_loop.engine.statuses import DONE
from go_loop.engine.text import counted, duration, first_line, printable, shortened, tagged
from go_loop.report.account import Account, Story, account_of, masked_title, with_its_agents_state
from go_loop.report.attempts import timeline
from go_loop.report.needs import needs_of, not_yet_given
from go_loop.runs.handle import RunHandle
from go_loop.runs.kinds import kind_of
from go_loop.store.records import Records
from go_loop.store.secrets import secrets_of, values_around
from go_loop.system.shell import TAIL_BYTES, plain

TEMPLATES = Path(__file__).with_name("templates")
DIFF_LINES = 30_000  # On one page.
MOST_RUNS = 100  # In the list. A live one is never left out.
_MOST_UNFOLDED = 10
_TONES = {
    "good": ("complete", "passed", "proven", "reviewed", "met", "tested", "read"),
    "bad": (
        "blocked",
        "stuck",
        "snag",
        "open case",
        "lost files",
        "private files",
        "unmet",
        "disputed",
        "broken",
        "damaged",
    ),
    "warn": (
        "unproven",
        "waiver",
        "sent back",
        "unclear",
        "unfinished",
        "out_of_budget",
        "paused",
        "reopened",
        "advised",
    ),
    "live": ("running", "under way"),
}


def run_page(handle: RunHandle, now: float, is_live: bool = False) -> str:
    """The page of one run.

    It may be shared, so it leaves out the confidential reasons for snags.
    """
    account = account_of(handle.records, handle.run, now, DIFF_LINES)
    run = account.run
    for story in account.stories.values():
        _withhold_snags(story)
    needs = needs_of(account)
    # Only a long tail of things to check is folded away.
    shown = max(_MOST_UNFOLDED, sum(need.kinds != ["to check"] for need in needs))
    return _render(
        "run.html",
        is_live=is_live,
        account=account,
        run=run,
        reason=_reason_to_show(run),
        written_at=time.strftime("%Y-%m-%d %H:%M %Z", time.localtime(now)),
        needs=needs[:shown],
        folded_needs=needs[shown:],
        done=len(run.having(*DONE)),
        commits=summaries.commit_count(run),
        seconds=elapsed(run, now),
        evidence=summaries.evidence_counts(run),
        next_steps=not_yet_given((*go_on(run), *ways_to_merge(run)), needs),
        timeline=timeline(account.attempts),
        anchors={step.id: f"story-{n}" for n, step in enumerate(run.plan.steps, 1)},
        most_files=max(10, 2000 // max(1, summaries.commit_count(run))),
        output_of=lambda check: _output_of(handle, account, check),
    )


def list_page(records: Records, runs: list[Run], agents: list[dict[str, Any]], now: float) -> str:
    unread = {record.parent.name for record in records.store.glob("runs/*/run.json")}
    unread -= {run.id for run in runs}
    # Not by their last change, by which two live runs would keep swapping places.
    in_order = sorted(runs, key=lambda run: (run.started_at, run.id), reverse=True)
    runs = in_order[:MOST_RUNS] + [run for run in in_order[MOST_RUNS:] if run.running]
    around = values_around(str(records.place.root))
    secrets = {run.id: secrets_of(run, records.folder(run.id), around) for run in runs}
    rows = []
    for run in map(with_its_agents_state, runs):
        active = run.having("active") if run.running and kind_of(run).stories(run) else []
        title = masked_title(run, secrets[run.id])
        steps = secrets[run.id].mask_all(active)
        rows.append((run, title, steps, " · ".join(summaries.figures(run, now))))
    with_no_run = Secrets(frozenset(around))
    agents = [secrets.get(each.get("run_id", ""), with_no_run).mask_all(each) for each in agents]
    titles = {run.id: title for run, title, _, _ in rows}
    for agent in agents:
        agent["task"] = titles.get(agent.get("run_id", ""), agent.get("task", ""))
    return _render(
        "list.html",
        is_live=True,
        project=records.place.root.name,
        rows=rows,
        agents=agents,
        damaged=sorted(unread),
        left_out=len(in_order) - len(runs),
    )


def is_a_page(file: Path) -> bool:
    """Whether go-loop wrote this file, in any version."""
    with open(file, "rb") as opened:
        start = opened.read(100_000)
    return start.startswith(b"<!doctype html>") and " · go-loop</title>".encode() in start


def _reason_to_show(run: Run) -> str:
    has_case = any(progress.snag.cases for progress in run.steps.values())
    if run.status != "blocked" or run.ending.reason_is_ours or not has_case:
        return run.reason
    return (
        "The reason is withheld from this page, since it may be confidential. "
        f"`go-loop report {run.id}` shows it."
    )


def _withhold_snags(story: Story) -> None:
    snags = [a for a in story.attempts if a.outcome == "snag" or a.said_blocked]
    if story.last_words in (attempt.said for attempt in snags):
        story.last_words = ""
    for attempt in snags:
        attempt.said = ""
        attempt.feedback = []


def _output_of(handle: RunHandle, account: Account, check: Check) -> str:
    """A check that passed has its output only in its log."""
    log = handle.folder / "checks" / Path(check.log).name
    is_one_cut_line = len(check.output) > TAIL_BYTES // 2 and "\n" not in check.output
    if not log.is_file() or (check.output and not is_one_cut_line):
        return check.output
    with open(log, "rb") as file:
        # More is read than is shown, so that a secret at the cut is masked whole.
        file.seek(max(0, log.stat().st_size - 3 * TAIL_BYTES))
        text = account.secrets.mask(plain(file.read()).rstrip())
    if len(text) <= TAIL_BYTES:
        return text
    return text[-TAIL_BYTES:].split("\n", 1)[-1]


def _tone(word: str) -> str:
    return next((tone for tone, words in _TONES.items() if word in words), "plain")


def _as_text(value: object) -> object:
    """Jinja escapes markup. This drops the codes that would reorder the text around them."""
    return printable(value) if type(value) is str else value


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(TEMPLATES),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=_as_text,
    )
    helpers = (counted, duration, first_line, shortened, tagged)
    environment.filters |= {helper.__name__: helper for helper in helpers} | {"tone": _tone}
    script = (TEMPLATES / "page.js").read_bytes()
    environment.globals |= {
        "style": Markup((TEMPLATES / "page.css").read_bytes().decode()),
        "script": Markup(script.decode()),
        "script_hash": b64encode(sha256(script).digest()).decode(),
    }
    return environment


def _render(template: str, **values: object) -> str:
    return _environment().get_template(template).render(values)
