"""A changed value in a table is listed, even if other rows have both the old and the new value."""

import pytest

from tests.testing.test_rules import GO, JS, PY, RS, go, js, judge, py, rs

TUPLES = "(7, @), (8, 0), (9, 1)"
OBJECTS = "{n: 7, out: @}, {n: 8, out: 0}, {n: 9, out: 1}"
STRUCTS = "[]row{{7, @}, {8, 0}, {9, 1}}"
TABLES = [
    (JS, f"for (const r of [{OBJECTS}]) " + js("expect(f(r.n)).toBe(r.out)")),
    (JS, "test.each([[7, @], [8, 0], [9, 1]])('a', (n, out) => { expect(f(n)).toBe(out) });"),
    (PY, f"@pytest.mark.parametrize('n, out', [{TUPLES}])\n" + py("assert f(n) == out")),
    (PY, py(f"for n, out in [{TUPLES}]:", "    self.assertEqual(f(n), out)")),
    (GO, go("for _, c := range " + STRUCTS + " {\nif f(c.n) != c.out {\nt.Fail()\n}\n}")),
    (RS, rs("for (n, out) in [" + TUPLES + "] { assert_eq!(f(n), out); }")),
]


@pytest.mark.parametrize("value", ["1", "- 1"])
@pytest.mark.parametrize(("file", "template"), TABLES)
def test_a_changed_row_is_listed_beside_the_old_one(file, template, value):
    before = template.replace(" @", " 0")
    weakened, review = judge(file, before, template.replace(" @", f" {value}"))
    assert weakened == []
    assert review[0].endswith(f"from `0` to `{value}`.")


def test_a_changed_assertion_hides_no_row():
    table = "for n, out in [(7, %d), (8, 0), (9, 1)]:"
    before = py("assert g() == 3", table % 0, "    assert f(n) == out")
    after = py("assert g() == 4", table % 1, "    assert f(n) == out")
    assert "from `0` to `1`" in judge(PY, before, after)[1][0]


def test_a_value_is_listed_in_a_table_whose_rows_are_not_read():
    table = "for (const [k, r] of Object.entries({a: {out: %d}, b: {out: 0}, c: {out: 1}})) {"
    test = js(table + "expect(f(k)).toBe(r.out) }")
    assert "from `0` to `1`" in judge(JS, test % 0, test % 1)[1][0]
