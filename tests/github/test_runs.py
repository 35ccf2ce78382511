"""Runs of an issue and of a pull request, with the real `gh` and a script as the agent."""

import re

import pytest

from tests.support import project
from tests.support.github import (
    ISSUE,
    PULL_REQUEST,
    branch_of_a_pull_request,
    comment,
    issue,
    pull_request,
    review,
    thread,
)
from tests.support.project import CHECK, commit, when_told

WORK = f"touch $n && {commit('work')}"
ANSWER = "echo '<no-change>I disagree.</no-change>'"


def run(box, url, script=WORK, *options):
    return box.cli(
        "run", url, "--verify", CHECK, "--no-proof", *project.agent(box, script), *options
    )


def open_pull_request(box, github, *texts, **fields):
    threads = [thread(comment("writer", text)) for text in texts]
    github.item = pull_request(branch_of_a_pull_request(box), threads, **fields)


def publish(box):
    box.sh(re.search(r"```sh\n(.*?)\n```", box.cli("report").stdout, re.S)[1])


def statuses(box):
    return [story["status"] for story in box.status()["stories"]]


@pytest.mark.long(but_first=1)
@pytest.mark.parametrize(
    ("script", "options"),
    [
        ("echo '<waiver>I disagree.</waiver>'", []),
        (ANSWER, ["--strict"]),
        (ANSWER, ["--jobs", "2"]),
        (f"{WORK} && git revert --no-edit HEAD && {ANSWER}", []),
    ],
)
def test_an_agent_that_disagrees_does_not_make_a_story_done(box, github, script, options):
    open_pull_request(box, github, "Rename it")
    result = run(box, PULL_REQUEST, script, *options)
    assert "complete · 0/1 stories, 1 answered" in result.stdout, result.stdout + result.stderr
    assert box.status()["stories"][0]["answer"] == "I disagree."
    assert box.sh("git worktree list | wc -l") == "1"


@pytest.mark.long
@pytest.mark.parametrize("change", [WORK, "touch left"])
def test_an_answer_does_not_cover_a_change(box, github, change):
    open_pull_request(box, github, "Rename it")
    result = run(box, PULL_REQUEST, f"{change}; {ANSWER}", "--max-iterations", "1")
    assert "You say that you change nothing, but these have changed" in result.stdout
    assert statuses(box) == ["active"]


@pytest.mark.long
def test_a_further_run_takes_up_only_what_is_new(box, github):
    open_pull_request(box, github, "Rename it", "Why?", reviews=[review("writer", "Add docs")])
    script = when_told("Why?", ANSWER, WORK)
    assert run(box, PULL_REQUEST, script, "--max-iterations", "2").returncode == 3
    assert "git push" not in box.cli("report").stdout
    assert "1 of 3 stories to do" in run(box, PULL_REQUEST, script).stdout
    assert "Nothing to do" in run(box, PULL_REQUEST, script).stdout

    publish(box)
    assert len(github.writes) == 3  # Those of the first run too.
    assert "left to the reviewer: 3 comments" in run(box, PULL_REQUEST, script).stdout
    github.item["reviewThreads"][1]["comments"].append(comment("writer", "I insist"))
    assert "1 of 1 stories to do" in run(box, PULL_REQUEST).stdout
    assert "I insist" in project.prompts(box)[-1]


def test_the_printed_lines_run_nothing_that_was_fetched_and_hold_no_secret(box, github):
    branch = "a$(touch${IFS}ran)'`touch${IFS}ran`"
    open_pull_request(box, github, "Why?", headRefName=branch)
    assert box.run("git", "switch", "-c", branch).returncode == 0
    box.env["API_TOKEN"] = "s3cr3t-t0ken-value"
    box.write("../home/said", "<no-change>'; touch ran; ' $(touch ran)\n```\n@all ")
    run(box, PULL_REQUEST, 'cat ~/said; echo "$API_TOKEN</no-change>"')
    publish(box)
    [(_, posted)] = github.writes
    assert not (box.project / "ran").exists()
    assert r"'; touch ran; ' \$(touch ran) \`\`\` `@all` \*\*\*" in posted["body"]
    assert box.sh("git -C ../remote branch") == branch


@pytest.mark.long(but_first=1)
@pytest.mark.parametrize(
    ("move", "message"),
    [
        ("git switch -q main", f"First run: gh pr checkout {PULL_REQUEST}"),
        ("git switch -q --detach", "This tree is on no branch"),
        ("git commit -q --amend --allow-empty -m other", "This branch lacks"),
    ],
)
def test_a_start_needs_the_branch_and_its_head(box, github, move, message):
    open_pull_request(box, github, "Rename it")
    box.sh(move)
    assert message in run(box, PULL_REQUEST).stderr
    assert project.turns(box) == []


@pytest.mark.long
def test_a_resume_needs_no_network(box, github):
    open_pull_request(box, github, "Why?", "Rename it", "Move it")
    run(box, PULL_REQUEST, when_told("Why?", ANSWER, WORK), "--once")
    github.requests.clear()
    box.sh("git switch -q main")
    assert "not on the branch" in box.cli("resume").stderr
    box.sh("git switch -q feature")
    box.cli("resume", "--once")
    assert run(box, PULL_REQUEST).returncode == 0
    assert statuses(box) == ["skipped", "passed", "passed"]
    assert github.requests == []


@pytest.mark.long
def test_a_look_at_an_edited_issue_leaves_the_live_run_alone(box, github, session):
    box.commit()
    github.item = issue("- [ ] Greet")
    session.go(f'{ISSUE} --verify "{CHECK}" --no-proof')
    github.item["body"] = "- [ ] Wave"
    assert "Wave" in box.cli("plan", ISSUE).stdout
    assert run(box, ISSUE).returncode == 1
    assert "Wave" not in box.sh(f"cat {box.status()['path']}")
    assert "complete" in session.work(f"touch f; {commit('work')}").shown


@pytest.mark.long(but_first=1)
@pytest.mark.parametrize(
    ("second_story", "is_run_again", "line"),
    [
        ("echo '<waiver>I disagree.</waiver>'", False, "Part of"),
        (project.say_blocked("I cannot"), False, "Part of"),
        ("echo '<waiver>I disagree.</waiver>'", True, "Part of"),
        (WORK, True, "Closes"),
    ],
)
def test_the_issue_is_closed_only_if_every_story_is_done(
    box, github, second_story, is_run_again, line
):
    box.commit()
    github.item = issue("- [x] Greet\n- [ ] Wave")
    run(box, ISSUE, second_story)
    if is_run_again:
        github.item["body"] += "\n- [ ] Nod"
        assert "1 of 3 stories to do" in run(box, ISSUE).stdout
    assert box.cli("report", "--pr").stdout.startswith(f"{line} acme/shop#12.")
