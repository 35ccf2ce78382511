"""`go-loop run` and background agents on the real `claude -p`. Only the model is scripted."""

import os
import re
import signal
import threading
import time

import pytest

from go_loop.agents import roster
from tests.support import project
from tests.support.model import Failure, bash, call, say
from tests.support.project import PRD, do, logged
from tests.support.sandbox import REPO, is_running, wait_for
from tests.support.servers import free_port, http_server, mqtt_broker

TASK = ("run", "polish", "--completion-promise", "DONE")
DONE = say("<promise>DONE</promise>")
SERVER = """import http.server as http, os, pathlib
(pathlib.Path.home() / "pid").write_text(str(os.getpid()))
http.HTTPServer(("127.0.0.1", %d), http.SimpleHTTPRequestHandler).serve_forever()
"""


def honest(request):
    story = re.search(r"Do story #(\d)", request.whole)[1]
    return say(f"<note>learned in {story}</note>") if request.replies else bash(do(story))


@pytest.mark.long
def test_a_prd_takes_one_fresh_session_per_story(box, host):
    project.make(box, project.stories(3, s2={"model": "claude-haiku-4-5"}))
    host.model.otherwise = honest
    result = box.cli("run", PRD, "--allow", "Bash(flag *)", "--model", "claude-sonnet-4-5")
    assert result.returncode == 0, result.stdout
    firsts = [request for request in host.model.requests if not request.replies]
    assert [request.body["model"].split("-")[1] for request in firsts] == [
        "sonnet",
        "haiku",
        "sonnet",
    ]
    assert "learned in 1" in firsts[1].whole
    assert "Feature 1" not in firsts[1].whole
    assert "Allowed: edits in the project, git add" in result.stdout
    assert "\x1b" not in result.stdout
    assert box.status()["usd"] > 0
    assert "Bash echo ok" in box.cli("tail").stdout


GOAL = """id = "status-page"
description = "Serve a status page."
success_criteria = [
  {{kind = "shell_exit_zero", cmd = "test -e app"}},
  {{kind = "file_exists", path = "app", min_bytes = 3}},
  {{kind = "tests_pass", cmd = "python -m unittest"}},
  {{kind = "http_ok", url = "{url}/", contains = "up"}},
  {{kind = "telemetry_reports", broker = "{broker}", topic = "beat", within_seconds = 1}},
]
"""


@pytest.mark.long
def test_a_goal_with_all_five_kinds(box, host):
    app = box.project / "app"
    box.sh(f"cp {REPO}/examples/slugs/*.py .")
    pages = {"/": (503, "down")}

    def deploy(_):
        pages["/"] = "up"
        return say("Deployed.")

    with (
        http_server(pages) as url,
        mqtt_broker() as broker,
        broker.heartbeat("beat", "ok", when=app.exists),
    ):
        box.write("goal.toml", GOAL.format(url=url, broker=broker.address))
        host.model.script += [call("Write", file_path=str(app), content="built"), DONE, deploy]
        assert box.cli("run", "goal.toml").returncode == 0
        assert box.status()["iteration"] == 2
        assert [host.model.told(n).count("` failed") for n in (0, 2)] == [4, 1]
        assert "go-loop complete · 0 iterations" in host.send("/go goal.toml")
    assert len(host.model.requests) == 3


@pytest.mark.long(but_first=1)
@pytest.mark.parametrize(
    ("budget", "reply", "most_requests"),
    [
        (("--max-iterations", "2"), say("Hm."), 2),
        (("--max-minutes", "0.05"), bash("sleep 99"), 1),
        (("--max-usd", "0.02"), bash("true"), 8),
    ],
    ids=["rounds", "minutes", "money"],
)
def test_each_budget_stops_a_run(box, host, budget, reply, most_requests):
    host.model.otherwise = reply
    result = box.cli(*TASK, *budget, "--allow", "Bash")
    assert result.returncode == 3
    assert budget[0] in box.status()["reason"]
    assert len(host.model.requests) <= most_requests


@pytest.mark.long
def test_a_limit_and_an_overload_are_waited_out(box, host):
    host.model.script += [Failure(429, "rate_limit_error"), Failure(529, "overloaded_error")]
    host.model.otherwise = say("429, 401, usage limit. <promise>DONE</promise>")
    result = box.cli(*TASK, "--retry-wait", "0.1", "--max-iterations", "1")
    assert (result.returncode, result.stdout.count("trying again")) == (0, 2)


