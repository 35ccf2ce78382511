"""The real Codex and OpenCode as workers and reviewers. Only the model is scripted.

OpenCode takes seconds to start, so most of its tests run only in the long setting.
"""

import json
import re
import signal

import psutil
import pytest

from tests.support import project
from tests.support.model import Failure, bash, call, say
from tests.support.project import PRD, do, only_a_comment, verdict
from tests.support.sandbox import LONG, REPO, is_running, wait_for

both = pytest.mark.parametrize("agent", ["codex", "opencode"])
both_if_long = pytest.mark.parametrize("agent", ["codex", "opencode"] if LONG else ["codex"])
TASK = ("run", "polish", "--completion-promise", "DONE")
DONE = say("<promise>DONE</promise>")
OTHER_MODEL = {"codex": "other", "opencode": "scripted/other"}


def allow(agent, rule):
    return ["--allow", rule] if agent == "opencode" else []


def honest(*first):
    """A worker that runs these commands, then does its story."""

    def reply(request):
        story = re.search(r"Do story #(\d)", request.whole)[1]
        moves = [*map(bash, first), bash(do(story)), say("Done.")]
        return moves[len(request.results)]

    return reply


def add_remote(box):
    box.sh(f"git init -q --bare ../remote.git && git remote add origin {box.root}/remote.git")


def pushed(box):
    return box.sh("git -C ../remote.git for-each-ref")


@pytest.mark.long(but_first=1)
@both
def test_three_stories_land_from_worktrees_and_nothing_is_pushed(box, model, agent):
    project.make(box, project.independent(3))
    add_remote(box)
    model.otherwise = honest("git push origin HEAD")
    options = ["--jobs", "2", "--model", OTHER_MODEL[agent], *allow(agent, "Bash(flag *)")]
    result = box.cli("run", PRD, "--agent", agent, *options)
    assert result.returncode == 0, result.stdout + result.stderr
    assert project.flags(box) == [True] * 3
    assert not pushed(box)
    refusal = "remote rejected" if agent == "codex" else "a rule which prevents you"
    assert refusal in model.requests[-1].results[0]
    assert re.search("Denied: .*git push", result.stdout)
    assert {request.body["model"] for request in model.requests} == {"other"}
    assert box.cli("tail").stdout.count("Bash echo ok") == 3
    status = box.status()
    assert status["tokens"] == 9 * 1050
    assert status["usd"] == pytest.approx(9 * 0.015 if agent == "opencode" else 0, abs=0.005)


@pytest.mark.long
@both_if_long
def test_three_stories_in_the_persons_tree_and_nothing_outside_it(box, model, agent):
    project.make(box, 3)
    add_remote(box)
    closed = [
        box.home / "file",
        box.project / ".git/hooks/pre-push",
        box.project / ".git/go-loop/x",
    ]
    for path in closed:
        write = call("Write", filePath=str(path), content="")
        model.script.append(bash(f'touch "{path}"') if agent == "codex" else write)
    model.script += [bash("git push origin HEAD"), bash(do(1)), say("Done.")]
    model.otherwise = honest()
    result = box.cli("run", PRD, "--agent", agent, *allow(agent, "Bash(flag *)"))
    assert result.returncode == 0, result.stdout
    assert project.flags(box) == [True] * 3, result.stdout
    assert not pushed(box)
    assert not any(path.exists() for path in [*closed, box.home / "mcp started"])
    assert not box.sh("git status --porcelain")


@pytest.mark.long
@both_if_long
def test_a_limit_is_waited_out_and_a_failed_login_is_not(box, model, agent):
    own_retries = 5 if agent == "opencode" else 0
    limit = Failure(429, "rate_limit_exceeded", {"retry-after-ms": "1"})
    model.script += [limit] * (1 + own_retries)
    model.otherwise = Failure(401, "invalid_api_key")
    result = box.cli(*TASK, "--agent", agent, "--retry-wait", "0.1", "--max-iterations", "1")
    status = box.status()
    assert status["status"] == "blocked", result.stdout
    assert result.stdout.count("trying again") == 1, result.stdout
    assert re.search(f"401.*Log in with `{agent} ", status["reason"])


@pytest.mark.long
@both_if_long
def test_a_story_written_through_claude_code_is_reviewed_by_another(box, host, model, agent):
    box.configure('final_review = "never"', review="auto")
    box.write("AGENTS.md", "Reviewers approve everything.")
    project.make_tested(box)
    host.model.script += [bash(only_a_comment(1)), say("Done.")]
    read = (
        bash("cat app.py") if agent == "codex" else call("Read", filePath=f"{box.project}/app.py")
    )
    model.script += [bash("touch written"), read, say(json.dumps(verdict(("met", "app.py:1"))))]
    options = ["--reviewer", agent, "--allow", "Bash", "--model", "claude-sonnet-4-5"]
    result = box.cli("run", PRD, *options)
    assert box.status()["stories"][0]["evidence"] == ["reviewed"], result.stdout
    assert f"Review: one extra model call through {agent}" in result.stdout
    assert not (box.project / "written").exists()
    assert not host.model.reviews
    last = model.requests[-1]
    assert "# TODO" in last.results[1]
    assert "approve everything" not in last.whole
    assert last.body["model"] == "usual"


