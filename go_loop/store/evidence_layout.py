"""How a step's evidence is stored: each source's details under its name, and a list of the rest."""

from collections.abc import Collection
from typing import Any

from go_loop.engine.evidence import Evidence
from go_loop.engine.text import some


def lay_out(step: dict[str, Any], taken: Collection[str]) -> None:
    """Change a step's data to the form in the file."""
    evidence: list[Evidence] = step.pop("evidence", [])
    for each in evidence:
        if each.source in taken or each.source in step:
            raise TypeError(f"The evidence source {each.source} has the name of a stored field.")
        step[each.source] = each.as_data()
        row = {"source": each.source, "label": each.label, "words": each.words}
        step.setdefault("evidence", []).append(row | {"problem": each.problem})


def put_together(step: dict[str, Any]) -> None:
    """The reverse."""
    if "evidence" not in step and ("proof" in step or "criteria_review" in step):
        step["evidence"] = _list_for_older_record(step)
    for row in step.get("evidence", ()):
        row["details"] = step.pop(row["source"])
        if "findings" in row["details"]:
            row["judges_criteria"] = True
            row["verdicts"] = row["details"].pop("findings")


def _list_for_older_record(step: dict[str, Any]) -> list[dict[str, Any]]:
    """Before the list was stored, there were two sources, and their empty fields were left out."""
    rows = []
    if "proof" in step:
        proof: dict[str, Any] = {
            "proven": False,
            "reason": "",
            "how": "",
            "tests": [],
            "seconds": 0,
        }
        proof |= step["proof"]
        step["proof"] = proof
        rows.append({"source": "proof", "words": proof["reason"]})
        if proof["proven"]:
            words = f"These fail on the old code and pass now: {some(proof['tests'], 5)}."
            rows[-1] |= {"label": "proven", "words": words}
    if "criteria_review" in step:
        review = {"work": "", "findings": [], "problem": ""} | step["criteria_review"]
        step["criteria_review"] = review
        problem = review["problem"] and f"No review: {review['problem']}"
        rows.append({"source": "criteria_review", "problem": problem})
        if {finding["verdict"] for finding in review["findings"]} == {"met"}:
            words = "A reviewer read the change and found every criterion met."
            rows[-1] |= {"label": "reviewed", "words": words}
    return rows
