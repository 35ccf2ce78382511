"""What counts as a failure on the old code, and what only looks like one."""

import pytest

from go_loop.checkouts.scratch import Checkout
from go_loop.engine.errors import Interrupted
from go_loop.evidence.proof import result, trial
from tests.support.sandbox import wait_for

SUITE = "python -m unittest"
OLD = {"calc.py": "def one(): return 1\n", "prd.json": "false"}
NEW = {"calc.py": "def one(): return 1\ndef two(): return 2\n", "prd.json": "true"}


def unit(body, imports="import calc"):
    header = f"import os, unittest\n{imports}\nclass T(unittest.TestCase):\n"
    return {"test_calc.py": f"{header}    def test(self):\n        {body}\n"}


HONEST = unit("assert two() == 2", "from calc import two")
IMPORT_ONLY = unit("assert True", "from calc import two")


@pytest.mark.long(but_first=3)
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
    assert story.prove(NEW | flaky, SUITE).reason == result.UNSTEADY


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


@pytest.mark.long
def test_a_hang_counts_but_our_own_deadline_does_not(story, monkeypatch):
    story.begin({"calc.py": "import signal\ndef two(): signal.pause()"})
    monkeypatch.setattr(trial, "HANG_SECONDS", 100)
    assert story.prove(NEW | HONEST, SUITE, timeout=1.5).reason == result.OUT_OF_TIME
    monkeypatch.setattr(trial, "HANG_SECONDS", 0.2)
    assert story.prove({}, SUITE).how == "hang"


@pytest.mark.long(but_first=4)
@pytest.mark.parametrize(
    ("files", "verify", "reason"),
    [
        (NEW, "python -c 'from calc import two; two()'", ""),
        (NEW, "python -c 'from calc import two'", "runs none of the functions"),
        (NEW | {"notes.md": "two"}, "test -f notes.md && cat notes.md | grep -q two", "only reads"),
        (NEW, "python calc.py", "passes on the old code too"),
        ({"calc.py": OLD["calc.py"] + "# two"}, "grep -q two calc.py", "nothing but"),
        (NEW | unit("pass"), f"{SUITE} test_calc", "passes on the old code too"),
        (NEW | {"smoke.sh": "python -c pass"}, "sh smoke.sh", "passes on the old code too"),
        (
            NEW | {"Makefile": "smoke:\n\tpython -c pass"},
            "make smoke",
            "passes on the old code too",
        ),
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


COUPON = {"calc.py": "def one(): return 1\ndef off(n): return n\n"}


@pytest.mark.parametrize(
    "body",
    [
        "with patch('calc.off', return_value=9): assert calc.off(1) == 9",
        "assert 'def off(n):' in open('calc.py').read()",
        "assert hasattr(calc, 'off')",
    ],
)
def test_tests_that_run_no_changed_function_prove_nothing(story, body):
    story.begin(OLD)
    files = COUPON | unit(body, "import calc\nfrom unittest.mock import patch")
    files["test_calc.py"] += "    def test_old(self): assert calc.one() == 1\n"
    assert story.prove(files, SUITE).reason == result.RUNS_NO_CHANGE


def test_a_test_that_expects_any_error_still_runs_the_change(story):
    story.begin(COUPON)
    files = {"calc.py": "def off(n): raise ValueError"}
    files |= unit("self.assertRaises(BaseException, calc.off, 1)")
    assert story.prove(files, SUITE).proven


def test_a_changed_constant_needs_no_function_to_run(story):
    story.begin({"calc.py": 'PAGE = """\n# Old\n"""\ndef one(): return 1'})
    files = {"calc.py": 'PAGE = """\n# New\n"""\ndef one():\n    "A docstring."\n    return 1'}
    assert story.prove(files | unit("assert 'New' in calc.PAGE"), SUITE).proven


def test_a_proof_takes_five_runs_and_repeats_only_what_failed(story, monkeypatch):
    ran = []
    run_tests = Checkout.run_tests

    def noting(*arguments):
        results = run_tests(*arguments)
        ran.append(len(results.outcomes))
        return results

    monkeypatch.setattr(Checkout, "run_tests", noting)
    story.begin(OLD)
    files = NEW | unit("assert calc.two() == 2")
    files["test_calc.py"] += "class Other(T):\n    def test(self): pass\n"
    assert story.prove(files, SUITE).each_test == {"test_calc.py::T::test": "failure"}
    assert ran == [2, 2, 1, 1, 1]


def test_a_tolerated_failure_in_the_same_file_does_not_block_it(story):
    story.begin(OLD)
    files = NEW | unit("assert calc.two() == 2")
    files["test_calc.py"] += "    def test_red(self): assert False\n"
    assert not story.prove(files, SUITE).proven
    assert story.prove({}, SUITE, known=["test_calc.py::T::test_red"]).proven


def test_the_record_names_some_tests_and_the_words_count_the_rest():
    evidence = result.Proof(how="failure", tests=[f"t{n}" for n in range(40)]).as_evidence("proof")
    assert evidence.details["tests"][-1] == "t19"
    assert evidence.words.endswith("t4 and 35 more.")
