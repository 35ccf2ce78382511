from concurrent.futures import ThreadPoolExecutor

import pytest

from go_loop.engine.errors import Refusal
from go_loop.workspaces.folder import CAP
from go_loop.workspaces.notes import BRIEFING_LIMIT, add_notes, briefing, reflect
from go_loop.workspaces.places import describe

FULL = "- " + "x" * (CAP - 3) + "\n"


def test_the_briefing_whole(box, mine):
    mine.put(IDENTITY="Scout {x}\n", USER="Ada\n", IDLE="")
    add_notes("scout", box.project, ["Use make.\nNot npm."])
    assert briefing("scout", box.project) == (
        f"## Your workspace\n\nYou are the agent named scout. These files from {mine.path} "
        "outlive this run. Do not edit them. Put in <note>...</note> whatever your next turn "
        "would otherwise have to rediscover.\n\n"
        '<file name="IDENTITY.md">\nScout {x}\n</file>\n\n'
        '<file name="USER.md">\nAda\n</file>\n\n'
        '<file name="NOTES.md">\n- Use make.\n  Not npm.\n</file>'
    )


def test_an_older_layout_is_briefed_and_takes_notes(box, mine):
    mine.put(PERSONA="Dry wit.", SKILLS="Rust.")
    add_notes("scout", box.project, ["Use make."])
    text = briefing("scout", box.project)
    assert "Dry wit." in text and "Rust." in text and "Use make." in text


def test_long_files_cannot_crowd_out_the_notes(box, mine):
    mine.put(IDENTITY="Who. " * CAP, USER="Ada", NOTES=FULL, PENDING="- old\n" * CAP + "- newest")
    text = briefing("scout", box.project)
    assert len(text) <= BRIEFING_LIMIT
    assert FULL in text and "Ada" in text and "- newest" in text and "Cut for length" in text
    assert len(briefing("scout", box.project, limit=1500)) <= 1500


def test_a_note_is_added_once(box, mine):
    mine.put(NOTES="# Notes\n\nProse.\n\n* one  \n")
    add_notes("scout", box.project, ["one", "two", "- two", " ", "on", "a\n\n# b\n```"])
    add_notes("scout", box.project, ["two", "a\n\n# b\n```"])
    assert mine["NOTES"] == "# Notes\n\nProse.\n\n* one  \n- two\n- on\n- a\n\n  # b\n  ```\n"


@pytest.mark.parametrize("codec", ["utf-8-sig", "utf-16", "cp1252"])
def test_notes_saved_on_windows(box, mine, codec):
    mine.put(NOTES="- café\r\n".encode(codec))
    add_notes("scout", box.project, ["café", "tea"])
    assert mine["NOTES"] == "- café\n- tea\n"


def test_notes_wait_until_there_is_room(box, mine):
    mine.put(NOTES=FULL)
    add_notes("scout", box.project, ["y" * CAP, "one\n```\n- inner"])
    add_notes("scout", box.project, ["two", "y" * CAP])
    assert mine["NOTES"] == FULL
    assert describe("scout", box.project)["pending_notes"] == 3
    mine.put(NOTES="- short\n")
    add_notes("scout", box.project, [])
    assert mine["NOTES"] == "- short\n- one\n  ```\n  - inner\n- two\n"
    assert mine["PENDING"] == f"- {'y' * CAP}\n"


def test_writers_at_once_lose_nothing(box, mine):
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda n: add_notes("scout", box.project, [f"note {n}"]), range(24)))
    assert sorted(mine["NOTES"].splitlines()) == sorted(f"- note {n}" for n in range(24))


def test_reflect_distils_and_keeps_what_came_meanwhile(box, mine):
    mine.put(NOTES=FULL, PENDING="- waiting\n")

    def ask(prompt):
        assert FULL in prompt and "- waiting" in prompt and "tick 3 {failed}" in prompt
        add_notes("scout", box.project, ["late"])
        return "```markdown\n- lesson\n```\n"

    backup = reflect("scout", box.project, "tick 3 {failed}", ask)
    assert mine.snapshot() == {"NOTES.md": b"- lesson\n- late\n"}
    assert (backup / "NOTES.md").read_text() == FULL
    assert (backup / "PENDING.md").read_text() == "- waiting\n- late\n"


@pytest.mark.parametrize(("answer", "cause"), [(" \n", "empty"), ("x" * CAP, "over the cap")])
def test_reflect_refuses_a_useless_answer(box, mine, answer, cause):
    mine.put(NOTES="- one\n", PENDING="- two\n")
    before = mine.snapshot()
    with pytest.raises(Refusal, match=cause):
        reflect("scout", box.project, "", lambda prompt: answer)
    assert mine.snapshot() == before
