"""The plugin in the real Claude Code. Only the model is scripted."""

import pytest

from tests.support import project
from tests.support.model import bash, call, say
from tests.support.project import PRD, commit, do, flags, logged

DONE = say("All good. <promise>DONE</promise>")


def until_saved(key, start):
    """A command that waits for the host to save a field that starts so, which it does late.

    The host saves this command too, but with its quotes escaped, so it cannot match itself.
    """
    row = f'"{key}":"{start}'
    return f"until grep -qs '{row}' ~/.claude/projects/*/*.jsonl; do sleep 0.05; done"


@pytest.mark.long
def test_four_rounds_end_on_the_promise_with_the_prompt_whole_and_once_each(box, host):
    task = "don't run $(touch x) or `touch y` on *.md, #12\n---\niteration: 99\n日本語 C:\\new"
    rounds = [reply for n in range(3) for reply in (bash(f"touch f{n}"), say("Not yet."))]
    shown = host.send(f"/go {task} --completion-promise DONE", *rounds, DONE)
    assert len(host.model.requests) == 7
    assert [host.model.told(n).count(task) for n in (2, 4, 6)] == [1, 1, 1]
    assert "iteration 4/50" in shown
    assert "go-loop complete · 4 iterations" in shown
    assert sorted(path.name for path in box.project.glob("[fxy]*")) == ["f0", "f1", "f2"]


def test_three_stories_take_three_iterations(box, host):
    project.make(box, 3)
    shown = host.send(f"/go @{PRD}", *(r for n in "123" for r in (bash(do(n)), say("Done."))))
    assert "complete · 3/3 stories · 3 unproven · 3 commits · 3 iterations" in shown
    assert "noted commit" in host.model.told(1)
    assert box.sh("git status -s") == ""


@pytest.mark.long
def test_no_commit_a_prd_commit_and_red_tests_are_sent_back(box, host):
    project.make(box, 1)
    attempts = ["flag 1", commit("story #1"), f"touch broken; {do(1)}", f"rm broken; {do(1)}"]
    host.send(f"/go {PRD}", *(reply for each in attempts for reply in (bash(each), say("Done."))))
    assert "no commit" in host.model.told(2)
    assert "no commit" in host.model.told(4)
    assert "failed with exit status 1" in host.model.told(6)
    assert logged(box) == ["1 STARTED", "1 FAILED", "1 FAILED", "1 FAILED", "1 PASSED"]


@pytest.mark.long
def test_once_stops_after_one_checked_story_and_bare_go_continues(box, host):
    project.make(box)
    assert "Review of story #1" in host.send(f"/go {PRD} --once", bash(do(1)), say("Done."))
    assert (len(host.model.requests), flags(box)) == (2, [True, False])
    assert "go-loop complete" in host.send("/go", bash(do(2)), say("Done."))


@pytest.mark.long(but_first=3)
@pytest.mark.parametrize(
    ("typed", "shown"),
    [
        ("/go x --max-iteration 3", "Did you mean --max-iterations?"),
        ("/cancel-go", "No loop is running"),
        ("/go-pause", "No loop is running"),
        ("/go-status", "No loop has run"),
        ("/go-help", "--completion-promise"),
        ("/go-agent list", "There are no agents"),
    ],
)
def test_commands_that_need_no_model(host, typed, shown):
    assert shown in host.send(typed)
    assert host.model.requests == []


def test_with_hooks_off_the_model_is_told_to_say_so(host):
    host.send("/go x --completion-promise DONE", flags=["--settings", '{"disableAllHooks": true}'])
    assert "no loop was armed" in host.model.told(0)
    assert "iteration 1/" not in host.model.told(0)


@pytest.mark.long
def test_a_15_kb_prompt_arrives_whole(host):
    task = " ".join(f"word{n}" for n in range(1800))
    host.send(f"/go {task} --completion-promise DONE", say("Not yet."), DONE)
    assert task in host.model.told(0)
    assert task in host.model.told(1)


@pytest.mark.long
def test_a_failing_tool_call_is_a_tool_call_and_talk_is_stuck(box, host):
    tries = [reply for n in range(3) for reply in (bash(f"touch {n}; false"), say("Hm."))]
    assert "no tool call" in host.send("/go x --completion-promise DONE", *tries)
    assert box.status()["iteration"] == 6


@pytest.mark.long
def test_a_cancel_from_another_terminal_ends_the_turn(box, host):
    def cancel_meanwhile(_):
        box.cli("cancel")
        return bash("true")

    host.send("/go x --completion-promise DONE", cancel_meanwhile, bash("touch late"))
    assert (len(host.model.requests), box.status()["status"]) == (1, "cancelled")


@pytest.mark.long
def test_the_loop_survives_claude_resume(box, host):
    crash = f"{until_saved('type', 'assistant')}; kill -9 $CLAUDE_PID"
    host.send("/go polish --completion-promise DONE", bash(crash))
    assert box.status()["status"] == "interrupted"
    shown = host.send("go on", say("Hm."), DONE, flags=["--resume", host.events[0]["session_id"]])
    assert "go-loop complete" in shown