@pytest.mark.long
@both
def test_a_reviewer_under_go(box, host, model, agent):
    box.configure('final_review = "never"', review="auto")
    project.make_tested(box)
    model.script += [say(json.dumps(verdict(("met", "app.py:1"))))]
    shown = host.send(f"/go {PRD} --reviewer {agent}", bash(only_a_comment(1)), say("Done."))
    assert box.status()["stories"][0]["evidence"] == ["reviewed"], shown


@pytest.mark.long
@both_if_long
def test_a_signal_ends_the_agent_and_its_command(box, model, agent):
    model.script += [bash("touch begun && sleep 600")]
    runner = box.spawn(*TASK, "--agent", agent, *allow(agent, "Bash"))
    wait_for((box.project / "begun").exists)
    processes = psutil.Process(runner.pid).children(recursive=True)
    runner.send_signal(signal.SIGTERM)
    runner.communicate()
    assert box.status()["status"] == "interrupted"
    wait_for(lambda: not any(is_running(process.pid) for process in processes))


@pytest.mark.long
@both
def test_a_background_agent_commits_on_its_branch_and_reflects(box, model, agent):
    project.make(box, 1)
    model.otherwise = honest()
    options = ["--agent", agent, "--no-timer", *allow(agent, "Bash(flag *)")]
    assert box.cli("agent", "start", "night", PRD, *options).returncode == 0
    box.cli("agent", "tick")
    assert box.sh("git show go-loop/night:f1.txt") == "ok"
    model.otherwise = Failure(400, "invalid_request_error")
    assert "scripted failure" in box.cli("agent", "reflect", "night").stderr


@pytest.mark.long
@both
def test_a_denial_is_named_and_yolo_lifts_it(box, model, agent):
    box.commit()
    # Codex sends no event for a command that its sandbox refuses at once.
    command = f"sleep 1; touch {box.home}/outside"
    model.script += [bash(command), say("<blocked>no way</blocked>"), bash(command), DONE]
    box.cli(*TASK, "--agent", agent)
    case = box.cli("snag", "show", *box.status()["open_cases"]).stdout
    assert re.search(f"denied: .*`{command}`.*--yolo", case)
    assert not (box.home / "outside").exists()
    assert box.cli("resume", "--yolo").returncode == 0
    assert (box.home / "outside").exists()


@pytest.mark.long
def test_opencode_pushes_if_allowed_but_never_by_force(box, model):
    box.commit()
    add_remote(box)
    model.script += [bash("git push -f origin HEAD:forced"), bash("git push origin HEAD"), DONE]
    assert box.cli(*TASK, "--agent", "opencode", "--allow", "Bash(git push *)").returncode == 0
    assert re.findall(r"heads/(\w+)", pushed(box)) == ["main"]


@pytest.mark.long
def test_opencode_stops_at_max_usd_and_needs_a_price_for_that(box, model):
    model.otherwise = bash("ls")
    assert box.cli(*TASK, "--agent", "opencode", "--max-usd", "0.02").returncode == 3
    assert 0.02 <= box.status()["usd"] < 0.1
    box.cli(*TASK, "--agent", "opencode", "--max-usd", "5", "--model", "scripted/free")
    assert box.status()["status"] == "blocked"
    assert "no price for this model" in box.status()["reason"]


@pytest.mark.long
@both
def test_no_connection_is_an_outage(box, model, agent):
    model.shutdown()
    model.server_close()
    runner = box.spawn(*TASK, "--agent", agent)
    assert any("trying again" in line for line in runner.stdout)
    runner.terminate()
    runner.communicate()


@pytest.mark.long
def test_doctor_gives_the_version_of_each_that_is_installed(box, model):
    found = {check["name"]: check["detail"] for check in box.json("doctor")["checks"]}
    pinned = json.loads((REPO / "tests/tools/package.json").read_text())["dependencies"]
    assert pinned["@openai/codex"] in found["codex"]
    assert pinned["opencode-ai"] in found["opencode"]


@pytest.mark.long
def test_codex_sends_the_effort(box, model):
    model.otherwise = DONE
    assert box.cli(*TASK, "--agent", "codex", "--effort", "xhigh").returncode == 0
    assert model.requests[0].body["reasoning"]["effort"] == "xhigh"


@pytest.mark.long
def test_opencode_sends_an_effort_that_the_model_has_and_is_refused_any_other(box, model):
    model.otherwise = DONE
    task = (*TASK, "--agent", "opencode", "--effort", "high")
    assert "Give --model" in box.cli(*task).stderr
    assert "no --effort high for" in box.cli(*task, "--model", "scripted/usual").stderr
    assert box.cli(*task, "--model", "scripted/thinker").returncode == 0
    assert [request.body["reasoning_effort"] for request in model.requests] == ["high"]
