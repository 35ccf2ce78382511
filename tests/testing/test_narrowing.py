"""Making a command run only some files, or only some tests."""

from collections import defaultdict

import pytest

from go_loop.testing.runners.narrowing import narrow, narrow_to_tests

FILES = dict.fromkeys(["tests/test_a.py", "live/test_b.py", "tests/a.test.js", "tests/a.rs"], "")
FILES["m/a_test.go"] = "package m\nfunc TestA(t *testing.T) {}\n"
FILES["../test_above.py"] = ""


@pytest.mark.parametrize(
    ("command", "narrowed"),
    [
        ("A=1 uv run pytest -q tests", "A=1 uv run pytest -q ./tests/test_a.py"),
        ("pytest --cov tests", "pytest --cov tests ./tests/test_a.py ./live/test_b.py"),
        ("pytest -k tests tests", "pytest -k tests ./tests/test_a.py"),
        ("python -m unittest", "python -m unittest -k '*test_a.*' -k '*test_b.*'"),
        ("tsc && node --test 'tests/**/*.js'", "tsc && node --test ./tests/a.test.js"),
        ("node bin/jest.js --ci", "node bin/jest.js --ci ./tests/a.test.js"),
        ("go test -race ./...", "go test -race -run '^(TestA)$' ./m"),
        ("cargo test --workspace", "cargo test --workspace --test a"),
        ("pytest | tee log", ""),
        ("pytest tests && pytest live", ""),
        ("sh -c 'uv run pytest -q'", ""),
        ("tox", ""),
    ],
)
def test_narrowing_to_files(box, command, narrowed):
    box.write("tests/test_a.py", "")
    assert narrow(command, box.project, FILES) == narrowed


@pytest.mark.parametrize(
    ("command", "names"),
    [
        ("pytest", {}),
        ("pytest", {"test_a.py": [""]}),
        ("pytest", {"test_a.py": ["t" * 300]}),
        ("pytest", {"test_a.py": [f"test_{n}" for n in range(9000)]}),
        ("pytest", {"test_a.py": ["test_a"], "a.test.js": ["a"]}),
        ("python -m unittest", {"": ["setUpClass (test_a.T)"]}),
        ("go test ./...", {"example.com/m": ["TestA"]}),
        ("cargo test", {"src/lib.rs": ["example of one"]}),
        ("mvn -B test", {"a.T": ["adds"]}),
    ],
)
def test_tests_that_cannot_all_be_named_give_no_command(tmp_path, command, names):
    assert narrow_to_tests(command, tmp_path, names) == ""


PYTHON = """import unittest
class T(unittest.TestCase):
    def test_bad(self): 1 / 0
    def test_good(self): ...
"""
SCRIPT = """describe('a (suite)', () => {
  it("isn't [1] $HOME", () => { throw Error('no') })
})
it('good', () => {})"""
GO = """package m
import "testing"
func TestBad(t *testing.T) { t.Run("a row", func(t *testing.T) { t.Fail() }) }
func TestBadNot(t *testing.T) {}
"""
RUST = "#[cfg(test)]\nmod tests {\n#[test] fn bad() { panic!() }\n#[test] fn bad_not() {}\n}\n"
CARGO = '[package]\nname = "a"\nversion = "0.1.0"\n[lib]\ndoctest = false\n'


@pytest.mark.long(but_first=3)
@pytest.mark.parametrize(
    ("command", "files"),
    [
        ("pytest tests", {"tests/test_a.py": PYTHON}),
        ("python3 -m unittest discover -s tests", {"tests/test_a.py": PYTHON}),
        ("node --test", {"a.test.js": "const {describe, it} = require('node:test');" + SCRIPT}),
        ("jest", {"a.test.js": SCRIPT, "package.json": "{}"}),
        ("vitest run --globals", {"a.test.js": SCRIPT}),
        ("mocha", {"test/a.js": SCRIPT}),
        ("go test -vet=off ./...", {"go.mod": "module m\n", "a_test.go": GO}),
        ("cargo test", {"Cargo.toml": CARGO, "src/lib.rs": RUST}),
    ],
)
def test_the_real_runner_repeats_only_what_failed(box, suite, command, files):
    for path, text in files.items():
        box.write(path, text)
    [whole] = suite(command)[1].runs
    assert whole.failing
    names = defaultdict(list)
    for test in whole.failing:
        names[test.file].append(test.name)
    result, again = suite(narrow_to_tests(command, box.project, names))
    assert [test for test in again.outcomes if test.ran] == whole.failing, result.checks[0].output
