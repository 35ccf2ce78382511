import time
from pathlib import Path

import pytest

from go_loop.cleaning import clean, plan_cleaning
from go_loop.engine.run import Backup, Holder
from go_loop.runs.handle import RunHandle
from go_loop.store.place import locate
from go_loop.store.records import Records
from tests.support.project import commit
from tests.support.runs import run_of

LATER = time.time() + 10**6


@pytest.fixture
def records(box):
    box.write(".gitignore", "*.db\n*.log\n")
    box.commit()
    return Records(locate(box.project))


def save(records, run):
    records.record(run.id).unlink(missing_ok=True)
    assert RunHandle(records, run).take_over()


def stored(records, name, status, path="plan.json"):
    run = run_of(ids=["1"])
    root = str(records.place.root)
    run.id = name
    run.status = status
    run.started_at = time.time()
    run.plan.path = f"{root}/{path}"
    run.root = run.home = run.tree = root
    run.steps["1"].status = "passed" if status == "complete" else "active"
    save(records, run)
    return run


def reasons(records):
    return {Path(item.name).name: item.kept_because for item in plan_cleaning(records, LATER)}


def test_it_shows_its_plan_first_and_leaves_what_a_resume_needs(box, records):
    stored(records, "done-since", "blocked")
    stored(records, "unfinished", "cancelled", "other.json")
    stored(records, "old", "complete")
    stored(records, "newest", "complete")
    assert "Nothing older than 14 days" in box.cli("clean", "--yes").stdout
    assert box.cli("clean", "--older-than", "0").stdout.splitlines() == [
        "Keep run newest (Demo): it is the newest, which `status` and `reopen` use",
        "Keep run unfinished (Demo): it is cancelled, and can be resumed",
        "Remove run old (Demo)",
        "Remove run done-since (Demo)",
        "Nothing was removed. To go ahead, add --yes.",
    ]
    assert "Removed 2 runs and" in box.cli("clean", "--older-than", "0", "--yes").stdout
    assert set(reasons(records)) == {"newest", "unfinished"}


def test_a_backup_stays_until_its_bytes_are_somewhere_else(box, records):
    run = stored(records, "old", "complete")
    folder = records.folder("old") / "backups/1"
    box.write(folder / "src/mine.py", "my work")
    run.uncommitted.backups = [Backup(str(folder), "")]
    save(records, run)
    stored(records, "newest", "complete")
    assert "the only copy of src/mine.py" in reasons(records)["old"]
    box.write("src/mine.py", "my work")
    assert reasons(records)["old"] == ""
    box.sh(f"{commit('mine')}; rm src/mine.py")
    assert reasons(records)["old"] == ""


def test_a_plan_that_the_first_release_copied_stays(box, records):
    stored(records, "old", "complete")
    box.write(records.folder("old") / "backups/prd-0123abcd.json", "my design")
    stored(records, "newest", "complete")
    assert "the only copy of the plan" in reasons(records)["old"]


@pytest.mark.parametrize(
    ("work", "kept_because"),
    [
        (":", ""),
        (f"touch a; {commit('a')}", "its commits are not in main"),
        ("touch a app.db", "these are only there: a, app.db"),
        ("echo 1 >results.log", "these are only there: results.log"),
        ("git worktree lock .", "you are in it, or it is locked"),
    ],
)
def test_a_stopped_agents_worktree_goes_only_if_all_of_it_has_landed(
    box, records, work, kept_because
):
    tree = box.home / "night"
    run = stored(records, "old", "cancelled")
    box.sh(f"git worktree add -qb go-loop/night {tree}")
    run.root = str(tree)
    run.tree = str(tree)
    run.holder = Holder("agent", "night")
    save(records, run)
    agreed = plan_cleaning(records, LATER)
    box.sh(work, cwd=tree)  # While the person is still reading the plan.
    assert reasons(records)["night"] == kept_because
    clean(records, agreed, LATER)
    still_there = (tree.exists(), records.record("old").exists(), "night" in box.sh("git branch"))
    assert still_there == (bool(kept_because),) * 3
