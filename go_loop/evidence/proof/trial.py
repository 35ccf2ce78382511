"""Running a command on the story's code, on the old code, and with its changed functions broken."""

import os
import shutil
from collections import defaultdict
from collections.abc import Callable, Collection

from go_loop.checkouts.sandbox.choice import WAY_OUT
from go_loop.checkouts.scratch import Checkout, Command, TestResults
from go_loop.engine.errors import Refusal
from go_loop.evidence.change import StoryChange
from go_loop.evidence.proof import result
from go_loop.evidence.proof.result import Proof
from go_loop.evidence.proof.split import Split
from go_loop.system.shell import Shell
from go_loop.testing.languages.edits import Edit
from go_loop.testing.languages.grammars import is_code
from go_loop.testing.languages.tripwires import with_tripwires
from go_loop.testing.runners.narrowing import narrow_to_tests

# The old code hangs if it takes this many times as long as the new, and this much longer again.
HANG_FACTOR = 3
HANG_SECONDS = 10.0


class Trial:
    def __init__(
        self,
        change: StoryChange,
        split: Split,
        checkout: Checkout,
        shell: Shell,
        known_failures: Collection[str],
    ) -> None:
        self.split = split
        self.root = checkout.root
        self._change = change
        self._checkout = checkout
        self._shell = shell
        self._known_failures = known_failures
        self._trace = checkout.root / ".git/changed-function-ran"

    def passes(self, results: TestResults) -> bool:
        """Apart from the failures that the run tolerates."""
        failed = [test.label for test in results.having("failed")]
        if not failed or results.check.timed_out:
            return results.check.passed
        return all(label in self._known_failures for label in failed)

    def on_new_code(self, command: Command) -> TestResults:
        self._checkout.check_out(self._change.head)
        return self._run(command)

    def fails_here(self, command: Command) -> Proof:
        reason = f"`{command.text}` does not pass in a scratch copy of the story's commit."
        return Proof(f"{reason} {WAY_OUT}" if self._checkout.sandbox.name else reason)

    def compare(
        self,
        command: Command,
        new: TestResults,
        judge: Callable[[TestResults], Proof],
        also_kept: Collection[str] = (),
    ) -> Proof:
        """After `new` come two runs on the old code, one with tripwires and one on the new code.

        So a test that fails on every other run cannot pass for a proof.
        """
        patience = HANG_FACTOR * new.check.seconds + HANG_SECONDS
        self._checkout.undo(self._change.base, {*self.split.kept, *also_kept}, self.split.spliced)
        proof = judge(self._run(command, patience))
        if not proof.proven:
            return proof
        repeated = self._only_failed(command, new, proof) or command
        again = judge(self._run(repeated, patience))
        self._keep_what_repeats(proof, again)
        if not proof.tests:
            return Proof(result.UNSTEADY)
        if not self._runs_the_change(repeated, proof, patience):
            return Proof(result.RUNS_NO_CHANGE)
        if not self.passes(self.on_new_code(repeated)):
            return Proof(result.UNSTEADY)
        return proof

    def _only_failed(self, command: Command, new: TestResults, proof: Proof) -> Command | None:
        names = defaultdict(list)
        for test in new.outcomes:
            if test.label in proof.each_test:
                names[os.path.relpath(test.file, command.folder)].append(test.name)
        if proof.how != "failure" or set(proof.each_test) != set(proof.tests):
            return None
        text = narrow_to_tests(command.text, self.root / command.folder, names)
        return command._replace(text=text) if text else None

    def _keep_what_repeats(self, proof: Proof, again: Proof) -> None:
        repeats = set(again.tests) if again.how == proof.how else set()
        proof.tests = [test for test in proof.tests if test in repeats]
        for test in proof.each_test.keys() - again.each_test.keys():
            del proof.each_test[test]

    def _runs_the_change(self, command: Command, proof: Proof, patience: float) -> bool:
        """False only if the story changed functions, and its tests are seen to run none."""
        self._checkout.check_out(self._change.head)
        texts = self._tripwires()
        if not texts:
            return True
        self._checkout.rewrite(texts)
        shutil.rmtree(self._trace, ignore_errors=True)
        results = self._run(command, patience)
        if proof.how == "verify" or not proof.each_test:
            return self._trace.exists() or not self.passes(results)
        still_pass = {test.label for test in results.having("passed")}
        still_pass -= {test.label for test in results.having("failed")}
        # Where other tests ran too, the trace may be theirs.
        is_own_trace = still_pass <= proof.each_test.keys()
        return not still_pass.issuperset(proof.each_test) or (is_own_trace and self._trace.exists())

    def _tripwires(self) -> dict[str, str]:
        """The new text of each file with changed functions. None at all if one cannot be read."""
        texts = {}
        for file in self._change.files:
            path = self.root / file.path
            if file.path not in self.split.source or not is_code(file.path) or file.is_deleted:
                continue
            if not file.edit or path.is_symlink() or not path.is_file():
                return {}
            edit = Edit(file.edit.before, path.read_text("utf-8-sig", "surrogateescape"))
            try:
                text = with_tripwires(file.path, edit, self._trace)
            except (SyntaxError, ValueError):  # It may be written for a newer Python than ours.
                return {}
            if text != edit.after:
                texts[file.path] = text
        return texts

    def _run(self, command: Command, most_seconds: float = float("inf")) -> TestResults:
        results = self._checkout.run_tests(command, most_seconds)
        if self._shell.seconds_left() <= 0:  # Our own deadline must not read as a hang.
            raise Refusal(result.OUT_OF_TIME)
        return results
