"""Settings from the config files, checked by the same rules as the flags."""

from pathlib import Path
from typing import Any

import click

from go_loop.engine.errors import Refusal
from go_loop.options.flags import LOOP_OPTIONS, RUNNER_OPTIONS
from go_loop.store.config import config_files, refuse_unknown
from go_loop.store.home import user_config

_OPTIONS = {str(option.name): option for option in (*LOOP_OPTIONS, *RUNNER_OPTIONS)}
_TABLES = ("agents", "advisor", "webhook")  # These are read by `workspaces` and `snags`.
# A repository that you cloned must not decide what runs with your rights or where data goes.
_PERSONAL = (
    "advisor",
    "webhook",
    "yolo",
    "permission_mode",
    "allow",
    "agent",
    "agent_cmd",
    "reviewer",
    "review_cmd",
    "setup",
    "sandbox_path",
    "sandbox_port",
    "no_sandbox",
    "trust_bot",
)


def checked(table: dict[str, Any], where: object) -> dict[str, Any]:
    values = {key.replace("-", "_"): value for key, value in table.items()}
    if "as" in values:  # `as` is a Python keyword, so its field has another name.
        values["workspace"] = values.pop("as")
    refuse_unknown(values, _OPTIONS, "setting", where)
    return {name: _convert(_OPTIONS[name], value, where) for name, value in values.items()}


def _convert(option: click.Option, value: Any, where: object) -> Any:
    items = value if option.multiple and isinstance(value, list) else [value]
    texts = [str(item) if isinstance(item, int | float | str) else "" for item in items]
    try:
        converted = [
            option.type.convert(text or ("?" if option.is_flag else ""), None, None)
            for text in texts
        ]
    except click.BadParameter as error:
        raise Refusal(f"{where}: {option.name} cannot be {value!r}: {error.message}") from error
    return converted if option.multiple else converted[0]


def _is_personal(key: str, value: object) -> bool:
    return key.replace("-", "_") in _PERSONAL or (key == "profile" and "custom:" in str(value))


def configured(root: Path) -> tuple[dict[str, Any], list[str]]:
    """The settings of both files, and a line for each one that was ignored."""
    values: dict[str, Any] = {}
    remarks = []
    for path, table in config_files(root):
        ignored = [key for key in table if path != user_config() and _is_personal(key, table[key])]
        remarks += [
            f"Ignored {key} in {path}: it counts only in {user_config()}." for key in ignored
        ]
        values |= checked({k: v for k, v in table.items() if k not in (*_TABLES, *ignored)}, path)
    return values, remarks
