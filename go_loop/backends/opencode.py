"""OpenCode, started as `opencode run`, with the run's rules as an agent of its own."""

import json
import math
import os
import re
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from go_loop.backends import opencode_effort
from go_loop.backends.backend import Backend, Outcome, crashed, refuse_permission_mode
from go_loop.backends.fields import amount, table
from go_loop.backends.opencode_denials import (
    Layer,
    global_layers,
    is_denied,
    project_layers,
    with_denials,
    with_paths,
)
from go_loop.backends.permission_words import denied_command_in_words, in_words
from go_loop.backends.permissions import NEED_NO_RULE, Rules
from go_loop.backends.profile import Profile
from go_loop.backends.program import EXIT_SECONDS, QUESTION_SECONDS, Program
from go_loop.engine.errors import Refusal
from go_loop.engine.run import Run, Usage
from go_loop.engine.settings import Settings
from go_loop.engine.turn import MOST_CAUSE_CHARACTERS, Failure, Turn
from go_loop.store.files import json_lines, locked
from go_loop.store.home import home
from go_loop.system.child import Job, Reply, run_with_input
from go_loop.system.stopping import POLL_SECONDS

OPENCODE = Program("opencode", "opencode-ai", oldest=(1, 19))

_INLINE_CONFIG = "OPENCODE_CONFIG_CONTENT"
_NO_PROJECT_CONFIG = {"OPENCODE_DISABLE_PROJECT_CONFIG": "1"}
_RULE = re.compile(r"(Bash|WebFetch|WebSearch)|Bash\((.+)\)", re.DOTALL)
# Claude Code needs no rule for these.
_BASICS = [*NEED_NO_RULE, "mkdir", "pwd"]
# In OpenCode the last rule that matches wins. Subagents stay denied: they have their own rules.
_NOTHING = {"*": "deny"}
# Without `doom_loop`, three equal tool calls in one reply would end OpenCode.
_READING = _NOTHING | dict.fromkeys(["read", "grep", "glob", "list", "doom_loop"], "allow")
_OVERFLOW = "ContextOverflowError"
_REFUSED = (_OVERFLOW, "ContentFilterError", "MessageOutputLengthError")
_WHERE_THE_PROJECT_IS = (
    "The project is in {folder}, and the paths above are relative to that. Your working directory "
    "is empty, so give an absolute path to every tool, also to grep and glob."
)
_DENIED = "a rule which prevents you"


class OpenCode(Backend):
    takes_rules = True

    def check_installed(self) -> None:
        OPENCODE.supported_version()
        _inline_config()

    def check_settings(self, settings: Settings) -> None:
        refuse_permission_mode(settings)

    def check_effort(self, effort: str, model: str, folder: Path) -> None:
        opencode_effort.check_effort(OPENCODE, effort, model, folder)

    def check_permissions(self, settings: Settings, profile: Profile, folder: Path) -> None:
        sources = dict.fromkeys(profile.allow + profile.deny, f"--profile {settings.profile}")
        for rule, source in (sources | dict.fromkeys(settings.allow, "--allow")).items():
            if not _RULE.fullmatch(rule):
                raise Refusal(
                    f"OpenCode cannot honour {rule!r} from {source}. "
                    "It takes Bash, Bash(PATTERN), WebFetch and WebSearch."
                )

    def describe(self, run: Run, rules: Rules) -> str:
        if run.settings.yolo:
            return in_words(run, rules)
        return (
            "Agent: OpenCode. A command that is allowed can send its output to any file.\n"
            + in_words(run, _with_basics(rules))
        )

    def guidance(self, run: Run) -> str:
        return "" if run.settings.yolo else "To delete or rename a file, use git rm or git mv."

    def take_turn(self, job: Job, run: Run, rules: Rules) -> Outcome:
        if run.settings.yolo:
            return _run(job, {"*": "allow", "question": "deny"}, "--auto")[0]
        rules = _with_basics(rules)
        outcome, stream = _run(job, permission_table(rules), rules=rules)
        denied = [_denial_in_words(*denial, rules, stream.own_rules) for denial in stream.denials]
        return replace(outcome, turn=outcome.turn._replace(denied=denied))

    def ask(self, job: Job) -> Outcome:
        return _run(job, _NOTHING, "--pure")[0]

    def review(self, job: Job, schema: dict[str, object]) -> Outcome:
        # The work under review must not instruct its reviewer through AGENTS.md or a plugin.
        # Whatever its config, OpenCode adds an AGENTS.md below its working directory to each file
        # that is read beside it. So it works in an empty folder, which git does not see. That is
        # inside the project, since the person's rules name files from the project's top.
        prompt = f"{job.prompt}\n\n{_WHERE_THE_PROJECT_IS.format(folder=job.folder)}"
        with tempfile.TemporaryDirectory(prefix=".go-loop-review-", dir=job.folder) as empty:
            job = replace(job, prompt=prompt, folder=Path(empty), env=job.env | _NO_PROJECT_CONFIG)
            return _run(job, _READING, "--pure")[0]


