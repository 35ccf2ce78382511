"""Changing one's mind while /go works in a real terminal."""

from tests.host.test_terminal import HOLD, is_queued
from tests.support import project
from tests.support.model import bash, say
from tests.support.sandbox import wait_for


def work(story, box=""):
    tick = f'sed -i "s/\\[ \\] {box}/[x] {box}/" TODO.md; ' if box else ""
    return [bash(f"echo ok >{story}.txt; {tick}{project.commit(story)}"), say("Done.")]


def test_go_takes_an_added_story_and_a_held_edit(box, host):
    box.write("TODO.md", "- [ ] First\n- [ ] Bump vite\n")
    box.commit()
    host.model.script += [bash(HOLD), *work("first", "First"), *work("round")]
    host.model.script += work("types", "Drop")
    host.open_terminal()
    host.type("/go TODO.md --verify true --no-proof")
    box.pid_in("pid")
    box.write("TODO.md", "- [ ] First\n- [ ] Drop types\n")
    host.type("/go-add Round")
    wait_for(lambda: is_queued(box, "/go-add Round") or is_queued(box, "/go-loop:go-add Round"))
    (box.home / "release").touch()
    host.wait_to_see("go-loop paused")
    assert "Do story #added-1" in host.model.told(3)
    assert "change it back" not in host.model.requests[-1].whole
    assert [story["held"] is not None for story in box.status()["stories"]] == [False, True, False]
    host.type("/go-reload")
    host.wait_to_see("title changed")
    host.type("/go")
    host.wait_to_see("go-loop complete · 3/3")
