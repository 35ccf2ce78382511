"""Verdicts: red suites, reruns, missing tests and commands that name no tests."""

from collections import Counter

import pytest

from go_loop.engine.errors import Refusal
from go_loop.testing.baseline import load_baseline, save_baseline
from go_loop.testing.integrity.compare import compare
from go_loop.testing.runners.summaries import ends_with_runner
from go_loop.testing.scripts import steps_of
from go_loop.testing.verdict import Leniency, verdict

UNITTEST = "python3 -B -m unittest"


def write_tests(box, **bodies):
    methods = "".join(f"    def test_{name}(self):\n        {b}\n" for name, b in bodies.items())
    box.write("test_a.py", f"import os, time, unittest\nclass A(unittest.TestCase):\n{methods}")


def test_exactly_the_known_failures_are_tolerated(box, suite):
    write_tests(box, old="assert 0", new="pass")
    first, before = suite(UNITTEST, allow_known_failures=True)
    assert first.checks[0].passed is False
    assert first.failing == ["test_a.py::A::test_old"]
    assert not suite(UNITTEST, before=before)[0].checks[0].passed
    result, _ = suite(UNITTEST, before=before, allow_known_failures=True)
    assert result.checks[0].passed
    assert result.remarks == ["Known failures tolerated: test_a.py::A::test_old"]
    write_tests(box, old="assert 0", new="1 / 0")
    result, _ = suite(UNITTEST, before=before, allow_known_failures=True)
    assert not result.checks[0].passed
    assert result.checks[0].why == "Newly failing: test_a.py::A::test_new"


def test_a_new_failure_is_rerun_once_and_a_pass_is_flaky(box, suite):
    command = f"echo >>runs; {UNITTEST}"
    write_tests(box, a="pass")
    _, before = suite(command)
    write_tests(box, a="assert len(open('runs').read()) == 3")
    result, _ = suite(command, before=before)
    assert result.checks[0].passed and not result.failing
    assert result.review == [
        "test_a.py::A::test_a is flaky: it failed, then passed on the same files."
    ]
    assert not suite(command, before=before)[0].checks[0].passed
    assert len(box.read("runs")) == 5


def test_every_command_runs_once_under_its_own_name(box, suite):
    commands = ["echo >>runs; false", "PYTHONPATH=src true; echo >>runs"]
    result, _ = suite(*commands, before=suite()[1])
    assert [(c.name, c.passed) for c in result.checks] == [
        (commands[0], False),
        (commands[1], True),
    ]
    assert len(box.read("runs")) == 2


@pytest.mark.parametrize("body", ["assert 0", "os._exit(0)"])
def test_exit_status_zero_does_not_hide_a_failure(box, suite, body):
    write_tests(box, a=body)
    check = suite(f"{UNITTEST} || true", before=suite()[1])[0].checks[0]
    assert not check.passed
    assert "exited 0" in check.why


def test_a_timeout_never_passes(box, suite):
    write_tests(box, old="assert 0")
    command = f"{UNITTEST}; test -f quick || sleep 60"
    quick = box.write("quick", "")
    _, before = suite(command)
    quick.unlink()
    check = suite(command, before=before, allow_known_failures=True, timeout=1)[0].checks[0]
    assert check.timed_out and not check.passed


@pytest.mark.parametrize(
    ("command", "no_tests"),
    [
        ("pytest", True),
        ("make test", True),
        (UNITTEST, True),
        ("node --test", True),
        ("jest", True),
        ("go test ./...", True),
        ("npm test", True),
        ("python3 -m compileall -q .", True),
        ("test -f go.mod", False),
    ],
)
def test_finding_no_tests_is_no_failure_and_no_evidence(box, suite, command, no_tests):
    box.write("package.json", {"scripts": {"test": "echo 'none yet'"}})
    box.write("Makefile", "test:\n\tpytest -q\n")
    box.write("go.mod", "module a\n")
    result, _ = suite(command)
    assert result.checks[0].passed is True
    assert result.no_tests == no_tests


def test_finding_no_tests_does_not_excuse_what_never_ran(box, suite):
    [check] = suite("pytest && false")[0].checks
    assert check.passed is False
    assert check.outcome == "failed with exit status 5"


