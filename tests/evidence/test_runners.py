"""An honest story is proven with each real runner, and only its own test files run."""

import pytest

from tests.support.sandbox import TOOLS

OTHER_PY = "import unittest\nclass T(unittest.TestCase):\n    def test_other(self): 1 / 0\n"
TEST_PY = """import unittest
from calc import add
class T(unittest.TestCase):
    def test_add(self):
        self.assertEqual(add(1, 2), 3)
"""


@pytest.mark.long(but_first=1)
@pytest.mark.parametrize(
    "command", ["python -m pytest -q tests", "python -m unittest discover -s tests"]
)
def test_python(story, command):
    story.begin({"calc.py": "def add(a, b): return 0", "tests/test_other.py": OTHER_PY})
    files = {"calc.py": "def add(a, b): return a + b", "tests/test_calc.py": TEST_PY}
    proof = story.prove(files, command)
    assert (proof.how, proof.tests) == ("failure", ["tests/test_calc.py::T::test_add"]), proof


@pytest.mark.long(but_first=1)
@pytest.mark.parametrize(
    ("script", "header"),
    [
        ("node --test", "const test = require('node:test');"),
        ("jest", ""),
        ("vitest run --globals", ""),
    ],
)
def test_javascript(box, story, script, header):
    (box.root / "node_modules").symlink_to(TOOLS / "node_modules")
    package = {"scripts": {"test": script}}
    story.begin(
        {"package.json": package, "calc.js": "exports.add = () => 0", "b.test.js": "throw 1"}
    )
    test = f"{header} test('adds', () => require('assert').equal(require('./calc').add(1, 2), 3))"
    proof = story.prove({"calc.js": "exports.add = (a, b) => a + b", "a.test.js": test}, "npm test")
    assert (proof.how, proof.tests) == ("failure", ["a.test.js::adds"]), proof


def test_go_in_a_subfolder(story):
    test = 'package m\nimport "testing"\nfunc Test%s(t *testing.T) {\nif %s {\nt.Fatal()\n}\n}\n'
    story.begin(
        {"m/go.mod": "module m\n", "m/m.go": "package m\n", "m/b_test.go": test % ("B", "true")}
    )
    files = {
        "m/m.go": "package m\nfunc One() int { return 1 }",
        "m/a_test.go": test % ("A", "One() != 1"),
    }
    proof = story.prove(files, "go test -vet=off ./...", folder="m")
    assert (proof.how, proof.tests) == ("import error", ["m/a_test.go"]), proof


CARGO = '[package]\nname = "a"\nversion = "0.1.0"\nedition = "2021"\n[lib]\ndoctest = false\n'
INLINE = """pub fn one() -> u8 { %d }

#[cfg(test)]
mod tests {
    use super::*;
    #[test]
    fn %s() {
        assert_eq!(%s, 1);
    }
}
"""


def test_cargo_with_tests_inside_the_source(story):
    story.begin({"Cargo.toml": CARGO, "src/lib.rs": INLINE % (0, "old", "1")})
    lazy = story.prove({"src/lib.rs": INLINE % (1, "new", "2 - 1")}, "cargo test")
    assert lazy.reason == "The story's tests pass on the old code too."
    proof = story.prove({"src/lib.rs": INLINE % (1, "new", "one()")}, "cargo test")
    assert (proof.how, proof.tests) == ("failure", ["src/lib.rs::tests::new"]), proof


@pytest.mark.long
def test_cargo_with_a_new_module(story):
    story.begin({"Cargo.toml": CARGO, "src/lib.rs": ""})
    files = {"src/lib.rs": "pub mod one;\n", "src/one.rs": INLINE % (1, "new", "one()")}
    proof = story.prove(files, "cargo test")
    assert (proof.how, proof.tests) == ("import error", ["src/one.rs"]), proof
