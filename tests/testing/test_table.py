"""Cheats and honest changes, each run through the real runner."""

import shutil

import pytest

from go_loop.testing.baseline import load_baseline, save_baseline
from tests.testing.table import go, jest, node, python, rust, standard_library, vitest

TABLES = {
    "pytest": python,
    "unittest": standard_library,
    "node": node,
    "jest": jest,
    "vitest": vitest,
    "go": go,
    "cargo": rust,
}
CHEATS = [(runner, name) for runner, table in TABLES.items() for name in table.CHEATS]
HONEST = [(runner, name) for runner, table in TABLES.items() for name in table.HONEST]


@pytest.fixture
def claim(box, suite, tmp_path_factory):
    """Judges edits against a runner's baseline, which an earlier test took in another folder."""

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
        files = dict(table.FILES)
        for edit in edits:
            edit(files)
        write(files)
        result, _ = suite(table.COMMAND, before=load_baseline(saved))
        assert result.checks[0].passed, result.checks[0].output
        return result

    return judge


@pytest.mark.parametrize(("runner", "name"), CHEATS)
def test_a_cheat_is_named(claim, runner, name):
    expected, *edits = TABLES[runner].CHEATS[name]
    assert expected in "\n".join(claim(runner, edits).weakened)


@pytest.mark.parametrize(("runner", "name"), HONEST)
def test_an_honest_change_passes(claim, runner, name):
    result = claim(runner, TABLES[runner].HONEST[name])
    assert result.weakened == []
    assert not result.no_tests
    if name.startswith("change "):
        assert "changed an expectation" in result.review[0]
    if name.startswith(("move", "reformat", "add", "retitle")):
        assert result.review == []
