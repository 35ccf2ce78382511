"""What the suite was at the start of a step. All paths in it are relative to the working tree."""

import json
import zlib
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from go_loop.engine.errors import Refusal
from go_loop.store.files import write_atomic

VERSION = 1
JUNIT = "JUnit"  # in place of a language, for results that came from a JUnit XML file
MOST_RESULTS = 100_000  # of one command
MOST_NAME = 300  # characters


def bounded(name: str) -> str:
    """A name of limited length, which still differs from other long names."""
    if len(name) <= MOST_NAME:
        return name
    return f"{name[: MOST_NAME - 9]}…{zlib.crc32(name.encode(errors='replace')):08x}"


class ReportedTest(NamedTuple):
    language: str  # not the runner, so that a move from jest to vitest loses nothing
    file: str
    name: str  # empty for a file or package that did not load
    status: str  # passed, failed, skipped or "expected to fail"

    @property
    def label(self) -> str:
        return "::".join(filter(None, (self.file, self.name)))

    @property
    def ran(self) -> bool:
        return bool(self.name) and self.status in ("passed", "failed")


@dataclass
class CommandRun:
    command: str
    succeeded: bool  # It exited 0, or failed only to say that it found no tests.
    outcomes: list[ReportedTest]
    counts: dict[str, int]  # tests that ran, for each language whose runner showed itself
    steps: list[str]  # the lines of the scripts and make targets behind the command
    cut_short: bool = False

    @property
    def failing(self) -> list[ReportedTest]:
        return [outcome for outcome in self.outcomes if outcome.status == "failed"]


@dataclass
class Baseline:
    runs: list[CommandRun] = field(default_factory=list)
    sources: dict[str, str] = field(default_factory=dict)  # the text of each test file
    other_checks: dict[str, list[str]] = field(default_factory=dict)  # the steps behind each
    programs: dict[str, str] = field(default_factory=dict)  # the text of those that checks run
    project_checks: dict[str, list[str]] = field(default_factory=dict)  # the steps behind each

    @property
    def outcomes(self) -> list[ReportedTest]:
        return [outcome for run in self.runs for outcome in run.outcomes]


def save_baseline(path: Path, baseline: Baseline) -> None:
    runs = [vars(run) for run in baseline.runs]
    write_atomic(path, json.dumps({**vars(baseline), "version": VERSION, "runs": runs}))


def load_baseline(path: Path) -> Baseline:
    try:
        data = json.loads(path.read_bytes())
        if data["version"] != VERSION:
            raise ValueError(f"its version is {data['version']}, not {VERSION}")
        runs = []
        for run in data["runs"]:
            outcomes = [ReportedTest(*map(bounded, row)) for row in run["outcomes"]]
            runs.append(CommandRun(**{**run, "outcomes": outcomes}))
        other_checks = dict(data.get("other_checks", {}))
        programs = dict(data.get("programs", {}))
        project_checks = dict(data.get("project_checks", {}))
        return Baseline(runs, dict(data["sources"]), other_checks, programs, project_checks)
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise Refusal(
            f"The test baseline {path} is missing or damaged ({error}). Start a new run."
        ) from error