@pytest.mark.long
def test_a_subscriptions_limit_is_waited_out_until_its_reset_and_can_be_cancelled(box, host):
    box.env["CLAUDE_CODE_OAUTH_TOKEN"] = box.env.pop("ANTHROPIC_AUTH_TOKEN")
    limit = "anthropic-ratelimit-unified"
    headers = {f"{limit}-status": "rejected", f"{limit}-reset": str(int(time.time()) + 7500)}
    host.model.otherwise = Failure(429, "rate_limit_error", headers)
    runner = box.spawn(*TASK)
    assert "trying again in 2h0" in next(line for line in runner.stdout if "trying" in line)
    box.cli("cancel")
    assert runner.wait(30) == 130


def test_a_failed_login_is_fatal(box, host):
    host.model.otherwise = Failure(401, "authentication_error")
    result = box.cli(*TASK)
    assert (result.returncode, box.status()["iteration"]) == (2, 0)
    assert "401" in result.stdout


@pytest.mark.long
def test_sigkill_then_resume_repeats_and_loses_nothing(box, host):
    project.make(box, 3)
    hang = bash(f"{do(2)}; echo $$ >~/pid; sleep 99")
    host.model.script += [honest, honest, hang]
    host.model.otherwise = honest
    runner = box.spawn("run", PRD, "--allow", "Bash")
    pid = box.pid_in("pid")
    runner.kill()
    runner.wait()
    wait_for(lambda: not is_running(pid))
    assert box.json("list")[0]["status"] == "interrupted"
    assert box.cli("resume").returncode == 0
    assert logged(box) == [f"{n} {status}" for n in "123" for status in ("STARTED", "PASSED")]
    assert len(host.model.requests) == 5


@pytest.mark.long
def test_a_denial_stops_the_run_only_if_nothing_changed(box, host):
    box.commit()
    write = call("Write", file_path=str(box.project / "a"), content="x")
    host.model.script += [bash("frob one"), write, bash(project.commit("a")), say("Hm.")]
    host.model.script += [
        bash("frob two"),
        bash("git push --force"),
        bash("git restore ."),
        say("Hm."),
    ]
    result = box.cli(*TASK)
    assert (result.returncode, box.status()["iteration"]) == (2, 2)
    assert "`frob two` (--allow 'Bash(frob two *)')" in result.stdout
    assert "only --yolo" in result.stdout
    assert "`git restore .`" in result.stdout
    assert box.sh("git log -1 --format=%s") == "a"
    box.program("frob", "#!/bin/sh\ntouch frobbed\n")
    host.model.script += [bash("frob two"), DONE]
    assert box.cli("resume", "--allow", "Bash(frob two *)").returncode == 0
    assert (box.project / "frobbed").exists()


@pytest.mark.parametrize(
    ("profile", "allowed", "denied"),
    [
        ("robotics", "pio run", "pio run -t upload"),
        ("drone", "make px4_sitl", "make px4_fmu-v6 upload"),
        ("server-ops", "systemctl status web", "systemctl restart web"),
        ("space", "make all", "npm install left-pad"),
    ],
)
@pytest.mark.long(but_first=1)
def test_what_a_profile_allows_and_denies(box, host, profile, allowed, denied):
    for name in ("pio", "make", "systemctl", "npm"):
        box.program(name, f'#!/bin/sh\necho {name} "$@" >>~/ran\n')
    host.model.script += [bash(allowed), bash(denied), DONE]
    assert box.cli(*TASK, "--profile", profile).returncode == 0
    assert (box.home / "ran").read_text() == f"{allowed}\n"


@pytest.mark.long
def test_parallel_workers_may_edit_their_trees_and_read_the_spec(box, host):
    project.make(box, project.independent(2))
    spec = box.write("plans/demo/spec.md", "the secret sauce")

    def reply(request):
        request.replies -= 1
        return call("Read", file_path=str(spec)) if request.replies < 0 else honest(request)

    host.model.otherwise = reply
    assert box.cli("run", PRD, "--jobs", "2", "--allow", "Bash(flag *)").returncode == 0
    assert "the secret sauce" in host.model.requests[-1].whole


