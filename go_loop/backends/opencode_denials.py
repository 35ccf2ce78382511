"""Keeping the person's own OpenCode denials, which the rules of go-loop's agent would lift.

In OpenCode the last rule that matches wins, and an agent's rules come last.
"""

import json
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from go_loop.backends.fields import table
from go_loop.backends.permissions import Rules
from go_loop.engine.errors import Refusal
from go_loop.plans.files import errors_naming
from go_loop.plans.prd.syntax import parse
from go_loop.store.encoding import read_text
from go_loop.store.place import locate


class Rule(NamedTuple):
    tool: str
    pattern: str
    action: str

    @property
    def denies(self) -> bool:
        """The run's rules answer an `ask`, unless it guards certain files, as for `.env`."""
        guards_files = self.tool == "read" and self.pattern != "*"
        return self.action == "deny" or (self.action == "ask" and guards_files)


Layer = list[Rule]  # What one place says. It can make exceptions only to its own denials.
Patterns = dict[str, str]

_TAKE_NO_PATTERNS = ("todowrite", "question", "webfetch", "websearch", "doom_loop")
_PROJECT_FILES = (
    "opencode.json",
    "opencode.jsonc",
    ".opencode/opencode.json",
    ".opencode/opencode.jsonc",
)


def global_layers(listing: str, own_agent: str) -> list[Layer]:
    """From the output of `opencode agent list`, in which `own_agent` has no rules yet."""
    agents = {
        found[1]: found.end() for found in re.finditer(r"(?m)^(.+) \(\w+\)\s+(?=\[)", listing)
    }
    try:
        start = agents.get("build") or agents[own_agent]
        rows = json.JSONDecoder().raw_decode(listing, start)[0]
        rules = [Rule(row["permission"], row["pattern"], row["action"]) for row in rows]
    except (KeyError, TypeError, ValueError) as error:
        raise Refusal("`opencode agent list` did not show your permissions.") from error
    # A blanket `allow` was not written with `.env` in mind, so only naming a file lifts its guard.
    about_files = [rule for rule in rules if rule.tool == "read" and rule.pattern != "*"]
    return [rules, about_files]


def project_layers(folder: Path) -> list[Layer]:
    """Read here, since OpenCode rewrites these files and a reviewer must not load them.

    A worktree lacks a git-ignored one, so those of the main working tree count too.
    """
    place = locate(folder)
    inner = folder.resolve().relative_to(place.root)
    trees = [place.root]
    if place.common_dir and place.common_dir.name == ".git":
        trees.append(place.common_dir.parent)
    layers = []
    for tree in dict.fromkeys(trees):
        folders = [tree / each for each in (*reversed(inner.parents), inner)]
        files = [each / name for each in folders for name in _PROJECT_FILES]
        layers.append([rule for file in files if file.is_file() for rule in _rules_in(file)])
    return layers


def _rules_in(file: Path) -> Iterator[Rule]:
    text = read_text(file)
    with errors_naming(file):
        config = table(parse(text.strip() or "{}")[0])
    for section in (config, table(table(config.get("agent")).get("build"))):
        for tool, is_on in table(section.get("tools")).items():
            if not is_on:
                yield Rule("edit" if tool in ("write", "patch") else tool, "*", "deny")
        for tool, patterns in _as_table(section.get("permission", {})).items():
            for pattern, action in _as_table(patterns).items():
                yield Rule(tool, pattern, action)


def _as_table(value: object) -> dict[str, Any]:
    return {"*": value} if isinstance(value, str) else dict(table(value))


def with_paths(layer: Layer, ours: Rules) -> Layer:
    """Each denial of a command also holds for that command in one of the project's tool folders."""
    extended = []
    for rule in layer:
        extended.append(rule)
        if rule.tool == "bash" and rule.denies:
            for by_path in ours.by_path(f"Bash({rule.pattern})"):
                extended.append(rule._replace(pattern=by_path[len("Bash(") : -1]))
    return extended


def with_denials(ours: Mapping[str, object], layers: list[Layer]) -> dict[str, Patterns | str]:
    """Our table, allowing only what each layer allows too."""
    theirs = []
    if ours["*"] == "allow":
        theirs = [rule.tool for layer in layers for rule in layer if rule.tool not in ours]
    # A name such as `mcp_*` goes first, so that it overrides no exact one.
    tools = sorted(dict.fromkeys(["*", *theirs, *ours]), key=lambda tool: "*" not in tool)
    combined: dict[str, Patterns | str] = {}
    for tool in tools:
        patterns = _as_table(ours.get(tool, ours["*"]))
        for layer in layers:
            patterns = _narrowed(patterns, [rule for rule in layer if _covers(rule.tool, tool)])
        if tool in _TAKE_NO_PATTERNS:
            combined[tool] = "deny" if "deny" in patterns.values() else "allow"
        else:
            combined[tool] = patterns
    return combined


def _narrowed(ours: Patterns, rules: Layer) -> Patterns:
    narrowed = dict(ours)
    for rule in rules:
        if rule.denies:
            _put_last(narrowed, rule.pattern, "deny")
        elif list(narrowed.items()) != list(ours.items()):
            _make_exception(narrowed, ours, rule.pattern)
    return narrowed


def _make_exception(narrowed: Patterns, ours: Patterns, exception: str) -> None:
    """Let our own rules decide again within `exception`. In doubt, a thing stays denied."""
    for pattern, action in ours.items():
        if _covers(exception, pattern):
            _put_last(narrowed, pattern, action)
        elif _covers(pattern, exception):
            _put_last(narrowed, exception, action)
        elif action == "deny":
            _put_last(narrowed, pattern, action)


def _put_last(patterns: Patterns, pattern: str, action: str) -> None:
    patterns.pop(pattern, None)
    patterns[pattern] = action


def _covers(pattern: str, other: str) -> bool:
    """Whether all that `other` matches is matched. `ls *` also matches a plain `ls`."""
    regex = re.escape(pattern.removesuffix(" *")).replace(r"\*", ".*").replace(r"\?", "[^*]")
    if pattern.endswith(" *"):
        regex += "( .*)?"
    return bool(re.fullmatch(regex, other, re.DOTALL))


def is_denied(layers: list[Layer], tool: str, subject: str) -> bool:
    for layer in layers:
        rules = [r for r in layer if _covers(r.tool, tool) and _covers(r.pattern, subject)]
        if rules and rules[-1].denies:
            return True
    return False
