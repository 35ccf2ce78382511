"""Watching a runner changes nothing for the project."""

import os

import pytest


def labels(baseline):
    return sorted(outcome.label for run in baseline.runs for outcome in run.outcomes)


def test_python_keeps_its_own_path_and_sitecustomize_and_nested_runs_stay_out(box, suite):
    box.write("src/sitecustomize.py", "OURS = True")
    box.write("inner/a.test.js", "throw 1")
    box.write(
        "inner/test_inner.py", "import unittest\nclass A(unittest.TestCase):\n  def test(self): 0/0"
    )
    box.write(
        "test_outer.py",
        """import os, subprocess, sitecustomize, pytest
def test_outer():
    assert sitecustomize.OURS and os.environ["PYTHONPATH"] == "src"
    assert subprocess.run(["python3", "-m", "unittest"], cwd="inner").returncode == 1
    assert subprocess.run(["node", "--test"], cwd="inner").returncode == 1
    assert pytest.main(["inner"]) == 1
""",
    )
    result, baseline = suite("PYTHONPATH=src pytest test_outer.py")
    assert result.checks[0].passed, result.checks[0].output
    assert labels(baseline) == ["test_outer.py::test_outer"]


def test_node_keeps_its_own_options_and_each_workspace_reports(box, suite):
    os.environ["NODE_OPTIONS"] = "--no-warnings"
    for name in "ab":
        box.write(
            f"{name}/x.test.js",
            "require('node:test')('works', () =>"
            "require('assert').equal(process.env.NODE_OPTIONS, '--no-warnings'))",
        )
    result, baseline = suite("cd a && node --test && cd ../b && node x.test.js")
    assert result.checks[0].passed, result.checks[0].output
    assert labels(baseline) == ["a/x.test.js::works", "b/x.test.js::works"]
    assert sorted(path.name for path in box.project.rglob("*")) == ["a", "b", *["x.test.js"] * 2]


def test_a_failure_is_not_buried_under_passing_node_tests(box, suite):
    box.write(
        "a.test.js",
        "const test = require('node:test'); test('bad', () => { throw Error('the cause') });"
        "for (let n = 0; n < 200; n++) test(`good ${n}`, () => {})",
    )
    box.write("b.test.js", "throw 1")
    result, _ = suite("node --test")
    assert sorted(result.failing) == ["a.test.js::bad", "b.test.js"]
    assert "the cause" in result.checks[0].output


def test_go_keeps_its_stored_flags_and_tells_namesakes_apart(box, suite):
    box.write("go.mod", "module example.com/m\n")
    for name, body in (("a", 't.Error("the cause")'), ("b", "")):
        test = f'import "testing"\nfunc TestIt(t *testing.T) {{ {body} }}\n'
        box.write(f"{name}/x_test.go", f"//go:build mine\n\npackage {name}\n{test}")
    box.sh("go env -w GOFLAGS=-tags=mine")
    result, baseline = suite("go test -vet=off ./...")
    assert labels(baseline) == ["a/x_test.go::TestIt", "b/x_test.go::TestIt"]
    assert result.failing == ["a/x_test.go::TestIt"]
    assert "the cause" in result.checks[0].output and "=== RUN" not in result.checks[0].output


def test_cargo_examples_are_named_without_their_line(box, suite):
    box.write("Cargo.toml", '[package]\nname = "a"\nversion = "0.1.0"\n')
    box.write("src/lib.rs", "/// ```\n/// a::one();\n/// ```\npub fn one() {}\n")
    os.environ["RUSTDOC"] = box.sh("rustc --print sysroot") + "/bin/rustdoc"
    assert labels(suite("cargo test --doc")[1]) == ["src/lib.rs::example of one"]


def test_the_hooks_stay_out_of_coverage(box, suite):
    box.write("a.test.js", "require('node:test')('works', () => {})")
    # Coverage tools go by the file name of each frame that runs.
    box.write(
        "traced.py",
        """import os, sys
files = set()
sys.settrace(lambda frame, *_: files.add(frame.f_code.co_filename))
import unittest
unittest.TextTestRunner().run(unittest.FunctionTestCase(int))
assert not [file for file in list(files) if file.startswith(os.environ["GO_LOOP_HOOKS"])]
""",
    )
    python, node = suite("python3 traced.py", "node --test --experimental-test-coverage")[0].checks
    assert python.passed, python.output
    assert "all files" in node.output and "preload" not in node.output


def test_go_reports_as_json_too(box, suite):
    box.write("go.mod", "module example.com/m\n")
    test = 'func TestIt(t *testing.T) { t.Run("no", func(t *testing.T) { t.Skip() }); t.Fail() }'
    box.write("a/x_test.go", f'package a\nimport "testing"\n{test}\n')
    [run] = suite("go test -json -vet=off ./...")[1].runs
    assert [(test.label, test.status) for test in run.outcomes] == [
        ("a/x_test.go::TestIt/no", "skipped"),
        ("a/x_test.go::TestIt", "failed"),
    ]


@pytest.mark.long
def test_vitest_keeps_its_own_reporters_and_a_test_in_two_reports_counts_once(box, suite):
    reporters = "reporters: ['dot', ['junit', { outputFile: 'out.xml' }]]"
    box.write(
        "vitest.config.mts", f"export default () => ({{ test: {{ globals: true, {reporters} }} }})"
    )
    box.write("a.test.js", "describe('a', () => { it('works', () => {}) })")
    result, baseline = suite("vitest run --pool=threads", junit=["out.xml"])
    assert result.checks[0].passed, result.checks[0].output
    assert labels(baseline) == ["a.test.js::a > works"]
    assert "<testcase" in box.read("out.xml")


@pytest.mark.long
def test_a_task_that_turborepo_has_cached_still_runs(box, suite):
    box.write("package.json", {"name": "all", "packageManager": "npm@10.0.0", "workspaces": ["a"]})
    box.write("turbo.json", {"tasks": {"test": {}}})
    box.write(".gitignore", ".turbo\n")
    box.write("a/package.json", {"name": "a", "scripts": {"test": "node x.test.js"}})
    box.write("a/x.test.js", "require('node:test')('works', () => {})")
    box.commit()
    os.environ.update(TURBO_TELEMETRY_DISABLED="1", TURBO_NO_UPDATE_NOTIFIER="1")
    _, before = suite("turbo run test")
    assert list(box.project.glob(".turbo/cache/*"))
    result, now = suite("turbo run test", before=before)
    assert result.weakened == []
    assert labels(now) == ["a/x.test.js::works"]


def test_pytest_reports_without_its_legacy_paths(box, suite):
    box.write("test_a.py", "def test_a(): ...")
    result, baseline = suite("pytest -p no:legacypath")
    assert result.checks[0].passed, result.checks[0].output
    assert labels(baseline) == ["test_a.py::test_a"]
