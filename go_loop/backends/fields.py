"""Reading the fields of another program's JSON, where any of them may have any type."""

import math
from typing import Any


def table(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def tables(value: object) -> list[dict[str, Any]]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def amount(value: object) -> float:
    return value if isinstance(value, int | float) and 0 < value < math.inf else 0
