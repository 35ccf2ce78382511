"""A runner is one file and one line in the registry, and the registry answers for them all."""

import os
from pathlib import Path

import pytest

from go_loop.system.shell import Shell
from go_loop.testing.discovery import discover
from go_loop.testing.runners.narrowing import narrow
from go_loop.testing.runners.observe import observe
from go_loop.testing.runners.registry import RUNNERS, failed_to_load, scratch_env, without_fail_fast
from go_loop.testing.runners.roles import role_of
from tests.support.examples import TOYTEST, example


@pytest.fixture
def toy(box):
    box.program("toytest", TOYTEST)
    box.write("toy.cfg", "")
    box.write("a.toy", "true")
    box.write("b.toy", "false")
    names = {}
    exec(example("go_loop/testing/runners/toy.py"), names)
    RUNNERS.append(names["Toy"]())
    yield
    RUNNERS.pop()


def test_a_new_runner_is_discovered(box, toy):
    assert discover(box.project, box.project) == (["toytest"], box.project)


def test_a_new_runners_files_are_tests(toy):
    assert role_of("a.toy") == "test"


def test_a_new_runner_gives_results(suite, toy):
    results = [(test.file, test.status) for test in suite("toytest")[1].outcomes]
    assert results == [("a.toy", "passed"), ("b.toy", "failed")]


def test_a_new_runner_is_narrowed(box, suite, toy):
    command = narrow("toytest", box.project, {"a.toy": "true", "test_a.py": ""})
    assert [test.file for test in suite(command)[1].outcomes] == ["a.toy"]


@pytest.mark.parametrize(
    ("log", "did_not_load"),
    [
        ("ImportError: cannot import name 'two'", True),
        ("Error: Cannot find module './calc'", True),
        ("a.ts(1,9): error TS2305: no exported member", True),
        ("FAIL\tm [build failed]", True),
        ("error[E0425]: cannot find function", True),
        ("AssertionError: 1 != 2", False),
        ("", False),
    ],
)
def test_a_failure_to_load(log, did_not_load):
    assert failed_to_load(log) == did_not_load


@pytest.mark.parametrize(
    ("command", "added"),
    [("cargo test", " --no-fail-fast"), ("cargo test -- a", ""), ("pytest", "")],
)
def test_going_on_after_a_failure(command, added):
    assert without_fail_fast(command) == command + added


def test_the_environment_of_a_scratch_copy(box):
    box.write(box.home / ".config/go/env", "GOFLAGS=-tags=mine\n")
    env = {"PATH": "/bin", "HOME": str(box.home), "CARGO_TARGET_DIR": "/shared"}
    assert scratch_env(Path("/copy"), env, Path("web")) == {
        "PATH": "/bin:/copy/web/node_modules/.bin:/copy/node_modules/.bin",
        "PYTHONDONTWRITEBYTECODE": "1",
        "UV_NO_SYNC": "1",
        "CARGO_TARGET_DIR": "/copy/target",
        "GOFLAGS": "-tags=mine -count=1",
    }


@pytest.mark.parametrize(
    ("name", "seen"), [("GOFLAGS", "given -test.v"), ("GO_LOOP_TREES", "given")]
)
def test_the_hooks_build_on_the_shells_environment(box, name, seen):
    os.environ[name] = "ours"
    shell = Shell(box.root / "logs", 60, env={name: "given"})
    check, _ = observe(f'echo "${name}"', box.project, box.project, shell, {})
    assert check.output == seen
