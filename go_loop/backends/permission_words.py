"""Telling the person and the agent what is allowed, and why something was denied."""

import re
import shlex

from go_loop.backends import curl_rules
from go_loop.backends.permissions import NEED_NO_RULE, PUSH, Rules, covers, simple_commands
from go_loop.engine.run import Run, ShownPermissions
from go_loop.engine.text import joined

_ANYTHING = "anything, since the rules were lifted"
_HOW_TO_CURL = "one address, after all options, and no proxy"


def _short(rule: str) -> str:
    return re.sub(r"^Bash\((.*?)(?: \*)?\)$", r"\1", rule)


def allowed(rules: Rules) -> list[str]:
    """One item for each thing that is allowed, and not denied again as a whole."""
    in_a_folder = tuple(f"{folder}/" for folder in rules.tool_folders)
    items = [_short(rule) for rule in rules.allow if rule not in rules.deny]
    items = [item for item in items if not item.startswith(in_a_folder)]
    items += [f"{folder}/*" for folder in rules.tool_folders]
    if "Bash(curl *)" not in rules.deny:
        items += [f"curl http://{host}" for host in rules.curl_hosts]
    return items


def denied(rules: Rules) -> list[str]:
    return [_short(rule) for rule in rules.deny]


def in_words(run: Run, rules: Rules) -> str:
    if run.settings.yolo:
        return "--yolo: all permission guards are off. The agent can do whatever you can."
    mode = run.settings.permission_mode
    edits = f"what permission mode {mode} allows" if mode else "edits in the project"
    return f"Allowed: {', '.join([edits, *allowed(rules)])}\nDenied: {', '.join(denied(rules))}"


def changes_in_words(before: ShownPermissions, now: ShownPermissions) -> str:
    changes = {
        "Now allowed": _added(before.allowed, now.allowed),
        "No longer allowed": _added(now.allowed, before.allowed),
        "Now denied": _added(before.denied, now.denied),
        "No longer denied": _added(now.denied, before.denied),
    }
    lines = [f"{heading}: {', '.join(items)}" for heading, items in changes.items() if items]
    return "\n".join(lines) or "Permissions: as before."


def _added(before: list[str], now: list[str]) -> list[str]:
    return [item for item in now if item not in before]


def newly_allowed(run: Run, now: ShownPermissions) -> list[str]:
    """What resumes have added. The agent's notes may still say that it is denied."""
    before = run.permissions
    if not before.setting:
        return []
    if run.settings.yolo:
        return [_ANYTHING]
    return [*before.newly_allowed, *_added(before.allowed, now.allowed)]


def for_agent(run: Run, rules: Rules) -> str:
    items = allowed(rules)
    holding = [_ANYTHING] if run.settings.yolo else items
    news = [item for item in holding if item in run.permissions.newly_allowed]
    newly = ""
    if news:
        heading = "Newly allowed since the run was resumed, even if it was denied before"
        newly = f"{heading}: {'; '.join(news)}."
    if run.settings.yolo:
        return newly
    has_curl = any(f"curl http://{host}" in items for host in rules.curl_hosts)
    return joined(
        "\n",
        "Nobody can answer a permission prompt, so whatever needs one is denied. Besides reading "
        f"and editing the project, these are allowed, with arguments: {_by_program(items)}.",
        f"curl may use any port and path, with {_HOW_TO_CURL}." if has_curl else "",
        "Write commands plainly, since one with a shell variable may be denied. The person's own "
        "settings may deny more. Do not get around a rule: if the work needs more than this, say "
        "that you are blocked.",
        newly,
    )


def _by_program(items: list[str]) -> str:
    """`git add` and `git commit` become `git add|commit`."""
    groups: dict[str, list[str]] = {}
    for item in items:
        words = item.split(" ")
        if len(words) == 2 and re.fullmatch(r"[\w-]+", words[1]):
            groups.setdefault(f"{words[0]} ", []).append(words[1])
        else:
            groups[item] = []
    return "; ".join(start + "|".join(endings) for start, endings in groups.items())


def denial_in_words(tool: str, arguments: dict[str, object], rules: Rules, cause: str = "") -> str:
    """What Claude Code denied, and the flag that would allow it unless there is another `cause`."""
    command = str(arguments.get("command", ""))
    if tool != "Bash":
        advice = cause or f"--allow {shlex.quote(tool)}"
        return f"{tool} {arguments.get('file_path', '')} ({advice})"
    if not cause and re.search(r"[$`]", re.sub(r"'[^']*'", "", command)):
        cause = "Claude Code asks about a shell variable or substitution, whatever is allowed"
    if not cause and "Bash" in rules.allow:
        cause = "Claude Code asks about this form whatever is allowed"
    return denied_command_in_words(command, rules, cause)


def denied_command_in_words(command: str, rules: Rules, cause: str = "") -> str:
    """`cause` is the program's own reason, for which no flag would help."""
    parts = simple_commands(command)
    shown = f"`{command[:200]}`"
    if any(covers(rule, part) for rule in rules.deny if rule != PUSH for part in parts):
        return f"{shown} (on the denied list, which only --yolo lifts)"
    if cause:
        return f"{shown} ({cause})"
    if any(covers(rule, part) for rule in curl_rules.denying(rules.curl_hosts) for part in parts):
        return f"{shown} (curl may have {_HOW_TO_CURL}; or --allow 'Bash(curl *)')"
    allowing = rules.all_allowing()
    # Claude Code cannot read a rule with unpaired brackets.
    lacking = [part for part in parts if not re.search(r"[()]", part)]
    lacking = [part for part in lacking if not any(covers(rule, part) for rule in allowing)]
    lacking = [part for part in lacking if part.split()[0] not in NEED_NO_RULE] or lacking
    wanted = dict.fromkeys(f"Bash({' '.join(part.split()[:2])} *)" for part in lacking[:3])
    flags = " ".join(f"--allow {shlex.quote(rule)}" for rule in wanted or ["Bash"])
    return f"{shown} ({flags})"
