"""Whether a story was shown to fail before its change, and to pass after it."""

from dataclasses import dataclass, field


@dataclass(repr=False)
class Proof:
    """The proof, or why there is none."""

    proven: bool = False
    reason: str = ""  # why there is no proof, as a sentence
    how: str = ""  # how the old code failed: "failure", "import error", "hang" or "verify"
    tests: list[str] = field(default_factory=list)  # the first of the tests, files or commands
    seconds: float = 0
