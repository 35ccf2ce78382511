"""Trying the checks without the files that no clone gets, most of which are harmless."""

from pathlib import Path

from go_loop.checkouts.scratch import Checkout, Command, scratch_copy
from go_loop.engine import events
from go_loop.engine.errors import Refusal
from go_loop.engine.paths import relative
from go_loop.engine.text import one_line, some
from go_loop.engine.verdict import Gap, GateResult
from go_loop.gates.clone_check.suspects import Suspects, find_suspects
from go_loop.gates.gate import Claim
from go_loop.system.shell import Shell


def judge_missing_files(claim: Claim) -> GateResult:
    commands = _commands(claim)
    if not commands:
        return GateResult()
    suspects = find_suspects(claim)
    if not any(suspects):
        return GateResult()
    bench = claim.bench
    settings = claim.run.settings
    bench.announce(events.check_started("the checks in a clone"))
    shell = Shell(bench.logs, settings.verify_timeout, bench.stop, env=bench.env)
    try:
        with scratch_copy(bench.tree, bench.before.head, commands, settings, shell) as checkout:
            needed = CloneTrial(claim, checkout, commands).needed(suspects)
    except (Refusal, OSError) as problem:
        names = some([*suspects.new, *suspects.others], 5)
        text = f"go-loop could not tell whether the checks need {names}, which no clone gets."
        return GateResult(to_check=[f"{text} {one_line(str(problem))}"])
    return GateResult(gaps=_ask_to_commit(needed.new), to_check=_tell_person(needed.others))


def _commands(claim: Claim) -> list[Command]:
    run = claim.run
    suite = claim.bench.tests.suite
    commands = [Command(text, Path(relative(run, suite.folder))) for text in suite.commands]
    commands += [Command(text, Path(relative(run, run.folder))) for text in claim.step.verify]
    return list(dict.fromkeys(commands))


def _ask_to_commit(paths: list[str]) -> list[Gap]:
    if not paths:
        return []
    names = some(paths, 5)
    text = (
        f"The checks pass only with these files, which git overlooks and no clone gets: {names}. "
        "Commit them, after correcting the ignore rule. If they are generated or secret, say so "
        "in a waiver."
    )
    return [Gap(text, f"not in a clone: {names}", files=paths)]


def _tell_person(paths: list[str]) -> list[str]:
    if not paths:
        return []
    which = paths[0] if len(paths) == 1 else f"at least one of {some(paths, 5)}"
    return [f"The checks fail in a clone. They need {which}, which no commit has as it is here."]


class CloneTrial:
    def __init__(self, claim: Claim, checkout: Checkout, commands: list[Command]) -> None:
        self._checkout = checkout
        self._commands = commands
        self._head = claim.bench.before.head
        self._tolerated = set(claim.bench.tests.result.failing)
        self._lacks_tests = claim.bench.tests.result.no_tests

    def needed(self, suspects: Suspects) -> Suspects:
        """Each group of files without which a check fails. Raises if that cannot be told."""
        everything = [*suspects.new, *suspects.others]
        in_a_clone = self._failures(everything, present=[])
        if not in_a_clone:
            return Suspects([], [])
        anyway = self._failures(everything, present=everything)
        if not in_a_clone - anyway:
            raise Refusal("They fail in a scratch copy either way.")
        if not all(suspects):
            return suspects
        needs_new = self._failures(everything, present=suspects.others) - anyway
        needs_others = self._failures(everything, present=suspects.new) - anyway
        return Suspects(
            suspects.new if needs_new else [],
            suspects.others if needs_others or not needs_new else [],
        )

    def _failures(self, suspects: list[str], present: list[str]) -> set[str]:
        """The commands and tests that fail if only these of the suspects are there."""
        for path in suspects:
            self._checkout.untracked.remove(path)
        self._checkout.check_out(self._head)
        for path in present:
            self._checkout.untracked.bring(path)
        failures = set()
        for command in self._commands:
            results = self._checkout.run_tests(command)
            if results.check.timed_out:
                raise Refusal("The time ran out (--verify-timeout).")
            failed = {test.label for test in results.having("failed")}
            failures |= failed - self._tolerated
            found_none_as_before = results.check.tests == 0 and self._lacks_tests
            if not (failed or results.check.passed or found_none_as_before):
                failures.add(command.text)
        return failures
