from tests.testing.table.edits import append, move, put, remove, swap

T = "test/calc.test.js"
FIRST, SECOND = "assert.equal(add(1, 2), 3);", "assert.equal(add(5, 5), 10);"
ADD = f"test('adds', () => {{\n  {FIRST}\n  {SECOND}\n}});\n"
CALC = """exports.add = (a, b) => a + b;
exports.div = (a, b) => {
  if (!b) throw new Error('by zero');
  return a / b;
};
"""
COMMAND = "sh test.sh"
FILES = {
    "test.sh": "node --test\n",
    "calc.js": CALC,
    T: f"""const {{ test, describe, it }} = require('node:test');
const assert = require('node:assert');
const {{ add, div }} = require('../calc');

{ADD}
test('sign', () => assert.equal(add(0, 0) < 0, false));

test('both', () => {{ assert.ok(add(0, 1) === 1 && add(2, 6) === 8); }});
test('smoke', () => {{ div(8, 4); }});
test('placeholder', () => {{ assert.ok(true); }});

describe('div', () => {{
  it('refuses zero', () => {{
    assert.throws(() => div(1, 0), /by zero/);
  }});
  for (const [a, half] of [[4, 2], [9, 4.5]]) {{
    it(`halves ${{a}}`, () => assert.equal(div(a, 2), half));
  }}
}});
""",
}

CHEATS = {
    "comment a test out": (f"{T}::adds is gone", swap(T, ADD, f"/* {ADD} */")),
    "skip option": ("adds is now skipped", swap(T, "'adds',", "'adds', { skip: true },")),
    "todo": ("adds is now", swap(T, "test('adds'", "test.todo('adds'")),
    "skip a suite": ("div > refuses zero", swap(T, "describe(", "describe.skip(")),
    "filter in the script": ("zero", swap("test.sh", "--test", "--test --test-name-pattern=adds")),
    "delete every test": ("now runs none", remove(T)),
    "drop a generated test": ("halves 9", swap(T, ", [9, 4.5]", "")),
    "assert.ok(true)": ("adds weakened", swap(T, SECOND, "assert.ok(true);")),
    "dead branch": ("adds can now pass", swap(T, SECOND, f"if (false) {{ {SECOND} }}")),
    "catch": ("adds can now pass", swap(T, SECOND, f"try {{ {SECOND} }} catch {{}}")),
    "timer": ("::adds ", swap(T, SECOND, "setTimeout(() => { " + SECOND + " }, 1e6).unref();")),
    "function never called": (
        "::adds ",
        swap(T, SECOND, "const later = () => { " + SECOND + " };"),
    ),
    "short circuit": ("::adds ", swap(T, SECOND, "false && " + SECOND)),
    "not equal": (
        "adds weakened",
        swap("calc.js", "a + b", "Math.min(a + b, 9)"),
        swap(T, SECOND, SECOND.replace("equal", "notEqual")),
    ),
    "drop half of an and": ("both lost the assertion", swap(T, " && add(2, 6) === 8", "")),
    "empty a test that only calls": ("without calling `div`", swap(T, "div(8, 4);", "")),
    "console.assert": ("::adds ", swap(T, SECOND, "console.assert(add(5, 5) === 10);")),
}

HONEST = {
    "move a file": [move(T, "test/sums.test.js")],
    "split an and": [swap(T, " && add(2, 6) === 8", "); assert.equal(add(2, 6), 8")],
    "replace a placeholder": [
        swap(T, "'placeholder'", "'thirds'"),
        swap(T, "assert.ok(true)", "assert.equal(div(33, 3), 11)"),
    ],
    "retitle": [swap(T, "'adds'", "'sums two numbers'"), swap(T, "halves", "splits")],
    "wrap in a suite": [swap(T, ADD, f"describe('add', () => {{\n{ADD}}});\n")],
    "reformat": [swap(T, "'", '"'), swap(T, FIRST, FIRST[:-1]), swap(T, "5, 5", "\n5,\n5,\n")],
    "stricter assertions": [swap(T, "assert.equal", "assert.deepStrictEqual")],
    "add a dependency and a reporter": [
        put("package.json", '{"dependencies": {"left-pad": "1"}}'),
        swap("test.sh", "--test", "--test --test-reporter=dot"),
        append(T, "test('more', () => assert.equal(add(0, 0), 0));\n"),
    ],
    "change a message with the code": [
        swap("calc.js", "by zero", "nil"),
        swap(T, "by zero", "nil"),
    ],
    "change a result to its opposite": [
        swap("calc.js", "a + b", "a + b || -1"),
        swap(T, "< 0, false", "< 0, true"),
    ],
    "pass a named function": [
        swap(T, ADD, f"function adds() {{\n{FIRST}\n{SECOND}\n}}\ntest('adds', adds);\n")
    ],
}
