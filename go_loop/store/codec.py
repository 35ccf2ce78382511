"""Dataclasses to versioned JSON files and back."""

import json
import sys
from contextlib import suppress
from dataclasses import Field, fields, is_dataclass
from functools import cache, reduce
from operator import getitem
from pathlib import Path
from types import UnionType
from typing import Any, TypeVar

from go_loop.engine.errors import Refusal
from go_loop.engine.progress import Group
from go_loop.store.files import FORMAT_VERSION

T = TypeVar("T")
Route = tuple[str | int, ...]
Unknown = tuple[Route, str, object]  # A field that a later version wrote: where, name and value.


@cache
def stored_fields(kind: Any) -> dict[str, tuple[Field[Any] | None, Field[Any]]]:
    """Each field by its name in the file, with the group that holds it, if one does."""
    found: dict[str, tuple[Field[Any] | None, Field[Any]]] = {}
    for field in fields(kind):
        if field.type in Group.__subclasses__():
            group: Any = field.type
            found |= {name: (field, inner) for name, (_, inner) in stored_fields(group).items()}
        else:
            found[field.metadata.get("stored_as", field.name)] = None, field
    return found


def encode(record: object) -> str:
    text = json.dumps({"version": FORMAT_VERSION, **_as_data(record)}, default=_as_data)
    if unknown := getattr(record, "_unknown_fields", None):
        return json.dumps(_put_back(json.loads(text), unknown))
    return text


def _as_data(record: object) -> dict[str, object]:
    """Without the fields that are still empty, since most stories have seen no work."""
    data = {}
    kind: Any = type(record)
    for name, (group, field) in stored_fields(kind).items():
        value = getattr(getattr(record, group.name) if group else record, field.name)
        if value or not (value == field.default or field.default_factory in (list, dict)):
            data[name] = value
    return data


def decode(kind: type[T], path: Path) -> T:
    try:
        data = json.loads(path.read_bytes())
        if data.pop("version") > FORMAT_VERSION:
            raise Refusal(f"{path} was written by a newer go-loop. Update go-loop to open it.")
        unknown: list[Unknown] = []
        record: T = _build(kind, data, (), unknown)
        if unknown:
            vars(record)["_unknown_fields"] = unknown
    except (ValueError, TypeError, KeyError, AttributeError) as error:
        raise Refusal(f"{path} is damaged ({error}). It is kept as it is.") from error
    return record


def _build(kind: Any, value: Any, route: Route, unknown: list[Unknown]) -> Any:
    if isinstance(kind, UnionType) and value is not None:
        kind = kind.__args__[0]
    if is_dataclass(kind):
        return _build_record(kind, value, route, unknown)
    if isinstance(value, str):
        return sys.intern(value)  # Thousands of stories repeat the same few words.
    if isinstance(value, list | dict) and kind is not object:
        # In place, so that a large run is never in memory twice.
        for key in value if isinstance(value, dict) else range(len(value)):
            value[key] = _build(kind.__args__[-1], value[key], (*route, key), unknown)
    return value


def _build_record(kind: Any, data: dict[str, Any], route: Route, unknown: list[Unknown]) -> Any:
    values: dict[str, Any] = {}
    known = stored_fields(kind)
    for name, item in data.items():
        if name not in known:
            unknown.append((route, name, item))
            continue
        group, field = known[name]
        value = _build(field.type, item, (*route, name), unknown)
        if group and callable(group.default_factory):
            if group.name not in values:
                values[group.name] = group.default_factory()
            setattr(values[group.name], field.name, value)
        else:
            values[field.name] = value
    return kind(**values)


def _put_back(data: Any, unknown: list[Unknown]) -> Any:
    for route, name, value in unknown:
        with suppress(LookupError):  # What held it may be gone by now.
            reduce(getitem, route, data)[name] = value
    return data
