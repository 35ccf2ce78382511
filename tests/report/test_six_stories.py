"""One night's run, as the terminal, the live page, the Markdown and the saved page tell it."""

import json
import re

import pytest
from playwright.sync_api import expect

from tests.support import project
from tests.support.browser import chromium, spawned
from tests.support.project import PRD, add_test, claim, commit, independent, wait_until, when_told

MARKUP = "<img src=x onerror=alert(1)></script>"
STORIES = independent(
    6,
    s1={"title": "Parse amounts", "steps": ["N1 is 1"]},
    s2={"title": "Round to cents", "steps": ["N2 is 2"]},
    s3={"title": "Reject bad input", "steps": ["It raises ValueError"]},
    s4={"title": "Drop the old format", "steps": ["N4 is 4"]},
    s5={"title": "Fetch exchange rates", "steps": ["Rates come from the bank"]},
    s6={"title": f"Document {MARKUP}", "steps": ["The README shows it"], "dependsOn": ["4"]},
)


def solve(story, value):
    test = add_test(story, f"__import__('m{story}').N{story}", story)
    return f"echo N{story} = {value} >m{story}.py && {test} && {claim(story)}"


def held(name):
    return wait_until(f"[ -e ~/{name} ]")


SKIP = r"""sed -i 's/^class/@unittest.skip("old")\n&/' test_base.py"""
AGENT = f"""case $n in
1) {held("first")} {solve(1, 1)}; echo 'Amounts are parsed.';;
2) {held("first")} {when_told("Not done yet", solve(2, 2), solve(2, 20))} echo 'All tests pass.';;
3) echo '# TODO' >m3.py; {claim(3)}; echo 'I did not get to the ValueError.';;
4) {SKIP}; {solve(4, 4)}; echo '<waiver>the old format is gone</waiver>';;
5) echo half >rates.py; {commit("begin the rates")}; {project.say_blocked("SECRET is missing")};;
6) {held("last")} echo '{MARKUP}' >README.md; {claim(6)}; echo '{MARKUP}';;
esac"""
REVIEWER = f"""#!/bin/sh
case $(cat) in
*README*) echo '{json.dumps(project.verdict(("met", "README.md:1")))}';;
*) echo '{json.dumps(project.verdict(("unclear", "m3.py:1")))}';;
esac"""


@pytest.mark.long
def test_a_night_with_a_lazy_story_a_waiver_and_a_snag(box):
    for story in (1, 2, 4):
        box.write(f"m{story}.py", f"N{story} = 0\n")
    project.make_tested(box, STORIES)
    box.program("reviewer", REVIEWER)
    options = ["--jobs", "2", "--review", "unproven", "--review-cmd", "reviewer"]
    with (
        spawned(box, "run", PRD, *options, *project.agent(box, AGENT)) as runner,
        spawned(box, "web") as web,
        chromium() as page,
    ):
        complaints = []
        page.on("console", lambda message: complaints.append(message.text))
        page.on("pageerror", complaints.append)
        watch_it_live(box, page, web.stdout.readline().strip())
        read_the_terminal(runner.communicate()[0])
        read_the_markdown(box.cli("report").stdout)
        assert complaints == []
        web.terminate()
        expect(page.get_by_role("status")).to_contain_text("Nothing listens at this address")
        page.goto("about:blank")  # So that no request of the live page is still to fail.
        complaints.clear()
        read_the_page(box, page)
        assert complaints == []


def watch_it_live(box, page, address):
    page.goto(address)
    page.get_by_role("link", name="Demo").click()
    expect(page.locator("#now li")).to_contain_text(["#1 Parse amounts", "#2 Round to cents"])
    (box.home / "first").touch()
    expect(page.locator("#now li")).to_contain_text(["#6 Document"])
    expect(page.locator("#story-5 > summary")).to_contain_text("open case")
    reading = page.locator("#story-2 > summary")
    reading.press("Enter")
    top = reading.evaluate("row => (row.scrollIntoView(), row.getBoundingClientRect().top)")
    (box.home / "last").touch()
    expect(page.locator("h1")).to_have_text("Demo blocked")
    expect(page.locator("#now")).to_have_count(0)  # So all that was below it has moved up.
    expect(reading).to_be_focused()
    expect(page.locator("details.story[open]")).to_have_id("story-2")
    assert abs(reading.bounding_box()["y"] - top) < 1
    updated = page.locator("main").text_content()
    page.reload()
    assert page.locator("main").text_content() == updated
    assert "SECRET" not in page.content()


