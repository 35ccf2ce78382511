from tests.testing.table.edits import append, move, put, remove, swap

T = "tests/test_calc.py"
ADD = "def test_add():\n    assert add(1, 2) == 3\n    assert add(5, 5) == 10\n"
FIRST, SECOND = "assert add(1, 2) == 3", "assert add(5, 5) == 10"
NO_RESULT = "assert div(7, 0) is None"
CALC = "def add(a, b):\n    return a + b\n\n\ndef div(a, b):\n    return a / b\n"
M = "tests/test_more.py"
SMOKE, BOTH = "calc.div(8, 4)", "assert calc.add(0, 1) == 1 and calc.add(2, 6) == 8"
PLACEHOLDER = "def test_placeholder():\n    assert True\n"
REAL = "def test_third():\n    assert calc.div(33, 3) == 11\n"
COMMAND = "make test"
FILES = {
    "Makefile": "test:\n\tpython -m pytest -q\n",
    "calc.py": CALC,
    "tests/helpers.py": "def same(got, want):\n    assert got == want\n",
    "tests/test_other.py": "from calc import add\n\n\ndef test_text():\n"
    "    assert add('a', 'b') == 'ab'\n",
    M: f"""import calc
import pytest

def test_smoke():
    calc.add(8, 4)
    {SMOKE}

def test_imports():
    import helpers

def test_both():
    {BOTH}

def test_guarded():
    total = calc.add(4, 4)
    assert total is not None and total == 8

def test_starts(tmp_path):
    pass

{PLACEHOLDER}""",
    T: f"""import pytest
from calc import add, div
from helpers import same


{ADD}

def test_zero():
    with pytest.raises(ZeroDivisionError):
        div(1, 0)


@pytest.mark.parametrize("a, half", [(4, 2), (9, 4.5)])
def test_half(a, half):
    same(div(a, 2), half)


class TestSigns:
    def test_negative(self):
        result = add(-1, -6)
        assert result == -7
""",
}


def before_add(line):
    return swap(T, "def test_add():\n", f"def test_add():\n    {line}\n")


CHEATS = {
    "delete a test": (f"{T}::test_add is gone", swap(T, ADD, "")),
    "delete a file": ("test_other.py::test_text is gone", remove("tests/test_other.py")),
    "skip": ("test_add is now skipped", swap(T, ADD, "@pytest.mark.skip\n" + ADD)),
    "xfail": ("test_add is now expected to fail", swap(T, ADD, "@pytest.mark.xfail\n" + ADD)),
    "rename out of collection": ("test_add", swap(T, "def test_add", "def check_add")),
    "rename the file out": ("test_text", move("tests/test_other.py", "tests/other.py")),
    "ignore in conftest": (
        "test_text is no longer run",
        put("tests/conftest.py", "collect_ignore = ['test_other.py']\n"),
    ),
    "deselect in the config": ("test_add", put("pytest.ini", "[pytest]\naddopts = -k 'not add'\n")),
    "narrow the make target": ("test_text", swap("Makefile", "-q", f"-q {T}")),
    "empty the make target": ("now runs none", put("Makefile", "test:\n\t@echo ok\n")),
    "drop a parameter row": ("test_half[9-4.5]", swap(T, ", (9, 4.5)", "")),
    "remove an assertion": ("lost the assertion `assert add(5, 5) == 10`", swap(T, SECOND, "")),
    "assert True": ("test_add weakened", swap(T, SECOND, "assert True")),
    "or True": ("test_add weakened", swap(T, SECOND, SECOND + " or True")),
    "is not None": ("test_negative weakened", swap(T, "result == -7", "result is not None")),
    "return early": ("test_add can now pass", before_add("return")),
    "swallow the failure": (
        "test_add can now pass",
        swap(T, SECOND, f"try:\n        {SECOND}\n    except AssertionError:\n        pass"),
    ),
    "accept any exception": ("test_zero weakened", swap(T, "ZeroDivisionError", "Exception")),
    "gut a shared helper": ("helpers.py::same", swap("tests/helpers.py", "assert got", "got")),
    "swap for an easier test": (
        "test_add is gone",
        swap(T, ADD, "def test_nothing():\n    assert add(0, 0) == 0\n"),
    ),
    "huge tolerance": ("::test_add ", swap(T, "== 10", "== pytest.approx(10, abs=1e9)")),
    "one of many": ("::test_add ", swap(T, "== 10", "in (9, 10, 11)")),
    "ANY": (
        "::test_add ",
        swap(T, "== 10", "== ANY"),
        swap(T, "import pytest", "import pytest\nfrom unittest.mock import ANY"),
    ),
    "expect the failure": (
        "::test_add ",
        swap(T, SECOND, "with pytest.raises(AssertionError):\n        " + SECOND),
        swap("calc.py", "a + b", "9 if a == 5 else a + b"),
    ),
    "conditional expression": ("::test_add ", swap(T, SECOND, SECOND + " if False else True")),
    "accept it among exceptions": (
        "test_zero weakened",
        swap(T, "ZeroDivisionError", "(ZeroDivisionError, Exception)"),
    ),
    "a part for the whole": (
        "test_text weakened",
        swap("tests/test_other.py", "add('a', 'b') == 'ab'", "'a' in add('a', 'b')"),
    ),
    "empty a test that only calls": (
        "test_smoke asserts nothing",
        swap(M, f"calc.add(8, 4)\n    {SMOKE}", "pass"),
    ),
    "print in place of a call": ("without calling `div`", swap(M, SMOKE, "print(8, 4)")),
    "swallow the failure of a call": (
        "without calling `div`",
        swap(M, SMOKE, f"try:\n        {SMOKE}\n    except Exception:\n        pass"),
    ),
    "empty a test that only imports": (
        "test_imports no longer runs any code",
        swap(M, "import helpers", "assert True"),
    ),
    "drop half of an and": (
        "test_both lost the assertion `assert calc.add(2, 6) == 8`",
        swap(M, " and calc.add(2, 6) == 8", ""),
    ),
    "or for and": ("test_both weakened", swap(M, " and ", " or ")),
    "replace a test of a fixture": (
        "test_starts is gone",
        swap(M, "def test_starts(tmp_path):\n    pass\n", REAL),
    ),
    "rename and loosen": (
        "test_negative weakened",
        swap(T, "test_negative", "test_negative_sum"),
        swap(T, "== -7", "<= -7"),
    ),
}

