"""What counts as a failure on the old code, and what only looks like one."""

import pytest

from go_loop.engine.errors import Interrupted
from go_loop.proof import prove
from go_loop.proof.imports import exercises_new_code
from go_loop.proof.narrow import narrow
from go_loop.proof.split import Edit, Split
from tests.support.sandbox import wait_for

SUITE = "python -m unittest"
OLD = {"calc.py": "def one(): return 1\n", "prd.json": "false"}
NEW = {"calc.py": "def one(): return 1\ndef two(): return 2\n", "prd.json": "true"}


def unit(body, imports="import calc"):
    header = f"import os, unittest\n{imports}\nclass T(unittest.TestCase):\n"
    return {"test_calc.py": f"{header}    def test(self):\n        {body}\n"}


HONEST = unit("assert two() == 2", "from calc import two")
IMPORT_ONLY = unit("assert True", "from calc import two")


@pytest.mark.parametrize(
    ("files", "reason"),
    [
        ({"calc.py": "def one(): return 1  # TODO\n\n# two\n"}, "nothing but tests, comments"),
        (unit("assert calc.one() == 1"), "nothing but tests"),
        (NEW, "no test"),
        (NEW | unit("assert calc.one() == 1"), "pass on the old code too"),
        (NEW | unit("assert open('prd.json').read() == 'true'"), "pass on the old code too"),
        (NEW | IMPORT_ONLY, "only at an import"),
        (NEW | unit("from calc import two"), "only at an import"),
        (NEW | unit("self.skipTest(two())", "from calc import two"), "does not show that it ran"),
        (NEW | unit("assert calc.two() == 3"), "does not pass in a scratch copy"),
        (NEW | unit("os.mkdir('left behind')"), "may be chance"),
    ],
)
def test_a_lazy_story_is_not_proven(story, files, reason):
    story.begin(OLD)
    assert reason in story.prove(files, SUITE).reason


def test_a_test_that_fails_every_other_time_is_not_proof(story):
    story.begin(OLD)
    flaky = unit("print(file=open('runs', 'a'), flush=True); assert os.path.getsize('runs') % 2")
    assert story.prove(NEW | flaky, SUITE).reason == prove.UNSTEADY


def test_a_failure_of_another_test_or_step_is_not_proof(story):
    story.begin(OLD | {"test_other.py": HONEST["test_calc.py"]})
    proof = story.prove(NEW | unit("pass"), f"cd . && {SUITE}", f"grep two calc.py && {SUITE}")
    assert proof.reason == "What fails on the old code is not one of the story's tests."


def test_an_import_error_counts_in_a_first_commit(story):
    proof = story.prove(NEW | HONEST, SUITE)
    assert (proof.how, proof.tests) == ("import error", ["test_calc.py"]), proof


def test_a_changed_fixture_counts_for_the_tests_that_read_it(story):
    story.begin(OLD | unit("assert str(calc.one()) == open('testdata/one').read()"))
    assert story.prove({"calc.py": "def one(): return 11", "testdata/one": "11"}, SUITE).proven


def test_a_hang_counts_but_our_own_deadline_does_not(story, monkeypatch):
    story.begin({"calc.py": "import signal\ndef two(): signal.pause()"})
    monkeypatch.setattr(prove, "HANG_SECONDS", 100)
    assert story.prove(NEW | HONEST, SUITE, timeout=1.5).reason == prove.OUT_OF_TIME
    monkeypatch.setattr(prove, "HANG_SECONDS", 0.2)
    assert story.prove({}, SUITE).how == "hang"


