"""The proof: a story's tests, or its own `verify`, pass now and fail on the old code."""

import time
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from go_loop.checkouts.sandbox.choice import NoSandbox
from go_loop.checkouts.scratch import Command, scratch_copy
from go_loop.engine.errors import Interrupted
from go_loop.engine.paths import relative
from go_loop.engine.settings import Settings
from go_loop.engine.text import one_line, shortened
from go_loop.evidence.change import StoryChange
from go_loop.evidence.proof import result
from go_loop.evidence.proof.by_tests import prove_by_tests
from go_loop.evidence.proof.by_verify import prove_by_verify
from go_loop.evidence.proof.result import Proof
from go_loop.evidence.proof.split import split_change
from go_loop.evidence.proof.trial import Trial
from go_loop.evidence.source import Inquiry
from go_loop.system.shell import Shell
from go_loop.testing.scripts import may_run_tests, steps_of


class Checks(NamedTuple):
    suite: list[Command]
    verify: list[Command]  # The story's own.
    known_failures: Collection[str] = ()  # The tests that may go on failing.


def checks_of(inquiry: Inquiry) -> Checks:
    run = inquiry.run
    suite_folder = Path(relative(run, inquiry.suite.folder))
    verify_folder = Path(relative(run, run.folder))
    return Checks(
        [Command(text, suite_folder) for text in inquiry.suite.commands],
        [Command(text, verify_folder) for text in inquiry.step.verify],
        run.suite.known_failures,
    )


def prove(change: StoryChange, checks: Checks, settings: Settings, shell: Shell) -> Proof:
    """Raises only `Interrupted`. Any doubt gives a `Proof` that says why nothing is proven."""
    began = time.monotonic()
    try:
        proof = _prove(change, checks, settings, shell)
    except Interrupted:
        raise
    except NoSandbox:
        proof = Proof(result.NO_SANDBOX)
    except Exception as error:  # The proof is only a label, so no fault in it may stop a run.
        proof = Proof(f"The proof could not be run: {shortened(one_line(str(error)), 300)}")
        if shell.seconds_left() <= 0:
            proof = Proof(result.OUT_OF_TIME)
    proof.seconds = round(time.monotonic() - began, 2)
    return proof


def _prove(change: StoryChange, checks: Checks, settings: Settings, shell: Shell) -> Proof:
    split = split_change(change)
    has_tests = bool(split.tests or split.support)
    suite = [command for command in checks.suite if has_tests and _runs_tests(change, command)]
    if not split.source:
        return Proof(result.NO_SOURCE)
    if not checks.verify and not suite:
        return Proof(result.NO_COMMAND if has_tests else result.NO_TEST)
    attempts = [(prove_by_tests, command) for command in suite]
    attempts += [(prove_by_verify, command) for command in checks.verify]
    doubts = []
    commands = [*suite, *checks.verify]
    with scratch_copy(change.tree, change.head, commands, settings, shell) as checkout:
        trial = Trial(change, split, checkout, shell, checks.known_failures)
        for attempt, command in attempts:
            proof = attempt(trial, command)
            if proof.proven:
                return proof
            if proof.reason not in doubts:
                doubts.append(proof.reason)
    return Proof(" ".join(doubts[:3]))


def _runs_tests(change: StoryChange, command: Command) -> bool:
    return may_run_tests(command.text, steps_of(command.text, change.tree / command.folder))
