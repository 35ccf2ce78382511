import subprocess

from go_loop.system.processes import end_marked, marked, own_mark
from tests.support.sandbox import wait_for


def test_a_parent_is_listed_and_so_signalled_before_its_children(box):
    script = "for n in 1 2 3 4 5 6 7 8; do sleep 99 & done; wait"
    with subprocess.Popen(["sh", "-c", script], env={**box.env, own_mark(): "1"}) as parent:
        try:
            wait_for(lambda: len(marked(own_mark())) == 9)
            assert marked(own_mark())[0].pid == parent.pid
        finally:
            end_marked(own_mark())
    assert marked(own_mark()) == []
