"""The `go-loop` command, and its one error boundary."""

import atexit
import gc
import os
import sys
from importlib import import_module

import click

from go_loop import __version__
from go_loop.cli.output import say
from go_loop.engine.errors import ForThePerson, Interrupted, NothingToDo
from go_loop.git.environment import forget_callers_repository
from go_loop.store.failures import explain

_SET_FOR_A_MODEL = ("CLAUDE_CODE_SESSION_ID", "GO_LOOP_HEADLESS")
_MODULES = {
    "running": ("run", "resume", "start", "drive"),
    "watching": ("status", "statusline", "list", "tail"),
    "reporting": ("report", "web"),
    "control": ("cancel", "pause", "skip", "accept", "reopen"),
    "steering": ("add", "tell", "reload"),
    "plans": ("plan", "verify"),
    "reviewing": ("review",),
    "agents": ("agent",),
    "snags": ("snag",),
    "cleaning": ("clean",),
    "demo": ("demo",),
    "setup": ("doctor", "install", "uninstall", "completion"),
}


class Commands(click.Group):
    """Imports only the command that is asked for: a cancel or a status line should be quick."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return [name for names in _MODULES.values() for name in names]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        for module in (module for module, names in _MODULES.items() if cmd_name in names):
            for found in vars(import_module(f"go_loop.cli.{module}")).values():
                if isinstance(found, click.Command) and found.name == cmd_name:
                    return found
        return None


@click.group(
    cls=Commands,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(__version__, prog_name="go-loop")
def cli() -> None:
    """Keep a coding agent working until the work is shown to be done.

    Exit status: 0 done, 1 error, 2 a person must decide, 3 budget spent, 130 cancelled.

    \b
    Example:
      go-loop run plans/auth/prd.json
    """


def main() -> None:
    # Collecting garbage while importing, and again at exit, would take a fifth of a short command.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    forget_callers_repository()
    try:
        sys.exit(cli.main(prog_name="go-loop", standalone_mode=False))
    except click.ClickException as error:
        error.show()
        sys.exit(1)  # click's own 2 would mean "a person must decide"
    except click.Abort:
        sys.exit(130)
    except Interrupted as cancel:
        say(str(cancel), err=True)
        sys.exit(130)
    except NothingToDo as nothing:
        say(str(nothing))
    except ForThePerson as refusal:
        is_a_model = any(name in os.environ for name in _SET_FOR_A_MODEL)
        say(f"go-loop: {refusal.for_a_model if is_a_model else refusal}", err=True)
        sys.exit(1)
    except Exception as error:
        say(f"go-loop: {explain(error)}", err=True)
        sys.exit(1)
