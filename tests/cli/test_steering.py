"""add, tell and reload, and naming a story and its run."""

import json

import pytest

from go_loop.engine.plan import Step
from go_loop.runs.naming import stories_named
from go_loop.session.steering_command import steering_arguments
from tests.support import project
from tests.support.project import PRD, do, prompts, turns
from tests.support.sandbox import wait_for

WAIT = project.wait_until("[ -e ~/release ]")
STORIES = [Step("3", "Price it"), Step("US-10", "Print it"), Step("US-11", "Ship"), Step("x", "2")]
TICK = 'echo $n >>work.txt; sed -i "0,/\\[ \\]/s//[x]/" TODO.md; ' + project.commit("work")


@pytest.mark.parametrize(
    ("name", "ids"),
    [
        ("3", ["3"]),
        ("2", ["US-10"]),
        ("#us-11", ["US-11"]),
        ("us-1", ["US-10", "US-11"]),
        ("pri", ["3", "US-10"]),
        ("price", ["3"]),
        ("9", []),
        ("#", []),
    ],
)
def test_naming_a_story(name, ids):
    assert [story.id for story in stories_named(STORIES, name)] == ids


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("go-add", "Don't round --next", ["add", "--next", "--", "Don't round"]),
        ("go-add", 'Round --criterion "to cents"', ["add", "--criterion=to cents", "--", "Round"]),
        ("go-tell", "never use --force", ["tell", "--", "never use --force"]),
        ("go-tell", "--run r1 hello", ["tell", "--run", "r1", "--", " hello"]),
        ("go-reload", "", ["reload"]),
    ],
)
def test_the_text_of_a_slash_command(name, text, words):
    assert steering_arguments(name, text) == words


def ok(box, *words):
    result = box.cli(*words)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def replace_in(box, name, old, new):
    box.write(name, box.read(name).replace(old, new))


def at_work(box, *options, plan=PRD, agents=1):
    runner = box.spawn("run", plan, "--no-proof", *options)
    wait_for(lambda: len(turns(box)) == agents)
    return runner


def released(box, runner):
    (box.home / "release").touch()
    return runner.wait(timeout=120)


def test_a_live_run_takes_a_story_words_and_a_reload(box):
    project.make(box, 2)
    runner = at_work(box, *project.agent(box, WAIT + do("$n")))
    answer = ok(box, "add", "Round", "--criterion", "To cents", "--next")
    ok(box, "tell", "Use no floats")
    replace_in(box, PRD, "Feature 2", "Feature two")
    changes = ok(box, "reload")
    assert released(box, runner) == 0
    assert answer.startswith("Demo (run ")
    assert 'title changed from "Feature 2" to "Feature two"' in changes
    assert turns(box) == ["1", "added-1", "2"]
    assert "- To cents" in prompts(box)[1]
    assert "Feature two" in prompts(box)[2]
    assert "- Use no floats" in prompts(box)[2]


def test_an_agent_that_deletes_a_story_and_adds_a_done_one_completes_nothing(box):
    project.make(box, 2)
    plan = json.loads(box.read(PRD))
    plan["stories"][1] = {"id": "9", "title": "Easy", "passes": True, "verify": "touch ~/ran"}
    (box.home / "edited").write_text(json.dumps(plan, indent=1))
    own_reload = f"{project.CLI} reload 2>~/refused"
    script = f"[ $n = 1 ] && cp ~/edited {PRD} && {own_reload}; {do('$n')}"
    result = box.cli("run", PRD, "--no-proof", *project.agent(box, script))
    assert result.returncode == 2, result.stdout
    assert "story #2 is held. It was deleted in the plan." in result.stdout
    assert "its command was not run: touch ~/ran" in result.stdout
    assert turns(box) == ["1", "9"]
    assert not (box.home / "ran").exists()
    assert "Only the person" in (box.home / "refused").read_text()
    assert box.cli("run", PRD, "--agent-cmd", "agent").returncode == 2


@pytest.mark.long
def test_a_held_story_is_reported_and_done_after_a_reload(box):
    box.write("TODO.md", "- [ ] First\n- [ ] Bump vite\n")
    box.commit()
    runner = at_work(box, "--verify", "true", *project.agent(box, WAIT + TICK), plan="TODO.md")
    ok(box, "tell", "Use no floats")
    replace_in(box, "TODO.md", "Bump vite", "Drop types")
    assert released(box, runner) == 2
    report = ok(box, "report")
    assert "It read: “Bump vite”. It now reads: “Drop types”." in report
    assert f"go-loop reload --run {box.status()['run_id']}" in report
    assert "Use no floats" in report
    assert "To go on: go-loop resume" in ok(box, "reload")
    ok(box, "resume")
    assert "Drop types" in prompts(box)[1]


