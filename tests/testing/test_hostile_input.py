"""Whatever a runner prints or a project holds, reading it takes linear time and flat memory."""

import subprocess
import sys

from go_loop.testing.runners.log import ResultLines
from go_loop.testing.runners.printed import cargo_outcomes, go_outcomes
from go_loop.testing.runners.summaries import summarize
from tests.support.sandbox import LONG, REPO


def test_the_readers_survive_a_fuzz_under_a_deadline_and_a_memory_cap(tmp_path):
    rounds = "3000" if LONG else "60"
    fuzz = [sys.executable, "-m", "tests.testing.fuzz", tmp_path, rounds]
    done = subprocess.run(fuzz, cwd=REPO, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-3000:]


def test_results_far_apart_in_a_log_belong_together(tmp_path):
    log = tmp_path / "log"
    log.write_text("--- PASS: TestA (0.00s)\n" + "chatter\n" * 300_000 + "ok  \tm\t0.1s\n")
    assert [outcome.label for outcome in go_outcomes(ResultLines(log, tmp_path), {})] == [
        "m::TestA"
    ]


def test_cargos_verdict_may_follow_the_tests_own_output(tmp_path):
    log = tmp_path / "log"
    log.write_text("running 2 tests\ntest a ... hello\nworld\nFAILED\ntest b ... ok\n")
    statuses = [(test.name, test.status) for test in cargo_outcomes(ResultLines(log, tmp_path), {})]
    assert statuses == [("a", "failed"), ("b", "passed")]


def test_buns_totals_count_the_tests_that_ran():
    lines = [" 3 pass", " 1 skip", " 1 fail", " 2 expect() calls", "Ran 5 tests across 1 file."]
    assert summarize(lines, []).totals == {"JavaScript": 4}
