import pytest

from go_loop.testing.runners.excerpt import excerpt

CARGO = """   Compiling x v0.1.0 (/x)
running 2 tests
test ok ... ok

---- adds stdout ----
thread 'adds' panicked at src/lib.rs:2:19:
  left: 2
stack backtrace:
   1: core::panicking::panic_fmt
             at /rustc/5980/library/core/src/panicking.rs:80:14
test result: FAILED. 1 passed; 1 failed
"""
TAP = """TAP version 13
ok 1 - ok
not ok 2 - adds
  ---
  duration_ms: 1.41983
  error: 2 !== 3
    Test.run (node:internal/test_runner/test:796:25)
  ...
1..2
# fail 1
"""


@pytest.mark.parametrize(
    ("log", "kept"),
    [
        (CARGO, "---- adds stdout ----\nthread 'adds' panicked at src/lib.rs:2:19:\n  left: 2"),
        (TAP, "not ok 2 - adds\n  error: 2 !== 3"),
        ("PASSWORD is not set\nRunning migration 3 failed", None),
    ],
    ids=["cargo", "node", "no runner"],
)
def test_only_a_runners_own_chatter_is_dropped(log, kept):
    assert excerpt(log) == (kept or log)


def test_with_no_assertion_the_end_is_kept():
    lines = excerpt("\n".join(f"step {n}" for n in range(100))).splitlines()
    assert lines[0] == "(12 of 100 lines)"
    assert lines[-1] == "step 99"


def test_a_known_failure_does_not_crowd_out_the_new_one():
    log = "".join(f"___ {name} ___\nE   {name} broke\n" + "x = 1\n" * 30 for name in ("old", "new"))
    assert "new broke" in excerpt(log, "new")
    assert "new broke" not in excerpt(log)
