"""Dataclasses to versioned JSON files and back."""

from __future__ import annotations

import json
import sys
from pathlib import Path

from go_loop.engine.errors import Refusal
from go_loop.store.files import FORMAT_VERSION

TYPE_CHECKING = False  # importing typing would cost every hook a third of a Python start
if TYPE_CHECKING:
    from typing import Any, TypeVar

    T = TypeVar("T")


def encode(record: object) -> str:
    return json.dumps({"version": FORMAT_VERSION, **_fields(record)}, default=_fields)


def _fields(record: Any) -> dict[str, object]:
    """Without those that are empty by default and still are: most stories have seen no work."""
    return {
        name: value
        for name, field in record.__dataclass_fields__.items()
        if (value := getattr(record, name)) or not _is_default(value, field)
    }


def _is_default(empty: object, field: Any) -> bool:
    return empty == field.default or field.default_factory is type(empty)


def decode(kind: type[T], path: Path) -> T:
    try:
        data = json.loads(path.read_bytes())
        if data.pop("version") > FORMAT_VERSION:
            raise Refusal(f"{path} was written by a newer go-loop. Update go-loop to open it.")
        record: T = _build(kind, data)
    except (ValueError, TypeError, KeyError, AttributeError) as error:
        raise Refusal(f"{path} is damaged ({error}). It is kept as it is.") from error
    return record


def _build(kind: Any, value: Any) -> Any:
    if fields := getattr(kind, "__dataclass_fields__", None):
        return kind(**{name: _build(fields[name].type, item) for name, item in value.items()})
    if isinstance(value, str):
        return sys.intern(value)  # thousands of stories repeat the same few words
    if isinstance(value, list | dict) and kind is not object:
        # In place, so that a large run is never in memory twice.
        for key in value if isinstance(value, dict) else range(len(value)):
            value[key] = _build(kind.__args__[-1], value[key])
    return value
