"""The merge queue of --jobs: stories that wait together are checked together, and land together.

If a batch does not pass, each half is tried, down to single stories. So the branch is never red,
and only a story that was checked alone is sent back.
"""

import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from go_loop.engine import events
from go_loop.engine.errors import Interrupted
from go_loop.engine.order import remaining
from go_loop.engine.plan import Step
from go_loop.engine.run import Run
from go_loop.engine.turn import Turn
from go_loop.engine.verdict import passes
from go_loop.gates.evidence import gather_free_evidence
from go_loop.gates.gate import Claim
from go_loop.gates.registry import ask_gates
from go_loop.gates.sharing import may_lose_tests
from go_loop.gates.workbench import Gathered, Workbench
from go_loop.git import repository as git
from go_loop.headless import landing, worker_trees
from go_loop.runs.handle import RunHandle
from go_loop.runs.loop.judge import Judgement, judge, read_claim, record, workbench_for
from go_loop.runs.plan import plan_file
from go_loop.runs.plan.commits import is_claimed
from go_loop.runs.sites import site_of
from go_loop.system.stopping import Stop, wait

GATHERING = 0.25  # How long a story waits for others to join it, as a share of a check's time.
LEAST_GATHERING_SECONDS = 0.5  # A batch also saves merges, however quick the checks are.
QUEUED = "waiting in the merge queue"


@dataclass(eq=False)
class Entry:
    step: Step
    turn: Turn
    stop: Stop
    gathered: Gathered = field(default_factory=dict)
    may_share: bool = False
    early: Judgement | None = None  # From before it joined the queue.
    outcome: Judgement | None = None


