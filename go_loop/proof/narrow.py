"""Making a test command run only some test files."""

import os
import re
import shlex
from collections.abc import Mapping
from fnmatch import fnmatch
from pathlib import Path

from go_loop.testing.scripts import steps_of

# The runners, each with the files that it takes.
_RUNNERS = {
    "pytest": r"\.py$",
    "unittest": r"\.py$",
    "go test": r"\.go$",
    "cargo test": r"\.rs$",
    **dict.fromkeys(("--test", "jest", "vitest", "mocha"), r"\.[cm]?[jt]sx?$"),
}
_RUNNER = re.compile(rf"(?:^|[ /])({'|'.join(_RUNNERS)})(?:\.m?js)?(?= |$)")
_NEEDS_ITS_SCRIPT = re.compile(r"[$`|&<>]|^cd ")
_OPTION_WITH_A_PATH = re.compile(
    r"-[cr]|--(?:require|import|loader|config|file|cov|dir|root(?:[dD]ir)?|ignore|exclude|deselect)"
)


def narrow(command: str, folder: Path, tests: Mapping[str, str]) -> str:
    """The command for these tests alone, or "" if there is no way to say that.

    `tests` has the text of each file, by its path from `folder`.
    """
    steps = steps_of(command, folder)
    runner = _RUNNER.search(steps[-1]) if steps else None
    if (
        not runner
        or any(map(_NEEDS_ITS_SCRIPT.search, steps))
        or any(map(_RUNNER.search, steps[:-1]))
    ):
        return ""
    name, arguments = runner[1], shlex.split(steps[-1][runner.end() :])
    files = [file for file in tests if re.search(_RUNNERS[name], file) and file[:3] != "../"]
    if name == "unittest":
        chosen = [word for file in files for word in ("-k", f"*{Path(file).stem}.*")]
    elif name == "cargo test":
        chosen = _cargo_targets(files, arguments)
    else:
        arguments, files = _without_targets(arguments, files, folder)
        chosen = _go_targets(files, tests) if name == "go test" else [f"./{f}" for f in files]
    last = f"{steps[-1][: runner.end()]} {shlex.join([*arguments, *chosen])}"
    return " && ".join([*steps[:-1], last]) if chosen else ""


def _without_targets(
    words: list[str], files: list[str], folder: Path
) -> tuple[list[str], list[str]]:
    """The arguments that name no tests, and those of the files that the others cover."""
    options, targets = [], []
    for previous, word in zip(["", *words], words, strict=False):
        target = os.path.normpath(word.removesuffix("..."))
        is_path = word[:1] != "-" and ("*" in word or os.path.exists(folder / target))
        if is_path and not _OPTION_WITH_A_PATH.fullmatch(previous):
            targets += ["*" if target == "." else target.replace("**/", "*"), f"{target}/*"]
        else:
            options.append(word)
    return options, [file for file in files if any(fnmatch(file, t) for t in targets or ["*"])]


def _go_targets(files: list[str], tests: Mapping[str, str]) -> list[str]:
    pattern = r"(?m)^func ((?:Test|Example|Fuzz)\w*)\("
    names = [name for file in files for name in re.findall(pattern, tests[file])]
    packages = sorted({f"./{os.path.dirname(file)}" for file in files})
    return ["-run", f"^({'|'.join(names)})$", *packages] if names else []


def _cargo_targets(files: list[str], arguments: list[str]) -> list[str]:
    """Only an integration test can be chosen by its file."""
    if "--" in arguments or any(Path(file).parent.name != "tests" for file in files):
        return []
    return [word for file in files for word in ("--test", Path(file).stem)]
