"""Acting from the page, and watching workers on it, in Chromium."""

import os
import pty

import pytest
from playwright.sync_api import expect

from tests.support import project
from tests.support.browser import chromium, spawned
from tests.support.model import bash, call, say
from tests.support.project import CLI, PRD, agent, do, do_tested, wait_until, when_told


def open_saved_page(box, page):
    file = box.home / "report.html"
    assert box.cli("report", "--html", file).returncode == 0
    page.goto(file.as_uri())


def open_live_page(page, web):
    page.goto(web.stdout.readline().strip())
    page.get_by_role("link", name="Demo").click()


def copy(page, purpose):
    page.get_by_role("button", name=f"Copy: {purpose}").first.press("Enter")
    return page.evaluate("navigator.clipboard.readText()")


def test_commands_copied_from_the_page_send_a_story_back_and_answer_a_case(box):
    project.make(box, 2)
    box.program("go-loop", f'#!/bin/sh\nexec sh "{CLI}" "$@"\n')
    first = when_told("reopened this story", f"echo more >more.txt; {do(1)}", do(1))
    second = when_told("Use the test key", do(2), project.say_blocked("I have no key"))
    box.cli("run", PRD, *agent(box, f"if [ $n = 1 ]; then {first} else {second} fi"))
    with chromium() as page:
        page.context.grant_permissions(["clipboard-read", "clipboard-write"])
        open_saved_page(box, page)
        send_back = copy(page, "To send it back")
        advise = copy(page, "To type your advice")
        go_on = copy(page, "Then, to go on")
        expect(page.get_by_role("button", name="Copy: Then")).to_have_text("Copied")
        assert "is open again" in box.sh(send_back)
        assert "Advice given" in box.run("sh", "-c", advise, stdin="Use the test key").stdout
    assert "go-loop complete" in box.sh(go_on)
    assert project.turns(box) == ["1", "2", "2", "1"]
    assert "Nothing shows that this story is done" in project.prompts(box)[3]


@pytest.mark.long
def test_a_send_back_without_a_reason_asks_for_one(box):
    project.make(box, 1)
    box.cli("run", PRD, *agent(box))
    assert "Say what is wrong" in box.cli("reopen", "1").stderr
    keyboard, terminal = pty.openpty()
    os.write(keyboard, b"It never expires\n")
    box.run("sh", "-c", f'sh "{CLI}" reopen 1 <{os.ttyname(terminal)}')
    os.close(keyboard)
    os.close(terminal)
    assert project.rows(box)[-1]["notes"] == "It never expires"


@pytest.mark.long
def test_each_worker_shows_its_own_activity_during_a_batchs_check(box):
    # The first check takes a while, so that a story waits as long for another to join it.
    in_a_batch = "[ -e f1.txt ] && [ -e f2.txt ]"
    check = f"if {in_a_batch}; then {wait_until('[ -e ~/checked ]')} else sleep 8; fi"
    box.program("check", f"#!/bin/sh\n{check}\n")
    project.make(box, project.independent(3), verify="check")
    third_waits = f"[ $n != 3 ] || {wait_until('[ -e ~/third ]')}"
    work = agent(box, project.together(3) + third_waits + do("$n"))
    with (
        spawned(box, "run", PRD, "--jobs", "3", *work) as runner,
        spawned(box, "web") as web,
        chromium() as page,
    ):
        open_live_page(page, web)
        lines = page.locator("#now li code")
        checked = ["running check, in a batch with #2", "running check, in a batch with #1"]
        expect(lines).to_have_text([*checked, "working"])
        (box.home / "third").touch()
        expect(lines).to_have_text([*checked, "waiting in the merge queue"])
        (box.home / "checked").touch()
        assert runner.wait() == 0


@pytest.mark.long
def test_a_go_run_is_shown_with_its_review_and_what_that_cost(box, host):
    box.configure('final_review = "never"', review="auto")
    project.make_tested(box, 1)
    answer = call("StructuredOutput", **project.verdict(("met", "app.py:1")))
    host.model.verdicts.append(answer | {"tokens": 50_000})
    host.send(f"/go {PRD}", bash(do_tested(1)), say("Done."))
    cost = f"${box.status()['review_usd']:.2f}"
    assert cost != "$0.00"
    with spawned(box, "web") as web, chromium() as page:
        open_live_page(page, web)
        expect(page.locator("h1")).to_have_text("Demo complete")
        expect(page.locator(".figures")).to_contain_text(f"Cost of reviews{cost}")
        expect(page.locator("#story-1 > summary")).to_contain_text("proven reviewed")
        expect(page.locator("#story-1 > summary")).to_contain_text(cost)
        expect(page.locator("#story-1 .criteria")).to_contain_text("app.py:1: reason 1")