@dataclass
class MergeQueue:
    handle: RunHandle
    stop: Stop
    check_seconds: float = 0
    _waiting: list[Entry] = field(default_factory=list)
    _serving: threading.Lock = field(default_factory=threading.Lock)
    _branch: threading.Lock = field(default_factory=threading.Lock)  # Held to merge or to land.

    def submit(self, entry: Entry) -> Judgement:
        """Queue a story. Whichever worker gets the lock checks and lands all that are waiting."""
        if landing.has_landed(self.handle.peek(), entry.step):
            self._tell([entry], QUEUED)
            with self._serving:
                return self._credit_landed(entry)
        self._gather_evidence(entry)
        self._tell([entry], QUEUED)
        self._waiting.append(entry)
        try:
            with self._serving:
                if not entry.outcome:
                    self._wait_for_company()
                    self._settle([each for each in self._waiting.copy() if not each.outcome])
        finally:
            self._waiting.remove(entry)
        if not entry.outcome:
            raise Interrupted
        return entry.outcome

    def _tell(self, entries: list[Entry], activity: str) -> None:
        for entry in entries:
            self.handle.announce(events.activity(entry.step.id, activity))

    def _credit_landed(self, entry: Entry) -> Judgement:
        """Judge a story that is on the run's branch already. The checks run on that branch."""
        run = self.handle.peek()
        tree = worker_trees.prepare_queue_tree(self.handle, self.stop)
        with self._branch:
            landing.merge_together(run, [], tree, self.stop)
        bench = self._batch_bench(run, [entry.step], tree)
        judgement = judge(self.handle, self._claim(entry, bench))
        with self._branch:
            if judgement.passed:
                landing.mark_landed(self.handle, [entry.step])
            elif not all(check.passed for check in judgement.verdicts[0].result.checks):
                landing.merge_in(run, entry.step, entry.stop)  # So that its agent sees the failure.
        record(self.handle, judgement)
        return judgement

    def _batch_bench(self, run: Run, steps: list[Step], tree: Path) -> Workbench:
        bench = workbench_for(self.handle, None, self.stop, tree, batch=steps)
        bench.env |= run.steps[steps[0].id].worktree.env  # That worker's agent is not running now.
        return bench

    def _claim(self, entry: Entry, batch: Workbench | None = None) -> Claim:
        """Outside a batch, a claimed story first gets the run's branch merged in."""
        run = self.handle.peek()
        step = entry.step
        objections = []
        if entry.stop():
            raise Interrupted
        if not batch:
            site = site_of(run, step)
            commits = []
            found = plan_file.inspect(self.handle, str(site.tree))
            if step.has_no_mark:
                commits = site.own_commits(git.head(site.tree))
            if is_claimed(step, entry.turn, found.marked, commits) and not found.objections:
                with self._branch:
                    objections = landing.merge_in(run, step, entry.stop)
        bench = workbench_for(self.handle, step, entry.stop)
        bench.batch = batch
        bench.gathered = entry.gathered
        return read_claim(self.handle, bench, step, entry.turn, objections)

    def _gather_evidence(self, entry: Entry) -> None:
        """Evidence takes long, so each worker gets its own before it queues."""
        claim = self._claim(entry)
        if not passes(claim.run, claim.turn, ask_gates(claim, run_checks=False)):
            return
        entry.may_share = not may_lose_tests(claim)
        needs_paid_evidence = gather_free_evidence(claim)
        if needs_paid_evidence:  # The checks come first, so that nothing is paid for in vain.
            entry.early = judge(self.handle, claim)
            entry.may_share = entry.may_share and entry.early.passed

    def _wait_for_company(self) -> None:
        at_work = len(self.handle.peek().having("active"))
        until = time.monotonic() + max(LEAST_GATHERING_SECONDS, GATHERING * self.check_seconds)
        while time.monotonic() < until and len(self._waiting) < at_work:
            wait(0.01, self.stop)

    def _settle(self, entries: list[Entry]) -> None:
        batch = [entry for entry in entries if entry.may_share and not entry.stop()]
        run = self.handle.peek()
        if run.settings.verify_final:  # The --verify-final commands run only on the last claim.
            batch = batch[: len(remaining(run)) - 1]
        if len(batch) > 1 and not self._land_together(run, batch):
            self._tell(batch, QUEUED)
            self._settle(batch[: len(batch) // 2])
            self._settle(batch[len(batch) // 2 :])
        for entry in entries:
            if not entry.outcome:
                with suppress(Interrupted):
                    self._settle_alone(entry)

    def _land_together(self, run: Run, batch: list[Entry]) -> bool:
        tree = worker_trees.prepare_queue_tree(self.handle, self.stop)
        with self._branch:
            steps = landing.merge_together(run, [entry.step for entry in batch], tree, self.stop)
        if len(steps) < 2:
            return False
        batch = [entry for entry in batch if entry.step in steps]
        judgements = []
        bench = self._batch_bench(run, steps, tree)
        with suppress(Interrupted):  # As when the person skips one of them.
            for entry in batch:
                judgements.append(judge(self.handle, self._claim(entry, bench)))
                if not judgements[-1].passed:
                    return False
            with landing.noting_batch(self.handle, steps, tree):
                has_landed = self._land(batch, tree)
            if has_landed:
                for entry, judgement in zip(batch, judgements, strict=True):
                    self._record(entry, judgement)
                return True
        return False

    def _settle_alone(self, entry: Entry) -> None:
        while True:  # It goes round again if the person commits while the merge is checked.
            self._tell([entry], "merging the run's branch into its own")
            claim = self._claim(entry)
            if entry.early and _still_holds(entry.early, claim):
                judgement = entry.early
            else:
                judgement = judge(self.handle, claim)
            if not judgement.passed or self._land([entry], claim.bench.tree):
                return self._record(entry, judgement)

    def _land(self, entries: list[Entry], tree: Path) -> bool:
        def stop() -> bool:
            return any(entry.stop() for entry in entries)

        self._tell(entries, "landing on the run's branch")
        with self._branch:
            return landing.land(self.handle, [entry.step for entry in entries], tree, stop)

    def _record(self, entry: Entry, judgement: Judgement) -> None:
        self.check_seconds = sum(check.seconds for check in judgement.verdicts[0].result.checks)
        record(self.handle, judgement)
        entry.outcome = judgement


def _still_holds(early: Judgement, claim: Claim) -> bool:
    """Whether a judgement from before the queue is about the same files, and its checks passed."""
    if claim.objections or early.claim.bench.before != claim.bench.before:
        return False
    return all(check.passed for check in early.verdicts[0].result.checks)
