"""A throwaway copy of the repository, in which tests run confined, on any commit.

It is a clone, not a linked worktree, so it shares no hooks, refs or index with the person's
repository. It is in the temporary folder because runners search the folders above them.
"""

import os
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, TypeVar

from go_loop.checkouts.python_env import active_venv, layer_over_venv
from go_loop.checkouts.relocation import Relocation
from go_loop.checkouts.sandbox.choice import MOST_STARTS, Sandbox, sandbox_for
from go_loop.checkouts.scratch_home import lasting_cache, make_home
from go_loop.checkouts.temp_folder import temp_folder
from go_loop.checkouts.untracked import Untracked
from go_loop.engine.errors import Refusal
from go_loop.engine.evidence import Check
from go_loop.engine.settings import Settings
from go_loop.git.clone import Clone
from go_loop.git.worktrees import working_trees
from go_loop.system.shell import Shell
from go_loop.testing.baseline import ReportedTest
from go_loop.testing.runners.observe import observe
from go_loop.testing.runners.registry import scratch_env
from go_loop.testing.sources import read_sources

T = TypeVar("T")
_NOTE_START = ("/bin/sh", "-c", ': >"$0" && exec "$@"')


class Command(NamedTuple):
    text: str
    folder: Path  # Relative to the working tree.


class TestResults(NamedTuple):
    check: Check
    outcomes: list[ReportedTest]

    @property
    def passed(self) -> bool:
        return self.check.passed and not self.having("failed")

    def having(self, status: str) -> list[ReportedTest]:
        return [test for test in self.outcomes if test.status == status]


@contextmanager
def scratch_copy(
    tree: Path, head: str, commands: list[Command], settings: Settings, shell: Shell
) -> Iterator["Checkout"]:
    """A checkout of `head` for these commands, with the dependencies that `tree` has.

    `shell` gives the deadline and the environment. Raises `NoSandbox` before anything is run.
    """
    sandbox = sandbox_for(settings)
    tree = tree.resolve()
    venv = active_venv([(command.text, tree / command.folder) for command in commands], shell)
    with temp_folder(tree, shell.stop) as folder:
        checkout = Checkout(tree, folder, venv, sandbox, settings, shell)
        checkout.fill(head)
        yield checkout


class Checkout:
    def __init__(
        self,
        tree: Path,
        folder: Path,
        venv: Path | None,
        sandbox: Sandbox,
        settings: Settings,
        shell: Shell,
    ) -> None:
        self.root = folder / "copy" / tree.name
        self.sandbox = sandbox
        self._tree = tree
        self._folder = folder
        self._venv = venv
        self._junit = settings.junit
        self._shell = shell
        self._clone = Clone(self.root, self._run_git)
        # An install may name any of the repository's working trees.
        self._trees = {tree, *working_trees(tree)}
        counterparts = dict.fromkeys(self._trees, self.root)
        if venv:
            counterparts[venv] = self._place_for(venv)
        self._relocation = Relocation(counterparts)
        self.untracked = Untracked(tree, self.root, self._relocation, shell.stop)
        self._env = self._environment()

    def fill(self, head: str) -> None:
        self._clone.create_from(self._tree)
        self.check_out(head)
        if self._venv:
            layer_over_venv(self._venv, self._place_for(self._venv), self._relocation)
        self.untracked.bring_all()

    def check_out(self, commit: str) -> None:
        self._clone.check_out(commit)

    def undo(self, base: str, kept: Collection[str], texts: Mapping[str, str]) -> None:
        """Go back to `base`, except for the `kept` files and those that get one of the `texts`."""
        self._clone.go_back(base, kept)
        self.rewrite(texts)

    def rewrite(self, texts: Mapping[str, str]) -> None:
        """Give these files this text, and commit, so that no check for a clean tree fails on it."""
        for path, text in texts.items():
            file = self.root / path
            is_program = file.is_file() and os.access(file, os.X_OK)
            self.untracked.remove(path)  # It may be a link, which a write would follow.
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(text, "utf-8", "surrogateescape")
            if is_program:
                file.chmod(0o755)
        self._clone.amend(texts)

    def run_tests(self, command: Command, most_seconds: float = float("inf")) -> TestResults:
        text = self._relocation.in_text(command.text)
        folder = self.root / command.folder
        junit = [self._relocation.in_text(glob) for glob in self._junit]
        env = self._env | scratch_env(self.root, self._env, command.folder)

        def run(shell: Shell) -> tuple[Check, list[ReportedTest]]:
            check, seen = observe(text, folder, self.root, shell, self._sources, junit)
            return check, seen.outcomes

        if not folder.is_dir():
            raise Refusal(f"The commit has no folder {command.folder}.")
        return TestResults(*self._confined(run, env, most_seconds))

    @cached_property
    def _sources(self) -> dict[str, str]:
        return read_sources(self.root)

    def _place_for(self, venv: Path) -> Path:
        real = venv.resolve()
        if real.is_relative_to(self._tree):
            return self.root / real.relative_to(self._tree)
        return self._folder / "venv"

    def _environment(self) -> dict[str, str]:
        theirs = self._shell.env
        env = theirs | make_home(self._folder, theirs, self.sandbox.opened)
        path = theirs.get("PATH", os.defpath).split(os.pathsep)
        moved = [self._relocation.of_path(folder) for folder in path]
        env["PATH"] = os.pathsep.join(dict.fromkeys([*moved, *path]))
        if self._venv:
            env["VIRTUAL_ENV"] = str(self._place_for(self._venv))
        # The hook for Python leads editable installs from the later folders to the first.
        innermost_first = sorted(map(str, self._trees), key=len, reverse=True)
        env["GO_LOOP_TREES"] = "\n".join([str(self.root), *innermost_first])
        return env

    def _run_git(self, line: str) -> None:
        """Git is confined too, since it runs the repository's filters."""

        def run(shell: Shell) -> tuple[Check, None]:
            return shell.run(line, self.root), None

        check, _ = self._confined(run, self._env, float("inf"))
        if not check.passed:
            raise Refusal(f"git {check.outcome}: {check.output[-300:]}")

    def _confined(
        self, run: Callable[[Shell], tuple[Check, T]], env: dict[str, str], most_seconds: float
    ) -> tuple[Check, T]:
        """A sandbox that fails to start must never read as a test that fails."""
        started = self._folder / "started"
        for _ in range(MOST_STARTS):
            started.unlink(missing_ok=True)
            launcher = self.sandbox.words_for([self._folder, lasting_cache()])
            shell = Shell(
                self._shell.logs,
                min(most_seconds, self._shell.seconds_left()),
                self._shell.stop,
                env=env,
                launcher=[*launcher, *_NOTE_START, str(started)],
                temp=self._folder / "tmp",
            )
            check, seen = run(shell)
            if started.exists():
                return check, seen
        raise Refusal(f"The sandbox did not start: {check.output[-300:]}")
