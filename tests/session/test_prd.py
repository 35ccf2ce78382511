import json

import pytest

from tests.support import project
from tests.support.hooks import STATE, Session
from tests.support.project import LOG, PRD, commit, do, flags, logged, rows, stories


@pytest.fixture
def started(box, session):
    project.make(box)
    session.go(PRD)
    return session


def test_a_whole_run_and_its_log(box, session):
    project.make(box, stories(3, s1={"passes": True}, s2={"priority": 2}, s3={"priority": 1}))
    box.write(LOG, "My own words")
    start = session.go(PRD)
    assert f"Check: {project.CHECK} (in {box.project})" in start.shown
    assert "Feature 3" in start.fed
    assert "Feature 2" not in start.fed
    assert "noted commit" in session.tool(do(3)).fed
    assert "story 2/3 · iteration 2/50" in session.stop().shown
    assert (
        "complete · 3/3 stories · 2 unproven · 1 done before · 2 commits · 2 iterations"
        in session.work(do(2)).shown
    )
    assert logged(box) == ["3 STARTED", "3 PASSED", "2 STARTED", "2 PASSED"]
    assert box.read(LOG).startswith("My own words\n#")
    assert rows(box)[-1]["commit"] == box.sh("git rev-parse HEAD~")
    assert rows(box)[-1]["checks"][0]["exit_status"] == 0
    assert box.sh("git status -s; git show --name-only --format=") == LOG
    assert "Nothing to do" in session.go(PRD).shown


@pytest.mark.long(but_first=3)
@pytest.mark.parametrize(
    ("work", "told"),
    [
        (f"touch broken; {do(1)}", "failed with exit status 1"),
        ("touch f; flag 1", "no commit"),
        (f"flag 1; {commit('story #1')}", "no commit"),
        (f"touch f; flag 1; {commit('story #12')}", "no commit"),
        (f"touch f; {commit('a')}; rm f; flag 1; {commit('b')}", "no commit"),
        (f"touch f; {commit('story #1')}", 'does not have "passes": true'),
        (f"{do(1)}; touch 'half done'", "not committed: half done"),
        (f"touch f; {commit('a')}; flag 1", f"not committed: {PRD}"),
        (f"sed -i 's/f1.txt exists/nothing/' {PRD}; {do(1)}", "story #1: criteria changed"),
        (f"sed -i 's/test ! -e broken/true/' {PRD}; {do(1)}", "verify changed"),
        (f'sed -i \'s/"Feature 1"/&, "skip": true/\' {PRD}', "story #1 was set aside"),
        (f"{do(1)}; rm {PRD}", "Cannot read"),
    ],
)
def test_what_is_sent_back(box, started, work, told):
    box.sh(work)
    assert told in started.stop().fed
    assert logged(box) == ["1 STARTED", "1 FAILED"]


@pytest.mark.long(but_first=3)
@pytest.mark.parametrize(
    ("before", "work"),
    [
        ("rm -rf .git; git init -q", do(1)),
        ("git rm -qr --cached plans; echo plans >.gitignore; " + commit("x"), do(1)),
        ("git checkout -q --detach", do(1)),
        (":", f"{do(1)}; git commit -q --amend -m reworded"),
        (":", "touch f; flag 1; git add -A; git commit -q --amend -m amended"),
        (
            "git branch up",
            f"{do(1)}; git checkout -q up; touch u; {commit('u')}; git rebase -q up main",
        ),
        ("echo mine >notes.txt", f"touch f; flag 1; git add f {PRD}; git commit -qm f"),
        (":", f'sed -i \'s/"Demo",/"Demo", "notes": "x",/\' {PRD}; {do(1)}'),
    ],
    ids=["unborn", "ignored", "detached", "amend", "amend old", "rebase", "dirty", "other field"],
)
def test_what_passes(box, session, before, work):
    project.make(box, 1)
    box.sh(before)
    session.go(PRD)
    box.sh(work)
    assert "go-loop complete" in session.stop().shown


