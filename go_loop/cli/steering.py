"""The commands that change what a run is to do. Each has a slash command that calls it."""

import click

from go_loop.cli.output import json_option, run_here, run_option, show_run
from go_loop.engine.text import one_line
from go_loop.options.flags import Text
from go_loop.runs.lifecycle import steering
from go_loop.runs.naming import answer, answer_on_run


@click.command()
@click.argument("title")
@click.option(
    "--criterion",
    "criteria",
    type=Text(),
    multiple=True,
    help="Something that must hold when it is done. Repeatable.",
)
@click.option("--next", "comes_next", is_flag=True, help="Do it before the stories that wait.")
@run_option
@json_option
def add(
    title: str, criteria: tuple[str, ...], comes_next: bool, run_name: str | None, as_json: bool
) -> None:
    """Add a story to a run. The plan's file stays as it is.

    \b
    Example:
      go-loop add "Round to cents" --criterion "1.005 becomes 1.01" --next
    """
    handle = run_here(run_name)
    step = steering.add(handle, title, [one_line(text) for text in criteria], comes_next)
    where = "and comes next" if comes_next else "at the end"
    show_run(handle.run, answer(handle.run, step, f"is added {where}."), as_json)


@click.command()
@click.argument("words", metavar="TEXT")
@run_option
@json_option
def tell(words: str, run_name: str | None, as_json: bool) -> None:
    """Give your words to each later turn of a run.

    They change no check, budget or permission.

    \b
    Example:
      go-loop tell "Use no floats for money"
    """
    handle = run_here(run_name)
    steering.tell(handle, words)
    show_run(handle.run, answer_on_run(handle.run, "Each later turn gets your words."), as_json)


@click.command()
@run_option
@json_option
def reload(run_name: str | None, as_json: bool) -> None:
    """Adopt the edited plan or goal, and show what changed.

    \b
    Example:
      go-loop reload
    """
    handle = run_here(run_name)
    changes = steering.reload(handle)
    show_run(handle.run, answer_on_run(handle.run, "\n".join(changes)), as_json)
