"""Showing a headless run in the terminal: its events, above a status line that updates."""

import sys
import time
from contextlib import nullcontext, suppress

from rich.console import Console
from rich.live import Live
from rich.text import Text

from go_loop.cli.output import show
from go_loop.cli.terminal import console, event_line
from go_loop.engine.budget import elapsed
from go_loop.engine.events import FOR_THE_LOG, Event
from go_loop.engine.order import current
from go_loop.engine.position import position
from go_loop.engine.report import details
from go_loop.engine.run import Run
from go_loop.engine.summaries import summary
from go_loop.engine.text import duration, joined, printable, tagged
from go_loop.headless.runner import Runner
from go_loop.runs.handle import RunHandle
from go_loop.runs.lifecycle.finish import once_summary
from go_loop.store.records import Records
from go_loop.system.notify import bell
from go_loop.system.stopping import on_signals

EXIT_STATUS = {"complete": 0, "paused": 2, "blocked": 2, "stuck": 2, "out_of_budget": 3}


class Screen:
    def __init__(self, records: Records, as_json: bool = False) -> None:
        self.records = records
        self.as_json = as_json
        self.console = Console(stderr=True, highlight=False) if as_json else console()
        self.run: Run | None = None
        self.tool = ""
        self.last_step = ""
        self.told: set[str] = set()  # The ending does not repeat these lines.
        self.tokens: dict[str, int] = {}  # of the turns under way
        records.listener = self._print

    def _print(self, event: Event) -> None:
        kind = event["kind"]
        step = str(event["step"])
        if kind in ("check_started", "activity"):
            self.tool = self._with_its_story(event)
            return
        if kind == "tool":
            self.tool = self._with_its_story(event)
            self.tokens[step] = int(str(event.get("tokens", 0)))
        elif self.run:
            self.run = self.records.peek(self.run.id)
            self.tool = ""
            self.tokens.pop(step, None)
        self.last_step = step or self.last_step
        if self._is_shown(str(kind)):
            if kind != "tool":
                self.told.add(str(event["text"]))
            with suppress(OSError, SystemExit):  # rich exits on a closed pipe; the run goes on
                self.console.print(event_line(event), soft_wrap=True)

    def _with_its_story(self, event: Event) -> str:
        """The line has room for only one worker's activity, so it says whose."""
        has_workers = self.run and self.run.settings.jobs > 1
        story = tagged(str(event["step"])) if has_workers and event["step"] else ""
        return joined(" ", story, str(event["text"]))

    def _is_shown(self, kind: str) -> bool:
        if kind == "tool":  # In a terminal, the moving line has it.
            return not self.console.is_interactive
        if kind == "parked":  # With nothing else to do the run ends, and that gives the reason.
            return bool(self.run and current(self.run))
        return kind not in FOR_THE_LOG

    def __rich__(self) -> Text:
        if not self.run:
            return Text()
        run = self.run
        tokens = run.budget.spent.tokens + sum(self.tokens.copy().values())
        active = run.having("active")
        parts = [position(run, active[0] if len(active) == 1 else None)]
        parts.append(duration(elapsed(run, time.time())))
        if tokens:
            parts += [f"{tokens:,} tokens", f"${run.budget.spent.usd:.2f}"]
        parts.append(printable(self.tool))
        return Text(" · ".join(filter(None, parts)), "cyan", no_wrap=True, overflow="ellipsis")

    def drive(self, handle: RunHandle) -> int:
        """Run to the end, and return the exit status."""
        self.run = handle.run
        is_live = self.console.is_interactive
        with Live(self, console=self.console, transient=True) if is_live else nullcontext():
            run = Runner(handle, on_signals()).to_the_end()
        ending = summary(run, time.time(), self.told)
        text = "\n".join([*once_summary(run, self.last_step), ending])
        show(details(run, time.time()), text, self.as_json)
        if sys.stderr.isatty():
            print(bell(), end="", file=sys.stderr, flush=True)
        return EXIT_STATUS.get(run.status, 130)
