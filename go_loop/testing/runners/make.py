"""`make test`. The results are those of the runners that its recipe starts."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from go_loop.testing.manifests import MAKEFILES, has_file, make_rule
from go_loop.testing.runners.base import Found, Sign, TestRunner


class Make(TestRunner):
    settings_files = "|".join(MAKEFILES)
    missing_program = r"^make(?:\[\d+\])?: ([\w.+-]{1,100}): No such file or directory$"

    def discover(self, folders: Sequence[Path]) -> Iterator[Found]:
        if make_rule(folders[0], "test"):
            yield Found("make test", Sign.MAKE_TARGET)

    def package_managers(self, folders: Sequence[Path]) -> Iterator[str]:
        if has_file(folders[0], *MAKEFILES):
            yield "make"
