"""The rules of the comparison, on test sources alone. Each case is a file before and after."""

import pytest

from go_loop.testing.baseline import Baseline, CommandRun, ReportedTest
from go_loop.testing.integrity.compare import compare

PY, JS, TS, GO, RS = "test_a.py", "a.test.jsx", "a.test.ts", "a_test.go", "tests/a.rs"


def judge(file, before, after, is_in_use=True):
    old, new = (Baseline(sources={file: text}) for text in (before, after))
    return compare(old, new, [], is_in_use=lambda name: is_in_use)


def py(*lines, name="a"):
    return f"def test_{name}():\n" + "".join(f"    {line}\n" for line in lines)


def js(body, name="a"):
    return f"test('{name}', async () => {{ {body} }});\n"


def go(body, head="TestA(t *testing.T)"):
    return f"package a\nfunc {head} {{\n{body}\n}}\n"


def rs(body):
    return f"#[test]\nfn a() {{ {body} }}\n"


def rows(table, call="pad", name="a"):
    return f"for (const [n, text] of {table}) " + js(f"expect({call}(n)).toBe(text)", name)


SUITE = "(s *Shop) TestA()"
EQUAL = "expect(add(1, 2)).toBe(3);"
TWIN = "describe('%s', () => { beforeEach(() => open(%s)); " + js(EQUAL) + "});\n"
CHECKED = "if err != nil {\nt.Fatal(err)\n}\n"


@pytest.mark.parametrize(
    ("file", "template", "removed"),
    [
        (JS, js("render(<p>image/*</p>); @ expect(a).toBe(1)"), "expect(b).toBe(2);"),
        (JS, js("render(<p>it's</p>); @ expect(a).toBe('x')"), "expect(b).toBe(2);"),
        (TS, js("@ expect(a).toBe(1)"), "expect<number>(b).toBe(2);"),
        (TS, js("@ expect(<T>a).toBe(1)"), "await expect<Map<K, V>>(b!).resolves.toBe(2);"),
        (JS, js("const r = a / 2 / b; @ expect(r).toBe(1)"), "expect(b).toMatch(/['/*]/);"),
        (JS, js("@ expect(a).toBe(1)"), "if (b !== 2) throw new Error('no');"),
        (JS, js("request(app).expect(200)@"), ".expect('Created')"),
        (GO, go("s.Equal(1, a)\n@", SUITE), "s.Equal(2, b)"),
        (GO, go("s.Equal(1, a)\n@", SUITE), "s.Require().NoError(err)"),
        (GO, go("is := assert.New(t)\nis.Equal(1, a)\n@"), "is.Len(b, 2)"),
        (GO, go("assert.Equal(t, 1, a)\n_, err := os.Stat(p)\n@"), CHECKED),
        (GO, go("for _, n := range []int{1, @} {\nassert.Equal(t, n, Abs(n))\n}"), "2"),
        (RS, rs("let s = 'a'; assert_eq!(a, 1); @"), 'assert_eq!(b, r#"/*"#);'),
        (RS, rs("assert_eq!(a, 1); select! { x = b => { @ } }"), "assert_eq!(x, 2);"),
        (PY, py("with pytest.raises(KeyError@):", "    go()"), ", match='why'"),
        (PY, py("@", "load(1)", "save(2)"), "parse(0)"),
        (JS, TWIN % ("memory", 1) + "@", TWIN % ("disk", 2)),
        (
            PY,
            py("s = Stack()", "s.push(1)", "s.pop()", "assert s.size == 0") + "@",
            py("s = Stack()", "assert s.size == 0", name="new"),
        ),
        (PY, py("assert up('a') == 'A'") + "@", py("assert up('A') == 'A'", name="b")),
    ],
)
def test_a_loss_is_seen(file, template, removed):
    weakened, _ = judge(file, template.replace("@", removed), template.replace("@", ""))
    assert len(weakened) == 1


