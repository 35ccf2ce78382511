"""What go-loop saw for itself."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from go_loop.engine.tags import defused
from go_loop.engine.text import joined


@dataclass(repr=False)
class Check:
    """The result of one command or goal criterion."""

    name: str  # the command, or the criterion in words
    passed: bool
    exit_status: int | None = None  # None for a timeout, and for what is no command
    seconds: float = 0
    output: str = ""  # the useful end of the output, or why a criterion failed
    log: str = ""
    timed_out: bool = False
    tests: int | None = None  # how many ran, where a test runner showed itself
    why: str = ""  # what the exit status does not say, such as which tests failed
    excerpt: str = ""  # the lines of the log that show the failure

    @property
    def outcome(self) -> str:
        if self.timed_out:
            return "timed out"
        if self.passed:
            return "found no tests" if self.tests == 0 else "passed"
        return f"failed with exit status {self.exit_status}" if self.exit_status else "failed"

    @property
    def failure(self) -> str:
        hint = "It may be waiting for input or running in watch mode." if self.timed_out else ""
        log = f"Full log: {self.log}" if self.log else ""
        verdict = joined(" ", f"`{self.name}` {self.outcome}.", self.why)
        return defused(joined("\n", verdict, hint, self.excerpt or self.output, log))

    def as_data(self, *more: str) -> dict[str, object]:
        names = ("passed", "exit_status", *more)
        return {"command": self.name} | {name: getattr(self, name) for name in names}


@dataclass(repr=False, eq=False)
class SuiteResult:
    """A run of the project's tests, compared with the baseline."""

    checks: list[Check] = field(default_factory=list)
    no_tests: bool = False  # the runner itself said that it found none
    failing: list[str] = field(default_factory=list)  # test names, where the runner gives them
    cut_short: bool = False  # a runner gave up at a failure, so other tests did not run
    weakened: list[str] = field(default_factory=list)  # one sentence each, naming file and test
    review: list[str] = field(default_factory=list)  # flaky tests, changed expectations
    remarks: list[str] = field(default_factory=list)  # tolerated failures, opaque commands


@dataclass(repr=False)
class Commit:
    """A commit that may belong to a story."""

    sha: str
    message: str
    files: list[str] = field(default_factory=list)  # those that count as work

    @property
    def subject(self) -> str:
        return self.message.partition("\n")[0]


@dataclass(repr=False, eq=False)
class CriterionVerdict:
    """Whether the work meets one criterion."""

    n: int
    criterion: str
    verdict: Literal["met", "unmet", "unclear"]
    evidence: str = ""  # As "path:line".
    reason: str = ""
    test: str = ""  # The test that is said to show it.
    failed_by: str = ""  # How go-loop saw that test fail before the change, if it did.

    def in_words(self) -> str:
        where = f" ({self.evidence})" if self.evidence else ""
        heading = f"The reviewer finds criterion {self.n} {self.verdict}: {self.criterion}"
        return joined(" - ", heading, self.reason) + where

    def as_data(self) -> dict[str, object]:
        data = asdict(self)
        if not self.test:
            del data["test"], data["failed_by"]
        return data


@dataclass(repr=False, eq=False)
class Evidence:
    """What one source found out about a step's work."""

    source: str  # Its name, under which the JSON and the record have its details.
    label: str = ""  # What the step has earned, such as "proven". Empty if nothing was shown.
    words: str = ""  # For the person: what shows that the step is done, or why nothing does.
    details: dict[str, Any] = field(default_factory=dict)
    problem: str = ""  # A fault of the source itself. It is told once for the whole run.
    judges_criteria: bool = False
    verdicts: list[CriterionVerdict] = field(default_factory=list)
    # The tests that pass now, each with how it failed before the change. These are not stored.
    tests: dict[str, str] = field(default_factory=dict)

    def as_data(self) -> dict[str, Any]:
        if not self.judges_criteria:
            return self.details
        return self.details | {"findings": [verdict.as_data() for verdict in self.verdicts]}


def verdicts_in(evidence: Iterable[Evidence], *wanted: str) -> list[CriterionVerdict]:
    verdicts = [verdict for each in evidence for verdict in each.verdicts]
    return [each for each in verdicts if each.verdict in wanted]


def labels_of(evidence: Iterable[Evidence]) -> list[str]:
    return [each.label for each in evidence if each.label]
