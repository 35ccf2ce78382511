"""Markdown plans in a session: the prompt, the contract, and plans with no marks."""

from pathlib import Path

import pytest

from go_loop.options.request import from_text
from go_loop.runs.lifecycle import preview
from tests.support.project import CHECK, commit

FRONT = f"---\nverify: {CHECK}\n---\n"
GROUPS = FRONT + (
    "# Loans\n\nDates are in UTC.\n\n## 1. Lend\n\n- [x] 1.1 Table\n- [ ] 1.2 Model\n"
    "  ```sh\n  touch never-run\n  ```\n- [ ] 1.3 View\n\n## 2. Return\n\n- [ ] 2.1 Return\n"
)
STEPS = (
    FRONT + "# Cache\n\n## Step 1: Store\n\nUse a dict.\n\n## Step 2: Expire\n\nAfter an hour.\n"
)


def tick(*ids):
    return "; ".join(f"sed -i 's/\\[ \\] {id} /[x] {id} /' tasks.md" for id in ids)


def next_in(name):
    return preview.reading(preview.of(from_text(name, Path.cwd())))["next"]


def work(name, message="work"):
    return f"touch {name}; {commit(message)}"


def test_notes_are_free_but_a_reworded_box_is_sent_back(box, session):
    box.write("tasks.md", GROUPS)
    box.write("design.md", "")
    box.commit()
    opening = session.go("tasks.md")
    assert "2 of 2 stories to do, one for each section" in opening.shown
    for part in ("> Dates are in UTC.", "  ```sh\n  touch never-run", "design.md", "Tick this"):
        assert part in opening.fed
    assert "It is done when:\n- 1.2 Model\n- 1.3 View\n" in opening.fed
    assert "not marked as done" in session.work(f"{tick('1.2')}; {work('a')}").fed
    reworded = session.work(f"{tick('1.3')}; sed -i 's/View/View later/' tasks.md; {work('b')}")
    assert "story #1: boxes changed" in reworded.fed
    noted = "sed -i 's/View later/View\\n  Note: see a\\n  - and b/' tasks.md"
    assert "Do story #2" in session.work(f"{noted}; {work('c')}").fed
    assert not (box.project / "never-run").exists()


@pytest.mark.long
def test_a_cancel_clears_only_unearned_ticks_and_reload_adopts_a_new_task(box, session):
    box.write("tasks.md", GROUPS)
    box.commit()
    session.go("tasks.md")
    session.tool(tick("1.2", "1.3"))
    session.command("cancel-go")
    assert box.read("tasks.md") == GROUPS
    box.write("tasks.md", GROUPS.replace("## 1.", "## 0. Plan\n- [ ] 0.1 Think\n\n## 1."))
    assert "unit is section" in session.go("--resume --unit task").shown
    assert "story #0 is new" in session.go("--reload").shown


@pytest.mark.long
def test_a_check_by_hand_needs_a_waiver(box, session):
    box.write("tasks.md", FRONT + "## 1. Ship\n- [ ] 1.1 Build\n- [ ] 1.2 Manually test on iOS\n")
    box.commit()
    session.go("tasks.md")
    sent_back = session.work(f"{tick('1.1', '1.2')}; {work('a')}")
    assert "Not done yet:\n- A tick alone does not count" in sent_back.fed
    assert "not checked by a person: 1.2" in session.stop("<waiver>no phone</waiver>").shown


@pytest.mark.long
def test_the_log_carries_a_plan_with_no_marks_from_run_to_run(box, session):
    for name in ("a.md", "b.md"):
        box.write(name, STEPS)
    box.commit()
    session.go("a.md")
    assert "no commit for story #1" in session.work("true").fed
    assert "Do story #2" in session.work("touch one; git add one; git commit -qm one").fed
    session.command("cancel-go")
    assert next_in("a.md") == "2"
    assert next_in("b.md") == "1"
    box.write("a.md", STEPS.replace("Store", "Something else"))
    assert next_in("a.md") == "1"
    box.sh("git reset -q --hard HEAD~")
    assert box.cli("verify", "a.md").returncode == 1
    assert "Story 1 passed before, but its commit is not" in session.go("a.md").shown


def test_the_interview_finds_plans_in_their_usual_places(box, session):
    for name in ("TODO.md", "specs/1-x/tasks.md", "specs/1-x/plan.md", "docs/plans/done/old.md"):
        box.write(name, "- [x] A\n- [ ] B\n")
    box.write(".ralphy/tasks.yaml", "tasks:\n- title: A\n")
    box.write("../home/.claude/plans/calm-otter.md", STEPS)
    box.commit()
    offered = [line for line in session.go().fed.splitlines() if "stories left, in plan" in line]
    assert sorted(line.split(" in plan ")[1].split(",")[0] for line in offered) == [
        ".ralphy/tasks.yaml",
        f"{box.home}/.claude/plans/calm-otter.md",
        "TODO.md",
        "specs/1-x/tasks.md",
    ]


def test_what_is_no_plan_says_what_to_do(box, session):
    assert "Save it as a file" in session.go("https://example.com/plan").shown
    assert "words of a task" in session.go("plan.md --completion-promise DONE").shown