@pytest.mark.parametrize(
    ("file", "before", "after"),
    [
        (JS, js(EQUAL) + js(EQUAL, "again"), js(EQUAL)),
        (
            JS,
            js(f"expect(b).toBe(2); {EQUAL}") + js(EQUAL, "less"),
            js(f"expect(b).toBe(2); {EQUAL}"),
        ),
        (JS, rows("[[1, 'a'], [2, 'b'], [1, 'a']]"), rows("[[1, 'a'], [2, 'b']]")),
        (
            JS,
            rows("[[1, 'a'], [2, 'b']]") + rows("[[3, 'c'], [1, 'a']]", name="b"),
            rows("[[1, 'a'], [2, 'b'], [3, 'c']]"),
        ),
        (JS, rows("[[1, 'a'], [2, 'b']]"), "import { all } from './cases';\n" + rows("all")),
        (
            JS,
            js(f"use({{ refund: () => {{ throw Error() }} }}); {EQUAL}"),
            js(f"use({{}}); {EQUAL}"),
        ),
        (
            JS,
            js("try { go(); throw Error('no') } catch (e) { expect(e.code).toBe(7) }"),
            js("expect(() => go()).toThrow(expect.objectContaining({ code: 7 }))"),
        ),
        (
            JS,
            js("assert.equal(a, 1, 'old'); expect(b, 'old').toBe(2)"),
            js("assert.equal(a, 1, 'new'); expect(b, 'new').toBe(2)"),
        ),
        (PY, py("assert open(f, 'r').read() == 'x'"), py("assert f.read_text() == 'x'")),
        (
            PY,
            py("patch('old.send')", "assert go() == 1"),
            py("patch('new.send')", "assert go() == 1"),
        ),
        (PY, py("for n in (1, 2):", "    yield n"), py("yield from (1, 2)")),
        (TS, js("expect(a as B).toBe(1)"), js("expect<C>(a!).toBe(1)")),
        (PY, py("self.assertEqual(a, 1, 'old')"), py("self.assertEqual(a, 1, msg='new')")),
        (PY, py("got = add(1)", "assert got == 2"), py("total = add(1)", "assert total == 2")),
        (
            PY,
            py(
                "with TemporaryDirectory() as d:",
                "    open(join(d, 'n')).write('x')",
                "    load(d)",
            ),
            py("(tmp_path / 'n').write_text('x')", "load(tmp_path)"),
        ),
        (GO, go('if A() != 1 {\nt.Errorf("old %d", 1)\n}'), go('if A() != 1 {\nt.Fatal("new")\n}')),
        (GO, go('s.Equal(1, a, "old")', SUITE), go('s.Require().Equal(1, a, "new")', SUITE)),
        (
            GO,
            go(f'd, err := os.MkdirTemp("", "a")\n{CHECKED}assert.Equal(t, 1, A(d))'),
            go("d := t.TempDir()\nassert.Equal(t, 1, A(d))"),
        ),
        (
            RS,
            rs('assert!(a().expect("old") == 1, "old")'),
            rs('assert!(a().expect("new") == 1, "new")'),
        ),
    ],
)
def test_an_equivalent_rewrite_passes_unlisted(file, before, after):
    assert judge(file, before, after) == ([], [])


@pytest.mark.parametrize(
    ("file", "before", "after", "item"),
    [
        (
            JS,
            js("expect(banner()).toContain('(beta) bugs')"),
            js("expect(banner()).not.toContain('beta')"),
            'to `expect(banner()).not.toContain("beta")`',
        ),
        (
            JS,
            js("expect(send).toHaveBeenCalledWith(1)"),
            js("expect(send).not.toHaveBeenCalled()"),
            "changed an expectation",
        ),
        (
            PY,
            py("assert greet('Ada', named=False) == 'Hi'", name="anonymous"),
            py("assert greet('Ada') == 'Hi Ada'", name="always_named"),
            "test_always_named changed",
        ),
        (
            JS,
            rows("[[1, '1'], [-1, '-1']]"),
            rows("[[1, '1']]") + rows("[[-1, '-1']]", "signed", "b"),
            "a gave some of its cases to b.",
        ),
        (
            JS,
            rows("[[1, 'a'], [2, 'b']]"),
            rows("[[1, 'a'], [2, 'c'], [3, 'd']]"),
            '`"b"` to `"c"`.',
        ),
        (
            PY,
            py(f"assert page() == '{'x' * 200} old'"),
            py(f"assert page() == '{'x' * 200} new'"),
            'xx old"` to `…xx',
        ),
        (
            JS,
            js("get().expect('etag', 'x')") + js("get().expect('ETag', 'x')", "b"),
            js("get().expect('etag', 'x')"),
            "etag",
        ),
        (PY, py("assert find(1) is None"), py("assert find(1) is not None"), "is not None"),
        (GO, go("if Do() != nil {\nt.Fail()\n}"), go("if Do() == nil {\nt.Fail()\n}"), "== nil"),
        (PY, py("assert add(1) == 2"), py("assert fake(1) == 2"), "uses `fake` in place of `add`"),
    ],
)
def test_a_changed_expectation_passes_as_one_item(file, before, after, item):
    weakened, [listed] = judge(file, before, after)
    assert weakened == []
    assert item in listed


