"""The optional settings files, and TOML in general."""

from collections.abc import Iterable
from difflib import get_close_matches
from pathlib import Path
from typing import Any, TypeVar

import tomli

from go_loop.engine.errors import Refusal
from go_loop.store.encoding import read_text
from go_loop.store.home import user_config

T = TypeVar("T")
_IN_WORDS = {"int": "a whole number above 0", "str": "text", "list": "a list", "dict": "a table"}


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomli.loads(read_text(path))
    except (tomli.TOMLDecodeError, RecursionError) as error:
        raise Refusal(f"{path} is not valid TOML: {error}. Mend it and try again.") from error


def refuse_unknown(names: Iterable[str], known: Iterable[str], what: str, where: object) -> None:
    """Refuse the first name that is not known, and offer the nearest one that is."""
    known = sorted(known)
    for name in names:
        if name not in known:
            near = get_close_matches(name, known, n=1)
            fix = f"Did you mean {near[0]}?" if near else f"Use one of: {', '.join(known)}."
            raise Refusal(f"{where}: unknown {what} {name}. {fix}")


def from_table(kind: type[T], table: object, where: object) -> T:
    """A dataclass from a TOML table whose keys and types match its defaults."""
    if not isinstance(table, dict):
        raise Refusal(f"{where} must be a table.")
    defaults = vars(kind())
    refuse_unknown(table, defaults, "key", where)
    for key, value in table.items():
        expected = type(defaults[key])
        if type(value) is not expected or (isinstance(value, int) and value < 1):
            raise Refusal(f"{where}: {key} must be {_IN_WORDS[expected.__name__]}.")
    return kind(**table)


def config_files(root: Path) -> list[tuple[Path, dict[str, Any]]]:
    """The person's file, then the project's, which overrides it."""
    paths = (user_config(), root / ".claude/go-loop.toml")
    return [(path, read_toml(path)) for path in paths if path.is_file()]
