"""Markdown plans through the real Claude Code. Only the model is scripted."""

import re

import pytest

from tests.support.model import bash, call, say
from tests.support.project import CHECK, commit


@pytest.mark.long
def test_a_checklist(box, host):
    box.write("TODO.md", "- [ ] Greet\n- [ ] Wave\n")
    box.commit()
    work = [f"sed -i '{n}s/\\[ /[x/' TODO.md; touch f{n}; {commit('work')}" for n in "12"]
    replies = [reply for command in work for reply in (bash(command), say("Done."))]
    assert "complete · 2/2 stories" in host.send(f'/go TODO.md --verify "{CHECK}"', *replies)
    assert (box.read("TODO.md"), box.sh("git status -s")) == ("- [x] Greet\n- [x] Wave\n", "")


@pytest.mark.long
def test_a_spec_kit_phase_may_hold_a_failing_test(box, host):
    tasks = "specs/001-loans/tasks.md"
    box.write(tasks, "## Phase 1: Lend\n- [ ] T001 Write a failing test\n- [ ] T002 [P] Pass it\n")
    box.write("specs/001-loans/spec.md", "")
    box.commit()
    red = f"sed -i '/T001/s/\\[ /[x/' {tasks}; touch broken; {commit('test: story #1')}"
    green = f"sed -i '/T002/s/\\[ /[x/' {tasks}; mv broken f; {commit('feat: story #1')}"
    shown = host.send(f'/go {tasks} --verify "{CHECK}"', bash(red), bash(green), say("Done."))
    assert "go-loop complete · 1/1" in shown
    assert "specs/001-loans/spec.md" in host.model.told(0)


@pytest.mark.long
def test_a_plan_with_no_marks_outside_the_repository(box, host):
    text = "# Cache\n\n## Step 1: Store\n\n## Step 2: Expire\n\n## Notes\n\nKeep it small.\n"
    plan = box.write("../home/.claude/plans/calm-otter.md", text).resolve()
    box.commit()

    def model(request):
        story = re.search(r"Do story #(\d)", request.whole)[1]
        moves = [call("Read", file_path=str(plan)), bash(f"touch f{story}; {commit('work')}")]
        return [*moves, say("Done.")][request.replies]

    host.model.otherwise = model
    assert box.cli("run", plan, "--verify", CHECK, "--max-iterations", "1").returncode == 3
    assert "Keep it small." in host.model.told(1)
    assert "1 of 2 stories to do" in (result := box.cli("run", plan, "--verify", CHECK)).stdout
    assert result.returncode == 0, result.stdout
    assert (plan.read_text(), list(plan.parent.iterdir())) == (text, [plan])
    assert box.sh("git ls-files; git status -s").split() == ["f1", "f2"]
