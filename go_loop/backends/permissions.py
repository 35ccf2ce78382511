"""What an unattended agent may do. Nobody can answer a prompt, so whatever needs one is denied."""

import re
import shlex
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from go_loop.backends.profile import BUILT_IN, Profile, read_profile
from go_loop.engine.paths import log_path, moved
from go_loop.engine.run import Run
from go_loop.testing.discovery import package_managers

_PUSH = "Bash(git push *)"
NEED_NO_RULE = (
    "cat",
    "cd",
    "cut",
    "echo",
    "grep",
    "head",
    "ls",
    "sort",
    "tail",
    "true",
    "uniq",
    "wc",
)


@dataclass
class Rules:
    tree: str  # Where the agent may edit files.
    allow: list[str]
    deny: list[str]
    tools: list[str]  # Those of the allow rules that are for the project's build tools.


def _simple_commands(command: str) -> list[str]:
    """Split `a && b`, since Claude Code wants a rule for each part.

    It cannot read a rule with unpaired brackets, so any part with a bracket is left out.
    """
    parts = re.findall(r"""(?:"[^"]*"|'[^']*'|>&|[^&|;\n])+""", command)
    return [part.strip() for part in parts if part.strip() and not re.search(r"[()]", part)]


def other_forms(rules: list[str]) -> list[str]:
    """Rules for forms such as `mvn -q test` and `gradle :app:test`, given the plain ones."""
    found = (re.fullmatch(r"Bash\((?!git )(\S+) (\w[\w:-]*) \*\)", rule) for rule in rules)
    return [
        f"Bash({match[1]} {before}{match[2]}{after})"
        for match in filter(None, found)
        for before in ("-* ", ":*:")
        for after in ("", " *")
        if before == "-* " or "gradle" in match[1]
    ]


def rules_for(run: Run, tree: str, profile: Profile, checks: list[str]) -> Rules:
    base = read_profile(BUILT_IN / "auto.toml")
    tools = base.tools | profile.tools
    found = package_managers(Path(moved(run, run.folder, tree)), Path(tree)) or list(tools)
    commands = [command for name in found for command in tools.get(name, [])]
    for_tools = [f"Bash({command} *)" for command in commands]
    commands += [part for check in checks for part in _simple_commands(check)]
    allow = [*base.allow, *profile.allow, *(f"Bash({command} *)" for command in commands)]
    if run.plan.has_stories:
        files = [moved(run, run.plan.path, tree), run.plan.spec, log_path(run), *run.plan.documents]
        outside = [Path(path) for path in files if path and not Path(path).is_relative_to(tree)]
        allow += [f"Read(/{path}/**)" if path.is_dir() else f"Read(/{path})" for path in outside]
    # A deny beats an allow, so a push that the person asked for must leave the list.
    may_push = any(rule.startswith("Bash(git push") for rule in run.settings.allow)
    deny = [rule for rule in base.deny if not (may_push and rule == _PUSH)]
    if run.settings.profile != "auto":  # That one is the base, and would deny the push again.
        deny += profile.deny
    return Rules(
        tree, list(dict.fromkeys(allow + run.settings.allow)), list(dict.fromkeys(deny)), for_tools
    )


def in_words(run: Run, rules: Rules) -> str:
    if run.settings.yolo:
        return "--yolo: all permission guards are off. The agent can do whatever you can."

    def listed(each: list[str]) -> str:
        return ", ".join(re.sub(r"^Bash\((.*?)(?: \*)?\)$", r"\1", rule) for rule in each)

    mode = run.settings.permission_mode
    edits = f"what permission mode {mode} allows" if mode else "edits in the project"
    return f"Allowed: {edits}, {listed(rules.allow)}\nDenied: {listed(rules.deny)}"


def denial_in_words(tool: str, arguments: dict[str, object], rules: Rules) -> str:
    """What was denied, and the flag that would allow it."""
    command = str(arguments.get("command", ""))
    if tool != "Bash":
        return f"{tool} {arguments.get('file_path', '')} (--allow {shlex.quote(tool)})"
    cause = ""
    if re.search(r"[$`]", re.sub(r"'[^']*'", "", command)):
        cause = "Claude Code asks about a shell variable or substitution, whatever is allowed"
    elif "Bash" in rules.allow:
        cause = "Claude Code asks about this form whatever is allowed"
    return denied_command_in_words(command, rules, cause)


def denied_command_in_words(command: str, rules: Rules, cause: str = "") -> str:
    """`cause` is the program's own reason, for which no flag would help."""
    parts = _simple_commands(command)
    if any(_covers(rule, part) for rule in rules.deny if rule != _PUSH for part in parts):
        return f"`{command[:200]}` (on the denied list, which only --yolo lifts)"
    if cause:
        return f"`{command[:200]}` ({cause})"
    lacking = [part for part in parts if not any(_covers(rule, part) for rule in rules.allow)]
    lacking = [part for part in lacking if part.split()[0] not in NEED_NO_RULE] or lacking
    wanted = dict.fromkeys(f"Bash({' '.join(part.split()[:2])} *)" for part in lacking[:3])
    flags = " ".join(f"--allow {shlex.quote(rule)}" for rule in wanted or ["Bash"])
    return f"`{command[:200]}` ({flags})"


def _covers(rule: str, command: str) -> bool:
    return fnmatchcase(f"Bash({command} )", rule) or fnmatchcase(f"Bash({command})", rule)
