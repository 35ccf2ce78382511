"""What a file is to the tests."""

import pytest

from go_loop.testing.runners.roles import role_of
from go_loop.testing.sources import read_sources

CASE = "import unittest\nclass T(unittest.TestCase):\n    def test_n(self): ...\n"
INLINE = "#[cfg(test)]\nmod tests {}\n"
PATHS = {
    "test": [
        *("test_a.py", "a_test.py", "testcalc.py", "app/tests.py", "a_test.go"),
        *("a.test.ts", "a.spec.jsx", "test-a.mjs", "test/a.js", "src/__tests__/a.tsx"),
        *("tests/a.rs", "src/tests.rs"),
    ],
    "support": [
        *("conftest.py", "tests/helpers.py", "test/helpers.js", "src/setupTests.ts"),
        *("testdata/a.go", "fixtures/a.json", "src/__snapshots__/a.snap", "tests/common/mod.rs"),
    ],
    "settings": [
        *("pyproject.toml", "tests/pytest.ini", "package.json", "vitest.config.ts", "go.mod"),
        *("Cargo.toml", "Cargo.lock", "pnpm-lock.yaml", "Makefile"),
    ],
    "source": ["calc.py", "contest.py", "latest.js", "api/spec.py", "src/lib.rs", "README.md"],
}


@pytest.mark.parametrize(("path", "role"), [(p, role) for role in PATHS for p in PATHS[role]])
def test_the_role_by_name(path, role):
    assert role_of(path) == role


@pytest.mark.parametrize(
    ("path", "text", "role"),
    [
        ("testcalc.py", CASE, "test"),
        ("testcalc.py", "class TestMore(Base): ...", "test"),
        ("test_calc.py", "", "test"),
        ("testimonials.py", "def quotes(): ...", "source"),
        ("lib/testing.py", "class Runner: ...", "source"),
    ],
)
def test_the_text_settles_an_ambiguous_name(path, text, role):
    assert role_of(path, text=text) == role


@pytest.mark.parametrize(
    ("path", "text", "role"),
    [
        ("checks/sums.py", CASE, "test"),
        ("spec/a_spec.rb", None, "test"),
        ("src/lib.rs", "/// ```", "source"),
        ("calc.py", '""">>> one()"""', "source"),
        ("calc.ts", "if (import.meta.vitest) {}", "source"),
    ],
)
def test_a_file_in_which_tests_were_reported(path, text, role):
    assert role_of(path, reported={path}, text=text) == role


def test_the_sources_that_are_guarded(box):
    guarded = {"testcalc.py": CASE, "conftest.py": "", "test-utils.ts": "", "src/lib.rs": INLINE}
    others = {"testimonials.py": "", "src/main.rs": "", "tests/a.json": "", "vendor/a_test.go": ""}
    for path, text in (guarded | others).items():
        box.write(path, text)
    assert read_sources(box.project) == guarded
