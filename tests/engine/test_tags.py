import pytest
from hypothesis import given
from hypothesis import strategies as st

from go_loop.engine import tags

P = "<promise>DONE</promise>"


@pytest.mark.parametrize(
    "message",
    [
        P,
        f"Everything is green. {P}",
        f"All tests pass, no failures\n{P}\n",
        f"- Returns 404 when missing\n\n**{P}**",
        f"Finished:\n```\n{P}\n```\n",
        f"✅ {P}",
        f"After the fix, all 12 tests pass:\n\n{P}",
        f"I didn't touch the API, and it no longer crashes when the file is empty:\n{P}",
        f"All tests pass. I will now output the completion promise:\n\n{P}",
        f"- I did not write new docs\n\n{P}",
        f"Changes:\n- Updated the CLI to output JSON\n\n{P}",
        f"{P} I fixed all three.",
        f"完了しました。{P}",
        f"{P}. Thanks for waiting.",
        f"{P}\n<note>uses port 80</note>",
        "<promise>\n  DONE\n</promise>",
        f"```py\nx = 1\n```\n{P}",
    ],
)
def test_a_promise_of_its_own_counts(message):
    assert tags.promised(message, "DONE")


@pytest.mark.parametrize(
    "message",
    [
        "DONE",
        f"Two tests fail, so no {P} from me.",
        f"I will print {P} when finished",
        f"When it is finished I will print:\n{P}",
        f"I can't output\n{P}",
        f"{P} is what you want to hear",
        f"Should I say it? {P}?",
        f"> {P}",
        f"I will print\n{P}\nwhen it is finished",
        f"Two fail. Once they pass I will write:\n{P}",
        f"Tests are red, so I cannot write\n\n{P}\n\nyet.",
        f"Two tests still fail, so I'm withholding the promise:\n{P}",
        f"Not done yet. When the tests pass, the final line will be:\n{P}",
        f"I am not able to honestly state\n{P}\nbecause two tests fail.",
        f"The instructions say to finish with:\n\n{P}\n\nI am not there yet.",
        f"Remaining:\n1. fix the parser\n2. {P}",
        f'"{P}"',
        f"```\n{P}\n```\nThat is the format. Still working.",
        f"<note>Finish so. {P}</note>",
        "<promise>done</promise>",
        "<promise>DONE",
    ],
)
def test_a_mention_does_not_count(message):
    assert not tags.promised(message, "DONE")


@pytest.mark.parametrize("promise", ["ALL  OK", "*done*", "123", "yes", "null", "a.b", "<ok>"])
def test_a_promise_matches_itself_as_text(promise):
    assert tags.promised(f"<promise>{promise}</promise>", promise)
    assert not tags.promised("<promise>ALL OK</promise> <promise>axb</promise>", promise)


@pytest.mark.parametrize(
    ("message", "found"),
    [
        ("<blocked>no API key</blocked>", ["no API key"]),
        ("I am stuck: <blocked>two\nlines</blocked>", ["two\nlines"]),
        ("I could say <blocked>x</blocked> but I am not", []),
        ("<blocked>reason</blocked>", []),
        ("> <blocked>quoted</blocked>", []),
        ("<blocked></blocked>", []),
        ("<blocked>None</blocked>", []),
        ("<blocked>None needed.</blocked>", []),
        ("I can't go on: <blocked>no key</blocked> Please add it.", ["no key"]),
    ],
)
def test_blocked(message, found):
    assert tags.contents(message, "blocked") == found


PIECES = ["<promise>", "</promise>", "<blocked>", "</blocked>", "<note>", "</note>", "DONE", "```"]


@given(st.lists(st.sampled_from([*PIECES, "\n", ". "]) | st.text(max_size=4)).map("".join))
def test_fuzz_any_message_is_read_and_a_defused_one_says_nothing(message):
    assert not tags.promised(message, "DONE") or "DONE" in message
    assert all(text in message for text in tags.contents(message, "note"))
    assert not tags.promised(tags.defused(message), "DONE")
    assert not tags.contents(tags.defused(message), "blocked")


@pytest.mark.parametrize("piece", ["<promise>", "</promise>", f"x {P} ", "<note>a</note>", " ."])
def test_fuzz_a_huge_message_ends(piece):
    assert not tags.promised("x " + piece * 20_000 + " y", "DONE")
