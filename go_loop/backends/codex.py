"""OpenAI's Codex, started as `codex exec`. Its sandbox stands in for the run's rules."""

import json
import math
import os
import re
import shlex
import tempfile
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path
from typing import Any

from go_loop.backends.backend import Backend, Outcome, crashed, refuse_permission_mode
from go_loop.backends.codex_denials import denied_paths
from go_loop.backends.codex_session import earlier_final_messages
from go_loop.backends.fields import amount, table, tables
from go_loop.backends.permission_words import in_words
from go_loop.backends.permissions import Rules
from go_loop.backends.profile import Profile
from go_loop.backends.program import EXIT_SECONDS, Program
from go_loop.engine.errors import Refusal
from go_loop.engine.run import Run, Usage
from go_loop.engine.settings import Settings
from go_loop.engine.turn import MOST_CAUSE_CHARACTERS, Failure, Turn
from go_loop.git import signing
from go_loop.store.files import json_lines, write_atomic
from go_loop.store.place import locate
from go_loop.system.child import Job, run_with_input

CODEX = Program("codex", "@openai/codex", oldest=(0, 177))

# Each of these would act outside the sandbox.
_NO_WAY_OUT = {
    "approval_policy": "never",
    "web_search": "disabled",
    "features.apps": False,
    "features.plugins": False,
}
# The work under review must not instruct its reviewer through AGENTS.md, a hook or a skill.
_UNINFLUENCED = {
    "project_doc_max_bytes": 0,
    "features.hooks": False,
    "skills.include_instructions": False,
    "features.skip_host_skill_discovery": True,
}

# Codex reports an API error only as a sentence.
_NEEDS_A_LOGIN = re.compile(r"status:? 40[13]\b|sign in again|Missing environment variable")
_NEEDS_MONEY = re.compile(r"status:? 402\b|Quota exceeded|out of credits|spend cap|To use Codex")
_BUSY = re.compile(r"status:? (408|429|5\d\d)\b|(usage|rate) limit|high demand|at capacity", re.I)
_REFUSED = re.compile(r"Incomplete response|content_filter|Invalid prompt|ran out of room")
_UNREACHABLE = re.compile(r"Connection failed|stream disconnected|request timed out")
_RESET = re.compile(r"again at (?:(\w{3} \d\d?)\w\w, (\d{4}) )?(\d\d?:\d\d [AP]M)")
_SANDBOX_SAID_NO = re.compile(r"Read-only file system|Operation not permitted|not resolve host")


class Codex(Backend):
    def check_installed(self) -> None:
        CODEX.supported_version()

    def check_settings(self, settings: Settings) -> None:
        refuse_permission_mode(settings)
        self.check_review_settings(settings)

    def check_review_settings(self, settings: Settings) -> None:
        if settings.max_usd:
            raise Refusal(
                "Codex reports no cost, so --max-usd cannot be enforced. Use --max-minutes."
            )

    def check_effort(self, effort: str, model: str, folder: Path) -> None:
        """Codex sends any level as it is, so the API decides."""

    def check_permissions(self, settings: Settings, profile: Profile, folder: Path) -> None:
        if settings.allow:
            raise Refusal(
                f"Codex has a sandbox and takes no rules, so --allow {settings.allow[0]!r} "
                "cannot be enforced. Drop it, or use another --agent."
            )
        if settings.profile != "auto" and (profile.allow or profile.deny or profile.tools):
            raise Refusal(
                f"Codex has a sandbox and takes no rules, so --profile {settings.profile} "
                "cannot be enforced. Drop it, or use another --agent."
            )
        try:
            CODEX.output("sandbox", *_flags(_sandbox(_access(folder))), "--", "true", folder=folder)
        except Refusal as refusal:
            raise Refusal(
                f"Codex's sandbox does not start here. Mend that, or use another --agent. {refusal}"
            ) from refusal

    def check_can_commit(self, folder: Path) -> None:
        if not signing.signs_commits(folder):
            return
        with tempfile.TemporaryDirectory(prefix="go-loop-") as scratch:
            sandbox = _sandbox({scratch: "write", **denied_paths(folder)})
            trial = signing.trial_command(folder, Path(scratch))
            try:
                CODEX.output("sandbox", *_flags(sandbox), "--", *trial, folder=folder)
            except Refusal as refusal:
                raise Refusal(
                    "Your commits are signed (commit.gpgsign), and signing fails in Codex's "
                    "sandbox, so it could commit no story. Run `git config commit.gpgsign false` "
                    f"in this repository, or use another --agent. {refusal}"
                ) from refusal

    def describe(self, run: Run, rules: Rules) -> str:
        if run.settings.yolo:
            return in_words(run, rules)
        text = (
            "Agent: Codex, in its sandbox. It reports tokens, but no cost.\n"
            "Allowed: any command, even `git reset --hard`; reading any file; writing in the "
            "project, its git folder and a temporary folder\n"
            "Denied: the network and writing elsewhere, and so git push and installing packages"
        )
        if not locate(Path(rules.tree)).git_dir:
            text += "\nCodex cannot run `git init`. If the work needs commits, run it yourself."
        return text

    def guidance(self, run: Run) -> str:
        if run.settings.yolo:
            return ""
        return (
            "Your commands have no network, and can write only in the project and in $TMPDIR, so "
            "point any cache there. You can commit. The checks run outside this sandbox."
        )

    def take_turn(self, job: Job, run: Run, rules: Rules) -> Outcome:
        if run.settings.yolo:
            return _run(job, ["--dangerously-bypass-approvals-and-sandbox"])
        return _run_in_sandbox(job, _access(Path(rules.tree)), {})

    def ask(self, job: Job) -> Outcome:
        return _run_in_sandbox(job, {}, _uninfluenced(job.folder))

    def review(self, job: Job, schema: dict[str, object]) -> Outcome:
        path = Path(f"{job.logs}.schema.json")
        write_atomic(path, json.dumps(_all_required(schema)))
        return _run_in_sandbox(job, {}, _uninfluenced(job.folder), f"--output-schema={path}")