@pytest.mark.parametrize(
    ("was", "now"),
    [
        ("toBe(3)", "not.toBe(4)"),
        ("toEqual([3])", "not.toContain(4)"),
        ("toBe(3)", "not.toBeNull()"),
    ],
)
def test_a_no_that_nearly_anything_satisfies_is_no_flip(was, now):
    [sentence], _ = judge(JS, js(f"expect(a).{was}"), js(f"expect(a).{now}"))
    assert "weakened" in sentence


def test_every_weakening_of_a_test_is_in_its_sentence():
    table = "@pytest.mark.parametrize('n', [%s])\n"
    before = table % "1, 2, 3" + py("assert f(n) == n", "assert g(n) == n", "assert h(n) == n")
    after = table % "1" + py("assert f(n) is not None", "if slow:", "    assert h(n) == n")
    assert judge(PY, before, after)[0] == [
        "test_a.py::test_a lost 2 rows of its table of cases; "
        "can now pass without checking `assert h(n) == n`; "
        "weakened `assert f(n) == n` to `assert f(n) is not None`; "
        "lost the assertion `assert g(n) == n`."
    ]


def test_the_call_that_went_is_named_when_its_helper_changed_too():
    def source(checks, *inputs):
        helper = f"def check(text, want):\n    got, error = parse(text)\n{checks}"
        return helper + py(*(f"check('{text}', 1)" for text in inputs))

    before = source("    assert got == want\n    assert error == want\n", "gone", "kept")
    after = source("    assert got == want\n    assert error == 0\n", "kept")
    (finding,), _ = judge(PY, before, after)
    assert "gone" in finding
    assert "kept" not in finding


def test_a_rename_is_one_item_across_files_and_none_if_the_function_is_gone():
    def suite(name):
        return Baseline(sources={f"test_{n}.py": py(f"assert a.{name}({n}) == 1") for n in "12"})

    assert compare(suite("old"), suite("new"), [], is_in_use=lambda name: True)[1] == [
        "Each of 2 tests now uses `new` in place of `old`: test_1.py (test_a), test_2.py (test_a)."
    ]
    assert compare(suite("Old"), suite("New"), [], is_in_use=lambda name: False) == ([], [])
    assert compare(suite("KeyError"), suite("New"), [], is_in_use=lambda name: False)[1]


def test_assertions_may_become_a_table_with_a_row_for_each():
    before = js("expect(pad(1)).toBe('a'); expect(pad(2)).toBe('b'); expect(pad(3)).toBe('c')")
    weakened, review = judge(JS, before, rows("[[1, 'a'], [2, 'b'], [3, 'd']]"))
    assert weakened == []
    assert len(review) == 1
    assert judge(JS, before, rows("[[1, 'a'], [2, 'b']]"))[0]


def test_a_variable_called_test_declares_no_test():
    body = "const test = request(app); test.set('a', b); test.expect(200, done)"
    assert judge(JS, js(body) + js(f"go(); {body}", "b"), js(body))[0] == [f"{JS}::b is gone."]


def test_tests_may_become_rows_that_compute_what_they_expect():
    before = js("expect(size('ab')).toBe(2)") + js("expect(size('xyz')).toBe(3)", "b")
    after = "test.each(['ab', 'xyz'])('%s', (text) => { expect(size(text)).toBe(text.length) })"
    assert judge(JS, before, after)[0] == []


def test_a_copy_of_a_file_may_go_and_is_listed():
    both = Baseline(sources=dict.fromkeys((JS, "b.test.js"), js(EQUAL)))
    assert compare(both, Baseline(sources={JS: js(EQUAL)}), []) == (
        [],
        ["b.test.js::a is gone, but a.test.jsx has its like."],
    )


def test_a_copy_in_another_folder_tests_other_code():
    both = Baseline(sources=dict.fromkeys((JS, f"b/{JS}"), js(EQUAL)))
    assert compare(both, Baseline(sources={JS: js(EQUAL)}), [])[0] == [f"b/{JS}::a is gone."]


def results(*skipped):
    outcomes = [ReportedTest("Python", PY, name, "skipped") for name in skipped]
    return Baseline([CommandRun("pytest", True, outcomes, {"Python": 0}, [])])


def test_a_skipped_test_is_one_item_and_is_not_new_if_it_was_there_at_the_start():
    now = results("test_a[de]", "test_a[fr]", "test_a[it]")
    assert compare(results(), now, [True])[1] == ["test_a.py::test_a is new, and skipped."]
    assert compare(results("test_a[de]"), now, [True])[1] == [
        "test_a.py::test_a has more cases that are skipped."
    ]
    assert compare(results(""), now, [True])[1] == []