def test_old_commits_and_an_old_log_are_no_evidence(box, session):
    project.make(box, 1)
    box.write(LOG, '{"story_id": "1", "status": "PASSED"}\n')
    box.sh(f"git branch up; touch old; {commit('story #1')}")
    session.go(PRD)
    box.sh(f"git rebase -qf --autostash up; flag 1; {commit('story #1')}")
    assert "no commit" in session.stop().fed


@pytest.mark.long
def test_the_persons_dirty_file_counts_once_the_agent_changes_it(box, session):
    project.make(box, 1, verify="date +%N >report.txt")
    box.write(".claude/go-loop.toml", 'ignore_dirty = ["*.tmp"]')
    box.write("notes.txt", "mine")
    session.go(PRD)
    work = f"touch f a.tmp; echo x >report.txt; flag 1; git add f {PRD}; git commit -qm f"
    assert "not committed: notes.txt." in session.work(f"{work}; echo x >>notes.txt").fed
    assert "left uncommitted: notes.txt" in session.stop("<waiver>not mine</waiver>").shown
    assert rows(box)[-1]["waiver"] == "not mine"


@pytest.mark.long
def test_further_stories_need_their_own_commits_and_the_suite_runs_once(box, session):
    project.make(box, 4, verify="echo run >>~/suite")
    session.go(PRD)
    assert "Do story #3" in session.work(f"flag 3; flag 4; {do(1)}; {do(2)}").fed
    assert (box.home / "suite").read_text().split() == ["run", "run"]
    assert "no commit" in session.stop().fed
    session.command("cancel-go")
    assert flags(box) == [True, True, False, False]


def test_a_flag_is_not_trusted_after_a_crash(box, started):
    box.sh(f"flag 1; flag 2; {commit('all')}; git clean -qfdx")
    assert started.stop().raw == {}
    assert box.status()["status"] == "interrupted"
    assert "Do story #1" in Session(box, "next").go(PRD).fed
    assert flags(box) == [False, False]


def test_an_edit_of_the_prd_is_pointed_out_backed_up_and_can_be_adopted(box, started):
    plan = json.loads(box.read(PRD))
    plan["stories"] = stories(3, s1={"title": "Ours"}, s2={"title": "Mine"})
    box.write(PRD, plan)
    objection = started.tool().fed
    assert "story #1: title changed" in objection
    [backup] = box.project.glob(".git/go-loop/runs/*/backups/*/plans/demo/prd.json")
    assert backup.read_text() == box.read(PRD)
    started.queue("enqueue", "/go --reload")
    assert not started.stop().fed
    started.queue("dequeue")
    assert "story #3 is new" in started.go("--reload").shown
    assert "Mine" in started.work(do(1)).fed


@pytest.mark.long
def test_once_reviews_one_story_and_goes_on_with_the_persons_changes(box, session):
    project.make(box, 3)
    session.go(f"{PRD} --once")
    review = session.work(do(1))
    assert not review.fed
    for part in ("feat: story #1", "f1.txt", f"{project.CHECK}: passed", "Next: story #2"):
        assert part in review.shown
    box.sh(f"flag 2; sed -i 's/Feature 3/Renamed/' {PRD}")
    assert "story 3/3 · iteration 2/50\n\nDo story #3, and no other: Renamed" in session.go(PRD).fed
    assert "complete" in session.work(do(3)).shown
    assert [story["status"] for story in box.status()["stories"]] == [
        "passed",
        "inherited",
        "passed",
    ]


@pytest.mark.long
def test_a_rewording_by_the_agent_does_not_survive_a_resume(box, started):
    box.sh(f"sed -i 's/Feature 1/Nothing/' {PRD}")
    started.command("go-pause")
    assert "--reload" in started.go("--resume").shown
    assert "title changed" in started.work(do(1)).fed


@pytest.mark.long
def test_checks_follow_the_agent_into_a_worktree(box, started):
    box.sh("git worktree add -q .claude/worktrees/w; touch broken")
    started.cwd = box.project / ".claude/worktrees/w"
    assert f"PRD: {started.cwd / PRD}" in started.work(do(1)).fed
    assert "complete" in started.work(do(2)).shown


