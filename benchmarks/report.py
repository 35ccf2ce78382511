"""The processor time of the report and the page, on 500 stories and on one huge commit."""

import os

from benchmarks.measure import scratch
from go_loop.engine import events
from go_loop.engine.evidence import Commit
from go_loop.runs.handle import RunHandle
from go_loop.store.place import locate
from go_loop.store.records import Records
from tests.support.browser import chromium
from tests.support.runs import run_of
from tests.support.sandbox import Sandbox

JOBS = {
    "500 stories, 200 new lines each": (500, "seq 200 >f$n"),
    "1 story, 1,000 files of 1,000 lines": (1, "for f in $(seq 1000); do seq 1000 >f$f; done"),
}


def store_a_run(box: Sandbox, stories: int, work: str) -> None:
    box.commit()
    box.sh(f"for n in $(seq {stories}); do {work}; git add -A; git commit -qm $n; done")
    run = run_of(ids=[str(n) for n in range(stories)])
    run.status, run.root = "complete", str(box.project)
    for step, sha in zip(run.plan.steps, box.sh("git rev-list HEAD").split(), strict=False):
        run.steps[step.id].status = "passed"
        run.steps[step.id].result.commits = [Commit(sha, "")]
        said = events.turn_ended(step.id, "Done. " * 100, [])
        run.events += [events.turn_began(step.id, "", "", []), said, events.passed(step.id, "", [])]
    RunHandle(Records(locate(box.project)), run).take_over()


def seconds_for(box: Sandbox, *words: object) -> float:
    before = sum(os.times()[2:4])  # Of child processes, in user and system mode.
    box.cli(*words).check_returncode()
    return sum(os.times()[2:4]) - before


def main() -> None:
    for label, (stories, work) in JOBS.items():
        with scratch() as session, chromium() as page:
            box, file = session.box, session.box.home / "report.html"
            store_a_run(box, stories, work)
            markdown = seconds_for(box, "report", "r1")
            html = seconds_for(box, "report", "r1", "--html", file)
            page.goto(file.as_uri())
            page.screenshot()  # So that it has been laid out and painted.
            tools = page.context.new_cdp_session(page)
            tools.send("Performance.enable")
            metrics = tools.send("Performance.getMetrics")["metrics"]
            opening = next(each["value"] for each in metrics if each["name"] == "ProcessTime")
            size = file.stat().st_size / 1e6
            print(
                f"| {label} | {markdown:.1f} s | {html:.1f} s | {opening:.1f} s | {size:.1f} MB |"
            )


if __name__ == "__main__":
    main()
