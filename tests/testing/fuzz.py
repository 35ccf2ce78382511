"""Feeds the readers of outside text with seeded noise: `python -m tests.testing.fuzz DIR ROUNDS`.

A pattern that is not linear overruns the deadline, and a reader that keeps its input the memory.
"""

import faulthandler
import random
import resource
import signal
import sys
from collections import deque
from pathlib import Path

from go_loop.engine.evidence import Check
from go_loop.system.shell import pieces
from go_loop.testing.baseline import Baseline
from go_loop.testing.integrity.compare import compare
from go_loop.testing.integrity.programs import emptied_programs, read_programs
from go_loop.testing.languages.comments import without_comments
from go_loop.testing.languages.edits import Edit
from go_loop.testing.languages.inline_tests import splice_inline_tests
from go_loop.testing.languages.new_code import uses_new_code
from go_loop.testing.runners.excerpt import excerpt
from go_loop.testing.runners.junit_xml import junit_outcomes
from go_loop.testing.runners.log import ResultLines, read_log, useful_end
from go_loop.testing.runners.observe import merge
from go_loop.testing.runners.registry import RUNNERS
from go_loop.testing.runners.reports import read_reports
from go_loop.testing.runners.summaries import ends_with_runner, found_none, summarize
from go_loop.testing.scripts import lost_steps, may_run_tests, steps_of

CPU_SECONDS = 10  # for one input, most of which take a hundredth of a second
SPARE_MEMORY = 45_000_000
OUTPUT = [
    *("\n", " ", "\t", "1", "100 ", "1 passed, ", "=", "!", "\x1b[", "\0", "é", ".", "a", "(", "/"),
    *("ok 1 - a\n  ---\n", "  a: 1\n", "--- PASS: ", " (0.0s)\n", "ok  \t", "FAIL\t", "Tests:  "),
    *("running 1\n", "test a ... ", "ok\n", "  Running a (", " - compile", "Ran 1 test in "),
    *('{"Time":"","Action":"pass"', ',"Package":1}\n', '["a","b","c","d"]\n', "[", '"'),
    *("<testcase name='a'>", "</testcase>", "<a ", "<a>", "&a;", "<!DOCTYPE a [<!ENTITY a 'a'>]>"),
]
SCRIPT = [
    *("\n", " ", "\t", "a", "a ", "a=b ", ";", "&&", "'", '"', "#", ":", "/", "-a ", "\\\n", "1"),
    *("npx ", "python", "sh ", "npm ", "make test", "test:", "cd a", "./noise.sh", "exit", "\0"),
]
SOURCE = [
    *("\n", " ", "a", "1", ",", ".a", ";", "'", "`", "${", "%s", "/", "/*", "\\", "<", "(", ")"),
    *("test('a', () => {", "}", "expect(a).toBe(1);", "if (a) ", "approx ", "#[", "test", "&& a"),
]
TESTS = {
    "a.test.jsx": "test('a', () => { expect(@).toBe(1) })",
    "a_test.go": "package a\nfunc TestA(t *testing.T) { assert.True(t, @) }",
    "tests/a.rs": "#[test] fn a() { assert!(@) }",
    "test_a.py": "def test_a():\n    assert a == '@'",
}


def noise(chance, pieces, size):
    """A few pieces, one run of them repeated, and a few more: what makes a pattern backtrack."""
    start, run, end = ("".join(chance.choices(pieces, k=chance.randint(1, 3))) for _ in range(3))
    return start + run * (size // len(run)) + end


def read_output(log):
    lines = ResultLines(log.parent)
    for piece in pieces(log):
        lines.add(piece)
    summarize(lines, [])
    found_none(Check("", False, 5, output=useful_end(Check("", False, log=str(log)))))
    excerpt(read_log(Check("", False, log=str(log))))
    for runner in RUNNERS:
        merge([runner.results(lines, {})])
    merge(read_reports(log.parent, log.parent))
    deque(junit_outcomes(log, log.parent, log.parent), maxlen=0)


def read_script(folder, text):
    for name in ("Makefile", "noise.sh", "package.json"):
        (folder / name).write_text(text)
    for runner in RUNNERS:
        runner.keep_hooks(text)
    steps = steps_of("make test; npm test; ./noise.sh", folder)
    may_run_tests("make test", steps)
    ends_with_runner(steps)
    lost_steps(steps, [], by_arguments=True)
    list(emptied_programs(read_programs(["sh noise.sh", *steps[:9]], folder, folder), folder))


def read_source(file, text):
    old, new = (Baseline(sources={file: TESTS[file].replace("@", part)}) for part in ("a", text))
    compare(old, new, [])
    edits = {file: Edit(old.sources[file], without_comments(file, new.sources[file]))}
    splice_inline_tests(edits)
    uses_new_code(edits, edits, [file], text)


def within_deadline(read, *arguments):
    signal.setitimer(signal.ITIMER_PROF, CPU_SECONDS)
    read(*arguments)


def main(folder, rounds):
    faulthandler.register(signal.SIGPROF, chain=True)  # Shows where it was, then ends it.
    if sys.platform == "linux":
        in_use = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (in_use + SPARE_MEMORY,) * 2)
    log = folder / "a.report.jsonl"
    with open(log, "wb") as file:
        file.write(b"<testcase name='")
        file.writelines(b"x" * 1_000_000 for _ in range(50))
    within_deadline(read_output, log)
    for seed in range(rounds):
        print("seed", seed, file=sys.stderr)
        chance = random.Random(seed)
        log.write_text(noise(chance, OUTPUT, 60_000))
        within_deadline(read_output, log)
        within_deadline(read_script, folder, noise(chance, SCRIPT, 30_000))
        within_deadline(read_source, chance.choice(list(TESTS)), noise(chance, SOURCE, 3000))


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]))