@pytest.mark.long
def test_tests_are_looked_for_at_each_claim_then_pinned(box, session):
    box.write("package.json", {"scripts": {"test": 'echo "Error: no test specified" && exit 1'}})
    project.make(box, 3, verify=[])
    assert "No tests yet" in session.go(PRD).shown
    assert "No tests were found" in session.work(do(1)).fed
    assert "no tests run" in session.stop("<waiver>scaffold only</waiver>").shown
    box.write("package.json", {"scripts": {"test": "node --test"}})
    box.write("a.test.js", "require('node:test')('a', () => require('assert').equal(1 + 1, 2))")
    assert "npm test: passed" in session.work(do(2)).shown
    assert "`npm test` failed" in session.work(f"rm package.json; {do(3)}").fed


@pytest.mark.long
def test_own_final_and_protected(box, session):
    box.write("locked/a", "x")
    project.make(box, stories(2, s1={"verify": "test -e own"}))
    session.go(f"{PRD} --verify-final 'test -e final' --protect locked/**")
    assert "`test -e own` failed" in session.work(do(1)).fed
    assert "locked/a" in session.work(f"touch own; rm locked/a; {do(1)}", "<waiver>x</waiver>").fed
    assert "Do story #2" in session.work(f"printf x >locked/a; {do(1)}").fed
    assert "`test -e final` failed" in session.work(do(2)).fed
    assert "complete" in session.work(f"touch final; {do(2)}").shown


def test_skip_and_accept_are_the_persons(box, session):
    project.make(box)
    session.go(f"{PRD} --verify-final false")
    refused = box.cli("skip", "1", env={"CLAUDE_CODE_SESSION_ID": session.name})
    assert (refused.returncode, "Only the person" in refused.stderr) == (1, True)
    assert box.cli("skip", "1").returncode == 0
    assert "Do story #2" in session.stop().fed
    assert box.cli("accept", "#2").returncode == 0
    assert "the final check failed" in session.stop().shown
    assert logged(box) == ["1 STARTED", "1 SKIPPED", "2 STARTED", "2 ACCEPTED"]
    assert flags(box) == [False, True]


@pytest.mark.long(but_first=2)
@pytest.mark.parametrize(
    ("branch", "before", "options", "ends_on"),
    [
        ("feat/x", ":", "", "feat/x"),
        ("feat/x", "git branch feat/x", "", "feat/x"),
        ("feat/x", ":", "--no-branch", "main"),
        ("main", "git switch -qc mine", "", "mine"),
        ("feat/x", "git branch feat/x; git commit -q --allow-empty -m ahead", "", "main"),
        ("feat/x", f"touch f; {commit('f')}; echo x >f", "", "main"),
        ("--orphan", ":", "", "main"),
    ],
)
def test_the_prds_branch(box, session, branch, before, options, ends_on):
    project.make(box, branchName=branch)
    box.sh(before)
    assert (branch in session.go(f"{PRD} {options}").shown) == (not options)
    assert box.sh("git branch --show-current") == ends_on


def test_a_commit_hook_that_refuses_the_log_loses_nothing(box, session):
    project.make(box, 1)
    session.go(PRD)
    box.sh(f"{do(1)}; echo 'exit 1' >.git/hooks/commit-msg; chmod +x .git/hooks/commit-msg")
    assert "The log is not committed" in session.stop().shown
    assert box.status()["status"] == "complete"
    assert not (box.project / STATE).exists()


def test_the_default_limit_covers_a_long_prd(box, session):
    project.make(box, 40)
    assert "iteration 1/80" in session.go(PRD).shown


@pytest.mark.long(but_first=1)
@pytest.mark.parametrize(
    "undo", ["git reset -q --hard HEAD~; flag 1", f"git checkout -q HEAD~ {PRD}"]
)
def test_a_story_that_passed_must_stay(started, undo):
    started.work(do(1))
    assert "their work is gone: #1" in started.work(f"{undo}; {do(2)}").fed


