"""Documents are built from known blocks, so that these tests need no Markdown parser."""

import re
import shutil

import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from go_loop.store.home import home
from go_loop.workspaces.blocks import merge
from go_loop.workspaces.conflicts import find_conflicts
from go_loop.workspaces.migration import migrate
from go_loop.workspaces.reconciliation import reconcile

# Few words, so that copies overlap and one block is often the beginning of another.
WORDS = st.sampled_from(["a", "a b", "A", "café", "`x`"])
BODY = [
    "- {}",
    "1. {}",
    "- {}\n  - {}",
    "- {}\n  - {}\n    - deep\n\n  more",
    "- {}\n  ```\n  # {}\n\n  ```",
    "{}",
    "{}.",
    "{}:\n\n{}",
    "- {}:",
    "{}\n{}",
    "> {}",
    "| {} |\n|---|\n| {} |",
    "```sh\n# {}\n\n- {}\n```",
    "````\n```\n{}\n\n{}\n```\n````",
    "~~~\n## {}\n~~~",
    "```diff\n- a\n```",
    "```diff\n+ a\n```",
]
SAVED_AS = st.tuples(
    st.sampled_from(["\n", "\r\n"]), st.sampled_from(["utf-8", "utf-8-sig", "utf-16"])
)
on_disk = settings(
    suppress_health_check=[HealthCheck.function_scoped_fixture],
    max_examples=settings.default.max_examples // 2,
)


def documents(shapes):
    block = st.builds(str.format, st.sampled_from(shapes), WORDS, WORDS)
    return st.lists(block, min_size=1, max_size=8)


DOCUMENTS = documents([*BODY, "# {}", "## {}", "### {}"])
# One-line blocks, each kind of which is context for the kinds after it.
KINDS = ["## {}", "### {}", "Run {}:", "- {}:", "- {}", "> {}"]
KIND_OF = {kind.format(word): rank for rank, kind in enumerate(KINDS) for word in "ab"}
LEAD_IN = KINDS.index("Run {}:")
# A lead-in always leads into something.
OUTLINES = st.lists(st.sampled_from(list(KIND_OF)), min_size=1, max_size=10).map(
    lambda blocks: [
        b for block in blocks for b in (block, "> a")[: 1 + (KIND_OF[block] == LEAD_IN)]
    ]
)


def in_context(blocks):
    paths, path = set(), ()
    for block in blocks:
        path = (*(above for above in path if KIND_OF[above] < KIND_OF[block]), block)
        paths.add(path)
    return paths


def saved(text, how):
    newline, codec = how
    return text.replace("\n", newline).encode(codec)


def start_afresh(*folders):
    for folder in (home(), *(each.path for each in folders)):
        shutil.rmtree(folder, ignore_errors=True)


@pytest.mark.long
@on_disk
@given(copies=st.lists(st.tuples(DOCUMENTS, SAVED_AS), min_size=3, max_size=3))
def test_no_merge_loses_or_invents_a_block(box, chosen, mine, team, copies):
    start_afresh(chosen, team)
    for age, (folder, (blocks, how)) in enumerate(zip((team, chosen, mine), copies, strict=True)):
        folder.put(age + 1, NOTES=saved("\n\n".join(blocks), how))
    [report] = reconcile(box.project, None, "merge", dry_run=False)
    assert not report["needs_person"]
    data = chosen.snapshot()["NOTES.md"]
    merged = data.decode("utf-16" if b"\0" in data else "utf-8-sig").replace("\r\n", "\n")
    every_block = [block for blocks, _ in copies for block in blocks]
    for block in every_block:
        assert f"\n{block}\n" in f"\n{merged}\n"
    assert set(merged.split("\n")) <= {"", *"\n".join(every_block).split("\n")}
    assert find_conflicts(box.project)["conflicts"] == []


@given(st.lists(OUTLINES, min_size=2, max_size=3))
def test_no_block_changes_its_context(outlines):
    texts = ["\n\n".join(blocks) for blocks in outlines]
    merged = re.split(r"\n+", merge(texts).strip())
    assert in_context(merged) == set().union(*map(in_context, outlines))


@given(documents(BODY), documents(BODY))
def test_a_repeated_copy_adds_nothing(first, second):
    one, other = "\n\n".join(first), "\n\n".join(second)
    merged = merge([one, other])
    assert merge([one, other, one, merged]) == merged


@given(st.lists(st.text("ab #-`~\n\t1.", max_size=40), max_size=3))
@example(["```\na", "```\nb"])
def test_no_line_of_any_text_is_lost(texts):
    kept = {tuple(line.split()) for line in merge(texts).split("\n")}
    assert {tuple(line.split()) for line in "\n".join(texts).split("\n")} <= kept | {()}


@on_disk
@given(
    files=st.dictionaries(
        st.sampled_from(["PERSONA", "PROFILE", "BEHAVIORS", "SKILLS", "USER"]),
        DOCUMENTS.map("\n\n".join),
        min_size=2,
    ),
    how=SAVED_AS,
)
def test_migrate_loses_no_text(box, mine, files, how):
    start_afresh()
    mine.put(**{stem: saved(text, how) for stem, text in files.items()})
    migrate(box.project, None, dry_run=False)
    assert {"IDENTITY.md"} <= set(mine.snapshot()) <= {"IDENTITY.md", "USER.md"}
    for stem, text in files.items():
        assert text in mine["USER" if stem in ("PROFILE", "USER") else "IDENTITY"]
