"""An agent's program: finding it, and asking it short questions."""

import re
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from go_loop.engine.errors import Refusal
from go_loop.system.versions import require_version

QUESTION_SECONDS = 60
EXIT_SECONDS = 10  # How long a program may take to exit, once it has said that its turn is over.


@dataclass
class Program:
    name: str
    package: str  # On npm.
    # Another version might silently ignore the settings that restrict the agent.
    oldest: tuple[int, int]

    def path(self) -> str:
        if found := shutil.which(self.name):
            return found
        raise Refusal(f"`{self.name}` is not on PATH. Run `npm install -g {self.package}`.")

    def output(self, *words: str, folder: Path | None = None) -> str:
        try:
            result = subprocess.run(
                [self.path(), *words],
                cwd=folder,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                errors="replace",
                timeout=QUESTION_SECONDS,
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            raise Refusal(f"`{self.name} {words[0]}` gave no answer: {error}") from error
        if result.returncode:
            cause = (result.stderr or result.stdout).strip()[-500:]
            raise Refusal(f"`{self.name} {words[0]}` failed: {cause}")
        return result.stdout

    def supported_version(self) -> str:
        major = self.oldest[0]
        fix = f"Run `npm install -g {self.package}@{major}`."
        version = require_version(self.output("--version"), self.oldest, fix)
        if not re.search(rf"(?<![\d.]){major}\.\d", version):
            raise Refusal(f"go-loop can restrict {self.name} {major}.x, not {version}. {fix}")
        return version
