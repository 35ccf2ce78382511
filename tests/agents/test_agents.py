import subprocess

import pytest

from go_loop.agents import roster
from go_loop.session.agent_command import agent_arguments
from tests.support import project
from tests.support.project import PRD, agent, do, flags, turns
from tests.support.sandbox import is_running, wait_for

HANG = "echo $$ >~/pid; sleep 99"


def start(box, script, *words):
    result = box.cli("agent", "start", *words, "--every", "0.01s", *agent(box, script))
    assert result.returncode == 0, result.stderr
    return result.stdout


def row(box):
    [only] = box.json("agent", "list")
    return only


def tick(box):
    result = box.cli("agent", "tick")
    assert result.returncode == 0
    assert result.stderr == ""


def test_an_uncommitted_prd_is_done_in_a_worktree_from_the_timers_bare_environment(box):
    box.commit()
    project.make(box, commit=False, branchName="elsewhere")
    said = start(box, f"test -e deps && {do('$n')}", "night", PRD, "--setup", "touch deps")
    for part in ("Agent night started: Demo", "at most 20 times", "longest", "logs -f night"):
        assert part in said
    command = box.sh("crontab -l").split(maxsplit=5)[5]
    for _ in range(3):
        subprocess.run(["/bin/sh", "-c", command], env={"HOME": str(box.home)}, cwd="/", check=True)
    assert row(box)["status"] == "complete"
    assert row(box)["ticks"] == 2
    assert flags(box) == [False, False]
    assert row(box)["tree"] in box.cli("agent", "show", "night").stdout
    assert box.cli("agent", "stop", "night").returncode == 0
    assert "f2.txt" in box.sh("git ls-tree go-loop/night")
    assert box.sh("crontab -l || true") == ""
    events = [each["event"] for each in box.json("agent", "logs", "night")]
    assert events == ["start", "tick", "tick", "stop"]
    assert "go-loop/night-2" in start(box, ":", "night", "chores")


@pytest.mark.long
def test_the_ceiling_is_hard_and_pause_holds_ticks_back(box):
    start(box, "date +%N >f", "chores", "--max-ticks", "2", "--no-timer")
    assert not (box.home / "crontab").exists()
    box.cli("agent", "pause")
    tick(box)
    assert row(box)["status"] == "paused"
    assert turns(box) == []
    box.cli("agent", "resume")
    for _ in range(3):
        tick(box)
    assert row(box)["name"] == "default"
    assert row(box)["status"] == "out_of_budget"
    assert len(turns(box)) == 2
    assert "--max-ticks" in box.cli("agent", "resume").stderr
    box.cli("agent", "resume", "--max-ticks", "3")
    tick(box)
    assert row(box)["status"] == "out_of_budget"
    assert row(box)["ticks"] == 3


@pytest.mark.long
def test_an_agent_waits_for_its_cadence(box):
    box.cli("agent", "start", "chores", *agent(box, ":"))
    tick(box)
    tick(box)
    assert len(turns(box)) == 1
    assert row(box)["status"] == "scheduled"
    assert "default scheduled 1/20" in box.cli("statusline").stdout


@pytest.mark.long
def test_an_overlapping_tick_does_nothing_a_crash_leaves_no_lock_and_stop_ends_a_tick(box, session):
    box.commit()
    start(box, HANG, "chores", "--in-place")
    assert "go-loop agent stop default" in session.go("x --completion-promise X").shown
    first = box.spawn("agent", "tick")
    pid = box.pid_in("pid")
    tick(box)
    assert len(turns(box)) == 1
    assert row(box)["status"] == "running"
    first.kill()
    wait_for(lambda: not is_running(pid) and row(box)["status"] == "scheduled")
    (box.home / "pid").unlink()
    second = box.spawn("agent", "tick")
    pid = box.pid_in("pid")
    box.cli("agent", "stop")
    assert not is_running(pid)
    assert second.wait(30) == 0
    assert box.json("agent", "list") == []
    outcomes = [each.get("outcome") for each in box.json("agent", "logs") if "outcome" in each]
    assert outcomes == ["cut short", "cut short"]


@pytest.mark.long
def test_advice_is_taken_up_at_the_next_tick(box):
    project.make(box, 1)
    script = (
        f'case $prompt in *"gives this advice"*) {do(1)};; *) echo "<blocked>how?</blocked>";; esac'
    )
    start(box, script, PRD)
    tick(box)
    tick(box)
    assert row(box)["status"] == "blocked"
    assert len(turns(box)) == 1
    box.cli("snag", "advise", row(box)["open_cases"][0], stdin="Like so", cwd=box.home)
    tick(box)
    assert row(box)["status"] == "complete"


@pytest.mark.long
def test_a_workspace_serves_run_and_go_too(box, session):
    box.cli(
        "run",
        "x",
        "--completion-promise",
        "X",
        "--once",
        "--as",
        "bob",
        *agent(box, 'echo "<note>port 80</note>"'),
    )
    assert "port 80" in session.go("y --completion-promise X --as bob").fed


@pytest.mark.parametrize(
    ("words", "says"),
    [
        (["Bad_Name", "x"], "not an agent name"),
        (["x", "--every", "5d"], "90s, 30m or 2h"),
        (["x", "--max-ticks", "0"], "--max-ticks"),
        (["missing.json"], "Cannot read"),
        (["x", "--setup", "false"], "--setup did not work"),
        ([], "Say what to work on"),
    ],
)
@pytest.mark.long
def test_a_refused_start_leaves_nothing(box, words, says):
    box.commit()
    result = box.cli("agent", "start", *words)
    assert result.returncode == 1
    assert says in result.stderr
    assert box.json("agent", "list") == []
    assert box.sh("git branch") == "* main"