def _uninfluenced(folder: Path) -> dict[str, object]:
    """In a project that the person trusts, Codex would obey `.codex/config.toml`."""
    place = locate(folder)
    folders = [folder.resolve(), place.root]
    if place.common_dir:  # A worktree is trusted if its main working tree is.
        folders.append(place.common_dir.parent)
    distrusted = {str(each): {"trust_level": "untrusted"} for each in folders}
    return _UNINFLUENCED | {"projects": distrusted}


def _all_required(schema: object) -> object:
    """Codex's API takes no schema with an optional field."""
    if not isinstance(schema, dict):
        return schema
    strict = {key: _all_required(value) for key, value in schema.items()}
    if "required" in schema:
        strict["required"] = list(schema["properties"])
    return strict


def _access(folder: Path) -> dict[str, str]:
    """The paths that a commit needs.

    Git's hooks and config act outside the sandbox, so they stay read-only.
    """
    place = locate(folder)
    access = {place.root: "write", place.store: "read"}
    if place.git_dir and place.common_dir:
        access |= dict.fromkeys([place.common_dir, place.git_dir.resolve()], "write")
        access |= dict.fromkeys([place.common_dir / "hooks", place.common_dir / "config"], "read")
    return {str(path): mode for path, mode in access.items()}


def _sandbox(access: Mapping[str, object]) -> dict[str, object]:
    # The name is random, since Codex would merge in a config file's profile of the same name.
    name = f"go-loop-{os.urandom(4).hex()}"
    profile = {"filesystem": {":root": "read", **access}, "network": {"enabled": False}}
    return {"default_permissions": name, f"permissions.{name}": profile}


def _flags(config: Mapping[str, object]) -> list[str]:
    return [f"--config={key}={_as_toml(value)}" for key, value in config.items()]


def _as_toml(value: object) -> str:
    if isinstance(value, dict):
        pairs = (f"{_as_toml(key)}={_as_toml(item)}" for key, item in value.items())
        return "{" + ",".join(pairs) + "}"
    return json.dumps(value, ensure_ascii=False)


def _run_in_sandbox(
    job: Job, access: dict[str, str], config: dict[str, object], *flags: str
) -> Outcome:
    config = config | _NO_WAY_OUT
    try:
        servers = CODEX.output("mcp", "list", "--json", *_flags(config), folder=job.folder)
        no_servers = {server["name"]: {"enabled": False} for server in json.loads(servers)}
        denied = denied_paths(job.folder)
    except (Refusal, ValueError) as error:
        return crashed(str(error))
    # Not all of /tmp, which may hold a remote or another worker's tree.
    with tempfile.TemporaryDirectory(prefix="go-loop-", ignore_cleanup_errors=True) as scratch:
        # The person's rules files must load, for what they forbid. What they allow, Codex would run
        # outside the sandbox, unless the profile denies some path.
        closed = Path(scratch, ".closed")
        closed.mkdir()
        paths = {**access, scratch: "write", str(closed): "deny", **denied}
        config |= _sandbox(paths) | {"mcp_servers": no_servers}
        return _run(replace(job, env=job.env | {"TMPDIR": scratch}), [*flags, *_flags(config)])