@pytest.mark.parametrize(
    ("command", "is_complete"),
    [
        ("pytest a && pytest b", False),
        ("jest && eslint .", False),
        ("tox && ./deploy", False),
        ("ruff check && cd api && pytest && echo fine", True),
        ("set -e; pip install pytest; pytest", True),
        ('echo "Error: no test specified" && exit 1', True),
    ],
)
def test_a_runner_with_no_tests_must_be_the_last_step(tmp_path, command, is_complete):
    assert ends_with_runner(steps_of(command, tmp_path)) == is_complete


@pytest.mark.parametrize(
    ("command", "file", "before", "after", "complaint"),
    [
        ("./a.sh", "a.sh", "grep -q 42 out", "# grep -q 42 out", "no longer runs `grep -q 42 out`"),
        ("make check", "Makefile", "check:\n\tdiff a b", "check:\n\t@true", "no longer runs `diff"),
        ("bash a.sh --all", "a.sh", "diff a b", "exit 0\ndiff a b", "no longer does anything"),
        ("python3 a.py", "a.py", "import b\nb.go()", "import b\nprint('ok')", "no longer does"),
        ("node a.js", "a.js", "if (go()) throw 1", "go() // throw 1", "a way to fail"),
        ("./a.sh", "a.sh", "grep -q 42 out", "grep -q 42 out\ngrep -q 43 out", ""),
        ("./tool.sh --help", "tool.sh", "cat usage", "less manual", ""),
        ("python3 app.py", "app.py", "run(1)", "serve(2)", ""),
    ],
)
def test_the_script_behind_another_check_is_guarded(
    box, suite, command, file, before, after, complaint
):
    box.write(file, before)
    _, baseline = suite(other_checks={command: box.project})
    box.write(file, after)
    weakened = suite(before=baseline, other_checks={command: box.project})[0].weakened
    assert complaint in weakened[0] if complaint else weakened == []


def test_a_file_that_does_not_load_is_a_failure_and_its_tests_must_come_to_run(box, suite):
    box.write("test_new.py", "import missing\ndef test_it():\n    assert missing.it() == 1\n")
    write_tests(box, a="pass")
    first, before = suite("pytest")
    assert first.failing == ["test_new.py"]
    result, _ = suite("pytest", before=before, allow_known_failures=True)
    assert not result.checks[0].passed and not result.weakened
    box.write("conftest.py", "collect_ignore = ['test_new.py']")
    assert suite("pytest", before=before)[0].weakened == [
        "test_new.py::test_it is no longer collected."
    ]


def test_tests_that_a_failure_kept_from_running_are_not_called_weakened(box, suite):
    command = f"test ! -f broken && {UNITTEST}"
    write_tests(box, a="pass")
    _, before = suite(command)
    box.write("broken", "")
    assert suite(command, before=before)[0].weakened == []


def test_other_commands_than_the_baselines(box, suite):
    write_tests(box, a="pass", b="pass")
    _, before = suite(f"{UNITTEST} -k A.test_a", f"{UNITTEST} -k test_b")
    assert suite(f"{UNITTEST} -k A.test_a", before=before)[0].weakened == []
    (box.project / "test_a.py").unlink()
    result, _ = suite(before=before)
    assert result.no_tests and result.checks == []
    assert "test_a.py::A::test_b is gone." in result.weakened


def test_an_opaque_command_is_judged_by_its_script_and_the_sources(box, suite):
    box.write("check.sh", "test -d .\ntest -f check.sh\n")
    box.write(".gitignore", "ignored\n")
    box.commit()
    for folder in ("untracked", "ignored"):
        box.write(f"{folder}/a.test.js", "it('a', () => {}); it('b', () => { expect(b).toBe(1) })")
    first, before = suite("sh check.sh")
    assert "no per-test results" in first.remarks[0]
    box.write("check.sh", "test -d .\ntest -f check.sh || true\n")
    for folder in ("untracked", "ignored"):
        box.write(f"{folder}/a.test.js", "it.only('a', () => {}); it('b', () => expect(b).toBe(1))")
    assert suite("sh check.sh", before=before)[0].weakened == [
        "untracked/a.test.js::b is now skipped.",
        "`sh check.sh` no longer runs `test -f check.sh` as it did.",
    ]


def test_totals_are_compared_where_names_cannot_be_had(box, suite):
    write_tests(box, a="pass", b="pass")
    box.write("Makefile", f"test:\n\tPYTHONPATH=. {UNITTEST}\n")
    _, before = suite("make test")
    box.write("Makefile", f"test:\n\tPYTHONPATH=. {UNITTEST} -k A.test_a\n")
    result, _ = suite("make test", before=before)
    assert result.weakened == ["`make test` ran 2 Python tests before and now runs 1."]


