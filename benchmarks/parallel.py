"""Eight independent stories with a scripted agent that takes ten seconds for each."""

import time

from benchmarks.measure import scratch
from tests.support import project


def seconds_with(jobs: int) -> float:
    with scratch() as session:
        project.make(session.box, project.independent(8))
        agent = project.agent(session.box, f"sleep 10; {project.do('$n')}")
        start = time.perf_counter()
        result = session.box.cli("run", project.PRD, "--jobs", str(jobs), *agent)
        assert result.returncode == 0, result.stdout
        return time.perf_counter() - start


if __name__ == "__main__":
    alone, together = seconds_with(1), seconds_with(4)
    print(
        f"--jobs 1: {alone:.1f} s, --jobs 4: {together:.1f} s, {alone / together:.2f} times faster"
    )
