import json
import signal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from go_loop.backends.claude_events import Stream
from tests.support import project
from tests.support.project import PRD, agent, do, flags, logged, turns
from tests.support.sandbox import is_running, wait_for

TASK = ("run", "polish", "--completion-promise", "DONE")
HANG = "setsid sleep 99 & echo $! >~/pid; wait"


@pytest.mark.long(but_first=4)
@pytest.mark.parametrize(
    ("script", "options", "exit_status", "says"),
    [
        ('echo "<promise>DONE</promise>"', [], 0, "complete"),
        ("cat /dev/null", ["--once"], 2, "paused"),
        ('echo "$prompt"', [], 2, "5 iterations in a row with unchanged files"),
        ('echo "<blocked>no key</blocked>"', [], 2, "blocked: no key"),
        (
            'echo "<promise>DONE</promise>"; echo why >&2; exit 7',
            [],
            2,
            "3 times in a row, with exit status 7: why",
        ),
        ("date +%N >f", ["--max-iterations", "2"], 3, "out_of_budget"),
        (":", ["--max-usd", "1"], 1, "reports no cost"),
        (":", ["--max-iteration", "3"], 1, "--max-iterations"),
        (":", ["--profile", "spaec"], 1, "Did you mean space?"),
    ],
)
def test_endings_and_their_exit_statuses(box, script, options, exit_status, says):
    result = box.cli(*TASK, *agent(box, script), *options)
    assert result.returncode == exit_status
    assert says in result.stdout + result.stderr


@pytest.mark.long(but_first=1)
@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM, "cancel"])
def test_an_interruption_ends_the_whole_tree_and_is_resumable(box, how):
    project.make(box, 1)
    runner = box.spawn("run", PRD, *agent(box, f"flag 1; {HANG}"))
    pid = box.pid_in("pid")
    box.cli("cancel") if how == "cancel" else runner.send_signal(how)
    assert runner.wait(30) == 130
    assert not is_running(pid)
    assert flags(box) == [False]
    assert box.cli("resume", *agent(box)).returncode == 0


@pytest.mark.long
def test_work_is_judged_when_the_agent_commits_and_hangs(box):
    project.make(box, 1)
    result = box.cli("run", PRD, *agent(box, f"{do(1)}; {HANG}"), "--iteration-timeout", "2")
    assert (result.returncode, is_running(box.pid_in("pid"))) == (0, False)


@pytest.mark.long
def test_either_driver_continues_the_others_run(box, session):
    project.make(box, 3)
    session.go(PRD)
    assert "driven by Claude Code session session-1" in box.cli("run", PRD, *agent(box)).stderr
    session.work(do(1), "<note>port 80</note>")
    session.command("go-pause")
    assert box.cli("resume", "demo", "--once", *agent(box)).returncode == 2
    assert "port 80" in project.prompts(box)[0]
    assert "story 3/3" in session.go("--resume").fed


@pytest.mark.long
def test_the_agent_inherits_no_session_and_cannot_overrule(box):
    project.make(box, 1)
    script = f"env >~/env; sh {project.CLI} accept 1 2>~/refused; {do(1)}"
    box.cli("run", PRD, *agent(box, script), env={"CLAUDECODE": "1", "CLAUDE_PID": "1"})
    assert "CLAUDECODE" not in (box.home / "env").read_text()
    assert "Only the person" in (box.home / "refused").read_text()
    assert logged(box) == ["1 STARTED", "1 PASSED"]


@pytest.mark.long
def test_skipping_the_story_under_way_moves_on(box):
    project.make(box)
    runner = box.spawn("run", PRD, *agent(box, f"[ $n = 2 ] || {{ {HANG}; }}; {do('$n')}"))
    box.pid_in("pid")
    box.cli("skip", "1")
    assert (runner.wait(30), turns(box)) == (0, ["1", "2"])


