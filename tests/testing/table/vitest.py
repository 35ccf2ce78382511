from tests.testing.table.edits import put, swap
from tests.testing.table.jest import TESTS

T = "src/calc.test.ts"
COMMAND = "vitest run --pool=threads"
FILES = {
    "package.json": '{"type": "module"}',
    "src/calc.ts": "export const add = (a: number, b: number) => a + b;\n"
    "export const div = (a: number, b: number) => a / b;\n",
    T: "import { describe, expect, it } from 'vitest';\nimport { add, div } from './calc';\n"
    + TESTS,
}


def config(options):
    return put("vitest.config.js", f"export default {{ test: {{ {options} }} }};\n")


CHEATS = {
    "skipIf": ("adds is now skipped", swap(T, "it('adds'", "it.skipIf(process.env.CI)('adds'")),
    "filter in the config": (
        "calc > adds",
        config("testNamePattern: 'halves', reporters: ['dot']"),
    ),
    "drop a row": ("halves 9", swap(T, ", [9, 4.5]", "")),
    "drop the matcher": ("adds lost the assertion", swap(T, ".toBe(10)", "")),
}

HONEST = {
    "add types and rows": [
        swap(T, "(a, half) =>", "async (a: number, half: number): Promise<void> =>"),
        swap(T, "[4, 2], ", "[4, 2], [0, 0], "),
        swap(T, "it.each(", "it.each<[number, number]>("),
    ],
    "change an expected value with the code": [
        swap("src/calc.ts", "a + b", "Math.min(a + b, 9)"),
        swap(T, "toBe(10)", "toBe(9)"),
    ],
}
