"""The commands for cases and advice."""

import shlex
import sys
from typing import Any

import click

from go_loop.agents.cases import after_advice, all_cases, find_case
from go_loop.cli.output import json_option, records_here, show
from go_loop.cli.terminal import console, table
from go_loop.engine.errors import Refusal
from go_loop.engine.run import Run
from go_loop.engine.text import first_line, shortened, tagged
from go_loop.runs import lookup
from go_loop.runs.handle import RunHandle
from go_loop.runs.kinds import kind_of
from go_loop.runs.loop import advisor
from go_loop.snags.cases import MAX_ADVICE, Case, advice_on


def _public(handle: RunHandle, case: Case) -> dict[str, Any]:
    return {
        "id": case.id,
        "status": advisor.status_of(handle, case),
        "kind": case.kind,
        "project": case.project,
        "run_id": case.run_id,
        "story_id": case.step_id,
        "commit": case.commit,
        "opened_at": case.opened_at,
        "summary": case.public,
    }


@click.group()
def snag() -> None:
    """See and answer the cases of stuck loops.

    \b
    Example:
      go-loop snag list
    """


@snag.command("list")
@json_option
def list_cases(as_json: bool) -> None:
    """List cases. Their confidential reasons show only in a terminal.

    \b
    Example:
      go-loop snag list --json
    """
    cases = list(all_cases(records_here()))
    rows = [_public(*found) for found in cases]
    if as_json or not rows:
        return show(rows, "There are no cases.", as_json)
    cells = (
        (case.id, row["status"], case.opened_at[:10], _about(handle.run, case))
        for row, (handle, case) in zip(rows, cases, strict=True)
    )
    return console().print(table(("Case", "Status", "Opened", "About"), cells))


def _about(run: Run, case: Case) -> str:
    """What a case is about.

    Piped output may end up in a shared log, so it gets the public summary.
    """
    if not sys.stdout.isatty():
        return case.public
    title = run.step(case.step_id).title if case.step_id in run.steps else ""
    story = f"story {tagged(case.step_id)} " if kind_of(run).stories(run) else ""
    reason = shortened(first_line(case.confidential).removeprefix("Reason: "), 200)
    return f"{case.project}: {story}{shortened(title, 60)}\n{case.kind}: {reason}"


@snag.command("show")
@click.argument("case_id", metavar="ID")
@json_option
def show_case(case_id: str, as_json: bool) -> None:
    """Show a case whole, with its advice.

    \b
    Example:
      go-loop snag show 3fa9c01b7e
    """
    handle, case = find_case(records_here(), case_id)
    data = _public(handle, case)
    advice = advice_on(handle.folder, case.id)
    lines = [f"{case.public}: {data['status']}", case.confidential]
    lines += [f"Advice from the {advice.source}: {advice.text}"] if advice else []
    data |= {"confidential": case.confidential, "advice": advice and advice.text}
    show(data, "\n".join(lines), as_json)


@snag.command()
@click.argument("case_id", metavar="ID")
@click.argument("misplaced", metavar="", nargs=-1)
@json_option
def advise(case_id: str, misplaced: tuple[str, ...], as_json: bool) -> None:
    """Answer a case, with the text on standard input.

    \b
    Example:
      echo 'The key is in .env.test' | go-loop snag advise 3fa9c01b7e
    """
    handle, case = find_case(records_here(), case_id)
    lookup.refuse_own_agent(handle.run, "advise this run")
    if misplaced:
        raise Refusal(
            "Nothing was sent. Advice goes on standard input, where other users of this machine "
            f"cannot see it:\n  echo {shlex.quote(' '.join(misplaced))} | go-loop snag advise "
            f"{case.id}"
        )
    if sys.stdin.isatty():
        click.echo("Type your advice, then Ctrl-D.", err=True)
    text = sys.stdin.buffer.read(8 * MAX_ADVICE).decode(errors="replace")
    advisor.advise(handle, case, text, "person")
    show(_public(handle, case), after_advice(handle.run), as_json)
