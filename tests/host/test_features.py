"""Ordinary features of Claude Code that must not derail a loop. Only the model is scripted."""

import time

import pytest

from tests.support import project
from tests.support.model import Failure, bash, call, say
from tests.support.project import PRD
from tests.support.sandbox import wait_for

TASK = ("run", "polish", "--completion-promise", "DONE")
GO = "/go polish --completion-promise DONE"
DONE = say("<promise>DONE</promise>")
QUESTION = {
    "question": "Which colour?",
    "header": "Colour",
    "multiSelect": False,
    "options": [{"label": word, "description": word} for word in ("Red", "Blue")],
}


def settings(box, **values):
    box.write("../home/.claude/settings.json", values)


@pytest.mark.long
def test_the_persons_own_stop_hook_does_not_lose_the_promise(box, host):
    once = "mkdir ~/asked 2>/dev/null && echo 'Say goodbye.' >&2 && exit 2; exit 0"
    settings(box, hooks={"Stop": [{"hooks": [{"type": "command", "command": once}]}]})
    host.model.script += [DONE, bash("true"), say("Goodbye.")]
    assert box.cli(*TASK, "--max-iterations", "1").returncode == 0
    assert len(host.model.requests) == 3


@pytest.mark.long
def test_the_ordinary_forms_of_a_build_tool_are_allowed_and_a_missing_model_blocks(box, host):
    box.write("pom.xml", "<project/>")
    box.program("mvn", '#!/bin/sh\necho "$@" >>~/ran\n')
    forms = ["clean package", "-q test", "-B -pl core verify -DskipITs"]
    host.model.script += [bash(f"mvn {form}") for form in [*forms, "-q deploy"]]
    host.model.otherwise = Failure(404, "not_found_error")
    result = box.cli(*TASK)
    assert (box.home / "ran").read_text().splitlines() == forms
    assert (result.returncode, "another --model" in result.stdout) == (2, True)


@pytest.mark.long
def test_the_sandboxs_placeholders_never_count_and_do_not_stay(box, host):
    settings(box, sandbox={"enabled": True, "enableWeakerNestedSandbox": True})
    project.make(box, 1)
    seen = []
    work = f"echo ok >f1.txt; flag 1; git add f1.txt {PRD}; git commit -qm 'story #1'"
    host.model.script += [bash("sleep 99", run_in_background=True), bash(work)]
    host.model.script += [lambda _: seen.append((box.project / ".bashrc").exists()) or say("Done.")]
    result = box.cli("run", PRD, "--strict", "--max-iterations", "1", "--allow", "Bash")
    assert (result.returncode, seen, box.sh("git status -s")) == (0, [True], ""), result.stdout


@pytest.mark.long
def test_a_loop_that_begins_inside_the_sandbox_is_live(box, host):
    settings(box, sandbox={"enabled": True, "enableWeakerNestedSandbox": True})
    box.commit()
    seen = []
    start = bash("go-loop start <<'END'\npolish --completion-promise DONE\nEND")
    shown = host.send("/go", start, lambda _: seen.append(box.status()["status"]) or DONE)
    assert (seen, "go-loop complete" in shown) == (["running"], True)


@pytest.mark.long
def test_a_question_notifies_the_person_and_cannot_outlast_the_time(box, host, monkeypatch):
    box.env["GO_LOOP_NO_NOTIFY"] = "0"
    box.program("notify-send", '#!/bin/sh\necho "$@" >>~/notified')
    host.model.script += [call("AskUserQuestion", questions=[QUESTION]), DONE]
    host.open_terminal()
    host.type(f"{GO} --max-minutes 10")
    host.wait_to_see("Which colour?")
    assert "waiting for your answer" in box.cli("status").stdout
    assert "waiting for your answer" in (box.home / "notified").read_text()
    with monkeypatch.context() as later:
        for name in ("time", "monotonic"):
            real = getattr(time, name)
            later.setattr(time, name, lambda real=real: real() + 700)
        assert box.status()["status"] == "out_of_budget"
    host.press("Enter")
    wait_for(lambda: box.status()["status"] == "complete")
    assert not box.status()["waits_for_person"]
