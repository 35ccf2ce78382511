import json

import pytest

from go_loop.engine.errors import Refusal
from go_loop.plans.registry import source_for

LONG = "word " * 20_001


def nested(depth):
    return "".join(f"{'  ' * level}- [ ] Step {level}\n" for level in range(depth))


TOO_MUCH = {
    "deep.md": (nested(21), "more than 20 deep at line 21"),
    "items.md": (("- " * 45 + "[ ] a\n") * 9000, "100,000 list items"),
    "long.md": (f"- [ ] {LONG}", "100,000 characters"),
    "long.json": (json.dumps([{"title": LONG}]), "100,000 characters"),
    "deep.json": (f'[{{"title": "a", "steps": {"[" * 45}{"]" * 45}}}]', "40 levels"),
    "long.yaml": (f"tasks:\n  - title: {LONG}", "100,000 characters"),
    "deep.yaml": (f"tasks:\n  - title: a\n    steps:\n      {'- ' * 45}a", "40 levels"),
    "long.toml": (f'description = "{LONG}"', "100,000 characters"),
}
WITHIN = {
    "deep.md": nested(20),
    "one-line.json": json.dumps([{"title": "a", "description": "b" * 1000}] * 200),
}


@pytest.mark.parametrize("name", TOO_MUCH)
def test_a_plan_beyond_a_limit_is_refused_with_that_limit(box, name):
    text, limit = TOO_MUCH[name]
    kind = "goal" if name.endswith(".toml") else "prd"
    with pytest.raises(Refusal, match=f"{name}: .*{limit}"):
        source_for(kind, str(box.write(name, text))).read()


@pytest.mark.parametrize("name", WITHIN)
def test_a_plan_within_the_limits_is_read(box, name):
    assert source_for("prd", str(box.write(name, WITHIN[name]))).read().plan.steps
