"""The project's own lint, type and build checks."""

import pytest

from go_loop.gates.project_checks import weakenings
from go_loop.testing.discovery import discover_checks
from tests.support import project
from tests.support.project import agent, do, prompts

LINT = "! grep -n debugger index.js"
RUFF = {"pyproject.toml": "[tool.ruff]\n", ".venv/bin/python": ""}
MYPY = {".venv/bin/python": "", ".venv/bin/mypy": ""}


@pytest.mark.parametrize(
    ("files", "commands"),
    [
        ({"package.json": {"scripts": {"build": "tsc", "start": "x"}}}, ["npm run build"]),
        ({"go.mod": ""}, ["go vet ./..."]),
        (RUFF, []),
        ({**RUFF, ".venv/bin/ruff": ""}, [".venv/bin/ruff check --no-fix"]),
        (MYPY, []),
        ({**MYPY, "mypy.ini": "[mypy]\n"}, [".venv/bin/mypy ."]),
        ({**MYPY, "pyproject.toml": "[tool.mypy]\nfiles = ['a']\n"}, [".venv/bin/mypy"]),
    ],
)
def test_discovery(box, files, commands):
    for name, content in files.items():
        box.write(name, content)
    found = discover_checks(box.project, box.project)
    assert (found[0] if found else []) == commands


@pytest.mark.parametrize(
    "steps", [[], ["echo eslint ."], ["eslint a.js"], ["eslint . || true"], ["exit 0", "eslint ."]]
)
def test_a_weakened_script_is_named(steps):
    assert weakenings("npm run lint", ["eslint ."], steps)


def test_a_script_may_grow():
    assert weakenings("npm run lint", ["eslint ."], ["eslint . --cache", "stylelint ."]) == []


def make(box, **scripts):
    box.write("package.json", {"scripts": {"test": "true", **scripts}})
    box.write("index.js", "ok\n")
    box.write(".gitignore", "dist\n")
    project.make(box, 1, verify=[])


@pytest.mark.long(but_first=1)
@pytest.mark.parametrize("jobs", ["1", "2"])
def test_a_lint_that_goes_red_is_sent_back_with_its_output(box, jobs):
    make(box, lint=LINT)
    work = agent(box, f"echo debugger >index.js; {do(1)}")
    box.cli("run", project.PRD, "--max-iterations", "2", "--jobs", jobs, *work)
    first, second = prompts(box)
    assert "`npm run lint`" in first
    assert "1:debugger" in second


@pytest.mark.long
def test_a_script_may_not_be_deleted(box):
    make(box, lint=LINT)
    work = agent(box, f"""echo '{{"scripts": {{"test": "true"}}}}' >package.json; {do(1)}""")
    result = box.cli("run", project.PRD, "--max-iterations", "1", *work)
    assert f"`npm run lint` no longer runs `{LINT}`" in result.stdout


@pytest.mark.long
def test_unfit_checks_are_named_once_and_destroy_nothing(box):
    make(
        box, lint="echo fixed >index.js", typecheck="exit 1", build="rm -r dist", check="a --watch"
    )
    box.write("index.js", "uncommitted\n")
    box.write("dist/notes", "by hand\n")
    first = box.cli("run", project.PRD, "--max-iterations", "1", *agent(box, ":")).stdout
    assert "`npm run lint` is left out of this run's checks: it rewrites index.js" in first
    assert "`npm run build` is left out of this run's checks: it rewrites dist/notes" in first
    assert "`npm run typecheck` is left out of this run's checks: it failed" in first
    assert "`npm run check` is left out of this run's checks: its script has --watch" in first
    resumed = box.cli("resume", "--reload", "--max-iterations", "2").stdout
    assert "npm run lint" not in resumed
    assert "npm run" not in prompts(box)[1]
    assert box.read("index.js") == "uncommitted\n"
    assert box.read("dist/notes") == "by hand\n"


@pytest.mark.long
def test_a_check_that_never_ends_does_not_hold_up_the_start(box):
    make(box, build="tail -f index.js")
    options = ["--max-iterations", "1", "--verify-timeout", "4"]
    result = box.cli("run", project.PRD, *options, *agent(box, ":"))
    assert "`npm run build` is left out of this run's checks: it timed out" in result.stdout
    assert project.turns(box) == ["1"]


@pytest.mark.long
def test_a_session_is_sent_back_too(box, session):
    make(box, lint=LINT)
    session.go(project.PRD)
    assert "1:debugger" in session.work(f"echo debugger >index.js; {do(1)}").fed
