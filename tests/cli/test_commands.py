import re

import click
import pytest

from go_loop import __version__
from go_loop.cli.main import cli
from tests.support import project
from tests.support.project import LOG, PRD, agent, commit, stories


def every_command(group):
    for name in group.list_commands(None):
        yield (command := group.get_command(None, name))
        if isinstance(command, click.Group):
            yield from every_command(command)


def test_every_command_has_an_example():
    shown = [command for command in every_command(cli) if not command.hidden]
    assert [command.name for command in shown if "Example" not in command.help] == []


def test_version_usage_and_completion(box):
    assert __version__ in box.cli("--version").stdout
    assert box.cli("frobnicate").returncode == 1
    box.program("go-loop", f'#!/bin/sh\nexec sh "{project.CLI}" "$@"\n')
    complete = "COMP_WORDS=(go-loop sna); COMP_CWORD=1; _go_loop_completion go-loop"
    script = f'eval "$(go-loop completion bash)"; {complete}; echo $COMPREPLY'
    assert box.run("bash", "-c", script).stdout == "snag\n"


def test_the_demo_catches_a_half_done_story_whose_test_passes(box):
    result = box.cli("demo", "--html", box.root / "demo.html")
    assert result.returncode == 0
    assert "scripts, not models" in result.stdout
    assert result.stdout.count("is not done") == 1
    assert "criterion 2 unmet" in result.stdout
    page = (box.root / "demo.html").read_text()
    standings = re.findall(r'<li><span class="badge good">(\w+)<', page)
    assert standings == ["tested", "read", "tested", "tested", "tested"]


@pytest.mark.long
def test_plan_reads_without_starting(box):
    box.write("prd.json", [{"title": "[red]a\x1b[2J", "passes": True}, {"title": "b"}])
    plan = box.json("plan", "prd.json")
    assert (plan["total"], plan["done"], plan["next"], len(plan["stories"])) == (2, 1, "#2", 2)
    assert "[red]a[2J" in box.cli("plan", "prd.json").stdout
    assert box.cli("plan", "prd.json", "--check", "--verify", "false").returncode == 1
    assert box.cli("plan", "prd.json", "--check", "--verify", "true").returncode == 0
    assert [path.name for path in box.project.iterdir()] == ["prd.json"]


@pytest.mark.parametrize(
    ("afterwards", "verdicts", "exit_status"),
    [
        (":", ["inherited", "verified"], 0),
        (
            "git rebase -q --root --exec 'git commit -q --amend --no-edit --date=1000000000'",
            ["inherited", "rebased"],
            0,
        ),
        (f"flag 3; {commit('story #3')}", ["inherited", "verified", "missing"], 1),
        ("git checkout -q --orphan new; git commit -qm all", ["inherited", "rebased"], 0),
        (
            "git checkout -q --orphan new; git rm -qf f2.txt; git commit -qm all",
            ["inherited", "missing"],
            1,
        ),
        ("touch broken", ["inherited", "verified"], 1),
        (f"sed -i 's/test ! -e broken/touch broken/' {LOG}", ["inherited", "verified"], 0),
    ],
    ids=["as it is", "rebased", "flag alone", "squashed", "work lost", "red now", "log edited"],
)
@pytest.mark.long(but_first=1)
def test_verify(box, afterwards, verdicts, exit_status):
    project.make(box, stories(3, s1={"passes": True}))
    box.cli("run", PRD, "--once", *agent(box))
    box.sh(f"{commit('log')}; {afterwards}")
    assert [story["verdict"] for story in box.json("verify", PRD)["stories"]] == verdicts
    assert box.cli("verify", PRD).returncode == exit_status


@pytest.mark.long
def test_the_report_puts_what_to_check_first_and_escapes_titles(box):
    project.make(box, stories(1, s1={"title": "a | <b> @all"}))
    box.cli("run", PRD, *agent(box, f"flag 1; {commit('x')}; echo '<waiver>no code</waiver>'"))
    by_hand, table = box.cli("report").stdout.split("## Stories")
    assert "No commit. The agent's reason: no code" in by_hand
    assert "| 1: a \\| \\<b> `@all` | passed | unproven, waiver |" in table


@pytest.mark.long
def test_known_failures_and_flaky_tests_are_named(box):
    old = "def test_old():\n    assert 0\n"
    flaky = "import os\ndef test_new():\n    assert os.system('! mkdir ~/tried') == 0\n"
    box.write("test_a.py", old)
    (box.home / "new").write_text(flaky)
    project.make(box, 1, verify="pytest -q")
    work = agent(box, f"cp ~/new test_b.py; {project.do(1)}")
    result = box.cli("run", PRD, "--allow-known-failures", *work)
    assert result.returncode == 0
    assert "red at the start (test_a.py::test_old)" in result.stdout
    known, flake, _unproven = box.json("report")["check_by_hand"]
    assert known == "Passed with known failures: test_a.py::test_old."
    assert "test_new" in flake
    assert "flaky" in flake


@pytest.mark.long
def test_doctor_names_the_fix(box):
    assert box.cli("doctor").returncode == 0
    box.write(".claude/settings.json", {"disableAllHooks": True})
    result = box.cli("doctor")
    assert (result.returncode, "disableAllHooks" in result.stdout) == (1, True)


@pytest.mark.long
def test_verify_after_a_squash_in_which_one_story_replaced_anothers_file(box):
    project.make(box)
    box.sh("git switch -qc feature")
    box.cli("run", PRD, *agent(box, f"rm -f f1.txt; {project.do('$n')}"))
    box.sh("git switch -q main; git merge -q --squash feature; git commit -qm Demo")
    assert [story["verdict"] for story in box.json("verify", PRD)["stories"]] == ["rebased"] * 2


def test_plan_check_gives_a_goal_with_no_tests_the_verdict_of_a_run(box):
    box.write("goal.toml", 'description = "x"\nsuccess_criteria = [{kind = "tests_pass"}]')
    result = box.cli("plan", "goal.toml", "--check")
    assert (result.returncode, "No tests were found" in result.stdout) == (1, True)