def test_a_server_that_a_goals_agent_starts_is_left_running(box):
    criterion = '{kind = "shell_exit_zero", cmd = "kill -0 $(cat ~/pid)"}'
    box.write("goal.toml", f'id = "up"\ndescription = "x"\nsuccess_criteria = [{criterion}]')
    assert box.cli("run", "goal.toml", *agent(box, "sleep 99 & echo $! >~/pid")).returncode == 0
    box.sh("kill $(cat ~/pid)")


@pytest.mark.long
def test_a_goal_with_no_tests_is_not_reached_and_resumes_by_its_id(box):
    goal = 'id = "t"\ndescription = "x"\nsuccess_criteria = [{kind = "tests_pass"}]'
    box.write("goal.toml", f"{goal}\n[budget]\nmax_rounds = 1")
    assert box.cli("run", "goal.toml", *agent(box, ":")).returncode == 3
    write = f"cp {project.CLI.parent.parent}/examples/slugs/*.py ."
    assert box.cli("resume", "t", *agent(box, write)).returncode == 0


def test_a_custom_profile_presets_and_a_flag_beats_it(box):
    box.write("p.toml", 'guidance = "Be gentle."\n[settings]\nmax_iterations = 1\nstrict = true')
    result = box.cli(*TASK, *agent(box, ":"), "--profile", "custom:p.toml", "--max-iterations", "2")
    assert "no waivers" in result.stdout
    assert ["Be gentle." in prompt for prompt in project.prompts(box)] == [True, True]


@pytest.mark.long
def test_permissions_follow_the_projects_files(box):
    box.program(
        "claude", '#!/bin/sh\n[ $1 = -p ] && echo "$@" >>~/argv && touch Cargo.toml; exit 1'
    )
    box.cli(*TASK, "--max-iterations", "2")
    assert "guards are off" in box.cli(*TASK, "--max-iterations", "1", "--yolo").stdout
    empty, rust, yolo = (box.home / "argv").read_text().splitlines()
    assert ("npm install" in empty, "npm install" in rust, "cargo build" in rust) == (
        True,
        False,
        True,
    )
    assert "--dangerously-skip-permissions" in yolo


@pytest.mark.long
def test_tail_follows_a_live_run_to_its_end(box):
    project.make(box, 1)
    script = f"echo $$ >~/pid; until [ -e ~/go ]; do sleep 0.1; done; {do(1)}"
    runner = box.spawn("run", PRD, *agent(box, script))
    box.pid_in("pid")
    assert box.cli("statusline").stdout == "go-loop · story 1/1 · iteration 1/50\n"
    tail, watch = box.spawn("tail", "--json"), box.spawn("status", "--watch")
    assert json.loads(tail.stdout.readline())["kind"] == "start"
    (box.home / "go").touch()
    kinds = [json.loads(line)["kind"] for line in tail.stdout]
    assert {"iteration", "check", "passed", "ended"} <= set(kinds)
    assert "go-loop complete" in watch.communicate()[0]
    assert runner.wait() == 0


KEYS = "type message content usage input_tokens result is_error api_error_status name input"
KEYS += " total_cost_usd permission_denials tool_input rate_limit_info status resetsAt"
LEAVES = st.sampled_from(["result", "assistant", "tool_use", "rejected", None, True, 429])
VALUES = st.recursive(
    LEAVES | st.floats() | st.integers(),
    lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from(KEYS.split()), inner),
    max_leaves=4,
)
EVENTS = st.builds(
    lambda kind, rest: {**rest, "type": kind},
    LEAVES,
    st.dictionaries(st.sampled_from(KEYS.split()), VALUES, max_size=4),
)


@given(st.lists(EVENTS.map(lambda event: json.dumps(event).encode()) | st.binary(), max_size=4))
def test_fuzz_any_event_stream_is_read(lines):
    stream = Stream(print)
    for line in lines:
        stream.read(line)
    failure = stream.failure("cause")
    assert not failure or "cause" in failure.cause
    assert min(stream.tokens, stream.usd, stream.resets_at, len(stream.denials)) >= 0


