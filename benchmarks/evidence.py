"""What gathering evidence adds to a run."""

import time

from benchmarks.measure import scratch
from tests.support import project


def seconds_beside_node_modules(packages: int) -> float:
    """Eight proven stories, beside this many packages of 30 files each."""
    with scratch() as session:
        box = session.box
        project.make_tested(box, 8)
        box.sh("echo node_modules >>.git/info/exclude")
        for package in range(packages):
            for file in range(30):
                box.write(f"node_modules/p{package}/f{file}.js", "module.exports = 1;\n" * 50)
        start = time.perf_counter()
        result = box.cli("run", project.PRD, *project.agent(box, project.do_tested("$n")))
        seconds = time.perf_counter() - start
        assert "8 proven" in result.stdout, result.stdout
        return seconds


if __name__ == "__main__":
    without = seconds_beside_node_modules(0)
    beside = seconds_beside_node_modules(1000)
    print(
        f"8 proven stories: {without:.1f} s, and {beside:.1f} s beside 30,000 files in "
        f"node_modules, {beside / without:.2f} times as long"
    )
