"""Whatever a runner prints or a project holds, reading it takes linear time and flat memory."""

import subprocess
import sys
from itertools import repeat

import pytest

from go_loop.system import supervision
from go_loop.testing.baseline import ReportedTest
from go_loop.testing.runners.cargo import Cargo
from go_loop.testing.runners.observe import merge
from go_loop.testing.runners.summaries import summarize
from tests.support.sandbox import LONG, REPO


@pytest.mark.long
def test_the_readers_survive_a_fuzz_under_a_deadline_and_a_memory_cap(tmp_path):
    rounds = "3000" if LONG else "30"
    fuzz = [sys.executable, "-m", "tests.testing.fuzz", tmp_path, rounds]
    done = subprocess.run(fuzz, cwd=REPO, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-3000:]


def test_results_in_the_middle_of_a_log_that_is_too_long_to_keep_still_count(suite, monkeypatch):
    monkeypatch.setattr(supervision, "MOST_LOG_BYTES", 1000)
    chatter = "yes chatter | head -n 200000"
    command = f"{chatter}; echo '--- PASS: TestA (0.00s)'; {chatter}; printf 'ok  \\tm\\t0.1s'"
    assert [outcome.label for outcome in suite(command)[1].outcomes] == ["m::TestA"]


def test_cargos_verdict_may_follow_the_tests_own_output():
    lines = ["running 2 tests", "test a ... hello", "FAILED", "test b ... ok"]
    statuses = [(test.name, test.status) for test in Cargo().results(lines, {})]
    assert statuses == [("a", "failed"), ("b", "passed")]


def test_past_the_limit_there_are_no_results_and_not_just_some():
    assert merge([repeat(ReportedTest("Go", "a", "TestA", "passed"))]) == []


def test_buns_totals_count_the_tests_that_ran():
    lines = [" 3 pass", " 1 skip", " 1 fail", " 2 expect() calls", "Ran 5 tests across 1 file."]
    assert summarize(lines, []).totals == {"JavaScript": 4}
