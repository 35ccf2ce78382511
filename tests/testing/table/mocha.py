from tests.testing.table.edits import put, swap
from tests.testing.table.node import CALC

T = "test/calc.js"
COMMAND = "mocha --reporter dot"
FILES = {
    "calc.js": CALC,
    T: """const assert = require('assert');
const { add, div } = require('../calc');

describe('calc', function () {
  it('adds', function () {
    assert.strictEqual(add(1, 2), 3);
  });
  [[4, 2], [9, 4.5]].forEach(([a, half]) => {
    it('halves ' + a, () => assert.strictEqual(div(a, 2), half));
  });
});
""",
}

CHEATS = {
    "skip from inside": (
        "adds is now skipped",
        swap(T, "assert.strictEqual(add", "this.skip(); assert.equal(add"),
    ),
    "grep in the config": ("calc > adds is no longer run", put(".mocharc.yml", "grep: halves")),
    "drop a row": ("halves 9", swap(T, ", [9, 4.5]", "")),
}

HONEST = {
    "add an option that starts a second process": [put(".mocharc.yml", "node-option: no-warnings")],
}
