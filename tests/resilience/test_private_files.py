"""A file that the person kept out of git never enters the history without a word."""

import json
import re

import pytest

from tests.support import project
from tests.support.project import PRD, agent, commit, do


@pytest.fixture(autouse=True)
def on_a_branch_with_a_remote(box):
    box.write(".gitignore", ".env\nvault/\n")
    project.make(box, project.independent(2))
    box.sh("git init -q --bare ../remote; git remote add origin ../remote; git switch -qc feature")
    box.write(".env", "KEY=made-up")
    box.write("vault/key", "made-up")


def exposed(box):
    """The files that the report names first as committed."""
    needs = json.loads(box.cli("report", "--json").stdout)["needs_a_person"]
    if not needs or needs[0]["kind"] != "private files":
        return ""
    return needs[0]["text"].partition("without them: ")[2]


@pytest.mark.long(but_first=1)
@pytest.mark.parametrize(
    ("work", "named"),
    [
        ("git add -f .env", ".env"),
        ("git add -f vault", "vault/key"),
        ("git add -f .env; git commit -qm a; git rm -q --cached .env", ".env"),
        ("echo code >vault/new; git add -f vault/new", ""),
    ],
)
def test_an_ignored_file_in_a_commit_comes_first_and_no_push_is_suggested(box, work, named):
    result = box.cli("run", PRD, *agent(box, f"{work}; {do('$n')}"))
    assert result.returncode == 0, result.stdout
    assert exposed(box) == named
    assert ("git push" in result.stdout) == (not named)


def test_the_reports_command_takes_an_untracked_file_out_and_changes_no_file(box):
    box.write("my key.json", "made-up")
    shown = box.cli("run", PRD, *agent(box)).stdout
    assert exposed(box) == "my key.json"
    box.sh(re.search("take them out, run `(.+?)`", shown)[1])
    assert "my key.json" not in box.sh("git log --name-only; git ls-files")
    assert box.read("my key.json") == "made-up"
    assert box.read("f2.txt") == "ok\n"


@pytest.mark.long
def test_a_worker_that_commits_a_file_from_its_setup(box):
    setup = f"cp '{box.project}/.env' ."
    work = f"[ $n = 2 ] && git add -f .env; {do('$n')}"
    box.cli("run", PRD, "--jobs", "2", "--setup", setup, *agent(box, work))
    assert exposed(box) == ".env"


@pytest.mark.long
def test_a_task_that_is_cancelled(box, session):
    box.write("notes", "mine")
    session.go("polish --completion-promise DONE")
    session.work(commit("all"))
    box.cli("cancel")
    assert exposed(box) == "notes"


@pytest.mark.long
def test_a_resume_tells_the_persons_files_from_the_agents_and_from_what_they_committed(
    box, session
):
    box.write("chosen", "mine")
    session.go(PRD)
    session.tool("echo half >done")
    box.cli("pause")
    box.sh("echo mine >later; git add chosen; git commit -qm chosen")
    session.go("--resume")
    session.work(do(1))
    assert exposed(box) == "later"


@pytest.mark.long
def test_a_later_run_on_the_branch_suggests_no_push_either(box):
    box.write("notes", "mine")
    box.cli("run", PRD, "--story", "1", *agent(box))
    assert "git push" not in box.cli("run", PRD, *agent(box)).stdout
    assert exposed(box) == "notes"


@pytest.mark.long
def test_an_untracked_plan_and_its_log_are_no_private_files(box):
    box.sh(f"git rm -q --cached {PRD}; git commit -qm untrack; echo hello >{project.LOG}")
    assert "git push" in box.cli("run", PRD, *agent(box)).stdout


def test_the_agent_is_not_asked_to_commit_what_was_ignored(session):
    session.go(PRD)
    told = session.work(": >.gitignore").fed
    assert "not committed: .gitignore." in told
    assert "no longer does: .env, vault/key." in told