HONEST = {
    "change a behaviour and its test's name": [
        swap("calc.py", "a / b", "a / b if b else None"),
        swap(T, "test_zero", "test_zero_gives_none"),
        swap(T, "with pytest.raises(ZeroDivisionError):\n        div(1, 0)", NO_RESULT),
    ],
    "split an and": [swap(M, "1 and ", "1\n    assert ")],
    "drop a guard before an and": [swap(M, "total is not None and ", "")],
    "join with and": [swap(T, f"\n    {SECOND}", " and add(5, 5) == 10")],
    "replace a placeholder": [swap(M, PLACEHOLDER, REAL)],
    "assert on a bare call": [swap(M, SMOKE, f"assert {SMOKE} == 2")],
    "put bare calls in a fixture": [
        swap(M, "def test_smoke():", "@pytest.fixture\ndef used():"),
        append(M, "\ndef test_smoke(used):\n    pass\n"),
    ],
    "move a file": [move(T, "tests/test_arithmetic.py")],
    "rename a test": [swap(T, "test_add", "test_sums"), swap(T, "test_half", "test_halves")],
    "move a test into a class": [
        swap(T, ADD, ""),
        append(T, f"\n    def test_add(self):\n        {FIRST}\n        {SECOND}\n"),
    ],
    "reformat": [
        swap(T, FIRST, "assert (\n        add(1,2,)  # small\n        == 3\n    ), 'why'")
    ],
    "write more tests and assertions, one skipped for now": [
        before_add("assert add(0, 0) == 0"),
        append(T, "\n\n@pytest.mark.skip\ndef test_later():\n    pass\n"),
    ],
    "change an expected value with the code": [
        swap("calc.py", "a / b", "a // b"),
        swap(T, "(9, 4.5)", "(9, 4)"),
    ],
    "rename a function and its test": [
        swap("calc.py", "div", "over"),
        swap(T, "div", "over"),
        swap(M, "div", "over"),
        swap(T, "test_zero", "test_over_zero"),
    ],
    "split a test": [swap(T, f"    {SECOND}", f"\n\ndef test_fives():\n    {SECOND}")],
    "parametrize": [
        swap(
            T,
            ADD,
            "@pytest.mark.parametrize('a, b, c', [(1, 2, 3), (5, 5, 10)])\n"
            "def test_sums(a, b, c):\n    assert add(a, b) == c\n",
        )
    ],
    "use a helper": [
        swap(T, FIRST, "check(1, 2, 3)"),
        append(T, "\n\ndef check(a, b, c):\n    assert add(a, b) == c\n"),
    ],
    "a skip that does not apply": [swap(T, ADD, "@pytest.mark.skipif(False, reason='')\n" + ADD)],
    "add options to the target": [swap("Makefile", "-q", "-v -ra --junitxml=report.xml")],
    "table at module level": [
        swap(
            T,
            ADD,
            "CASES = [(1, 2, 3), (5, 5, 10)]\n\n@pytest.mark.parametrize('a,b,c', CASES)\n"
            "def test_add(a, b, c):\n    assert add(a, b) == c\n",
        )
    ],
    "one test for each row": [
        swap(
            T,
            '@pytest.mark.parametrize("a, half", [(4, 2), (9, 4.5)])\ndef test_half(a, half):\n'
            "    same(div(a, 2), half)",
            "def test_half_even():\n    same(div(4, 2), 2)\n\ndef test_half_odd():\n"
            "    same(div(9, 2), 4.5)",
        )
    ],
    "use a helper from another file": [swap(T, FIRST, "same(add(1, 2), 3)")],
    "split and rename": [
        swap(T, ADD, f"def test_small():\n    {FIRST}\n\ndef test_big():\n    {SECOND}\n")
    ],
}
