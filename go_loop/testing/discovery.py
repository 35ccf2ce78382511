"""Finding the test command that the person would type, from the project's own files."""

import os
import re
import shlex
import shutil
from collections.abc import Iterator
from pathlib import Path

from go_loop.system.listing import all_files
from go_loop.testing.manifests import (
    MAKEFILES,
    make_rule,
    package_json,
    package_scripts,
    text_or_nothing,
)

_NODE_LOCKS = {
    "pnpm-lock.yaml": "pnpm",
    "pnpm-workspace.yaml": "pnpm",
    "yarn.lock": "yarn",
    "bun.lock": "bun",
    "bun.lockb": "bun",
    "package-lock.json": "npm",
}
_BUILD_FILES = {
    "cargo": ("Cargo.toml",),
    "go": ("go.mod",),
    "make": MAKEFILES,
    "maven": ("pom.xml",),
    "gradle": ("build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"),
}
_PYTHON_MANIFESTS = ("pyproject.toml", "setup.py", "setup.cfg", "requirements.txt")
_PYTEST_FILES = ("pytest.ini", "pytest.toml", "tox.ini", "conftest.py")
_TEST_FOLDERS = ("tests", "test")
_PYTHON_TEST = re.compile(r"test_.*\.py|.*_test\.py|tests\.py")
_SCRIPT_TEST = re.compile(r"[._](test|spec)\.[cm]?[jt]sx?$")
_DENO_FILES = ("deno.json", "deno.jsonc")
_DENO_TASK = re.compile(r'"test"\s*:\s*"')
_DOTNET_TESTS = re.compile(r"Microsoft\.NET\.Test\.Sdk|IsTestProject|MSTest|xunit|NUnit")


def discover(start: Path, top: Path) -> tuple[list[str], Path] | None:
    """The test commands and their folder, from the nearest manifest. None if no tests."""
    folders = _upwards(start, top)
    for index, folder in enumerate(folders):
        if commands := _commands(folder, folders[index:]):
            return commands, folder
    for index, folder in enumerate(folders):
        if _python_tests(folder) and folder.name not in _TEST_FOLDERS:
            return [_python_command(folder, folders[index:])], folder
    for index, folder in enumerate(folders):
        if "typecheck" in package_scripts(folder):
            return [f"{_node_manager(folders[index:])} run typecheck"], folder
    return None


def package_managers(start: Path, top: Path) -> list[str]:
    """The package managers and build tools in use, from one level below `start` up to `top`."""
    folders = _upwards(start, top)
    chains = [folders[index:] for index in range(len(folders))]
    if any(any(_managers(chain)) for chain in chains):  # a docs/Makefile alone does not count
        chains += [[part, *folders] for part in sorted(start.glob("[!.]*/"))]
    return list(dict.fromkeys(name for chain in chains for name in _managers(chain)))


def _upwards(start: Path, top: Path) -> list[Path]:
    start, top = start.resolve(), top.resolve()
    return [folder for folder in (start, *start.parents) if folder.is_relative_to(top)] or [top]


def _has(folder: Path, *names: str) -> bool:
    return any(os.path.isfile(folder / name) for name in names)


def _managers(folders: list[Path]) -> Iterator[str]:
    if _has(folders[0], "package.json"):
        yield _node_manager(folders)
    if _has(folders[0], *_PYTHON_MANIFESTS):
        yield _python_manager(folders)
    for name, files in _BUILD_FILES.items():
        if _has(folders[0], *files):
            yield name


def _commands(folder: Path, folders: list[Path]) -> list[str]:
    commands = []
    scripts = package_scripts(folder)
    if scripts.get("test", "").strip() and "no test specified" not in scripts["test"]:
        manager = _node_manager(folders)
        # `bun test` is Bun's own runner, not the script.
        commands.append("bun run test" if manager == "bun" else f"{manager} test")
    elif _has(folder, "package.json") and _node_manager(folders) == "bun" and _bun_tests(folder):
        commands.append("bun test")
    if _has(folder, *_PYTHON_MANIFESTS, *_PYTEST_FILES) and _has_python_suite(folder):
        commands.append(_python_command(folder, folders))
    if _has(folder, "Cargo.toml"):
        is_workspace = "[workspace]" in text_or_nothing(folder / "Cargo.toml")
        commands.append("cargo test --workspace" if is_workspace else "cargo test")
    if _has(folder, "go.mod"):
        commands.append("go test ./...")
    if not commands and make_rule(folder, "test"):
        commands.append("make test")
    if not commands:
        commands += _other_commands(folder)
    if commands and "typecheck" in scripts:
        commands.append(f"{_node_manager(folders)} run typecheck")
    return commands


