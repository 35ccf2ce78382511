import json
import re
from contextlib import suppress
from dataclasses import asdict

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from go_loop.engine.errors import Refusal
from go_loop.engine.plan import Step
from go_loop.plans.prd.flags import set_flags
from go_loop.plans.prd.reader import read_prd
from tests.plans.editing import with_flags

in_one_sandbox = settings(
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow]
)
keys = st.sampled_from(
    [
        *("stories", "tasks", "features", "phases", "lateStories", "prd", "id", "title", "steps"),
        *("passes", "Passes", "status", "done", "skip", "priority", "dependsOn", "verify"),
        *("project", "source_spec", "notes", "", "\ud800"),
    ]
)
scalars = st.sampled_from(
    [None, True, False, 0, 1, 2.5, "", "a", "done", "todo", "cancelled", "#1", "\0", "\ud800", "✅"]
)
values = st.recursive(
    scalars,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(keys, inner, max_size=3),
    max_leaves=6,
)
stories = st.lists(
    st.dictionaries(keys, scalars | values, max_size=3).map(lambda more: {**more, "name": "n"}),
    min_size=1,
    max_size=3,
)
documents = stories | st.dictionaries(keys, stories | values, min_size=1, max_size=2)


def contract(prd):
    return [(step.id, step.title, step.criteria, step.verify) for step in prd.plan.steps]


@in_one_sandbox
@given(documents, st.data())
def test_any_document_is_refused_or_reads_the_same_after_flags_are_set(box, document, data):
    path = box.write("prd.json", json.dumps(document))
    try:
        first = read_prd(path)
    except Refusal as refusal:
        assert str(refusal).encode().startswith(bytes(path))
        return
    json.dumps(asdict(first.plan), ensure_ascii=False).encode()
    done = set(first.done)
    for state in (True, False, True):
        step = data.draw(st.sampled_from(first.plan.steps))
        set_flags(path, [step], state)
        done = done | {step.id} if state else done - {step.id}
        again = read_prd(path)
        assert again.done == done
        assert contract(again) == contract(first)


TOKENS = re.findall(
    r'"[^"]*"|\S+',
    '{ "phases" : [ { "tasks" : [ { "id" : 1 , "title" : "é // , ]" , "passes" : ONE } ,'
    ' { "status" : TWO , "name" : "b" , "steps" : [ { "passes" : false } , ] , } ] } ] }',
)
gaps = st.sampled_from(["", " ", "\t", "\r\n", "\xa0", '/* "passes": false, */', '// }"\n'])


@given(
    st.lists(gaps, min_size=len(TOKENS), max_size=len(TOKENS)),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"]),
)
def test_only_the_bytes_of_flags_change(gaps, encoding):
    def saved(one, two):
        text = "".join(token + gap for token, gap in zip(TOKENS, gaps, strict=True))
        return text.replace("ONE", one).replace("TWO", two).encode(encoding)

    steps = [Step("1", ""), Step("#2", "")]
    steps[1].flag.key = "status"
    assert with_flags(saved("false", '"todo"'), steps, True) == saved("true", "true")


@in_one_sandbox
@given(st.integers(0, 60), st.integers(0, 4), st.binary(max_size=4))
def test_damaged_bytes_are_read_or_refused(box, start, length, junk):
    whole = b'{"stories": [{"id": 1, "title": "a", "steps": ["b"], "passes": false}]}'
    path = box.project / "prd.json"
    path.write_bytes(whole[:start] + junk + whole[start + length :])
    with suppress(Refusal):
        steps = read_prd(path).plan.steps
        set_flags(path, steps, True)
        assert read_prd(path).done == {step.id for step in steps}


@pytest.mark.parametrize("depth", [10, 200, 450, 50_000])
@pytest.mark.parametrize("key", ["steps", "notes", "dependsOn", "phases", "features"])
def test_deep_nesting_is_read_or_refused(box, key, depth):
    text = f'[{{"title": "a", "{key}": ' * depth + "[]" + "}]" * depth
    with suppress(Refusal):
        assert read_prd(box.write("prd.json", text)).done == set()
    with suppress(Refusal):
        assert with_flags(text.encode(), [Step("#1", "")], True).count(b"true") == 1


@pytest.mark.parametrize("unit", ['\\"', "/*", ", ", '"\\', "/"])
def test_text_that_would_make_a_careless_scan_quadratic(box, unit):
    with pytest.raises(Refusal, match="broken JSON"):
        read_prd(box.write("prd.json", "[" + unit * 100_000))
