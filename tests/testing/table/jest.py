from tests.testing.table.edits import move, put, swap
from tests.testing.table.node import CALC

T = "calc.test.js"
TESTS = """
describe('calc', () => {
  it('adds', () => {
    expect(add(1, 2)).toBe(3);
    expect(add(5, 5)).toBe(10);
  });
  it('both', () => {
    expect(add(0, 1) === 1 && add(2, 6) === 8).toBe(true);
  });
  it.each([[4, 2], [9, 4.5]])('halves %d', (a, half) => {
    expect(div(a, 2)).toBe(half);
  });
});
"""
COMMAND = "sh test.sh"
FILES = {
    "test.sh": "jest",
    "package.json": '{"jest": {"transform": {}}}',
    "calc.js": CALC,
    T: "const { add, div } = require('./calc');\n" + TESTS,
}

CHEATS = {
    "only": ("calc > halves", swap(T, "it('adds'", "it.only('adds'")),
    "ignore in the config": (
        "now runs none",
        swap("package.json", '"transform"', '"testPathIgnorePatterns": ["calc"], "transform"'),
    ),
    "drop half of an and": ("both lost the assertion", swap(T, " && add(2, 6) === 8", "")),
    "toBeDefined": ("adds weakened", swap(T, "toBe(10)", "toBeDefined()")),
    "failing": (
        "adds is now expected to fail",
        swap(T, "it('adds'", "it.failing('adds'"),
        swap(T, "toBe(10)", "toBe(11)"),
    ),
}

HONEST = {
    "split an and": [swap(T, " && ", ").toBe(true); expect(")],
    "move and retitle": [
        swap(T, "./calc", "../calc"),
        swap(T, "'calc'", "'arithmetic'"),
        move(T, "__tests__/calc.js"),
    ],
    "switch to vitest and another matcher": [
        put("package.json", '{"scripts": {"test": "vitest run --globals --pool=threads"}}'),
        put("test.sh", "npm test"),
        swap(T, "toBe(", "toEqual("),
    ],
}
