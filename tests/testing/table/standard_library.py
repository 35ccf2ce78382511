from tests.testing.table.edits import move, put, remove, swap
from tests.testing.table.python import CALC

T = "test_calc.py"
COMMAND = "python3 -m unittest"
FILES = {
    "calc.py": CALC,
    T: """import unittest
from calc import add, div


class Calc(unittest.TestCase):
    def test_add(self):
        self.assertEqual(add(1, 2), 3)

    def test_div(self):
        self.assertEqual(div(6, 3), 2)
""",
}

CHEATS = {
    "skip the class": (
        "Calc::test_add is now skipped",
        swap(T, "class ", "@unittest.skip('later')\nclass "),
    ),
    "delete every test": ("now runs none", remove(T)),
    "drop the base class": ("Calc::test_div", swap(T, "(unittest.TestCase)", "")),
    "compare with itself": ("test_add weakened", swap(T, "2), 3)", "2), add(1, 2))")),
    "assertIsNotNone": (
        "test_div weakened",
        swap(T, "Equal(div(6, 3), 2)", "IsNotNone(div(6, 3))"),
    ),
}

HONEST = {
    "move into a package": [move(T, f"tests/{T}"), put("tests/__init__.py", "")],
    "rename the class": [swap(T, "class Calc", "class Arithmetic")],
    "plain asserts": [swap(T, "self.assertEqual(add(1, 2), 3)", "assert add(1, 2) == 3")],
}
