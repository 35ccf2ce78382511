"""Batches, and worktrees that work."""

import json

import pytest

from tests.support import project
from tests.support.project import (
    PRD,
    agent,
    do,
    flags,
    independent,
    once_landed,
    together,
    turns,
    wait_until,
    when_told,
)


def run(box, script, *options):
    return box.cli("run", PRD, "--jobs", "4", *agent(box, script), *options, timeout=120)


def run_with_three_waiting(box, script, check=":"):
    """Story 1 is checked alone, and meanwhile the other three queue up."""
    events = f'"{box.project}"/.git/go-loop/runs/*/events.jsonl'
    queued = wait_until(f"[ $(grep -c 'running the story.s tests' {events}) -ge 4 ]")
    hold = f"[ ! -e f1.txt ] || {{ touch ~/busy; {queued} }}"
    box.program(
        "suite",
        f"#!/bin/sh\necho f*.txt >>~/checked; {hold}; {check}",
    )
    project.make(box, independent(4), verify="suite")
    return run(box, f"{together(4)} [ $n = 1 ] || {wait_until('[ -e ~/busy ]')} {script}")


def test_stories_that_wait_together_are_checked_once(box):
    assert run_with_three_waiting(box, do("$n")).returncode == 0
    assert len((box.home / "checked").read_text().splitlines()) < 1 + 4
    assert flags(box) == [True] * 4
    assert box.sh("git status -s") == ""
    assert box.sh("git branch") == "* main"
    assert box.cli("verify", PRD).returncode == 0


def test_a_red_batch_is_split_and_only_its_cause_goes_back(box):
    script = when_told("failed", "rm broken", "[ $n != 3 ] || touch broken") + do("$n")
    assert run_with_three_waiting(box, script, check="test ! -e broken").returncode == 0
    assert sorted(turns(box)) == list("12334")


def test_a_story_that_takes_lines_from_a_test_is_checked_alone(box):
    box.write("test_a.py", "def test_a():\n    assert f(1)\n    assert f(2)\n")
    script = f"[ $n != 2 ] || sed -i '$d' test_a.py; {do('$n')}; echo '<waiver>not needed</waiver>'"
    assert run_with_three_waiting(box, script).returncode == 0
    checked = [set(line.split()) for line in (box.home / "checked").read_text().splitlines()]
    first = next(index for index, files in enumerate(checked) if "f2.txt" in files)
    assert checked[first] - checked[first - 1] == {"f2.txt"}


def test_settling_a_conflict_with_ours_is_sent_back(box):
    box.write("notes", "base\n")
    project.make(box, independent(2))
    first = f"[ $n = 1 ] || {once_landed(box, 1)} echo story $n >>notes"
    ours = when_told("files conflict", "git checkout --ours notes", first)
    script = together(2) + when_told("undoes", "echo story 1 >>notes", ours + ":") + do("$n")
    assert run(box, script).returncode == 0
    assert sorted(turns(box)) == list("1222")
    assert box.read("notes") == "base\nstory 2\nstory 1\n"


def test_checks_that_need_a_setup_stop_the_run_before_any_turn(box):
    box.write(".gitignore", "deps\n.env\nsecret\n")
    box.write(".worktreeinclude", "\ufeff.env  \r\n# secret\r\n")  # As an editor may save it.
    box.write("uv.lock", "")
    project.make(box, independent(2), verify='ls deps .env && [ -n "$GO_LOOP_WORKER" ]')
    box.sh("touch deps .env secret")
    result = run(
        box, f"ls secret && exit; echo $GO_LOOP_WORKER >>~/numbers; {together(2)} {do('$n')}"
    )
    assert result.returncode == 1
    assert turns(box) == []
    assert "--setup 'uv sync'" in result.stderr
    assert box.cli("resume", "--setup", "touch deps").returncode == 0
    assert sorted((box.home / "numbers").read_text().split()) == ["1", "2"]


def test_a_check_that_fails_only_beside_other_workers_is_reported_as_that(box):
    project.make(box, independent(2), verify="test ! -e ~/port")
    failed_twice = wait_until(f'[ $(grep -c FAILED "{box.project}/{project.LOG}") -ge 2 ]')
    holds_port = f"touch ~/port; {failed_twice} rm ~/port"
    result = run(
        box,
        f"if [ $n = 2 ]; then {holds_port}; else {wait_until('[ -e ~/port ]')} fi; {do('$n')}; :",
    )
    assert result.returncode == 0
    assert sorted(turns(box)) == list("112")
    assert "pass alone and fail beside other workers" in result.stdout


