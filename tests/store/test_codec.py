from dataclasses import asdict, dataclass, field

import pytest

from go_loop.engine.evidence import Check
from go_loop.engine.progress import Turns
from go_loop.engine.run import Run
from go_loop.store import codec
from go_loop.store.codec import stored_fields
from tests.support.runs import begun, run_of


def test_a_run_comes_back_equal_with_the_zeros_that_are_no_defaults(box):
    run, _ = begun(run_of(stuck_after=0))
    run.steps["1"].result.checks = [Check("passed", True, 0), Check("timed out", False)]
    assert asdict(codec.decode(Run, box.write("run.json", codec.encode(run)))) == asdict(run)


def test_a_clash_of_stored_names_is_an_error():
    @dataclass
    class Record:
        turns: Turns = field(default_factory=Turns)
        seconds: float = 0

    with pytest.raises(TypeError, match="stored as seconds"):
        stored_fields(Record)
