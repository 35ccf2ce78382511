"""Reading package.json and Makefiles, which may be missing or broken."""

import json
import os
import re
from itertools import takewhile
from pathlib import Path

MAKEFILES = ("GNUmakefile", "makefile", "Makefile")
MOST_CHARACTERS = 2_000_000
_RULE = re.compile(r"(?P<targets>[\w.-][\w. -]*)::?(?![:=])(?P<needs>[^;=]*)(?:;(?P<inline>.*))?")


def package_scripts(folder: Path) -> dict[str, str]:
    scripts = package_json(folder).get("scripts")
    if not isinstance(scripts, dict):
        return {}
    return {name: text for name, text in scripts.items() if isinstance(text, str)}


def make_rule(folder: Path, target: str) -> tuple[list[str], str] | None:
    """The prerequisites and recipe of a target."""
    text = next(filter(None, (text_or_nothing(folder / name) for name in MAKEFILES)), "")
    lines = iter(text.replace("\\\n", " ").split("\n"))
    for line in lines:
        rule = _RULE.fullmatch(line)
        if rule and target in rule["targets"].split():
            recipe = takewhile(lambda line: line[:1] in ("", "\t", "#"), lines)
            return rule["needs"].split("#")[0].split(), "\n".join([rule["inline"] or "", *recipe])
    return None


def has_file(folder: Path, *names: str) -> bool:
    return any(os.path.isfile(folder / name) for name in names)


def text_or_nothing(path: Path) -> str:
    try:
        if not path.is_file():
            return ""
        with open(path, encoding="utf-8-sig", errors="replace") as file:
            return file.read(MOST_CHARACTERS)
    except (OSError, ValueError):
        return ""


def package_json(folder: Path) -> dict[str, object]:
    try:
        package = json.loads(text_or_nothing(folder / "package.json"))
    except (ValueError, RecursionError):
        return {}
    return package if isinstance(package, dict) else {}