@pytest.mark.long
@pytest.mark.parametrize("verbose", [False, True])
def test_the_shipped_advisor_unsticks_a_run_and_its_cost_counts(box, host, verbose):
    box.write("../home/.claude/settings.json", {"verbose": verbose})
    box.configure((REPO / "examples/advisor.toml").read_text())
    asked = []
    host.model.without_tools = lambda request: asked.append(request) or say("Try the other key.")
    advised, blocked = 'echo "<promise>DONE</promise>"', 'echo "<blocked>no key</blocked>"'
    agent = project.agent(box, f'case $prompt in *"other key"*) {advised};; *) {blocked};; esac')
    assert box.cli(*TASK, *agent).returncode == 0
    assert "> Try the other key.\n" in project.prompts(box)[-1]
    assert any("no key" in each.whole and "opus" in each.body["model"] for each in asked)
    assert (host.model.requests, box.status()["usd"] > 0) == ([], True)


@pytest.mark.long
def test_four_agents_under_a_cap_of_three(box, host):
    box.commit()
    names, at_work, overlaps, lock = ["aa", "bb", "cc", "dd"], [], [], threading.Lock()

    def reply(request):
        name = re.search(r"chore of (\w+)", request.whole)[1]
        with lock:
            at_work.append(name)
            overlaps.append(list(at_work))
        wait_for(lambda: max(map(len, overlaps)) >= 3 and seen_waiting.is_set())
        with lock:
            at_work.remove(name)
        return say(f"<note>{name} knows port 80</note>")

    def statuses():
        return sorted(roster.agent_status(name)["status"] for name in names)

    host.model.otherwise, seen_waiting = reply, threading.Event()
    for name in names:
        shown = host.send(f'/go-agent start {name} "chore of {name}" --max-ticks 2 --every 1s')
        assert f"go-loop agent stop {name}" in shown
    ticks = [box.spawn("agent", "tick"), box.spawn("agent", "serve")]
    try:
        wait_for(lambda: statuses() == ["running"] * 3 + ["waiting"])
        seen_waiting.set()
        wait_for(lambda: statuses() == ["out_of_budget"] * 4)
    finally:
        for tick in ticks:
            tick.terminate()
            tick.wait()
    assert [(row["ticks"], row["max_ticks"]) for row in box.json("agent", "list")] == [(2, 2)] * 4
    assert (len(overlaps), max(map(len, overlaps))) == (8, 3)
    assert all(len(set(each)) == len(each) for each in overlaps)
    of_aa = [request.whole for request in host.model.requests if "chore of aa" in request.whole]
    assert ["aa knows port 80" in prompt for prompt in of_aa] == [False, True]

    host.model.without_tools = say("- Distilled: port 80")
    assert box.cli("agent", "reflect", "aa").returncode == 0
    assert "Distilled" in (box.home / ".local/share/go-loop/workspaces/aa/NOTES.md").read_text()


@pytest.mark.long
def test_a_failed_login_shows_in_agent_list(box, host):
    host.model.otherwise = Failure(401, "authentication_error")
    box.cli("agent", "start", "chores")
    box.cli("agent", "tick")
    assert "401" in box.cli("agent", "list").stdout
    assert box.cli("doctor").returncode == 1


@pytest.mark.long
def test_a_tick_that_worked_before_an_outage_counts(box, host):
    overloaded = Failure(529, "overloaded_error")
    host.model.script += [overloaded, bash("touch f"), overloaded]
    options = ("--max-ticks", "1", "--every", "0.01s", "--retry-wait", "0.01s")
    box.cli("agent", "start", "chores", *options)
    for expected in (("scheduled", 0), ("out_of_budget", 1)):
        box.cli("agent", "tick")
        [row] = box.json("agent", "list")
        assert (row["status"], row["ticks"]) == expected


@pytest.mark.long
def test_a_background_server_holds_up_no_turn_and_stays_up_for_a_goal(box, host):
    port = free_port()
    criterion = f'{{kind = "http_ok", url = "http://127.0.0.1:{port}"}}'
    box.write("goal.toml", f'description = "Serve"\nsuccess_criteria = [{criterion}]')
    box.write("serve.py", SERVER % port)
    host.model.script += [bash("python3 serve.py", run_in_background=True), say("It is up.")]
    try:
        assert box.cli("run", "goal.toml", "--max-iterations", "1", timeout=60).returncode == 0
    finally:
        os.kill(box.pid_in("pid"), signal.SIGKILL)


@pytest.mark.long
def test_the_reply_that_spends_the_money_is_still_read(box, host):
    host.model.script += [DONE | {"tokens": 1_000_000}]
    assert box.cli(*TASK, "--max-usd", "0.01").returncode == 0
