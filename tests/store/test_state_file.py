from contextlib import suppress

import frontmatter
import pytest
from hypothesis import given
from hypothesis import strategies as st

from go_loop.engine.errors import Refusal
from go_loop.store.state_file import Edits, parse, render
from tests.support.runs import begun, run_of

TRICKY = st.sampled_from(["\n---\n", "iteration: 99", "active: false\n", "null", "yes", "\x85"])
TEXT = st.lists(TRICKY | st.text(st.characters(exclude_characters="\r", codec="utf-8"))).map(
    "".join
)


@given(TEXT.filter(str.strip), TEXT, st.integers(1, 10**6))
def test_any_prompt_and_promise_survive(prompt, promise, limit):
    run, _ = begun(run_of("generic", completion_promise=promise, max_iterations=limit))
    assert parse(render(run, prompt)) == Edits(True, limit, prompt)
    header = frontmatter.loads(render(run, prompt)).metadata
    assert header["completion_promise"] == promise
    assert header["iteration"] == 1


def test_the_frontmatter_of_a_prd():
    assert frontmatter.loads(render(begun(run_of())[0], "Do it")).metadata == {
        "version": 1,
        "run_id": "r1",
        "session_id": "s",
        "mode": "prd",
        "active": True,
        "once": False,
        "iteration": 1,
        "max_iterations": 50,
        "started_at": "1970-01-01T00:01:40Z",
        "prd_path": "plans/demo/prd.json",
        "spec_path": "",
        "progress_path": "plans/demo/progress.txt",
        "feature_name": "demo",
        "current_story_id": "1",
        "total_stories": 3,
    }


@pytest.mark.parametrize("status", ["passed", "parked"])
def test_it_can_be_edited_while_no_story_is_under_way(status):
    run = run_of()
    for progress in run.steps.values():
        progress.status = status
    assert not parse(render(run, "Wait").replace("active: true", "active: false")).active


def test_as_an_editor_may_save_it():
    text = "---\r\nactive: False # stop\r\nmax_iterations: 010\r\n---\r\nGo on\r\n"
    assert parse(text) == Edits(False, 10, "Go on")


@pytest.mark.parametrize("header", ["active: maybe", "active: true\nmax_iterations: 0", "[", "a"])
def test_damage_is_refused(header):
    with pytest.raises(Refusal):
        parse(f"---\n{header}\n---\nprompt\n")


@given(st.integers(0, 200), st.text(max_size=8))
def test_fuzz_any_edit_is_read_or_refused(at, text):
    whole = render(run_of("generic"), "Fix it")
    with suppress(Refusal):
        assert parse(whole[:at] + text + whole[at + 1 :]).max_iterations > 0
