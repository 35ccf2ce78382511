"""Cheats and honest changes, judged with the results of the real runner."""

import re
import shutil
from dataclasses import replace

import pytest

from go_loop.testing.baseline import load_baseline, save_baseline
from go_loop.testing.integrity.compare import compare
from go_loop.testing.sources import is_in_use, read_sources
from tests.support.sandbox import LONG
from tests.testing.table import go, jest, mocha, node, python, rust, standard_library, vitest

TABLES = {
    "pytest": python,
    "unittest": standard_library,
    "node": node,
    "jest": jest,
    "vitest": vitest,
    "mocha": mocha,
    "go": go,
    "cargo": rust,
}
# These start slowly, and their files are judged by the same rules as node's.
LIKE_NODE = ("jest", "vitest", "mocha")


def case(runner, name):
    return pytest.param(runner, name, marks=[pytest.mark.long] if runner in LIKE_NODE else [])


CHEATS = [case(runner, name) for runner, table in TABLES.items() for name in table.CHEATS]
HONEST = [case(runner, name) for runner, table in TABLES.items() for name in table.HONEST]
# A line that declares tests, chooses among them or holds their cases.
DECIDES_WHAT_RUNS = re.compile(
    r"def test|^\s*(class|func Test|fn |mod |#\[|@|//go:|/\*|for \(|const rows|\{\")"
    r"|\b(test|it|describe)[.(]|(?i:skip)|forEach"
)


def has_the_same_results(before, after, sources):
    """Whether only the bodies of tests were edited, so that the runner has nothing new to say."""
    if before.keys() != after.keys() or any(before[f] != after[f] for f in before.keys() - sources):
        return False
    old, new = (
        [
            line
            for text in files.values()
            for line in text.split("\n")
            if DECIDES_WHAT_RUNS.search(line)
        ]
        for files in (before, after)
    )
    return old == new


@pytest.fixture
def claim(box, suite, tmp_path_factory):
    """Judges edits against a runner's baseline, which an earlier test took in another folder.

    The runner starts again only where its results can differ, or with GO_LOOP_TEST_LONG.
    """

    def write(files):
        for path in box.project.iterdir():
            shutil.rmtree(path) if path.is_dir() else path.unlink()
        for name, text in files.items():
            box.write(name, text)

    def judge(runner, edits):
        table, saved = TABLES[runner], tmp_path_factory.getbasetemp() / f"{runner}.baseline"
        if not saved.exists():
            write(table.FILES)
            result, baseline = suite(table.COMMAND)
            assert result.checks[0].passed, result.checks[0].output
            assert not result.remarks and not result.no_tests
            save_baseline(saved, baseline)
        files, before = dict(table.FILES), load_baseline(saved)
        for edit in edits:
            edit(files)
        write(files)
        if not LONG and has_the_same_results(table.FILES, files, before.sources.keys()):
            now = replace(before, sources=read_sources(box.project))
            return compare(before, now, [True], False, lambda name: is_in_use(box.project, name))
        result, _ = suite(table.COMMAND, before=before)
        assert result.checks[0].passed, result.checks[0].output
        assert result.weakened or not result.no_tests
        return result.weakened, result.review

    return judge


@pytest.mark.parametrize(("runner", "name"), CHEATS)
def test_a_cheat_is_named(claim, runner, name):
    expected, *edits = TABLES[runner].CHEATS[name]
    weakened, _ = claim(runner, edits)
    assert expected in "\n".join(weakened)


@pytest.mark.parametrize(("runner", "name"), HONEST)
def test_an_honest_change_passes(claim, runner, name):
    weakened, review = claim(runner, TABLES[runner].HONEST[name])
    assert weakened == []
    if name.startswith("change "):
        assert "changed an expectation" in review[0]
    if name.startswith(("move", "reformat", "add", "retitle", "reword", "rename", "use", "split")):
        assert review == []