def _other_commands(folder: Path) -> Iterator[str]:
    if _has(folder, *_BUILD_FILES["maven"]):
        yield "./mvnw -B test" if _has(folder, "mvnw") else "mvn -B test"
    elif _has(folder, *_BUILD_FILES["gradle"]):
        # Otherwise Gradle runs no test whose inputs are unchanged, and writes no report.
        gradle = "./gradlew" if _has(folder, "gradlew") else "gradle"
        yield f"{gradle} cleanTest test --no-build-cache"
    if _has_dotnet_tests(folder):
        yield "dotnet test"
    if _has(folder, ".rspec", "spec/spec_helper.rb"):
        yield "bundle exec rspec" if _has(folder, "Gemfile") else "rspec"
    if _has(folder, "phpunit.xml", "phpunit.xml.dist", "phpunit.dist.xml"):
        yield "vendor/bin/phpunit" if _has(folder, "composer.json") else "phpunit"
    if _has(folder, "mix.exs"):
        yield "mix test"
    if _has(folder, *_DENO_FILES):
        has_task = any(_DENO_TASK.search(text_or_nothing(folder / name)) for name in _DENO_FILES)
        if has_task or any(map(_SCRIPT_TEST.search, all_files(folder))):
            yield "deno task test" if has_task else "deno test"


def _has_dotnet_tests(folder: Path) -> bool:
    """A solution runs the test projects in it. A project on its own has to be one."""
    if any(folder.glob("*.sln")) or any(folder.glob("*.slnx")):
        return True
    return any(_DOTNET_TESTS.search(text_or_nothing(file)) for file in folder.glob("*.??proj"))


def _node_manager(folders: list[Path]) -> str:
    for folder in folders:
        declared = str(package_json(folder).get("packageManager")).partition("@")[0]
        if declared in _NODE_LOCKS.values():
            return declared
        for lock, manager in _NODE_LOCKS.items():
            if _has(folder, lock):
                return manager
    return "npm"


def _bun_tests(folder: Path) -> bool:
    """`bun init` writes no test script, since the runner is built in."""
    files = (folder / name for name in all_files(folder) if _SCRIPT_TEST.search(name))
    return any("bun:test" in text_or_nothing(file) for file in files)


def _python_manager(folders: list[Path]) -> str:
    for folder in folders:
        project = text_or_nothing(folder / "pyproject.toml")
        for manager in ("uv", "poetry"):
            if _has(folder, f"{manager}.lock") or f"[tool.{manager}" in project:
                return manager
    return "pip"


def _python_tests(folder: Path) -> list[Path]:
    """Test files in the folder itself and in its test folders."""
    files = list(folder.glob("*.py"))
    for name in _TEST_FOLDERS:
        files += (folder / name).rglob("*.py")
    return [file for file in files if _PYTHON_TEST.fullmatch(file.name)]


def _has_python_suite(folder: Path) -> bool:
    """A manifest alone is not enough: pytest may not be installed until there are tests."""
    if folder.name in _TEST_FOLDERS:
        return False
    packages = (
        init.parent for init in [*folder.glob("*/__init__.py"), *folder.glob("src/*/__init__.py")]
    )
    return _names_pytest(folder) or any(map(_python_tests, [folder, *packages]))


def _names_pytest(folder: Path) -> bool:
    files = [*(folder / name for name in _PYTHON_MANIFESTS), *folder.glob("requirements*.txt")]
    return _has(folder, "pytest.ini", "pytest.toml", "conftest.py", "tests/conftest.py") or any(
        "pytest" in text_or_nothing(file) for file in [*files, folder / "tox.ini"]
    )


def _python_command(folder: Path, folders: list[Path]) -> str:
    manager = _python_manager(folders)
    pythons = (above / name / "bin/python" for above in folders for name in (".venv", "venv"))
    venv = next((python for python in pythons if python.exists()), None)
    if manager != "pip":
        python, has_pytest = f"{manager} run python", False
    elif venv:
        python, has_pytest = shlex.quote(os.path.relpath(venv, folder)), _has(venv.parent, "pytest")
    else:
        program = shutil.which("pytest")
        if program and os.path.islink(program):  # pipx and Homebrew give it a Python of its own
            return "pytest"
        python, has_pytest = "python3", bool(program)
    if not has_pytest and not _names_pytest(folder) and (arguments := _unittest_arguments(folder)):
        return f"{python} {arguments}"
    # `python -m` puts the folder on the import path, which a project with no install relies on.
    return f"{python} -m pytest" if manager == "pip" else f"{manager} run pytest"


def _unittest_arguments(folder: Path) -> str:
    """How to run the tests with the standard library, if all of them are written for it."""
    tests = _python_tests(folder)
    if _has(folder, "manage.py"):
        return "manage.py test"
    if not tests or not all("unittest" in text_or_nothing(file) for file in tests):
        return ""
    for name in _TEST_FOLDERS:
        if any(file.parent == folder / name for file in tests):
            is_package = _has(folder / name, "__init__.py")
            return "-m unittest" if is_package else f"-m unittest discover -s {name}"
    return "-m unittest"
