"""Markdown and YAML plans under `go-loop run` and background agents."""

import pytest

from tests.support.project import CHECK, agent, commit, together, turns, wait_until

WORK = f"touch f$n; {commit('feat: story #$n')}"
STEPS = "## Step 1: A\n\n## Step 2: B\n"


@pytest.mark.parametrize(
    ("name", "text", "mark", "options"),
    [
        (
            "tasks.md",
            "- [ ] T1 [P] A\r\n- [ ] T2 [P] B\r\n",
            "s/\\[ \\] $n /[x] $n /",
            ["--unit", "task"],
        ),
        (
            "tasks.yaml",
            "".join(f"- {{id: T{n}, title: A, done: false, parallel_group: 1}}\n" for n in "12"),
            "/$n/s/false/true/",
            [],
        ),
        ("plan.md", STEPS, "", ["--independent"]),
    ],
    ids=["markdown", "yaml", "no marks"],
)
@pytest.mark.long
def test_neighbours_land_side_by_side(box, name, text, mark, options):
    path = box.write(name, text)
    box.commit()
    first_has_landed = wait_until(f'[ ${{n#T}} = 1 ] || ls "{box.project}"/f*1')
    script = together(2) + first_has_landed + f'sed -i "{mark}" {name}; {WORK}'
    result = box.cli("run", name, "--jobs", "2", "--verify", CHECK, *options, *agent(box, script))
    assert result.returncode == 0, result.stdout + result.stderr
    assert path.read_bytes().decode() == text.replace("[ ]", "[x]").replace("false", "true")
    assert (len(turns(box)), box.sh("git status -s")) == (2, "")
    verified = box.json("verify", name, "--verify", CHECK)
    assert [story["verdict"] for story in verified["stories"]] == ["verified"] * 2


@pytest.mark.long
def test_an_agent_goes_on_from_a_log_that_is_not_committed(box):
    box.commit()
    box.write("plan.md", STEPS)
    options = ("--verify", CHECK, *agent(box, "touch f$n; git add f$n; git commit -qm f$n"))
    box.cli("run", "plan.md", "--once", *options)
    box.cli("agent", "start", "night", "plan.md", "--no-timer", *options)
    box.cli("agent", "tick")
    assert (turns(box), box.json("agent", "list")[0]["status"]) == (["1", "2"], "complete")
