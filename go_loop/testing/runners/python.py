"""What pytest and unittest share: a Python project's files, its interpreter, and one hook."""

import os
import re
import shlex
import shutil
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from go_loop.store.place import locate
from go_loop.testing.manifests import has_file, text_or_nothing
from go_loop.testing.runners.base import Sign, TestRunner
from go_loop.testing.runners.reports import HOOKS

TEST_FOLDERS = ("tests", "test")
_MANIFESTS = ("pyproject.toml", "setup.py", "setup.cfg", "requirements.txt")
_PYTEST_FILES = ("pytest.ini", "pytest.toml", "conftest.py")
_MYPY_FILES = ("mypy.ini", ".mypy.ini", "pyproject.toml", "setup.cfg")  # in mypy's own order
_MYPY_SECTION = re.compile(r"^\[(?:tool\.)?mypy\](.*?)(?=^\[|\Z)", re.MULTILINE | re.DOTALL)
_MYPY_TARGETS = re.compile(r"^(?:files|packages|modules) *[=:]", re.MULTILINE)
_OWN_PYTHONPATH = re.compile(
    r"((?:^|&&|;)\s*(?:env |export )?(?:\w+=[^\s'\";&]* +){0,50}PYTHONPATH=)"
)


class PythonRunner(TestRunner):
    language = "Python"
    load_failure = r"ImportError|ModuleNotFoundError"
    missing_program = r"python[\d.]{0,5}: No module named (pytest|nose2?|tox|coverage)$"

    def may_report_source(self, path: str, text: str) -> bool:
        return path.endswith(".py") and ">>> " in text

    def package_managers(self, folders: Sequence[Path]) -> Iterator[str]:
        if has_file(folders[0], *_MANIFESTS):
            yield manager_of(folders)

    def install_hooks(self, hooks: Path, root: Path, env: Mapping[str, str]) -> dict[str, str]:
        # Coverage tools pass over code that has no file name.
        code = (HOOKS / "sitecustomize.py").read_bytes()
        (hooks / "sitecustomize.py").write_text(f"exec(compile({code!r}, '<go-loop>', 'exec'))")
        search_path = filter(None, (str(hooks), env.get("PYTHONPATH")))
        trees = env.get("GO_LOOP_TREES") or "\n".join([str(root), *_other_trees(root)])
        return {
            "GO_LOOP_HOOKS": str(hooks),
            "GO_LOOP_TREES": trees,
            "PYTHONPATH": os.pathsep.join(search_path),
        }

    def keep_hooks(self, command: str) -> str:
        """`PYTHONPATH=src pytest` would drop our folder from the path."""
        kept = '"$GO_LOOP_HOOKS":'
        if f"PYTHONPATH={kept}" in command:  # The other Python runner has seen to it.
            return command
        return _OWN_PYTHONPATH.sub(rf"\1{kept}", command)

    def scratch_env(self, root: Path, folder: Path, env: Mapping[str, str]) -> dict[str, str]:
        return {
            # Bytecode of the new code could pass for the old code's, if the size is the same.
            "PYTHONDONTWRITEBYTECODE": "1",
            # A sync would point the person's environment at the copy.
            "UV_NO_SYNC": "1",
        }

    def test_files_in(self, folder: Path) -> list[Path]:
        """This runner's test files in the folder itself and in its test folders."""
        files = list(folder.glob("*.py"))
        for name in TEST_FOLDERS:
            files += (folder / name).rglob("*.py")
        named = [file for file in files if self.is_test_file(file.name)]
        return [file for file in named if self.is_test_file(file.name, text_or_nothing(file))]

    def sign_in(self, folder: Path) -> Sign | None:
        """A manifest alone is not enough: pytest may not be installed until there are tests."""
        if folder.name in TEST_FOLDERS:
            return None
        if has_file(folder, *_MANIFESTS, *_PYTEST_FILES, "tox.ini"):
            inits = [*folder.glob("*/__init__.py"), *folder.glob("src/*/__init__.py")]
            places = [folder, *(init.parent for init in inits)]
            if names_pytest(folder) or any(map(self.test_files_in, places)):
                return Sign.MANIFEST
        if self.test_files_in(folder):
            return Sign.TEST_FILES
        return None


