"""A goal file as a plan and a budget."""

import math
import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from go_loop.engine.errors import Refusal
from go_loop.engine.plan import Criterion, Plan, Step
from go_loop.plans.files import errors_naming
from go_loop.plans.limits import refuse_oversized_values
from go_loop.plans.source import PlanSource, Reading
from go_loop.store.config import read_toml, refuse_unknown

_BUDGET = {"max_rounds": "max_iterations", "max_minutes": "max_minutes", "max_usd": "max_usd"}
# For each kind, the fields that it must have and those that it may have.
_KINDS: dict[str, tuple[list[str], list[str]]] = {
    "shell_exit_zero": (["cmd"], []),
    "file_exists": (["path"], ["min_bytes"]),
    "tests_pass": ([], ["cmd"]),
    "http_ok": (["url"], ["status", "contains"]),
    "telemetry_reports": (["broker", "topic", "within_seconds"], ["contains"]),
}
_FORMS = {
    "url": (r"(?i)https?://[^\s/]\S*", "an address that starts with http:// or https://"),
    "broker": (
        r"(?i)(mqtts?://)?([\w.-]+|\[[0-9a-f:]+\])(:\d{1,5})?/?",
        "host, host:port, mqtt://host:port or mqtts://host:port",
    ),
    "topic": (
        r"(([^/#+]*|\+)/)*([^/#+]*|[#+])",
        "an MQTT topic, with + only as a whole level and # only as the last",
    ),
}


@dataclass
class Goal(PlanSource):
    path: str

    def read(self) -> Reading:
        return Reading(read_goal(Path(self.path)))


def read_goal(path: Path) -> Plan:
    goal = read_toml(path)
    with errors_naming(path):
        refuse_oversized_values(goal)
    refuse_unknown(goal, ("id", "description", "budget", "success_criteria"), "key", path)
    goal = {"id": path.stem, **goal}
    _check_fields(goal, ["id", "description"], [], str(path))
    name, description = goal["id"].strip(), goal["description"].strip()
    title = description.splitlines()[0].strip()
    return Plan(
        mode="goal",
        name=name,
        title=title,
        steps=[Step(name, title, description)],
        path=os.path.abspath(path),
        criteria=_criteria(goal.get("success_criteria", []), path),
        budget=_budget(goal.get("budget", {}), path),
    )


def _budget(table: Any, path: Path) -> dict[str, float]:
    if not isinstance(table, dict):
        raise Refusal(f"{path}: budget must be a table. Write [budget] above its keys.")
    where = f"{path}, [budget]"
    refuse_unknown(table, _BUDGET, "key", where)
    _check_fields(table, [], list(_BUDGET), where)
    return {_BUDGET[key]: value for key, value in table.items()}


def _criteria(tables: Any, path: Path) -> list[Criterion]:
    if not (tables and isinstance(tables, list) and all(isinstance(t, dict) for t in tables)):
        raise Refusal(
            f"{path} has no success_criteria, so nothing could show that the goal is met."
            " Add one or more tables headed [[success_criteria]], in double brackets."
        )
    return [_criterion(table, f"{path}, criterion {n}") for n, table in enumerate(tables, 1)]


def _criterion(table: dict[str, Any], where: str) -> Criterion:
    _check_fields(table, ["kind"], [], where)
    refuse_unknown([table["kind"]], _KINDS, "kind", where)
    required, optional = _KINDS[table["kind"]]
    where += f" ({table['kind']})"
    refuse_unknown(table, ["kind", *required, *optional], "key", where)
    _check_fields(table, required, optional, where)
    return Criterion(**table)


def _check_fields(
    table: dict[str, Any], required: list[str], optional: list[str], where: str
) -> None:
    for key in required:
        if key not in table:
            raise Refusal(f"{where}: {key} is missing. Add it.")
    for key in required + optional:
        if key in table and (wanted := _wanted(key, table[key])):
            raise Refusal(f"{where}: {key} is {table[key]!r:.80}. It must be {wanted}.")


def _wanted(key: str, value: Any) -> str:
    """What this key takes, in words, or "" if the value is that."""
    whole = type(value) is int
    if key in ("max_minutes", "max_usd", "within_seconds"):
        good = (whole and 0 < value < 2**63) or (type(value) is float and 0 < value < math.inf)
        return "" if good else "a number above 0, without quotes"
    if key in ("max_rounds", "min_bytes"):
        least = 1 if key == "max_rounds" else 0
        return "" if whole and value >= least else f"a whole number from {least}, without quotes"
    if key == "status":
        return "" if whole and 200 <= value <= 599 else "an HTTP status from 200 to 599"
    if not isinstance(value, str) or not value.strip() or "\0" in value:
        return "text in quotes, and not empty"
    if key in _FORMS and not re.fullmatch(_FORMS[key][0], value):
        return _FORMS[key][1]
    return ""