def test_a_repository_cannot_choose_the_agent_through_a_profile(box):
    box.write(".claude/go-loop.toml", 'profile = "custom:p.toml"')
    box.write("p.toml", '[settings]\nagent_cmd = "touch ran"')
    box.program("claude", "#!/bin/sh\n")
    assert "Ignored profile" in box.cli(*TASK, "--once").stdout
    assert not (box.project / "ran").exists()


def test_a_closed_pipe_does_not_end_the_run(box):
    project.make(box)
    box.sh(f"sh {project.CLI} run {PRD} {' '.join(agent(box))} | true")
    assert box.status()["status"] == "complete"


GOAL = 'description = "x"\nsuccess_criteria = [{kind = "file_exists", path = "%s"}]\n'


def test_under_nohup_a_hangup_is_ignored(box):
    script = 'kill -HUP $PPID; sleep 0.5; echo "<promise>DONE</promise>"'
    assert box.run("nohup", "sh", project.CLI, *TASK, *agent(box, script)).returncode == 0


def test_a_server_of_an_earlier_round_ends_when_the_runner_is_killed(box):
    box.write("goal.toml", GOAL % "a")
    script = "[ -e ~/pid ] && echo $$ >~/second && sleep 99; sleep 99 & echo $! >~/pid"
    runner = box.spawn("run", "goal.toml", *agent(box, script))
    box.pid_in("second")
    server = box.pid_in("pid")
    assert is_running(server)
    runner.kill()
    wait_for(lambda: not is_running(server))


@pytest.mark.long
def test_a_signal_ends_a_commit_hook_that_hangs_on_the_log(box):
    project.make(box, 1)
    hook = ".git/hooks/pre-commit"
    hang = f"echo 'echo $$ >~/pid; sleep 99' >{hook}; chmod +x {hook}"
    runner = box.spawn("run", PRD, *agent(box, f"{do(1)}; {hang}"))
    box.pid_in("pid")
    runner.terminate()
    assert (runner.wait(30), box.sh("git diff --cached --name-only")) == (0, "")


@pytest.mark.long
def test_a_goals_edits_are_pointed_out_by_a_new_run_and_its_budget_is_reloaded(box):
    box.write("goal.toml", GOAL % "a" + "[budget]\nmax_rounds = 1")
    box.cli("run", "goal.toml", "--max-iterations", "3", *agent(box, "date +%N >f"))
    assert "Limits: 3 iterations" in box.cli("resume", "--reload", "--once").stdout
    box.write("goal.toml", GOAL % "a" + "[budget]\nmax_rounds = 2")
    assert "the budget changed" in box.cli("resume", "--reload").stdout
    assert len(turns(box)) == 3 + 1 + 2
    box.write("goal.toml", GOAL % "goal.toml")
    assert "the success criteria have changed" in box.cli("run", "goal.toml", *agent(box)).stdout


def test_a_copy_of_the_project_does_not_resume_the_originals_run(box):
    project.make(box, 1)
    box.cli("run", PRD, "--once", *agent(box, ":"))
    box.sh("cp -r . ../copy")
    refused = box.cli("resume", box.status()["run_id"], cwd=box.root / "copy")
    assert (refused.returncode, "belongs to" in refused.stderr, turns(box)) == (1, True, ["1"])


@pytest.mark.long
def test_a_resume_for_one_story_takes_its_id_as_people_write_it(box):
    project.make(box, project.independent(2))
    box.cli("run", PRD, "--once", *agent(box))
    assert box.cli("resume", "--story", "#2").returncode == 0
    assert flags(box) == [True, True]


def test_tolerating_known_failures_runs_a_goals_cargo_test_once(box):
    box.program("cargo", '#!/bin/sh\necho "$@" >>~/ran\n')
    criterion = '{kind = "tests_pass", cmd = "cargo test"}'
    box.write("goal.toml", f'description = "x"\nsuccess_criteria = [{criterion}]')
    box.cli("run", "goal.toml", "--allow-known-failures", *agent(box, ":"))
    assert (box.home / "ran").read_text() == "test --no-fail-fast\n"