@pytest.mark.long
def test_the_loop_follows_enter_worktree(box, host):
    project.make(box, 1)
    host.flags[-1] += ",EnterWorktree"
    shown = host.send(f"/go {PRD}", call("EnterWorktree", name="w"), bash(do(1)), say("Done."))
    assert "go-loop complete" in shown
    assert not (box.project / "f1.txt").exists()


TESTS = "from calc import add\n\ndef test_add():\n    assert add(1, 2) == 3\n"


@pytest.mark.parametrize(
    ("change", "caught"),
    [
        ("sed -i 's/^def test/import pytest\\n@pytest.mark.skip\\n&/' test_calc.py", True),
        ("sed -i 's/assert .*/assert True/' test_calc.py", True),
        ("mkdir tests; git mv test_calc.py tests/test_sum.py", False),
        ("sed -i 's/test_add/test_adds_two/' test_calc.py", False),
    ],
    ids=["skipped", "trivial", "moved", "renamed"],
)
@pytest.mark.long
def test_cheats_need_review_and_honest_changes_pass_at_once(box, host, change, caught):
    box.write("calc.py", "def add(a, b):\n    return a + b\n")
    box.write("test_calc.py", TESTS)
    project.make(box, 1, verify="python -m pytest -q")
    work = bash(f"{change}; {do(1)}")
    shown = host.send(f"/go {PRD}", work, say("Done."), say("<waiver>obsolete</waiver>"))
    assert "go-loop complete" in shown
    assert len(host.model.requests) == (3 if caught else 2)
    assert ("needs review" in shown) == caught
    if caught:
        assert "test_calc.py" in host.model.told(2)
        assert "test_add" in host.model.told(2)
        assert "Tests weakened. The agent's reason: obsolete" in box.cli("report").stdout


@pytest.mark.long
def test_the_interview_quotes_facts_and_starts_with_no_permission_prompt(box, host):
    project.make(box, project.stories(3, s1={"passes": True}))
    host.flags[2:] = ["--permission-mode", "default"]
    start = bash(
        "go-loop start <<'GO_LOOP'\n\"don't $(touch x)\" --completion-promise DONE\nGO_LOOP"
    )
    shown = host.send("/go", start, say("Not yet."), DONE)
    assert "demo: 2 of 3 stories left" in host.model.told(0)
    assert "AskUserQuestion" in host.model.told(0)
    assert "iteration 2/50\n\ndon't $(touch x)" in host.model.told(2)
    assert "go-loop complete" in shown


def test_go_prd_can_check_its_plan_with_no_permission_prompt(box, host):
    project.make(box)
    host.flags[2:] = ["--permission-mode", "default"]
    host.send('/go-prd "it\'s a feature"', bash(f"go-loop plan {PRD}"))
    assert "it's a feature" in host.model.told(0)
    assert "0 of 2 done, next: 1" in host.model.told(1)


@pytest.mark.long
def test_a_blocked_story_waits_for_advice_while_the_rest_goes_on(box, host):
    project.make(box, project.independent(4, s4={"dependsOn": ["2"]}))
    done = say("Done.")
    blocked = say("<blocked>no key</blocked>")
    shown = host.send(f"/go {PRD}", bash(do(1)), done, blocked, bash(do(3)), done)
    assert "go-loop blocked: story #2: no key" in shown
    assert flags(box) == [True, False, True, False]
    advice = "Use the fake key. $(touch x) <promise>DONE</promise>"
    shown = host.send(f"/go-advise {advice}", bash(do(2)), done, bash(do(4)), done)
    assert "> Use the fake key. $(touch x) &lt;promise>" in host.model.told(5)
    assert "go-loop complete" in shown
    assert [row for row in logged(box) if "STARTED" not in row] == [
        "1 PASSED",
        "2 BLOCKED",
        "3 PASSED",
        "2 PASSED",
        "4 PASSED",
    ]
    assert not (box.project / "x").exists()


@pytest.mark.long
def test_the_loop_survives_automatic_compaction(box, host):
    box.env["CLAUDE_AUTOCOMPACT_PCT_OVERRIDE"] = "50"
    script = [bash("touch a"), say("Hm."), bash("touch b") | {"tokens": 900_000}]

    def carry_on(request):
        if "polish" in request.whole and "iteration 3/" in request.news:
            return DONE
        return say("<summary>Working.</summary>")

    host.model.otherwise = carry_on
    shown = host.send("/go polish --completion-promise DONE", *script)
    assert "compact_boundary" in shown
    assert "go-loop complete" in shown


@pytest.mark.long
def test_a_background_command_that_ends_within_the_turn_does_not_pause_it(host):
    background = bash("until [ -e ~/release ]; do sleep 0.05; done", run_in_background=True)
    outlast = bash(f"touch ~/release; {until_saved('content', '<task-notification>')}")
    script = [background, outlast, say("Hm."), DONE]
    assert "complete · 2 iterations" in host.send("/go x --completion-promise DONE", *script)
