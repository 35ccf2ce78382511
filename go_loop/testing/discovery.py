"""Finding the test command that the person would type, from the project's own files."""

from pathlib import Path

from go_loop.testing.runners.base import Found, OtherCheck, Sign
from go_loop.testing.runners.registry import RUNNERS


def discover(start: Path, top: Path) -> tuple[list[str], Path] | None:
    """The test commands and their folder, from the nearest manifest. None if no tests."""
    chains = _chains(start, top)
    by_test_files = None
    for folders in chains:
        found = _clearest(folders)
        commands = [each.command for each in found]
        if found and found[0].sign is not Sign.TEST_FILES:
            return [*commands, *_joining_suite(folders)], folders[0]
        if found and not by_test_files:
            by_test_files = (commands, folders[0])
    if by_test_files:
        return by_test_files
    for folders in chains:
        if checks := _joining_suite(folders):
            return checks, folders[0]
    return None


def discover_checks(start: Path, top: Path) -> tuple[list[str], Path] | None:
    """The lint, type and build checks of the nearest folder that has any, and that folder."""
    for folders in _chains(start, top):
        if checks := _other_checks(folders):
            return [check.command for check in checks], folders[0]
    return None


def package_managers(start: Path, top: Path) -> list[str]:
    """The package managers and build tools in use, from one level below `start` up to `top`."""
    chains = _chains(start, top)
    names = []
    for folders in chains:
        names += _managers(folders)
    if names:  # A docs/Makefile alone does not count.
        for part in sorted(start.glob("[!.]*/")):
            names += _managers([part, *chains[0]])
    return list(dict.fromkeys(names))


def _chains(start: Path, top: Path) -> list[list[Path]]:
    """Each folder from `start` up to `top`, followed by the folders above it."""
    start = start.resolve()
    top = top.resolve()
    folders = [folder for folder in (start, *start.parents) if folder.is_relative_to(top)] or [top]
    return [folders[index:] for index in range(len(folders))]


def _clearest(folders: list[Path]) -> list[Found]:
    """What the runners find in the first folder, by the best kind of sign that it has."""
    found = [each for runner in RUNNERS for each in runner.discover(folders)]
    for sign in Sign:
        if by_sign := [each for each in found if each.sign is sign]:
            return by_sign
    return []


def _other_checks(folders: list[Path]) -> list[OtherCheck]:
    return [check for runner in RUNNERS for check in runner.other_checks(folders)]


def _joining_suite(folders: list[Path]) -> list[str]:
    return [check.command for check in _other_checks(folders) if check.joins_suite]


def _managers(folders: list[Path]) -> list[str]:
    return [name for runner in RUNNERS for name in runner.package_managers(folders)]