@pytest.mark.parametrize(
    ("files", "verify", "reason"),
    [
        (NEW, "python -c 'from calc import two'", ""),
        (NEW | {"notes.md": "two"}, "grep -q two notes.md", ""),
        (NEW, "python calc.py", "passes on the old code too"),
        ({"calc.py": OLD["calc.py"] + "# two"}, "grep -q two calc.py", "nothing but"),
        (NEW | unit("pass"), f"{SUITE} test_calc", "passes on the old code too"),
        (NEW | {"smoke.sh": "true"}, "sh smoke.sh", "passes on the old code too"),
        (NEW | {"Makefile": "smoke:\n\ttrue"}, "make smoke", "passes on the old code too"),
        (NEW, 'test -z "$(git status -s)"', "passes on the old code too"),
        (
            NEW | {"qa/a.py": unit("pass")["test_calc.py"]},
            f"{SUITE} discover qa '*'",
            "old code too",
        ),
        (NEW | IMPORT_ONLY, f"{SUITE} test_calc", "only at an import"),
    ],
)
def test_a_storys_own_verify(story, files, verify, reason):
    story.begin(OLD)
    proof = story.prove(files, verify=[verify])
    assert reason in proof.reason
    assert (proof.how, proof.tests) == (("", []) if reason else ("verify", [verify]))


def test_a_fault_is_a_reason_and_a_cancel_is_raised(box, story):
    story.base = "0" * 40
    assert "could not be run" in story.prove(OLD, SUITE).reason
    story.begin(OLD)

    def has_begun():
        return any((folder / "home/began").exists() for folder in story.scratch_trees())

    with pytest.raises(Interrupted):
        story.prove(NEW, verify=["touch ~/began; sleep 600"], stop=has_begun)
    wait_for(lambda: not story.scratch_trees())


@pytest.mark.parametrize(
    ("test", "failure", "counts"),
    [
        ("from calc import (\n one,\n two,\n)\nassert two() == 2", "", True),
        ("from calc import (\n one,\n two,\n)\nassert one() == 1", "", False),
        ("from calc import two as pair\nassert pair() == 2", "", True),
        ("from calc import two\nassert callable(two)", "", False),
        ("from calc import two\nassert two is not None", "", False),
        ("from calc import two\ntwo()\nassert 1 + 1 == 2", "", False),
        ("import os\nfrom calc import two\nassert os.sep == '/'", "", False),
        ("import it2 from './new-file'\nexpect(it2(1)).toBe(2)", "", True),
        ("import {\n two } from './calc'\nit('two', () => expect(1).toBe(1))", "", False),
        ("import { two } from './calc'\nexpect(two).toBeDefined()", "", False),
        ("use a::two;\nassert_eq!(one(), 1);", "error[E0432]: two", False),
        ("if two() != 2 {\nt.Fatal()", "undefined: two [build failed]", True),
        ("var _ = two\nif one() != 1 {\nt.Fatal()", "undefined: two [build failed]", False),
    ],
)
def test_using_a_new_name_and_only_importing_it(test, failure, counts):
    calc = Edit(OLD["calc.py"], f"import os\n{NEW['calc.py']}")
    source = {"calc.py": calc, "new-file.js": Edit("", "export default 1")}
    split = Split({"test_a.py": Edit("", test)}, source=source, added={"new-file.js"})
    assert exercises_new_code(split, failure) == counts


@pytest.mark.parametrize(
    ("command", "narrowed"),
    [
        ("A=1 uv run pytest -q tests", "A=1 uv run pytest -q ./tests/test_a.py"),
        ("pytest --cov tests", "pytest --cov tests ./tests/test_a.py ./live/test_b.py"),
        ("tsc && node --test 'tests/**/*.js'", "tsc && node --test ./tests/a.test.js"),
        ("cargo test --workspace", "cargo test --workspace --test a"),
        ("pytest | tee log", ""),
        ("pytest tests && pytest live", ""),
        ("tox", ""),
    ],
)
def test_narrowing(box, command, narrowed):
    files = ["tests/test_a.py", "live/test_b.py", "tests/a.test.js", "tests/a.rs"]
    box.write(files[0], "")
    assert narrow(command, box.project, dict.fromkeys(files, "")) == narrowed
