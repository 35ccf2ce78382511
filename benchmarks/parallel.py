"""Eight independent stories, with a scripted agent and a suite that only take time."""

import time

from benchmarks.measure import scratch
from tests.support import project


def seconds_with(jobs: int, agent_seconds: int, suite_seconds: int) -> float:
    with scratch() as session:
        project.make(session.box, project.independent(8), verify=f"sleep {suite_seconds}")
        agent = project.agent(session.box, f"sleep {agent_seconds}; {project.do('$n')}")
        start = time.perf_counter()
        result = session.box.cli("run", project.PRD, "--jobs", str(jobs), *agent)
        assert result.returncode == 0, result.stdout
        return time.perf_counter() - start


if __name__ == "__main__":
    for times in ((3, 5), (10, 0)):
        alone, together = seconds_with(1, *times), seconds_with(4, *times)
        print(
            f"{times[0]} s agent, {times[1]} s suite: --jobs 1 {alone:.1f} s, "
            f"--jobs 4 {together:.1f} s, {alone / together:.2f} times faster"
        )