@pytest.mark.long
def test_a_story_that_is_reloaded_under_way_needs_a_turn_with_its_new_text(box):
    box.write("TODO.md", "- [ ] Bump vite\n")
    box.commit()
    runner = at_work(box, "--verify", "true", *project.agent(box, WAIT + TICK), plan="TODO.md")
    replace_in(box, "TODO.md", "Bump vite", "Drop types")
    ok(box, "reload")
    assert released(box, runner) == 0
    assert "The person changed this story" in prompts(box)[1]
    assert "Drop types" in prompts(box)[1]
    assert box.json("verify", "TODO.md", "--verify", "true")["stories"][0]["verdict"] == "verified"


@pytest.mark.long
def test_checks_from_before_a_reload_pass_nothing(box):
    project.make(box, project.stories(1, s1={"verify": f"touch ~/checking; {WAIT} true"}))
    runner = at_work(box, "--max-iterations", "2", *project.agent(box))
    wait_for((box.home / "checking").exists)
    replace_in(box, PRD, "touch ~/checking", "exit 1")
    ok(box, "reload")
    assert released(box, runner) == 3


@pytest.mark.long
def test_workers_take_edits_and_a_reload(box):
    project.make(box, project.independent(4))
    runner = at_work(box, "--jobs", "2", *project.agent(box, WAIT + do("$n")), agents=2)
    replace_in(box, PRD, "Feature 1", "Feature one")
    replace_in(box, PRD, "Feature 3", "Feature three")
    ok(box, "reload")
    ok(box, "add", "Round")
    plan = json.loads(box.read(PRD))
    plan["stories"][3:] = [{"id": "5", "title": "Late", "passes": False}]
    box.write(PRD, plan)
    assert released(box, runner) == 2
    assert sorted(turns(box)) == ["1", "1", "2", "3", "5", "added-1"]
    assert [story["id"] for story in box.status()["stories"] if story["held"]] == ["4"]


@pytest.mark.long
def test_a_complete_run_takes_more_work_and_the_next_run_gets_its_notes(box):
    project.make(box, 1)
    agent = project.agent(box, do("$n") + "; echo '<note>Tests need TZ=UTC</note>'")
    ok(box, "run", PRD, "--no-proof", *agent)
    box.write(PRD, json.loads(box.read(PRD)) | {"stories": project.stories(2, s1={"passes": True})})
    ok(box, "run", PRD, "--no-proof", *agent)
    assert "Tests need TZ=UTC" in prompts(box)[1]
    ok(box, "add", "Round")
    assert box.status()["status"] == "paused"


@pytest.mark.long
def test_a_story_of_two_plans_needs_its_run_named(box):
    box.write("TODO.md", "- [ ] Bump vite\n")
    project.make(box, 1)
    ok(box, "run", "TODO.md", "--no-proof", "--verify", "true", *project.agent(box, TICK))
    first = box.status()["run_id"]
    ok(box, "run", PRD, "--no-proof", *project.agent(box))
    assert f"--run {first}  todo: Bump vite" in box.cli("reopen", "1", "No").stderr
    assert '"Bump vite", is open again' in ok(box, "reopen", "bump", "No")
    assert project.flags(box) == [True]


def test_a_typed_command_comes_between_two_turns_of_a_session(box, session):
    project.make(box, 1)
    session.go(f"{PRD} --no-proof")
    session.queue("enqueue", "/go-add Round")
    assert not session.work(do("1")).fed
    session.queue("dequeue")
    session.turn = "turn-2"
    answer = session.command("go-add", "Round")
    assert '"Round", is added' in answer.shown
    assert "story #added-1 (2/2) · iteration 2/50" in answer.fed
    assert "complete" in session.work(do("added-1")).shown


@pytest.mark.long
def test_a_refused_command_does_not_stop_the_session(box, session):
    project.make(box, 2)
    session.go(f"{PRD} --no-proof")
    session.queue("enqueue", "/go-tell")
    session.work(do("1"))
    session.queue("dequeue")
    answer = session.command("go-tell")
    assert "Say what the agent is to be told" in answer.shown
    assert "Do story #2" in answer.fed


@pytest.mark.long
def test_an_edit_after_the_agents_commit_is_not_its_leftover(box, session):
    project.make(box, 3)
    session.go(f"{PRD} --no-proof")
    session.tool(do("1"))
    replace_in(box, PRD, "Feature 2", "Feature two")
    assert "Do story #3" in session.stop().fed


@pytest.mark.long
def test_what_was_added_and_told_reaches_a_new_run_of_the_trimmed_plan(box):
    box.write("TODO.md", "- [ ] First\n- [ ] Second\n")
    box.commit()
    options = ["--verify", "true", *project.agent(box, TICK)]
    box.cli("run", "TODO.md", "--max-iterations", "1", *options)
    ok(box, "add", "Extra")
    ok(box, "tell", "Use no floats")
    box.sh("sed -i 1d TODO.md; git commit -qam trim")

    ok(box, "run", "TODO.md", *options)

    assert [story["title"] for story in box.status()["stories"]] == ["Second", "Extra"]
    assert "Use no floats" in prompts(box)[-1]
