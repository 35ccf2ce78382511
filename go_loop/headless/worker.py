"""One iteration of one step: let the agent work, weather its troubles, have the work judged."""

import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

from go_loop.backends.profile import Profile
from go_loop.engine.budget import charge, outage_wait, seconds_left
from go_loop.engine.errors import Interrupted
from go_loop.engine.facts import Facts, Turn
from go_loop.engine.plan import Step
from go_loop.engine.run import Run
from go_loop.engine.text import duration
from go_loop.engine.transitions import end, refund_turn
from go_loop.headless import landing, worker_trees
from go_loop.headless.agent import Outcome, take_turn
from go_loop.runs import iteration, plan_file
from go_loop.runs.suite import shell_for
from go_loop.runs.transaction import edit, edit_as_holder, end_run
from go_loop.runs.waiting import watcher
from go_loop.store.records import Records
from go_loop.system.stopping import Stop

MOST_CRASHES = 3


@dataclass
class Worker:
    records: Records
    mine: Run
    profile: Profile
    told_to_stop: Stop
    one_at_a_time: threading.Lock = field(default_factory=threading.Lock)

    def iterate(self, run: Run, step: Step, usd: float) -> float:
        """Returns the seconds to wait before another turn, after an outage."""
        stop = watcher(self.records, run, self.told_to_stop, step.id)

        def agent_must_stop() -> bool:
            return stop() or seconds_left(run, time.time()) <= 0

        with suppress(Interrupted):
            if run.steps[step.id].tree:
                run = worker_trees.prepare(self.records, run, step, stop)
            outcome = take_turn(self.records, run, step, self.profile, usd, agent_must_stop)
            self._account(step, outcome, usd)
            if stop():
                return 0
            is_a_tick = run.holder.driver == "agent"
            if outcome.trouble == "outage" and outcome.usage.tokens and is_a_tick:
                self.judge(step, Turn(counted=False), stop)  # it worked, so it counts
            if outcome.trouble in ("fatal", "outage"):
                return self._weather(step, outcome)
            self._note_trouble(step, outcome)
            run = self.judge(step, outcome.turn, stop)
            if step in run.having("active") and run.steps[step.id].crashes >= MOST_CRASHES:
                cause = f"the agent failed {MOST_CRASHES} times in a row, with {outcome.cause}"
                end_run(self.records, self.mine, "blocked", cause)
        return 0

    def _account(self, step: Step, outcome: Outcome, allowance: float) -> None:
        with edit(self.records, self.mine.id) as run:
            charge(run, outcome.usage, allowance)
            if progress := run.steps.get(step.id):
                progress.crashes = progress.crashes + 1 if outcome.trouble == "crash" else 0

    def _weather(self, step: Step, outcome: Outcome) -> float:
        with edit_as_holder(self.records, self.mine) as run:
            now = time.time()
            refund_turn(run, step, now)
            seconds = (
                outage_wait(run, run.steps[step.id], now, outcome.resets_at)
                if outcome.trouble == "outage"
                else None
            )
            if seconds is None:
                advice = " Log in with `claude`, then resume." * (outcome.trouble == "fatal")
                end(run, "blocked", f"the API failed, with {outcome.cause}{advice}", now)
            else:
                run.tell("waiting", f"trying again in {duration(seconds)}, after {outcome.cause}")
        return seconds or 0

    def _note_trouble(self, step: Step, outcome: Outcome) -> None:
        texts = {
            "crash": f"the agent failed with {outcome.cause}",
            "overdue": "the agent ran out of time (--iteration-timeout, --max-minutes)",
        }
        if outcome.trouble:
            text = f"{texts[outcome.trouble]}; judging the work on disk"
            self.records.tell(self.mine.id, "remark", text, step.id)

    def judge(self, step: Step, turn: Turn, stop: Stop) -> Run:
        with self.one_at_a_time:
            run, facts = self._judge_and_land(step, turn, stop)
        return iteration.see_to_snag(self.records, run, step, facts, stop)

    def _judge_and_land(self, step: Step, turn: Turn, stop: Stop) -> tuple[Run, Facts]:
        with edit_as_holder(self.records, self.mine) as run:
            tree, facts = run.steps[step.id].tree, Facts()
        if not tree:
            return iteration.judge(self.records, run, step, turn, stop, facts), facts
        hidden = worker_trees.agents_ignored_files(run, step)
        flagged, objections = plan_file.inspect(self.records, run, tree)
        if step.id in flagged and not objections:
            facts.objections = landing.merge_in(run, step, shell_for(self.records, run, stop))
        try:
            run = iteration.judge(
                self.records, run, step, turn, stop, facts, partial(landing.land, step)
            )
        except landing.BranchMoved:
            return self._judge_and_land(step, turn, stop)
        worker_trees.clear_away(self.records, run, step, hidden)
        return run, facts