def _with_basics(rules: Rules) -> Rules:
    return replace(rules, allow=[*rules.allow, *(f"Bash({name} *)" for name in _BASICS)])


def permission_table(rules: Rules) -> dict[str, object]:
    tools: dict[str, dict[str, str]] = {
        "edit": {"*": "allow", "../*": "deny", ".git": "deny", ".git/*": "deny"}
    }
    web: dict[str, str] = {}
    for action, each in (("allow", rules.all_allowing()), ("deny", rules.all_denying())):
        for rule in each:
            if rule.startswith("Read(/"):  # A file of the plan that is outside the tree.
                folder = os.path.dirname(rule.removeprefix("Read(/"))
                tools.setdefault("external_directory", {})[f"{folder}/*"] = action
            elif rule.startswith("Web"):
                web[rule.lower()] = action
            else:
                pattern = re.sub(r":\*$", " *", rule[len("Bash(") : -1]) or "*"
                # Remove it first, so that the rule comes last and wins.
                tools.setdefault("bash", {}).pop(pattern, None)
                tools["bash"][pattern] = action
    return {**_READING, "todowrite": "allow", "skill": "allow", **tools, **web}


def _denial_in_words(tool: str, state: dict[str, Any], rules: Rules, own: list[Layer]) -> str:
    arguments = table(state.get("input"))
    what = str(arguments.get("command") or arguments.get("filePath") or "")
    subject = what.removeprefix(f"{rules.tree}/")
    if is_denied(own, "edit" if tool == "write" else tool, subject):
        return f"{tool} `{what[:200]}` (by OpenCode's own permissions; see opencode.json)"
    if tool == "bash" and "external_directory" not in state["error"]:
        return denied_command_in_words(what, rules)
    return f"{tool} `{what[:200]}` (not one of the project's files, so it needs --yolo)"


def _inline_config() -> dict[str, Any]:
    try:
        return table(json.loads(os.environ.get(_INLINE_CONFIG) or "{}"))
    except ValueError as error:
        raise Refusal(f"{_INLINE_CONFIG} is not plain JSON ({error}). Mend or unset it.") from error


def _with_agent(job: Job, name: str, permission: Mapping[str, object]) -> Job:
    config = _inline_config()
    agent = {"mode": "primary", "permission": permission}
    config["agent"] = table(config.get("agent")) | {name: agent}
    return replace(job, env=job.env | {_INLINE_CONFIG: json.dumps(config), "PWD": str(job.folder)})


@contextmanager
def _one_at_a_time(job: Job) -> Iterator[None]:
    """OpenCode makes its database at its first start, and of two that do so at once, one dies."""
    while not job.stop():
        with locked(home() / "opencode.lock", wait=False) as is_ours:
            if is_ours:
                yield
                return
        time.sleep(POLL_SECONDS)
    raise Refusal("it was told to stop")


def _persons_rules(job: Job, name: str) -> list[Layer]:
    """OpenCode knows best where the person's config is, so it is asked."""
    question = replace(
        _with_agent(replace(job, env=job.env | _NO_PROJECT_CONFIG), name, {}),
        prompt="",
        logs=Path(f"{job.logs}.permissions"),
        timeout=QUESTION_SECONDS,
    )
    with _one_at_a_time(job):
        reply = run_with_input([OPENCODE.path(), "agent", "list", "--pure"], question)
    if reply.exit_status != 0:
        raise Refusal(f"`opencode agent list` failed: {reply.failure(reply.errors)}")
    return global_layers(reply.output, name) + project_layers(job.folder)


def _run(
    job: Job, permission: Mapping[str, object], *flags: str, rules: Rules | None = None
) -> tuple[Outcome, "Stream"]:
    # An agent's rules come after those of every config file. OpenCode merges agents of the same
    # name, so no such file may know this one's.
    name = f"go-loop-{os.urandom(4).hex()}"
    try:
        own_rules = [] if permission == _NOTHING else _persons_rules(job, name)
    except Refusal as refusal:
        outcome = Outcome(overdue=True) if job.stop() else crashed(str(refusal))
        return outcome, Stream(job)
    if rules:
        own_rules = [with_paths(layer, rules) for layer in own_rules]
    job = _with_agent(job, name, with_denials(permission, own_rules))
    # Without a title, it would pay a model to write one.
    argv = [OPENCODE.path(), "run", "--format=json", f"--agent={name}", "--title=go-loop", *flags]
    argv += ["--print-logs", "--log-level=ERROR"]  # Of some errors, only the log has the cause.
    if job.model:
        argv.append(f"--model={job.model}")
    if job.effort:
        argv.append(f"--variant={job.effort}")
    stream = Stream(job, own_rules)
    reply = run_with_input(argv, job, stream.read, stream.is_over)
    outcome = Outcome(usage=stream.usage)
    if stream.has_no_price:
        cause = "OpenCode has no price for this model, so --max-usd cannot hold. Give it a `cost`."
        outcome.turn = Turn(failure=Failure("needs_person", cause, after_work=True))
    elif stream.is_spent or stream.has_finished or (reply.exit_status == 0 and not stream.error):
        outcome.turn = Turn(stream.text, stream.used_tools)
    elif reply.exit_status is None and not stream.has_failed:
        outcome.overdue = True
    else:
        failure = api_failure(stream.error) or _own_failure(stream.error, reply)
        after_work = bool(stream.usage.tokens or stream.text or stream.used_tools)
        outcome.turn = Turn(failure=failure._replace(after_work=after_work))
    return outcome, stream