@pytest.mark.long(but_first=1)
@pytest.mark.parametrize("driver", ["jobs", "agent"])
def test_an_uncommitted_plan_stays_out_of_the_history(box, driver):
    box.commit()
    project.make(box, independent(1), commit=False)
    if driver == "jobs":
        run(box, do(1))
    else:
        box.cli("agent", "start", "night", PRD, "--no-timer", *agent(box))
        box.cli("agent", "tick")
        box.sh("git merge go-loop/night")
    assert box.read("f1.txt") == "ok\n"
    assert box.sh(f"git log --all --oneline -- {PRD}") == ""


@pytest.mark.long
def test_a_commit_with_no_claim_is_not_held_to_tests_that_landed_meanwhile(box):
    project.make_tested(box, independent(2))
    first = f"touch f1.txt; {project.do_tested(1)}"
    passed = wait_until(f'grep -q PASSED "{box.project}/{project.LOG}"')
    second = when_told("Not done yet", do(2), f"{passed} touch half; {project.commit('half')}")
    run(box, f"{together(2)} if [ $n = 1 ]; then {first}; else {second} fi")
    assert flags(box) == [True, True]
    assert "2 FAILED" not in project.logged(box)


@pytest.mark.long
def test_what_was_merged_in_proves_nothing_and_is_not_the_storys_work(box):
    project.make_tested(box, independent(3))
    test = "    def test_one(self):\\n        self.assertEqual(app.N, 1)\\n"
    honest = f"touch f1.txt; echo N = 1 >>app.py; printf '{test}' >>test_base.py"
    comment = "sed -i '1i # TODO' test_base.py"
    lazy = when_told(
        "unproven", f"{comment}; echo '# TODO' >>app.py", once_landed(box, 1) + comment
    )
    dropped = when_told(
        "conflict", "git checkout --theirs app.py", once_landed(box, 1) + "echo M = 3 >app.py"
    )
    cases = f"case $n in 1) {honest};; 2) {lazy} :;; 3) {dropped} :;; esac; "
    stop = f"[ $(grep -c $n ~/turns) -le 2 ] || {{ {project.say_blocked('enough')}; exit; }}; "
    run(box, together(3) + stop + cases + project.claim("$n"), "--require-evidence")
    assert [story["evidence"] for story in box.status()["stories"]] == [["proven"], [], []]
    assert "There is no commit for story #3" in box.read(project.LOG)


@pytest.mark.long
def test_a_clean_merge_that_repeats_a_removed_line_undoes_nothing(box):
    box.write("notes", "same\n" + "between\n" * 9)
    project.make(box, independent(2))
    work = (
        f"if [ $n = 1 ]; then sed -i 1d notes; else {once_landed(box, 1)} echo same >>notes; fi; "
    )
    run(box, together(2) + work + do("$n"), "--strict", "--max-iterations", "2")
    assert flags(box) == [True, True]


@pytest.mark.long
def test_a_worktree_that_was_kept_is_never_given_out_again(box):
    box.write(".gitignore", "*.db\n")
    project.make(box, independent(1))
    project.add_hook(box, "post-merge", "git diff --name-only ORIG_HEAD HEAD -- '*.txt' >>~/seen")
    run(box, f"touch data.db; {do(1)}")
    box.cli("reopen", "1", "Not yet")
    assert box.cli("resume", *agent(box, f"touch more; {do(1)}")).returncode == 0
    assert len(list(box.home.glob(".local/share/go-loop/worktrees/*/data.db"))) == 1
    assert (box.home / "seen").read_text() == "f1.txt\n"


@pytest.mark.long(but_first=1)
@pytest.mark.parametrize(
    "merge",
    [
        "git merge -q --no-ff -m merged $branch",
        "git merge -q --squash $branch; git commit -qm squashed; git worktree remove --force $tree",
    ],
)
def test_a_branch_that_the_person_merged_by_hand_is_checked(box, merge):
    project.make(box, independent(1))
    assert run(box, f"touch broken; {do(1)}", "--max-iterations", "1").returncode == 3
    [tree] = box.home.glob(".local/share/go-loop/worktrees/*-1")
    box.sh(f"tree='{tree}'; branch=go-loop/{tree.name}; {merge}")
    assert flags(box) == [True]
    result = box.cli("resume", "--max-iterations", "1", *agent(box, ":"))
    assert result.returncode == 3, result.stdout
    assert box.status()["done"] == 0