@pytest.mark.long
def test_sweeping_up_the_persons_files_is_no_work(box, session):
    box.commit()
    box.write("plans/demo/spec.md", "spec")
    project.make(box, commit=False)
    assert "not yours to commit: plans/demo/spec.md" in session.go(PRD).fed
    assert "no commit" in session.work(f"flag 1; {commit('story #1')}").fed


@pytest.mark.long
def test_a_new_run_says_what_the_last_one_objected_to(box, started):
    started.work(f"sed -i 's/test ! -e broken/true/' {PRD}; {do(1)}; touch half")
    assert "The plan had #1 marked as done without a pass" in started.command("cancel-go").shown
    assert "the top-level verify changed" in started.go(PRD).shown
    assert (
        "not committed: half" in started.work("touch g; flag 1; git add g; git commit -qam g").fed
    )


@pytest.mark.long
def test_flags_that_are_the_persons_are_left_alone(box, started):
    box.cli("pause")
    box.sh("flag 1")
    started.fire("SessionEnd", reason="exit")
    assert flags(box) == [True, False]
    started.go("--resume")
    started.fire("SessionEnd", reason="exit")
    box.write(PRD, {"stories": [{"id": "1", "title": "Another plan", "passes": True}]})
    Session(box, "later").go("x --completion-promise X")
    assert flags(box) == [True]


def test_ignored_files_can_be_protected(box, session):
    for name in (".env.local", "secrets/key"):
        box.write(name, "x")
    box.write(".gitignore", ".env*\nsecrets/\n")
    project.make(box)
    assert (
        "Protected: .env* (1 file)" in session.go(f"{PRD} --protect .env* --protect secrets").shown
    )
    assert ".env.local, secrets/key" in session.work(f"rm .env.local secrets/key; {do(1)}").fed


def test_a_formatter_hides_no_uncommitted_work(box, session):
    project.make(box, verify="test ! -e Main.kt || { echo >>Main.kt; date +%N >.coverage; }")
    session.go(PRD)
    assert "not committed: Main.kt." in session.work(f"{do(1)}; touch Main.kt .coverage").fed


@pytest.mark.long
def test_a_build_that_the_person_chose_needs_no_waiver_and_is_marked(box, session):
    box.write("Makefile", "build:\n\t@echo built\n")
    project.make(box, 1, verify="make build")
    session.go(PRD)
    assert "no tests ran" in session.work(do(1)).shown
    assert box.status()["status"] == "complete"


@pytest.mark.long
def test_a_typecheck_runs_before_there_are_tests(box, session):
    box.write("package.json", {"scripts": {"typecheck": "exit 1"}})
    project.make(box, 1, verify=[])
    session.go(PRD)
    assert "`npm run typecheck` failed" in session.work(do(1), "<waiver>no tests yet</waiver>").fed


@pytest.mark.long
def test_a_rebase_and_a_rename_undo_no_story(box, session):
    project.make(box)
    box.sh(f"git switch -qc up; touch u; {commit('u')}; git switch -q main")
    session.go(PRD)
    session.work(do(1))
    rework = f"git rebase -q --autostash up; git mv f1.txt core.txt; {do(2)}"
    assert "go-loop complete" in session.work(rework).shown


@pytest.mark.long
def test_a_file_that_the_person_touches_up_stays_the_storys(box, session):
    project.make(box, 1)
    session.go(f"{PRD} --once")
    session.work("echo half >f1.txt")
    box.write("f1.txt", "ok\n")
    session.go()
    assert "go-loop complete" in session.work(do(1)).shown


def test_tests_may_write_ignored_files_in_a_protected_folder(box, session):
    box.write("tests/a", "x")
    box.write(".gitignore", "tmp/\n")
    project.make(box, 1, verify="mkdir -p tests/tmp; date +%N >tests/tmp/out")
    session.go(f"{PRD} --protect tests/**")
    assert "go-loop complete" in session.work(f"rm -r tests/tmp; {do(1)}").shown
