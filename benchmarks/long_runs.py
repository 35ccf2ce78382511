"""The processor time of a whole run, and of a start in a repository with many old runs."""

import resource
import shutil
from statistics import mean

from benchmarks.measure import scratch
from tests.support import project
from tests.support.sandbox import Sandbox


def cpu_seconds(box: Sandbox, *words: str) -> float:
    """Of go-loop and of all that it starts."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    result = box.cli(*words, timeout=3600)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    assert result.returncode == 0, result.stdout + result.stderr
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def whole_run(stories: int) -> float:
    with scratch() as session:
        project.make(session.box, stories)
        return cpu_seconds(session.box, "run", project.PRD, *project.agent(session.box))


def task_after(old_runs: int) -> float:
    with scratch() as session:
        box = session.box
        project.make(box, 10)
        box.cli("run", project.PRD, *project.agent(box))
        [first] = box.project.glob(".git/go-loop/runs/*")
        for number in range(old_runs - 1):
            copy = shutil.copytree(first, first.with_name(f"old-{number}"))
            record = copy / "run.json"
            record.write_text(record.read_text().replace(first.name, copy.name))
        task = ["run", "polish", "--completion-promise", "DONE"]
        task += project.agent(box, "echo '<promise>DONE</promise>'")
        return min(cpu_seconds(box, *task) for _ in range(5))


if __name__ == "__main__":
    few, many = task_after(1), task_after(200)
    print(f"A one-turn task after 1 run: {few:.2f} s, after 200: {many:.2f} s")
    # The machine's speed drifts, so short runs are taken before and after the long one.
    before = [whole_run(30) for _ in range(5)]
    many = whole_run(300)
    few = mean([*before, *(whole_run(30) for _ in range(5))])
    print(f"30 stories: {few:.1f} s, 300 stories: {many:.1f} s, {many / few:.1f} times as much")