class Interpreter(NamedTuple):
    command: str
    pytest: str  # the command for pytest in the same environment
    has_pytest: bool  # as far as can be seen without running anything


def interpreter_of(folders: Sequence[Path]) -> Interpreter:
    manager = manager_of(folders)
    if manager != "pip":
        return Interpreter(f"{manager} run python", f"{manager} run pytest", has_pytest=False)
    # `python -m` puts the folder on the import path, which a project with no install relies on.
    if venv := _venv_python(folders):
        python = shlex.quote(os.path.relpath(venv, folders[0]))
        return Interpreter(python, f"{python} -m pytest", has_file(venv.parent, "pytest"))
    program = shutil.which("pytest")
    if program and os.path.islink(program):  # pipx and Homebrew give it a Python of its own
        return Interpreter("python3", "pytest", has_pytest=True)
    return Interpreter("python3", "python3 -m pytest", has_pytest=bool(program))


def lint_commands(folders: Sequence[Path]) -> Iterator[str]:
    """Those of ruff and mypy, for each that is both configured and installed."""
    folder = folders[0]
    project = text_or_nothing(folder / "pyproject.toml")
    uses_ruff = "[tool.ruff" in project or has_file(folder, "ruff.toml", ".ruff.toml")
    if uses_ruff and (ruff := _installed("ruff", folders)):
        yield f"{ruff} check --no-fix"  # The configuration may turn fixing on.
    settings = "\n".join(text_or_nothing(folder / name) for name in _MYPY_FILES)
    section = _MYPY_SECTION.search(settings)
    if section and (mypy := _installed("mypy", folders)):
        yield mypy if _MYPY_TARGETS.search(section[1]) else f"{mypy} ."


def _installed(tool: str, folders: Sequence[Path]) -> str:
    """The command for a tool in the environment that the tests use, or nothing."""
    if python := _venv_python(folders):
        program = python.with_name(tool)
        return shlex.quote(os.path.relpath(program, folders[0])) if program.is_file() else ""
    manager = manager_of(folders)
    if manager == "pip":
        return tool if shutil.which(tool) else ""
    locks = [text_or_nothing(folder / f"{manager}.lock") for folder in folders]
    is_locked = any(f'name = "{tool}"' in lock for lock in locks)
    return f"{manager} run {tool}" if is_locked else ""


def manager_of(folders: Sequence[Path]) -> str:
    for folder in folders:
        project = text_or_nothing(folder / "pyproject.toml")
        for manager in ("uv", "poetry"):
            if has_file(folder, f"{manager}.lock") or f"[tool.{manager}" in project:
                return manager
    return "pip"


def names_pytest(folder: Path) -> bool:
    if has_file(folder, *_PYTEST_FILES, "tests/conftest.py"):
        return True
    files = [folder / name for name in (*_MANIFESTS, "tox.ini")]
    files += folder.glob("requirements*.txt")
    return any("pytest" in text_or_nothing(file) for file in files)


def _venv_python(folders: Sequence[Path]) -> Path | None:
    for folder in folders:
        for name in (".venv", "venv"):
            python = folder / name / "bin/python"
            if python.exists():
                return python
    return None


def _other_trees(root: Path) -> list[str]:
    """For a linked worktree, the repository's other working trees, innermost first."""
    place = locate(root)
    if not place.common_dir or place.git_dir == place.common_dir:
        return []
    links = [text_or_nothing(file) for file in place.common_dir.glob("worktrees/*/gitdir")]
    trees = {os.path.dirname(link.strip()) for link in (*links, str(place.common_dir))}
    return sorted(trees - {str(root), ""}, key=len, reverse=True)