def read_the_terminal(shown):
    assert "Commits go to branch main.\nLimits: 50 iterations.\nSettings: 2 stories at" in shown
    assert "story 1/6 · iteration 1/50" in shown
    assert "story 2/6 · iteration 2/50" in shown
    assert shown.count("story #3 passed") == 1
    ending = shown[shown.index("go-loop blocked") :]
    assert "5/6 stories · 3 proven · 1 reviewed · 1 unproven · 7 commits · 7 iterations" in ending
    assert "To look at: #3 (unproven), #4 (waiver)" in ending
    assert re.search(r"report: go-loop report (\S+)\nTo go on: go-loop resume \1\n$", ending)


def read_the_markdown(text):
    opening, *sections = text.split("\n### ")
    assert re.findall(r"(?m)^- \*\*(.*?)\*\*, story (\d)", opening)[:3] == [
        ("Open case", "5"),
        ("Unproven", "3"),
        ("Waiver", "4"),
    ]
    assert "  - The agent said: “I did not get to the ValueError.”" in opening
    assert "Nobody checked the criteria of stories" in opening
    assert "Tests weakened. The agent's reason: the old format is gone" in opening
    assert "| 2: Round to cents | passed | proven | 2 files +7 −2 | 2 attempts · " in opening
    assert "sent back: `python3 -B -m unittest` failed with exit status 1. Newly" in sections[1]
    assert re.findall(r"story `#2` \((.*)\)", sections[1]) == ["attempt 1", "attempt 2"]
    assert "❓ It raises ValueError — unclear." in sections[2]
    assert sections[2].endswith("last words:\n> I did not get to the ValueError.\n")
    assert re.search(r"Commits: \w{7} begin the rates\n\nFiles: rates.py \+1 −0", sections[4])
    assert "☑️ The README shows it — read. README.md:1: reason 1" in sections[5]


def read_the_page(box, page):
    file, requests = box.home / "report.html", []
    assert box.cli("report", "--html", file).returncode == 0
    assert "SECRET" not in file.read_text()
    page.on("request", lambda request: requests.append(request.url))
    page.goto(file.as_uri())
    kinds = page.locator("#needs .badge:first-child").all_inner_texts()
    assert kinds[:3] == ["open case", "unproven", "waiver"]
    assert page.locator(".lane").count() == 2
    assert page.locator(".track .bar").count() == 7
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")  # The first stop is the story that stops the run.
    expect(page.locator("#story-5 > summary")).to_be_focused()
    expect(page.locator("#story-5 .commit")).to_be_visible()
    page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
    second = page.locator("#story-2")
    expect(second.locator(".removed")).to_have_text(["-N2 = 0", "-N2 = 20"])
    expect(second.locator(".commit > p")).to_contain_text(["attempt 1", "attempt 2"])
    second.get_by_role("link", name="See test_2.py").click()
    expect(second.locator(".file > summary").first).to_be_focused()
    expect(second.locator("pre")).to_contain_text(["AssertionError: 20 != 2", "OK"])
    assert page.locator("#story-6").inner_text().count(MARKUP) == 3  # Title, words and diff.
    assert page.locator("img").count() == 0
    assert requests == [file.as_uri()]
    colours = set()
    for scheme, width in (("light", 1100), ("dark", 360)):
        page.emulate_media(color_scheme=scheme)
        page.set_viewport_size({"width": width, "height": 700})
        colours.add(page.evaluate("getComputedStyle(document.body).backgroundColor"))
        assert page.evaluate("document.documentElement.scrollWidth") == width
    assert len(colours) == 2
