from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from go_loop.engine.errors import Refusal
from go_loop.options.config import configured
from go_loop.options.request import from_text
from go_loop.session.agent_command import agent_arguments


def parse(text):
    return from_text(text, Path.cwd())


TASKS = [
    "don't break the build (again) …",
    "close #12 and #13",
    "run `ls --all` and $(date) on *.md",
    "one\n\n  two\n---\niteration: 99",
    "日本語 🎉",
    "C:\\new\\table",
    'say "hi" to the users\' team',
    "tidy package.json",
    "@app.ts should read config.json",
    "use ls -la - or not",
]


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize("shape", ["{} --once", '"{}" --once', "“{}” --once", '--once "{}"'])
def test_the_task_is_kept_character_for_character(task, shape):
    request = parse(shape.format(task) + ' --completion-promise "ALL  OK"')
    assert request.kind == "generic"
    assert request.target == task
    assert request.named == {"once": True, "completion_promise": "ALL  OK"}


@pytest.mark.parametrize(
    ("text", "task"),
    [
        ('"pass --force to git" --once', "pass --force to git"),
        ("'don't pass --once' --once", "don't pass --once"),
        ('"run "git push" --force now" --once', 'run "git push" --force now'),
        ('"foo" is broken --verify "a b"', '"foo" is broken'),
        ('"foo" and "bar" --once', '"foo" and "bar"'),
        ('"a 5" nail" --once', '"a 5" nail"'),
        ('"C:\\new\\" --verify "x"', "C:\\new\\"),
        ('explain "git push --force" well --once', 'explain "git push --force" well'),
    ],
)
def test_quotes(text, task):
    assert parse(text).target == task


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("--max-iterations=3", {"max_iterations": 3}),
        ("--max-iterations 08", {"max_iterations": 8}),
        ("--max-iterations 010", {"max_iterations": 10}),
        ("—max-iterations 4", {"max_iterations": 4}),
        ("--stuck-after 0", {"stuck_after": 0}),
        ("--verify-timeout 2m --max-minutes .5", {"verify_timeout": 120, "max_minutes": 0.5}),
        ("--verify 'a && b' --verify=\"c --d\"", {"verify": ["a && b", "c --d"]}),
        ('--verify "python -c \\"x\\""', {"verify": ['python -c "x"']}),
        ('--verify "grep -q "a b" f" --once', {"verify": ['grep -q "a b" f'], "once": True}),
        ("--verify \"test -z ''\" --as bob", {"verify": ["test -z ''"], "workspace": "bob"}),
    ],
)
def test_options(text, named):
    assert parse(f"task {text}").named == named


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("x --max-iteration 3", "Did you mean --max-iterations?"),
        ("x --max-iterations abc", "--max-iterations"),
        ("x --max-iterations -1", "--max-iterations"),
        ("x --max-iterations 0", "--max-iterations"),
        ("x --max-iterations", "needs a value"),
        ("x --completion-promise --once", "needs a value"),
        ('x --completion-promise ""', "needs a value"),
        ("x --completion-promise ALL DONE", "Put quotes"),
        ('x --verify "a b', "does not close"),
        ("x --max-minutes nan", "above 0"),
        ("x --verify-timeout 5h", "the most is 4h"),
        ("git push --force", "put the task in quotes"),
        ("x --prd a.json", "one thing"),
        ("--prompt-file nowhere.md", "Cannot read"),
        ("x --yolo", "go-loop run"),
    ],
)
def test_refusals(text, says):
    with pytest.raises(Refusal, match=says):
        parse(text)


@pytest.mark.parametrize(
    "text",
    ['"my plans/x.json"', '@"my plans/x.json"', "my plans/x.json", '--prd @"my plans/x.json"'],
)
def test_a_prd_however_it_is_named(box, text):
    path = box.write("my plans/x.json", {})
    assert parse(text).kind == "prd"
    assert parse(text).target == str(path)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", ["list"]),
        ("stop night", ["stop", "night"]),
        ('start night "don\'t" --every 5m', ["start", "--every=5m", "--", "night", "don't"]),
        ("start night p/prd.json", ["start", "--", "night", "p/prd.json"]),
        ("start p/prd.json --in-place", ["start", "--in-place", "--", "default", "p/prd.json"]),
        ("start fix the tests", ["start", "--", "default", "fix the tests"]),
    ],
)
def test_the_words_of_go_agent(text, words):
    assert agent_arguments(text) == words


@given(st.text(st.characters(exclude_characters='"”\0', codec="utf-8")), st.integers(1, 999))
def test_any_quoted_task_comes_back_whole(text, limit):
    request = parse(f'"do {text} now" --max-iterations {limit}')
    assert request.target == f"do {text} now"
    assert request.named == {"max_iterations": limit}


PIECES = [*"\"'“”`@=\\ \n—-", "--once", "--verify", "--prd", "--max-iterations", ".json", "~"]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3)).map("".join))
def test_fuzz_any_text_is_read_or_refused(text):
    with suppress(Refusal):
        request = parse(text)
        assert request.kind != "generic" or request.target.removeprefix("@") in text
        assert request.named.get("max_iterations", 1) > 0


@pytest.mark.parametrize("piece", ['" ', ' "', "`", " '", " - ", "  "])
def test_fuzz_a_huge_text_ends(piece):
    assert parse("a" + piece * 20_000 + "z").kind == "generic"


def test_the_project_overrides_the_person_but_cannot_widen_rights(box):
    box.configure('max_iterations = 7\nverify = "a"\nstrict = true\nas = "bob"')
    box.write(".claude/go-loop.toml", 'max-iterations = 9\nyolo = true\n[[advisor]]\ncommand="x"')
    values, remarks = configured(box.project)
    assert values == {
        "review": "never",
        "max_iterations": 9,
        "verify": ["a"],
        "strict": True,
        "workspace": "bob",
    }
    assert [remark.split()[1] for remark in remarks] == ["yolo", "advisor"]


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("max_iteration = 3", "Did you mean max_iterations"),
        ("max_iterations = 0", "cannot be 0"),
        ("max_iterations = true", "cannot be True"),
        ("verify = [[1]]", "verify cannot be"),
        ("strict = []", "strict cannot be"),
        ("verify = ", "not valid TOML"),
    ],
)
def test_a_bad_config_is_refused(box, text, says):
    box.configure(text)
    with pytest.raises(Refusal, match=says):
        configured(box.project)