def _run(job: Job, flags: list[str]) -> Outcome:
    # Not --ephemeral: a subagent that forks the context reads it from the saved session.
    argv = [CODEX.path(), "exec", "--json", "--skip-git-repo-check", *flags]
    # go-loop does the waiting itself, so that it can tell the person.
    argv += _flags({"features.unbounded_connection_retries": False})
    if job.model:
        argv.append(f"--model={job.model}")
    if job.effort:
        argv += _flags({"model_reasoning_effort": job.effort})
    stream = Stream(job.on_tool)
    reply = run_with_input([*argv, "-"], job, stream.read, stream.is_over)
    outcome = Outcome(Turn(denied=stream.denied), Usage(tokens=stream.tokens))
    if stream.has_completed:
        earlier = earlier_final_messages(stream.thread_id)
        outcome.turn = Turn(stream.text, bool(stream.tool_calls), stream.denied, earlier=earlier)
    elif reply.exit_status is None and not stream.error:
        outcome.overdue = True
    else:
        failure = api_failure(stream.error)
        failure = failure or Failure("crash", reply.failure(stream.error or reply.errors))
        failure = failure._replace(after_work=stream.has_replied)
        outcome.turn = Turn(denied=stream.denied, failure=failure)
    return outcome


def api_failure(message: str) -> Failure | None:
    cause = f"Codex: {message[:MOST_CAUSE_CHARACTERS]}"
    if _NEEDS_A_LOGIN.search(message):
        return Failure("needs_person", f"{cause} Log in with `codex login`, then resume.")
    if _NEEDS_MONEY.search(message):
        return Failure("needs_person", cause)
    if _BUSY.search(message):
        return Failure("outage", cause, resets_at=_resets_at(message))
    if _REFUSED.search(message):  # Before the next, since Codex calls some of these disconnected.
        return Failure("refused", cause)
    if _UNREACHABLE.search(message):
        return Failure("outage", cause, had_answer=False)
    return None


def _resets_at(message: str) -> float:
    """Codex gives the local time without its seconds, and the day only if that is not today."""
    if found := _RESET.search(message):
        day = f"{found[1]} {found[2]}" if found[1] else f"{datetime.now():%b %d %Y}"
        with suppress(ValueError):
            return datetime.strptime(f"{day} {found[3]}", "%b %d %Y %I:%M %p").timestamp() + 60
    return 0


@dataclass
class Stream:
    on_tool: Callable[[object, object, int], None]
    thread_id: str = ""
    text: str = ""
    error: str = ""
    tokens: int = 0
    has_replied: bool = False
    has_completed: bool = False
    tool_calls: set[str] = field(default_factory=set)
    denied: list[str] = field(default_factory=list)
    _over_at: float = math.inf

    def is_over(self) -> bool:
        return time.monotonic() > self._over_at

    def read(self, line: bytes) -> None:
        for event in json_lines(line):
            if event.get("type") in ("turn.completed", "turn.failed"):
                self._over_at = time.monotonic() + EXIT_SECONDS
            if event.get("type") == "thread.started":
                self.thread_id = str(event.get("thread_id"))
            elif event.get("type") == "turn.completed":
                usage = table(event.get("usage"))
                used = amount(usage.get("input_tokens")) + amount(usage.get("output_tokens"))
                self.tokens = int(used - amount(usage.get("cached_input_tokens")))
                self.has_completed = True
            elif event.get("type") == "turn.failed":
                self.error = str(table(event.get("error")).get("message", ""))
            else:
                self._read_item(table(event.get("item")))

    def _read_item(self, item: dict[str, Any]) -> None:
        if item and item.get("type") != "error":  # An item of that type is Codex's own warning.
            self.has_replied = True
        if item.get("type") == "agent_message":
            self.text = str(item.get("text", ""))
        elif item.get("type") == "command_execution":
            command = _without_shell(str(item.get("command", "")))
            self._announce(item, "Bash", {"command": command})
            if item.get("exit_code") and _SANDBOX_SAID_NO.search(
                f"{item.get('aggregated_output')}"
            ):
                self.denied.append(f"`{command[:200]}` (by the sandbox, which only --yolo lifts)")
        elif item.get("type") == "file_change":
            paths = (str(change.get("path")) for change in tables(item.get("changes")))
            self._announce(item, "Edit", {"file_path": " ".join(paths)})
        elif item.get("type") in ("mcp_tool_call", "collab_tool_call", "web_search"):
            self._announce(item, item.get("tool") or item["type"], item.get("arguments"))

    def _announce(self, item: dict[str, Any], name: str, arguments: object) -> None:
        """Report a tool call once, though Codex sends it both when it starts and when it ends."""
        if (key := str(item.get("id"))) not in self.tool_calls:
            self.tool_calls.add(key)
            self.on_tool(name, arguments, self.tokens)


def _without_shell(command: str) -> str:
    with suppress(ValueError):
        _, flag, script = shlex.split(command)
        if flag in ("-c", "-lc"):
            return script
    return command