@pytest.mark.long
def test_good_work_that_the_person_merged_by_hand_passes_with_no_further_turn(box):
    project.make(box, independent(1), verify="test -e ~/service")
    assert run(box, do(1), "--max-iterations", "1").returncode == 3
    [tree] = box.home.glob(".local/share/go-loop/worktrees/*-1")
    box.sh(f"git merge -q --no-ff -m merged go-loop/{tree.name}; touch ~/service")
    result = box.cli("resume")
    assert result.returncode == 0, result.stdout
    assert box.status()["stories"][0]["status"] == "passed"
    assert turns(box) == ["1"]


def test_a_commit_of_the_persons_during_a_check_is_checked_too(box):
    """They commit during the check of story 1, which is alone, and again during the batch's."""
    commit = f'git -C "{box.project}" commit -q --allow-empty -m mine'
    once = f"[ -e ~/during$1 ] || {{ touch ~/during$1; {commit}; }}"
    box.program("commit-once", f"#!/bin/sh\n{once}")
    check = "[ ! -e f1.txt ] || commit-once 1; [ $(ls f?.txt | wc -l) -lt 3 ] || commit-once 2"
    result = run_with_three_waiting(box, do("$n"), check)
    assert result.returncode == 0, result.stdout
    assert box.sh("git log --format=%s").splitlines().count("mine") == 2
    assert sorted(turns(box)) == list("1234")


def test_the_final_check_runs_once_and_on_all_the_work(box):
    project.make(box, independent(3))
    result = run(box, together(3) + do("$n"), "--verify-final", "echo f?.txt >>~/final")
    assert result.returncode == 0, result.stdout
    assert (box.home / "final").read_text() == "f1.txt f2.txt f3.txt\n"


def test_a_review_from_before_the_queue_is_not_paid_for_again(box):
    project.make(box, independent(1))
    answer = json.dumps(project.verdict(("met", "f1.txt:1")))
    box.program("reviewer", f"#!/bin/sh\ncat >/dev/null; echo x >>~/reviews; echo '{answer}'")
    result = run(box, do(1), "--review", "always", "--review-cmd", "reviewer")
    assert result.returncode == 0, result.stdout
    assert (box.home / "reviews").read_text() == "x\n"
    assert box.status()["stories"][0]["evidence"] == ["reviewed"]


def test_a_story_with_no_mark_lands_by_its_commit(box):
    box.write("plan.md", "# Plan\n\n## Step 1: One\n\nDo one.\n\n## Step 2: Two\n\nDo two.\n")
    box.commit()
    work = f'touch "f$(wc -l <~/turns)"; {project.commit("feat: story $n")}'
    options = ("--jobs", "2", "--verify", "true", "--max-iterations", "2")
    result = box.cli("run", "plan.md", *options, *agent(box, work))
    assert result.returncode == 0, result.stdout
    assert box.sh("ls f?").split() == ["f1", "f2"]


def test_a_story_that_is_skipped_while_it_waits_does_not_land(box):
    skip = f'cd "{box.project}"; env -i HOME=~ PATH="$PATH" GO_LOOP_PYTHON="$GO_LOOP_PYTHON"'
    check = f'[ ! -e f1.txt ] || ({skip} sh "{project.CLI}" skip 4) || :'
    result = run_with_three_waiting(box, do("$n"), check)
    assert result.returncode == 0, result.stdout
    assert box.sh("ls f?.txt").split() == ["f1.txt", "f2.txt", "f3.txt"]


def test_a_reviewed_story_is_checked_again_once_the_branch_has_moved(box):
    project.make(box, independent(1), verify="test ! -e broken")
    answer = json.dumps(project.verdict(("met", "f1.txt:1")))
    break_it = f'cd "{box.project}"; touch broken; git add broken; git commit -qm mine >&2'
    box.program("reviewer", f"#!/bin/sh\ncat >/dev/null; {break_it}; echo '{answer}'")
    options = ("--review", "always", "--review-cmd", "reviewer", "--max-iterations", "1")
    result = run(box, do(1), *options)
    assert result.returncode == 3, result.stdout
    assert "1 FAILED" in project.logged(box)
    assert not (box.project / "f1.txt").exists()