def _own_failure(error: dict[str, Any], reply: Reply) -> Failure:
    """OpenCode calls each fault of its own an "Unexpected server error", with a key to its log."""
    reference = re.escape(str(table(error.get("data")).get("ref")))
    logged = re.search(rf'ref={reference} error="(\w+): (.*?)" ', reply.errors)
    if logged and logged[1] == "ProviderModelNotFoundError":
        fix = "Resume with a --model that `opencode models` lists."
        return Failure("needs_person", f"OpenCode: {logged[2]} {fix}")
    cause = logged[2] if logged else _message(error)
    return Failure("crash", reply.failure(cause or reply.errors))


def _message(error: dict[str, Any]) -> str:
    return str(table(error.get("data")).get("message") or error.get("name") or "")[
        :MOST_CAUSE_CHARACTERS
    ]


def api_failure(error: dict[str, Any]) -> Failure | None:
    data = table(error.get("data"))
    status = amount(data.get("statusCode"))
    cause = f"OpenCode: {_message(error)}" + (f" (status {status})." if status else "")
    if status in (401, 403) or error.get("name") == "ProviderAuthError":
        return Failure("needs_person", f"{cause} Log in with `opencode auth login`, then resume.")
    if status == 402 or "insufficient_quota" in str(data.get("responseBody")):
        return Failure("needs_person", cause)
    if status in (408, 429) or status >= 500 or data.get("isRetryable"):
        return Failure("outage", cause, had_answer=bool(status))
    if error.get("name") in _REFUSED:
        return Failure("refused", cause)
    return None


@dataclass
class Stream:
    job: Job
    own_rules: list[Layer] = field(default_factory=list)
    text: str = ""
    error: dict[str, Any] = field(default_factory=dict)
    usage: Usage = field(default_factory=Usage)
    used_tools: bool = False
    denials: list[tuple[str, dict[str, Any]]] = field(default_factory=list)
    has_finished: bool = False  # Its last event was the end of a final message.
    _may_be_final: bool = True  # Of the step under way.
    _last_event_at: float = 0

    def read(self, line: bytes) -> None:
        for event in json_lines(line):
            kind, part = event.get("type"), table(event.get("part"))
            self.has_finished = False
            self._last_event_at = time.monotonic()
            if kind == "step_start":
                # After an overflow OpenCode goes on, with a step that sums up the conversation.
                self._may_be_final = self.error.get("name") != _OVERFLOW
                self.text = ""
                self.error = {}
            elif kind == "text":
                self.text += str(part.get("text", ""))
            elif kind == "tool_use":
                self._may_be_final = False
                self._read_tool_call(str(part.get("tool")), table(part.get("state")))
            elif kind == "step_finish":
                self._count(table(part.get("tokens")), amount(part.get("cost")))
                is_final = self._may_be_final and part.get("reason") in ("stop", "length")
                self.has_finished = is_final and not self.error
            elif kind == "error":
                self.error = table(event.get("error"))

    def is_over(self) -> bool:
        if self.is_spent or self.has_no_price:
            return True
        is_silent = time.monotonic() > self._last_event_at + EXIT_SECONDS
        return is_silent and (self.has_finished or self.has_failed)

    @property
    def has_failed(self) -> bool:
        return bool(self.error) and self.error.get("name") != _OVERFLOW

    def _read_tool_call(self, tool: str, state: dict[str, Any]) -> None:
        self.used_tools = True
        arguments = table(state.get("input"))
        if "filePath" in arguments:
            arguments = {"file_path": arguments["filePath"]}
        self.job.on_tool(tool.capitalize(), arguments, self.usage.tokens)
        if isinstance(state.get("error"), str) and _DENIED in state["error"]:
            self.denials.append((tool, state))

    def _count(self, tokens: dict[str, Any], usd: float) -> None:
        counts = [tokens.get(name) for name in ("input", "output", "reasoning")]
        self.usage.tokens += int(
            sum(map(amount, [*counts, table(tokens.get("cache")).get("write")]))
        )
        self.usage.usd += usd

    @property
    def is_spent(self) -> bool:
        """Whether the turn has reached its cost limit, which OpenCode does not enforce itself."""
        return self.usage.usd >= self.job.usd

    @property
    def has_no_price(self) -> bool:
        return self.job.usd < math.inf and bool(self.usage.tokens) and not self.usage.usd
