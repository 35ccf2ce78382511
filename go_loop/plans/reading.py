"""What reading a task, a PRD or a goal gives."""

from dataclasses import dataclass, field

from go_loop.engine.plan import Plan


@dataclass
class Reading:
    plan: Plan
    done: set[str] = field(default_factory=set)
    skipped: set[str] = field(default_factory=set)  # cancelled and deferred too; never also done
