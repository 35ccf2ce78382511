"""What a command does behind `npm test`, `make test` or a shell script."""

import re
from pathlib import Path

from go_loop.testing.manifests import make_rule, package_scripts, text_or_nothing

MOST_SCRIPTS = 100  # behind one command
MOST_STEP = 2000  # characters
_PACKAGE_SCRIPT = re.compile(r"(?:npm|pnpm|yarn|bun)(?: -\S+)*(?: run(?:-script)?)? (\w[\w:.-]*)")
_SHELL_SCRIPT = re.compile(r"(?:(?:ba|z)?sh (?:-\w+ )*|(?=\./|\w+/))([\w./-]+)")
_STEP = re.compile(r"""(?:"[^"\n]*"|'[^'\n]*'|(?!&&)[^;\n])+""")
_TESTS_NOTHING = re.compile(
    r"(?:(?:npx|bunx|(?:uv|poetry) run|\S{0,200}python[\d.]{0,9} -m"
    r"|(?:npm|pnpm|yarn|bun)(?: run| exec)?) ){0,5}"
    r"(?:\S*/)?(?:(?:vue-)?tsc|mypy|pyright|ruff|flake8|pylint|black|eslint|biome|prettier|gofmt"
    r"|compileall|py_compile|golangci-lint|typecheck|lint|build|cd|go (?:vet|build)"
    r"|cargo (?:check|clippy|build|fmt)|(?:vite|next) build|make (?:lint|build|typecheck)$)(?: |$)"
)
_READS_FILES = re.compile(
    r"(?:[!({] *)*(?:test|\[\[?|[ef]?grep|rg|git (?:grep|ls-files)|cat|head|tail|ls|find|stat|wc"
    r"|diff|cmp|jq|yq|sed|awk|sort|uniq|cut|tr|cd|echo|true|false|exit)(?: |$)(?!.*-exec)"
)
_NO_OP = re.compile(r"(?:echo|printf)(?: [^>|]*)?|exit 0|true|:")
_AFTERWORD = re.compile(r"exit\b.*|fi|done|esac|\}")
_HARMLESS_OPTION = re.compile(r"-[vqs]+|--(?:verbose|quiet|silent|(?:no-)?colou?r|cov|report)\S*")


def steps_of(command: str, folder: Path) -> list[str]:
    """The simple commands that this one comes down to, as far as the project's files tell."""
    return _expand(command, folder, set())


def _expand(text: str, folder: Path, seen: set[str]) -> list[str]:
    steps = []
    for line in _STEP.findall(re.sub(r"(?m)^[ \t]*#.*", "", text).replace("\\\n", " ")):
        step = " ".join(line.lstrip("& \t@").split())[:MOST_STEP]
        if step.startswith("cd ") and len(str(folder)) < MOST_STEP:
            folder = folder / step[3:].strip("\"'")
        body = None if step in seen or len(seen) > MOST_SCRIPTS else _body(step, folder)
        if body is not None:
            seen.add(step)
            steps += _expand(body, folder, seen)
        elif step:
            steps.append(step)
    return steps


def _body(step: str, folder: Path) -> str | None:
    if (match := _PACKAGE_SCRIPT.match(step)) and match[1] in (scripts := package_scripts(folder)):
        script = scripts[match[1]] + step[match.end() :]
        return "\n".join([scripts.get(f"pre{match[1]}", ""), script])
    match = re.fullmatch(r"(?:make|\$\(MAKE\))(?: -\w+)* ([\w.-]+)", step)
    if match and (rule := make_rule(folder, match[1])):
        needed = [f"make {name}" for name in rule[0][:MOST_SCRIPTS] if make_rule(folder, name)]
        return "\n".join([*needed, rule[1]])
    if match := _SHELL_SCRIPT.fullmatch(step):
        text = text_or_nothing(folder / match[1])
        if match[1].endswith(".sh") or re.match(r"#!.*sh\b", text):
            return text
    return None


def is_missing_script(command: str, folder: Path) -> bool:
    match = _PACKAGE_SCRIPT.fullmatch(command)
    return match is not None and match[1] not in package_scripts(folder)


def does_nothing(step: str) -> bool:
    return bool(_NO_OP.fullmatch(step))


def may_run_tests(command: str, steps: list[str]) -> bool:
    """False for lint, builds and scripts that only `echo`. An `echo` typed as a check counts."""
    behind_runner = re.match(r"(?:npm|pnpm|yarn|bun|make) ", command)
    return not all(
        _TESTS_NOTHING.match(step) or (behind_runner and _NO_OP.fullmatch(step)) for step in steps
    )


def ends_with(runner: re.Pattern[str], steps: list[str]) -> bool:
    """Whether no work follows the first step that starts the runner, or else that may start it."""
    work = [step for step in steps if not _AFTERWORD.fullmatch(step)]
    named = [n for n, step in enumerate(work) if runner.search(step) and " install " not in step]
    unknown = [n for n, step in enumerate(work) if not _TESTS_NOTHING.match(step)]
    first = min(named or unknown, default=0)
    return all(map(_NO_OP.fullmatch, work[first + 1 :]))


def lost_steps(before: list[str], now: list[str], by_arguments: bool) -> list[str]:
    """Steps that may have run tests and are gone. `by_arguments` also counts changed arguments."""

    def key_words(step: str) -> list[str]:
        words = re.sub(r"[\"']", "", step).split()
        if not by_arguments:
            return [word for word in words if "=" not in word][:1]
        return [word for word in words if not _HARMLESS_OPTION.fullmatch(word)]

    ends = (index for index, step in enumerate(now) if step in ("exit", "exit 0"))
    reached = now if {"exit", "exit 0"} & set(before) else now[: next(ends, len(now))]
    kept = {tuple(key_words(step)) for step in reached}
    return [
        step
        for step in before
        if tuple(key_words(step)) not in kept
        and not (_TESTS_NOTHING.match(step) or _NO_OP.fullmatch(step))
    ]


def only_reads_files(step: str) -> bool:
    """Whether every program in the step just looks at files, as `grep` and `test -f` do."""
    unquoted = re.sub(r"""'[^']*'|"(?:\\.|[^"\\$`]|\$(?!\())*\"""", "", step)
    parts = re.split(r"\|\|?|&&|\$\(|`", unquoted)
    return all(_READS_FILES.match(part.strip()) for part in parts if part.strip('") \t'))
