"""The commands that tell a run's story: as Markdown, as a page, and live."""

import time
from contextlib import suppress
from pathlib import Path

import click

from go_loop.agents import roster
from go_loop.cli.output import json_option, records_here, say, show
from go_loop.engine.errors import Refusal
from go_loop.engine.report import details
from go_loop.report.account import account_of
from go_loop.report.markdown import markdown
from go_loop.report.page import is_a_page, run_page
from go_loop.report.pull_request import pull_request
from go_loop.report.server import Server
from go_loop.runs import lookup
from go_loop.runs.handle import RunHandle

STANDARD_OUTPUT = Path("-")


def _refuse_to_overwrite(
    _context: click.Context, _option: object, page: Path | None
) -> Path | None:
    """Only an earlier page may be replaced."""
    if not page or page == STANDARD_OUTPUT:
        return page
    try:
        is_theirs = page.is_file() and page.stat().st_size and not is_a_page(page)
    except OSError as error:
        raise Refusal(f"{page} cannot be read: {error.strerror}. Name another file.") from error
    if is_theirs:
        raise Refusal(f"{page} exists, and is no page of go-loop's. Name another file.")
    return page


html_option = click.option(
    "--html",
    "page",
    metavar="FILE",
    type=click.Path(dir_okay=False, resolve_path=True, allow_dash=True, path_type=Path),
    callback=_refuse_to_overwrite,
    help="Write the report as one self-contained page.",
)


def write_page(handle: RunHandle, page: Path) -> None:
    content = run_page(handle, time.time()).encode(errors="replace")
    if page == STANDARD_OUTPUT:
        click.echo(content, nl=False)
        return
    try:
        page.write_bytes(content)
    except OSError as error:
        raise Refusal(f"{page} cannot be written: {error.strerror}. Name another file.") from error
    say(f"Wrote {page}", err=True)


def _find(name: str | None) -> RunHandle:
    """Unlike the commands that steer a run, this also takes a background agent's."""
    records = records_here()
    here = str(records.place.root)
    for run in lookup.all_runs(records):
        agent = run.holder.name if run.holder.driver == "agent" else None
        names = (run.id, run.plan.name, agent)
        trees = (run.root, run.tree, run.home)
        is_wanted = name in names if name else here in trees
        if is_wanted:
            return RunHandle(records, run)
    if name and name in roster.names():  # It works in another repository.
        elsewhere = roster.load(name)
        return RunHandle(elsewhere.records, lookup.as_it_stands(elsewhere.run()))
    return RunHandle(records, lookup.find(records, name))


@click.command()
@click.argument("run_id", metavar="[RUN]", required=False)
@click.option("--pr", "is_short", is_flag=True, help="Print the short form, for a pull request.")
@html_option
@json_option
def report(run_id: str | None, is_short: bool, page: Path | None, as_json: bool) -> None:
    """Describe a run and its branch in Markdown.

    RUN is a run's id, a plan's name or an agent's name. The default is the newest run.

    \b
    Example:
      go-loop report --pr > pr.md
      go-loop report --html report.html
    """
    if is_short and as_json:
        raise Refusal("--pr prints Markdown, and --json prints JSON. Give only one of them.")
    if page == STANDARD_OUTPUT and (is_short or as_json):
        raise Refusal("With --html - the page is the output. Name a file, or drop --pr and --json.")
    handle = _find(run_id)
    if page:
        write_page(handle, page)
    if as_json:
        show(details(handle.run, time.time()), "", as_json)
    elif is_short:
        say(pull_request(account_of(handle.records, handle.run, time.time())))
    elif not page:
        say(markdown(account_of(handle.records, handle.run, time.time())))


@click.command()
@click.option("--port", type=click.IntRange(0, 65535), default=0, help="Default: any free one.")
def web(port: int) -> None:
    """Watch this repository's runs in a browser.

    The pages are read-only, and only the address that is printed opens them.

    \b
    Example:
      go-loop web
    """
    with Server(records_here(), port) as server, suppress(KeyboardInterrupt):
        say(server.url)
        say("Open that address in a browser on this machine. Ctrl-C stops serving.", err=True)
        server.serve_forever()
