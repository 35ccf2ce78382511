"""The two inputs of a decision: what the agent said, and what go-loop then found."""

from dataclasses import dataclass, field

from go_loop.engine.evidence import Check, Commit, SuiteResult


@dataclass
class Turn:
    """What a driver knows of the agent's turn."""

    message: str = ""
    used_tools: bool | None = None  # None where the driver cannot see tool calls
    denied: list[str] = field(default_factory=list)  # each with the flag that would allow it
    counted: bool = True  # False for a look at the work on disk with no turn before it


@dataclass
class Facts:
    fingerprint: str = ""  # of the files; empty where they cannot be watched
    flagged: set[str] = field(default_factory=set)
    objections: list[str] = field(default_factory=list)  # to the PRD, a merge, a protected file
    commits: dict[str, list[Commit]] = field(default_factory=dict)  # by step, for each one claimed
    leftovers: list[str] = field(default_factory=list)
    suite: SuiteResult | None = None  # None where nothing was claimed
    checks: dict[str, list[Check]] = field(default_factory=dict)  # each step's own
    final: list[Check] = field(default_factory=list)
