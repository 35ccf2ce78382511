"""A plan that needs an outline, through the real Claude Code."""

import pytest

from tests.support.model import bash, call, say
from tests.support.outlines import DOUBTFUL, OF_DOUBTFUL, OF_PROSE, PROSE, outliner, times_asked
from tests.support.project import commit, wait_until
from tests.support.sandbox import wait_for


@pytest.mark.parametrize("driver", ["session", pytest.param("headless", marks=pytest.mark.long)])
def test_a_doubtful_plan_completes_from_an_outline(box, host, driver):
    box.write("PLAN.md", DOUBTFUL)
    box.commit()
    host.model.verdicts.append(call("StructuredOutput", **OF_DOUBTFUL))
    script = []
    for name in ("lend", "renew"):
        script += [bash(f"echo ok >{name}.txt && {commit(f'feat: {name}')}"), say("Done.")]
    if driver == "session":
        shown = host.send("/go PLAN.md --verify true", *script)
    else:
        host.model.script += script
        shown = box.cli("run", "PLAN.md", "--verify", "true", "--allow", "Bash").stdout
    assert "A model divided the plan so:" in shown
    assert "go-loop complete · 2/2 stories" in shown
    assert not host.model.verdicts
    if driver == "session":  # Its turns are not counted, so this is the outline's cost.
        assert box.status()["usd"] > 0


@pytest.mark.long
@pytest.mark.parametrize("way_out", ["/cancel-go", "Escape"])
def test_the_person_can_end_the_wait(box, host, way_out):
    box.write("PLAN.md", PROSE)
    box.commit()
    outliner(box, OF_PROSE, "echo $$ >~/pid; " + wait_until("false"))
    host.open_terminal()
    host.model.script.append(say("Howdy."))
    host.type("Hello.")  # Before the first turn there is no transcript to show a queued command.
    host.wait_to_see("Howdy.")
    host.type("/go PLAN.md --review-cmd outliner")
    wait_for(lambda: times_asked(box))
    if way_out == "Escape":
        host.press(way_out)
    else:
        host.type(way_out)
    wait_for(lambda: box.run("sh", "-c", "kill -0 $(cat ~/pid)").returncode)
    assert box.json("status")["status"] is None
