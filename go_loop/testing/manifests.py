"""Reading package.json and Makefiles, which may be missing or broken."""

import json
import re
from pathlib import Path

MAKEFILES = ("GNUmakefile", "makefile", "Makefile")


def package_scripts(folder: Path) -> dict[str, str]:
    scripts = package_json(folder).get("scripts")
    if not isinstance(scripts, dict):
        return {}
    return {name: text for name, text in scripts.items() if isinstance(text, str)}


def make_rule(folder: Path, target: str) -> tuple[list[str], str] | None:
    """The prerequisites and recipe of a target."""
    text = next(filter(None, (text_or_nothing(folder / name) for name in MAKEFILES)), "")
    rule = re.search(
        rf"^(?:[\w.-]+ +)*{re.escape(target)}(?: +[\w.-]+)* *::?(?![:=])([^;=\n]*)(?:;(.*))?$"
        r"((?:\n(?:\t.*|#.*|$))*)",
        text.replace("\\\n", " "),
        re.MULTILINE,
    )
    return (rule[1].split("#")[0].split(), (rule[2] or "") + rule[3]) if rule else None


def text_or_nothing(path: Path) -> str:
    try:
        return path.read_text("utf-8-sig", "replace") if path.is_file() else ""
    except OSError:
        return ""


def package_json(folder: Path) -> dict[str, object]:
    try:
        package = json.loads(text_or_nothing(folder / "package.json"))
    except ValueError:
        return {}
    return package if isinstance(package, dict) else {}