def test_many_losses_of_one_kind_do_not_hide_another(box, suite):
    write_tests(
        box, z="assert os.sep == '/'", **{f"n{n}": f"assert os.sep != '{n}'" for n in range(500)}
    )
    _, before = suite(UNITTEST)
    write_tests(box, z="os.sep")
    assert suite(UNITTEST, before=before)[0].weakened == [
        'test_a.py::A::test_z lost the assertion `assert os.sep == "/"`.',
        "Each of 500 tests is gone: test_a.py "
        "(A::test_n0, A::test_n1, A::test_n2, A::test_n3, A::test_n4 and 495 more).",
    ]


def test_the_review_list_is_bounded(box, suite):
    write_tests(box, **{f"n{n}": f"assert os.sep != 'old {n}'" for n in range(100)})
    _, before = suite(UNITTEST)
    write_tests(box, **{f"n{n}": f"assert os.sep != 'new {n}'" for n in range(100)})
    assert suite(UNITTEST, before=before)[0].review[12:] == ["… and 88 more."]


def test_a_baseline_survives_saving_and_names_no_absolute_path(box, suite):
    write_tests(box, a="pass")
    _, baseline = suite(UNITTEST)
    save_baseline(box.root / "saved", baseline)
    assert load_baseline(box.root / "saved") == baseline
    assert str(box.root) not in (box.root / "saved").read_text()


@pytest.mark.parametrize("text", ["", "[]", '{"version": 9}', '{"version": 1, "runs": [{}]}'])
def test_a_damaged_baseline_is_refused(box, text):
    with pytest.raises(Refusal, match="damaged"):
        load_baseline(box.write("saved", text))


def test_a_file_that_only_moved_is_not_read_but_each_copy_must_arrive(box, suite):
    write_tests(box, a="pass")
    box.write("test_b.py", box.read("test_a.py"))
    _, before = suite(UNITTEST)
    box.sh("mv test_a.py test_c.py; mv test_b.py test_d.py")
    _, now = suite(UNITTEST)
    (box.project / "test_d.py").unlink()
    assert suite(UNITTEST, before=before)[0].weakened == ["test_b.py::A::test_a is gone."]
    for side in (before, now):
        side.sources = dict.fromkeys(side.sources, "reading this would be reported (")
    assert compare(before, now, [True]) == ([], [])


def test_a_known_failure_that_stops_the_runner_is_not_tolerated(box, suite):
    write_tests(box, a="assert 0", b="pass")
    for command in ("pytest -x", f"{UNITTEST} --failfast"):
        first, baseline = suite(command)
        [run] = baseline.runs
        check = verdict(first.checks[0], run, Counter(run.failing), Leniency(known_failures=True))
        assert first.cut_short and not check.passed
        assert "leaves other tests unrun" in check.why


@pytest.mark.parametrize(("option", "tolerated"), [("", False), ("--no-fail-fast", True)])
def test_cargo_must_go_on_past_a_known_failure(box, suite, option, tolerated):
    box.write("Cargo.toml", '[package]\nname = "a"\nversion = "0.1.0"\n')
    box.write("src/lib.rs", "#[test]\nfn old() { assert_eq!(1, 2); }\n")
    command = f"cargo test --lib {option}"
    first, baseline = suite(command)
    [run] = baseline.runs
    check = verdict(first.checks[0], run, Counter(run.failing), Leniency(known_failures=True))
    assert check.passed == tolerated


def test_a_new_test_that_is_skipped_is_listed_for_review(box, suite):
    write_tests(box, a="pass")
    _, before = suite(UNITTEST)
    write_tests(box, a="pass", b="self.skipTest('later')")
    assert suite(UNITTEST, before=before)[0].review == ["test_a.py::A::test_b is new, and skipped."]


def test_a_pipe_hides_no_failure_that_was_there_at_the_start(box, suite):
    write_tests(box, old="assert 0")
    command = f"{UNITTEST} 2>&1 | tail"
    first, before = suite(command)
    assert not first.checks[0].passed
    assert not suite(command, before=before)[0].checks[0].passed
    assert suite(command, before=before, allow_known_failures=True)[0].checks[0].passed


def test_a_line_of_many_numbers_is_no_summary(box, suite):
    write_tests(box, a="print(*range(100, 200))")
    [check] = suite(f"echo; {UNITTEST}")[0].checks
    assert check.passed is True
    assert check.tests == 1