@pytest.mark.long
def test_a_damaged_agent_hides_no_other_and_can_be_removed(box):
    start(box, ":", "good", "chores")
    (box.home / ".local/share/go-loop/agents/bad.json").write_text("{")
    tick(box)
    assert [each["status"] for each in box.json("agent", "list")] == ["broken", "scheduled"]
    assert "is kept as" in box.cli("agent", "stop", "bad").stdout
    assert "exists" in box.cli("agent", "start", "good", "x").stderr


@pytest.mark.long
def test_a_goals_rounds_bound_the_ticks_and_advice_buys_no_time(box):
    goal = 'description = "x"\nsuccess_criteria = [{kind = "file_exists", path = "a"}]\n'
    box.write("goal.toml", goal + "[budget]\nmax_rounds = 2\nmax_minutes = 0.05")
    assert "at most 2 times" in start(box, 'echo "<blocked>how?</blocked>"', "goal.toml")
    tick(box)
    agent = roster.load("default")
    with agent.handle().edit() as run:
        run.budget.spent.seconds = 3
    assert "agent resume" in box.cli("snag", "advise", row(box)["open_cases"][0], stdin="So").stdout
    tick(box)
    assert len(turns(box)) == 1


@pytest.mark.long
def test_a_stop_during_setup_stands(box):
    box.commit()
    setup = f"sh {project.CLI} agent list >~/list; sh {project.CLI} agent stop"
    assert "was stopped" in box.cli("agent", "start", "chores", "--setup", setup).stderr
    assert "starting" in (box.home / "list").read_text()
    assert box.json("agent", "list") == []


@pytest.mark.long
def test_any_slug_is_a_name(box):
    start(box, ":", "roster", "chores")
    assert box.cli("agent", "tick", timeout=30).stdout == "roster: worked\n"


@pytest.mark.long
def test_work_that_is_not_committed_is_pointed_out_and_not_offered_for_removal(box):
    box.commit()
    start(box, "touch draft.md", "chores")
    tick(box)
    assert "Commit what you finish" in project.prompts(box)[0]
    assert "uncommitted: draft.md" in box.cli("agent", "show").stdout
    stopped = box.cli("agent", "stop").stdout
    assert "draft.md" in stopped
    assert "worktree remove" not in stopped


@pytest.mark.long
def test_an_agent_cannot_raise_its_own_ceiling(box):
    start(box, f"sh {project.CLI} agent resume --max-ticks 50 2>~/refused; :", "chores")
    tick(box)
    assert "Only the person" in (box.home / "refused").read_text()
    assert row(box)["max_ticks"] == 20


@pytest.mark.long
def test_its_case_shows_in_the_persons_tree_and_is_answered_from_there(box, session):
    project.make(box, 1)
    start(box, 'echo "<blocked>how?</blocked>"', PRD)
    tick(box)
    [case] = row(box)["open_cases"]
    for words in (["status"], ["report"], ["agent", "list"]):
        assert case in box.cli(*words).stdout
    assert case in session.go().fed
    assert roster.history_file("default").parent.stat().st_mode & 0o077 == 0
    box.cli("agent", "pause")
    session.go("other work --completion-promise X")
    session.stop("<blocked>why?</blocked>")
    assert "To go on: go-loop agent resume" in session.command("go-advise", f"{case}\nSo").shown
    assert box.json("snag", "show", case)["advice"] == "So"
    assert "is answered" in session.command("go-advise", f"{case} again").shown
    assert len(box.status()["open_cases"]) == 1


def test_its_workspace_is_the_same_from_any_shell(box):
    elsewhere = {"GO_LOOP_AGENTS_DIR": str(box.home / "team")}
    box.cli("agent", "start", "chores", *agent(box, ":"), env=elsewhere)
    assert row(box)["workspace"]["path"] == str(box.home / "team/default")


@pytest.mark.parametrize(
    ("text", "name", "task"),
    [
        ('night "fix it" --every 5m', "night", "fix it"),
        ("night plans/x/prd.json", "night", "plans/x/prd.json"),
        ("night TODO.md --no-timer", "night", "TODO.md"),
        ("night plans/Tasks.YML", "night", "plans/Tasks.YML"),
        ('rename "foo" to "bar" everywhere', "default", 'rename "foo" to "bar" everywhere'),
        ("tidy package.json and the docs", "default", "tidy package.json and the docs"),
    ],
)
def test_a_first_word_is_the_name_only_before_a_whole_target(text, name, task):
    assert agent_arguments(f"start {text}")[-2:] == [name, task]


@pytest.mark.parametrize(
    "options", [["--agent", "opencode"], ["--reviewer", "opencode", "--review", "auto"]]
)
@pytest.mark.long
def test_a_program_that_was_updated_between_ticks_is_checked_again(box, options):
    box.program("opencode", '#!/bin/sh\necho "$1" >>~/calls; cat ~/version\n')
    box.write(box.home / "version", "1.19.5")
    assert box.cli("agent", "start", "chores", "--no-timer", *options).returncode == 0
    box.write(box.home / "version", "2.0.1")
    tick(box)
    stopped = row(box)
    assert stopped["status"] == "blocked"
    assert stopped["ticks"] == 0
    assert "opencode 1.x, not 2.0.1" in box.cli("agent", "list").stdout
    assert set((box.home / "calls").read_text().split()) == {"--version"}
