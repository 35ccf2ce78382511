"""A merge keeps each note with the words that give it its meaning."""

import pytest

from go_loop.workspaces.blocks import merge, under_own_heading

DOWN = "```\nmake down\n```"


def lines(text):
    return [line for line in text.split("\n") if line]


@pytest.mark.parametrize("gap", ["\n", "\n\n"])
@pytest.mark.parametrize("form", ["{}:", "**{}**", "- {}:", "## {}", "# {}"])
def test_a_new_item_stays_under_its_lead_in(form, gap):
    never, safe = form.format("Never run"), form.format("Safe to run")
    older = f"{never}\n- deploy{gap}{safe}\n- test\n"
    newer = f"{never}\n- deploy\n- drop{gap}{safe}\n- test\n"
    assert lines(merge([older, newer])) == lines(newer)
    assert lines(merge([older, "- note"])) == ["- note", *lines(older)]


@pytest.mark.parametrize("form", ["To {}:", "This is how to {}.", "- To {}:", "1. {}"])
def test_code_is_kept_under_each_of_its_lead_ins(form):
    reset, stop = (f"{form.format(verb)}\n\n{DOWN}\n" for verb in ("reset", "stop"))
    both = f"{reset}\n{stop}"
    assert merge([reset, stop]) == merge([both, reset]) == both
    assert lines(merge([both.replace("\n\n", "\n"), reset])) == lines(both)


@pytest.mark.parametrize(
    ("older", "newer", "merged"),
    [
        ("Never.|- a|Safe.|- b", "Never.|- c", "Never.|- a|- c|Safe.|- b"),
        ("Never:|a|Safe:|b", "Never:|b", "Never:|a|Safe:|b|Never:|b"),
        ("Never:|> a", "Safe:|> a", "Never:|> a|Safe:|> a"),
        ("Never:", "Use make.", "Use make.|Never:"),
        ("Never:|- a", "- a", "- a|Never:|- a"),
        ("My notes.|- a", "- a|- b", "- b|My notes.|- a"),
        ("- Never\n  - a", "- Safe\n  - a", "- Never|  - a|- Safe|  - a"),
        ("## A|- Never", "## A|  - a", "## A|  - a|- Never"),
        ("## Never|- a", "### Safe|- b", "### Safe|- b|## Never|- a"),
        ("- a", "# Notes|- a|- b", "# Notes|- a|- b"),
        ("# Notes|- a", "# Team notes|- a|- b", "# Notes|# Team notes|- a|- b"),
        ("# Notes|# Team notes|- a", "# Notes|- a|- b", "# Notes|# Team notes|- a|- b"),
        ("# Never|- a", "# Safe|- b", "# Never|- a|# Safe|- b"),
    ],
)
def test_where_blocks_go(older, newer, merged):
    texts = [text.replace("|", "\n\n") for text in (older, newer)]
    assert lines(merge(texts)) == merged.split("|")


@pytest.mark.parametrize(
    ("text", "gets_one"),
    [("Never run:\n- a", True), ("## Never\n- a", True), ("# Notes\n- a", False), ("", False)],
)
def test_new_notes_go_under_no_one_elses_lead_in(text, gets_one):
    ready = under_own_heading(text)
    assert (ready.endswith("## Learned\n"), under_own_heading(ready)) == (gets_one, ready)
