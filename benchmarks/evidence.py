"""What gathering evidence adds to a run."""

import json
import time

from benchmarks.measure import scratch
from tests.support import project

REVIEW_SECONDS = 8
RUNS_IN_A_PROOF = 4  # For a story that changes no function.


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


def seconds_with_a_slow_proof(review: str) -> tuple[float, float]:
    """One story whose proof is as slow as its review: the time of the run, and of the proof."""
    with scratch() as session:
        box = session.box
        box.configure('final_review = "never"')
        project.make_tested(box)
        answer = json.dumps(project.verdict(("met", "app.py:1")))
        box.program("reviewer", f"#!/bin/sh\nsleep {REVIEW_SECONDS}\necho '{answer}'\n")
        pause = f"__import__('time').sleep({REVIEW_SECONDS / RUNS_IN_A_PROOF})"
        test = project.add_test(1, f"{pause} or app.N1", 1)
        agent = project.agent(box, f"echo N1 = 1 >>app.py && {test} && {project.claim(1)}")
        start = time.perf_counter()
        result = box.cli("run", project.PRD, *agent, "--review", review, "--review-cmd", "reviewer")
        seconds = time.perf_counter() - start
        story = box.status()["stories"][0]
        labels = ["proven"] if review == "never" else ["proven", "reviewed"]
        assert story["evidence"] == labels, result.stdout
        return seconds, story["proof"]["seconds"]


def review_beside_proof() -> None:
    alone, proof = seconds_with_a_slow_proof("never")
    reviewed, _ = seconds_with_a_slow_proof("auto")
    share = (reviewed - alone) / REVIEW_SECONDS
    print(
        f"A story with a proof of {proof:.1f} s: {alone:.1f} s, and {reviewed:.1f} s with a review "
        f"of {REVIEW_SECONDS} s, which adds {share:.0%} of its own time (target: at most 30%)"
    )


if __name__ == "__main__":
    review_beside_proof()
    without = seconds_beside_node_modules(0)
    beside = seconds_beside_node_modules(1000)
    print(
        f"8 proven stories: {without:.1f} s, and {beside:.1f} s beside 30,000 files in "
        f"node_modules, {beside / without:.2f} times as long"
    )
