"""What an unattended agent may do. Nobody can answer a prompt, so whatever needs one is denied."""

import re
import shlex
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path

from go_loop.backends import curl_rules
from go_loop.backends.profile import BUILT_IN, Profile, read_profile
from go_loop.engine.paths import log_path, moved
from go_loop.engine.run import Run
from go_loop.testing.discovery import package_managers

PUSH = "Bash(git push *)"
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
    tool_folders: list[str] = field(default_factory=list)  # Any program in them is allowed.
    curl_hosts: list[str] = field(default_factory=list)

    def all_allowing(self) -> list[str]:
        """As the agent's program gets them, with each way to write a command."""
        in_folders = [f"Bash({folder}/*)" for folder in self._spelled_folders()]
        for_curl = curl_rules.allowing(self.curl_hosts)
        return [*self.allow, *_other_forms(self.tools), *in_folders, *for_curl]

    def all_denying(self) -> list[str]:
        out_of_folders = [f"Bash({folder}/../*)" for folder in self._spelled_folders()]
        for_curl = curl_rules.denying(self.curl_hosts)
        return [*self.deny, *_other_forms(self.deny), *out_of_folders, *for_curl]

    def by_path(self, denial: str) -> list[str]:
        """A denial of `twine` as it reads for `.venv/bin/twine`, which a tool folder would open.

        A program that another rule allows by its path is left alone: whoever denies `python` may
        mean that `.venv/bin/python` is to be used.
        """
        found = re.fullmatch(r"Bash\((([\w.-]+).*)\)", denial, re.DOTALL)
        if not found:
            return []
        command, program = found.groups()
        named = {re.split(r"[ :)]", rule.removeprefix("Bash("))[0] for rule in self.allow}
        if any(f"{folder}/{program}" in named for folder in self._spelled_folders()):
            return []
        return [f"Bash({folder}/{command})" for folder in self._spelled_folders()]

    def _spelled_folders(self) -> list[str]:
        starts = ["", "./"]
        if shlex.quote(self.tree) == self.tree:  # A path that needs quotes has too many spellings.
            starts.append(f"{self.tree}/")
        return [start + folder for folder in self.tool_folders for start in starts]


def covers(rule: str, command: str) -> bool:
    rule = re.sub(r":\*\)$", " *)", rule)  # An older way to write the same.
    return fnmatchcase(f"Bash({command} )", rule) or fnmatchcase(f"Bash({command})", rule)


def simple_commands(command: str) -> list[str]:
    """Split `a && b`, since Claude Code wants a rule for each part."""
    parts = re.findall(r"""(?:"[^"]*"|'[^']*'|>&|[^&|;\n])+""", command)
    return [part.strip() for part in parts if part.strip()]


def _other_forms(rules: list[str]) -> list[str]:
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
    if run.settings.profile == "auto":  # The run's copy of it may be an earlier version's.
        profile = Profile(tool_folders=base.tool_folders, curl_hosts=base.curl_hosts)
    tools = base.tools | profile.tools
    found = package_managers(Path(moved(run, run.folder, tree)), Path(tree)) or list(tools)
    commands = [command for name in found for command in tools.get(name, [])]
    for_tools = [f"Bash({command} *)" for command in commands]
    commands += _for_project_checks(run, tools)
    # Claude Code cannot read a rule with unpaired brackets.
    parts = [part for check in checks for part in simple_commands(check)]
    commands += [part for part in parts if not re.search(r"[()]", part)]
    allow = [*base.allow, *profile.allow, *(f"Bash({command} *)" for command in commands)]
    if run.plan.has_stories:
        files = [moved(run, run.plan.path, tree), run.plan.spec, log_path(run), *run.plan.documents]
        outside = [Path(path) for path in files if path and not Path(path).is_relative_to(tree)]
        allow += [f"Read(/{path}/**)" if path.is_dir() else f"Read(/{path})" for path in outside]
    # A deny beats an allow, so a push that the person asked for must leave the list.
    may_push = any(rule.startswith("Bash(git push") for rule in run.settings.allow)
    deny = [rule for rule in base.deny if not (may_push and rule == PUSH)]
    rules = Rules(
        tree,
        allow=list(dict.fromkeys(allow + run.settings.allow)),
        deny=list(dict.fromkeys(deny + profile.deny)),
        tools=for_tools,
        tool_folders=profile.tool_folders,
        curl_hosts=curl_rules.left_to_us(profile.curl_hosts, profile.allow + run.settings.allow),
    )
    rules.deny += [each for denial in profile.deny for each in rules.by_path(denial)]
    return rules


def _for_project_checks(run: Run, tools: dict[str, list[str]]) -> list[str]:
    """The lint, type and build checks, also those that fail so far: mending one may be the work.

    `ruff check` allows all of ruff, but `npm run lint` not all of npm.
    """
    managers = {
        command.split()[0] for commands in tools.values() for command in commands if command
    }
    allowed = []
    for check in run.suite.project_checks:
        program = check.command.split()[0]
        allowed.append(check.command if program in managers else program)
    return allowed
