"""What a file is to the tests. Paths are from the top of the working tree."""

import re
from collections.abc import Container
from pathlib import PurePosixPath

from go_loop.testing.runners.base import Role
from go_loop.testing.runners.registry import RUNNERS, any_of

_SUPPORT_FOLDERS = r"(?:^|/)(?:tests?|spec|testdata|testutils?|fixtures)/"
_LOCK_FILES = r".*\.lock|.*-lock\.\w+"
_TEST_WORD = re.compile(r"(?:^|[/._-])(?:tests?|specs?|testutils?)[/._-]")


def role_of(path: str, reported: Container[str] = (), text: str | None = None) -> Role:
    """`reported` has the files in which a runner reported tests, which count whatever their name.

    The `text` tells `testimonials.py` from `testcalc.py`. Source with doctests stays source.
    """
    name = PurePosixPath(path).name
    settings = any_of([_LOCK_FILES, *(runner.settings_files for runner in RUNNERS)])
    if re.fullmatch(settings, name):
        return "settings"
    if any(runner.is_test_file(path, text) for runner in RUNNERS):
        return "test"
    may_be_source = any(runner.may_report_source(path, text or "") for runner in RUNNERS)
    if path in reported and not may_be_source:
        return "test"
    support = any_of([_SUPPORT_FOLDERS, *(runner.support_files for runner in RUNNERS)])
    if re.search(support, path):
        return "support"
    return "source"


def has_test_code(path: str, text: str | None = None) -> bool:
    """Whether a file has assertions to guard. Without the text, whether it is worth reading.

    Guarding a file in vain costs little, so a name such as `test-utils.ts` is enough here.
    """
    if role_of(path, text=text) in ("test", "support"):
        return True
    if _TEST_WORD.search(path):
        return True
    return any(runner.has_inline_tests(path, text) for runner in RUNNERS)
