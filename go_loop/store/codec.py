"""Dataclasses to versioned JSON files and back. A long run does this often, so it is tuned."""

import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import MISSING, fields, is_dataclass
from functools import cache, reduce
from operator import attrgetter, getitem
from pathlib import Path
from typing import Any, TypeVar

from go_loop.engine.errors import Refusal
from go_loop.engine.progress import Group, Progress
from go_loop.store import evidence_layout
from go_loop.store.files import FORMAT_VERSION

T = TypeVar("T")
Route = tuple[str | int, ...]
Unknown = tuple[Route, str, object]  # A field that a later version wrote: where, name and value.


@cache
def stored_fields(kind: Any) -> dict[str, tuple[Any, Any]]:
    """Each field by its name in the file, with the field of the group that holds it, or None."""
    found: dict[str, tuple[Any, Any]] = {}
    new: dict[str, tuple[Any, Any]]
    for field in fields(kind):
        if field.type in Group.__subclasses__():
            group: Any = field.type
            new = {name: (field, inner) for name, (_, inner) in stored_fields(group).items()}
        else:
            new = {field.metadata.get("stored_as", field.name): (None, field)}
        if clashes := sorted(found.keys() & new.keys()):
            raise TypeError(f"Two fields of {kind.__name__} are stored as {clashes[0]}.")
        found |= new
    return found


def encode(record: object) -> str:
    data = {"version": FORMAT_VERSION, **_as_data(record)}
    text = json.dumps(data, default=_as_data, check_circular=False)
    if unknown := getattr(record, "_unknown_fields", None):
        return json.dumps(_put_back(json.loads(text), unknown))
    return text


@cache
def _writer(kind: Any) -> tuple[list[str], Callable[[object], Any], list[object]]:
    """The names of a record's fields, a function that gets all their values, and their defaults."""
    stored = stored_fields(kind)
    paths = (f"{group.name}.{f.name}" if group else f.name for group, f in stored.values())
    defaults = [
        f.default if f.default_factory is MISSING else f.default_factory()
        for _, f in stored.values()
    ]
    return list(stored), attrgetter(*paths), defaults


def _as_data(record: object) -> dict[str, object]:
    """The record as JSON data, without empty fields and untouched inner records.

    Any other default is written, so that changing it later does not change a stored run.
    """
    kind: Any = type(record)
    names, values_of, defaults = _writer(kind)
    data = {
        name: value
        for name, value, default in zip(names, values_of(record), defaults, strict=True)
        if value != default or (value and not is_dataclass(value))
    }
    if kind is Progress:
        evidence_layout.lay_out(data, taken=names)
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


def _record_in(kind: Any) -> Any:
    """The dataclass in a type such as `X`, `X | None`, `list[X]` or `dict[str, X]`, or None."""
    return next((each for each in getattr(kind, "__args__", [kind]) if is_dataclass(each)), None)


@cache
def _reader(kind: Any) -> dict[str, tuple[Any, str, Any, Any]]:
    """For each stored name: its group, its attribute, and any container and record in its type."""
    return {
        name: (group, field.name, getattr(field.type, "__origin__", None), _record_in(field.type))
        for name, (group, field) in stored_fields(kind).items()
    }


def _build(kind: Any, data: dict[str, Any], route: Route, unknown: list[Unknown]) -> Any:
    values: dict[str, Any] = {}
    known = _reader(kind)
    if kind is Progress:
        evidence_layout.put_together(data)
    for name, value in data.items():
        if name not in known:
            unknown.append((route, name, value))
            continue
        group, attribute, container, inner = known[name]
        if inner and container in (list, dict):  # In place, so a run is never in memory twice.
            for key in value if container is dict else range(len(value)):
                value[key] = _build(inner, value[key], (*route, name, key), unknown)
        elif inner and value is not None:
            value = _build(inner, value, (*route, name), unknown)
        if not group:
            values[attribute] = value
            continue
        if group.name not in values:
            values[group.name] = group.default_factory()
        setattr(values[group.name], attribute, value)
    return kind(**values)


def _put_back(data: Any, unknown: list[Unknown]) -> Any:
    for route, name, value in unknown:
        with suppress(LookupError):  # What held it may be gone by now.
            reduce(getitem, route, data)[name] = value
    return data
