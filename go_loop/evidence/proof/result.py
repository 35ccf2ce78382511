"""Whether a story was shown to fail before its change and to pass after it."""

from dataclasses import dataclass, field

from go_loop.engine.evidence import Evidence
from go_loop.engine.standings import AT_IMPORT
from go_loop.engine.text import some

MOST_TESTS_KEPT = 20
NO_SOURCE = "The story changed nothing but tests, comments or project settings."
NO_TEST = "The story added or changed no test."
NO_COMMAND = "There is no command that runs the story's tests."
NO_SANDBOX = "The old code was not run, since no sandbox holds on this machine."
OUT_OF_TIME = "The time for the proof ran out."
PASSES_ANYWAY = "The story's tests pass on the old code too."
NOT_ITS_TESTS = "What fails on the old code is not one of the story's tests."
ONLY_IMPORTS = "The story's tests fail on the old code only at an import, and test nothing new."
UNSTEADY = "A second run gave another result, so the failure on the old code may be chance."
RUNS_NO_CHANGE = (
    "What fails on the old code runs none of the functions that the story changed: it still "
    "passes when they all throw."
)
_IN_WORDS = {
    "failure": "These tests fail on the old code and pass now",
    AT_IMPORT: "On the old code these tests cannot be imported, and now they pass",
    "hang": "On the old code these tests hang, and now they pass",
    "verify": "This command fails on the old code and passes now",
}


@dataclass
class Proof:
    """The proof, or why there is none."""

    reason: str = ""  # Why there is none, as a sentence.
    how: str = ""  # How the old code failed: a key of `_IN_WORDS`.
    tests: list[str] = field(default_factory=list)  # The tests, the files or the command.
    each_test: dict[str, str] = field(default_factory=dict)  # How each named test failed.
    seconds: float = 0

    @property
    def proven(self) -> bool:
        return bool(self.how)

    def as_evidence(self, source: str) -> Evidence:
        details = {
            "proven": self.proven,
            "reason": self.reason,
            "how": self.how,
            "tests": self.tests[:MOST_TESTS_KEPT],
            "seconds": self.seconds,
        }
        if not self.proven:
            return Evidence(source, words=self.reason, details=details)
        words = f"{_IN_WORDS[self.how]}: {some(self.tests, 5)}."
        return Evidence(source, "proven", words, details, tests=self.each_test)
