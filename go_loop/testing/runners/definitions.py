"""Finding the file of a test, for a runner that prints only the test's name."""

import re
from collections import defaultdict
from collections.abc import Callable, Mapping


class Definitions:
    def __init__(
        self, sources: Mapping[str, str], suffix: str, pattern: str, module_of: Callable[[str], str]
    ) -> None:
        """`pattern` captures a defined name. `module_of` gives the path of a file's module."""
        self._module_of = module_of
        self._files: dict[str, list[str]] = defaultdict(list)
        for path, text in sources.items():
            if path.endswith(suffix):
                for name in re.findall(pattern, text):
                    self._files[name].append(path)

    def file_of(self, name: str, hint: str) -> str:
        """Of the files that define the name, the one that best fits its package or module."""
        wanted = set(_parts(hint))

        def fit(file: str) -> int:
            parts = _parts(self._module_of(file))
            shared = sum(part in wanted for part in parts)
            others = len(parts) - shared
            return 2 * shared - others

        return max(self._files.get(name, ()), key=fit, default="")


def _parts(path: str) -> list[str]:
    return re.findall(r"\w+", path.replace("-", "_"))
