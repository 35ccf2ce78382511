"""The person's own command: the prompt on standard input, the reply on standard output."""

from dataclasses import dataclass

from go_loop.backends.backend import Backend, Outcome, crashed
from go_loop.backends.permissions import Rules
from go_loop.engine.errors import Refusal
from go_loop.engine.run import Run
from go_loop.engine.settings import Settings
from go_loop.engine.turn import Turn
from go_loop.system.child import Job, run_with_input


@dataclass
class Command(Backend):
    command: str

    def check_settings(self, settings: Settings) -> None:
        if settings.max_usd:
            raise Refusal(
                "An --agent-cmd reports no cost, so max_usd cannot be enforced. Drop one of them."
            )

    def describe(self, run: Run, rules: Rules) -> str:
        return f"Agent: {self.command} (its permissions are its own business)"

    def take_turn(self, job: Job, run: Run, rules: Rules) -> Outcome:
        return self.ask(job)

    def review(self, job: Job, schema: dict[str, object]) -> Outcome:
        return self.ask(job)

    def ask(self, job: Job) -> Outcome:
        reply = run_with_input(["/bin/sh", "-c", self.command], job)
        if reply.exit_status is None:
            return Outcome(overdue=True)
        if reply.exit_status:
            return crashed(reply.failure(reply.errors or reply.output))
        return Outcome(Turn(reply.output))
