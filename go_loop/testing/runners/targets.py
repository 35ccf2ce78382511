"""The arguments of a runner that takes files and folders, such as `pytest -q tests`."""

import os
import re
from collections.abc import Iterable
from fnmatch import fnmatch

from go_loop.testing.runners.base import Invocation


class Targets:
    """Tells the arguments that say which tests to run from the options."""

    def __init__(self, call: Invocation, options_with_a_path: str) -> None:
        self.options: list[str] = []
        self._globs: list[str] = []
        previous = ""
        for word in call.arguments:
            target = os.path.normpath(word.removesuffix("..."))
            is_path = "*" in word or os.path.exists(call.folder / target)
            is_option = word.startswith("-") or re.fullmatch(options_with_a_path, previous)
            if is_option or not is_path:
                self.options.append(word)
            elif target == ".":
                self._globs.append("*")
            else:
                self._globs += [target.replace("**/", "*"), f"{target}/*"]
            previous = word

    def covered(self, files: Iterable[str]) -> list[str]:
        """Those that the command would have run. It may leave out others on purpose."""
        globs = self._globs or ["*"]
        return [file for file in files if any(fnmatch(file, glob) for glob in globs)]
