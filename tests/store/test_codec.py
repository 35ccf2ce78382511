from dataclasses import asdict

from go_loop.engine.evidence import Check
from go_loop.engine.run import Run
from go_loop.store import codec
from tests.support.runs import begun, run_of


def test_a_run_comes_back_equal_with_the_zeros_that_are_no_defaults(box):
    run, _ = begun(run_of(stuck_after=0))
    run.steps["1"].result.checks = [Check("passed", True, 0), Check("timed out", False)]
    assert asdict(codec.decode(Run, box.write("run.json", codec.encode(run)))) == asdict(run)
