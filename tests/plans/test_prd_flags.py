import json

import pytest

from go_loop.engine.errors import Refusal
from go_loop.engine.plan import Flag, Step
from go_loop.plans.prd.flags import set_flags
from go_loop.plans.prd.reader import read_prd
from tests.plans.editing import with_flags

FIRST = [Step("#1", "")]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
def test_only_the_flag_changes(box, encoding):
    byte_order_mark = "\ufeff" if encoding == "utf-16-be" else ""
    text = byte_order_mark + (
        '// "passes": false é\r\n{"stories": [{"id": 1, "title": "\\"passes\\": false",\r\n'
        '\t"steps": [{"text": "a", "passes": false}], "Passes" : /* ? */ FLAG, },\r\n'
        '{"id": 2, "title": "b", "passes": false}]}'
    )
    path = box.project / "prd.json"
    path.write_bytes(text.replace("FLAG", "false").encode(encoding))
    steps = read_prd(path).plan.steps[:1]
    for done in (True, False):
        set_flags(path, steps, done)
        assert path.read_bytes() == text.replace("FLAG", json.dumps(done)).encode(encoding)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ('[{"title":"a"}]', '[{"title":"a","passes":true}]'),
        ('[{ "title" : "a", }]', '[{ "title" : "a", "passes" : true, }]'),
        ('[{\r\n\t"title": "a"\r\n}]', '[{\r\n\t"title": "a",\r\n\t"passes": true\r\n}]'),
        ('[{\n "title": "a" // why\n}]', '[{\n "passes": true,\n "title": "a" // why\n}]'),
        ('[{"title": "a", "passes": null}]', '[{"title": "a", "passes": true}]'),
        ('[{"passes": false, "passes": 0}]', '[{"passes": true, "passes": true}]'),
        ("[{}]", '[{"passes": true}]'),
    ],
)
def test_a_flag_is_written_in_the_files_style(before, after):
    assert with_flags(before.encode(), FIRST, True).decode() == after


@pytest.mark.parametrize(
    ("claimed", "set_back"),
    [
        ({"status": "Finished"}, {"status": "wip"}),
        ({"status": "wip", "passes": True}, {"status": "wip", "passes": None}),
        ({"completed": True}, {"completed": None, "status": "wip"}),
        ({"state": "done"}, {"state": "done", "status": "wip"}),
    ],
)
def test_setting_back_a_claim_made_in_other_words(box, claimed, set_back):
    steps = read_prd(box.write("prd.json", [{"title": "a", "status": "wip"}])).plan.steps
    path = box.write("prd.json", [{"title": "a", **claimed}])
    assert read_prd(path).done
    set_flags(path, steps, False)
    assert json.loads(path.read_text()) == [{"title": "a", **set_back}]
    assert not read_prd(path).done
    path.write_text(path.read_text().replace('"wip"', '"done"'))
    assert read_prd(path).done


def test_a_word_that_the_encoding_lacks_is_escaped():
    steps = [Step("#1", "", flag=Flag("status", '"✅"', '"todo"'))]
    data = '[{"title": "é", "status": "todo"}]'.encode("cp1252")
    assert with_flags(data, steps, True) == data.replace(b"todo", b"\\u2705")


def test_nothing_is_written_if_nothing_changes(box):
    path = box.write("prd.json", [{"title": "a"}])
    inode = path.stat().st_ino
    set_flags(path, FIRST, False)
    set_flags(path, [Step("gone", "")], True)
    assert path.stat().st_ino == inode


def test_a_broken_or_missing_file_is_refused(box):
    for path in (box.write("prd.json", "[{"), box.project / "gone.json"):
        with pytest.raises(Refusal, match=path.name):
            set_flags(path, FIRST, True)


@pytest.mark.long
def test_the_longest_chain_of_stories_at_once(box):
    chain = [{"id": n, "title": "a", "dependsOn": [n - 1] if n else []} for n in range(10_000)]
    path = box.write("prd.json", f"// forgiven\n{json.dumps(chain)}")
    set_flags(path, read_prd(path).plan.steps, True)
    assert path.read_text().count('"passes": true') == 10_000
