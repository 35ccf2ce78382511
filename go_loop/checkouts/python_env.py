"""A Python environment for a scratch copy, made without copying the person's."""

import os
from pathlib import Path

from go_loop.checkouts.relocation import Relocation
from go_loop.system.shell import Shell
from go_loop.testing.scripts import steps_of

_NAME_THE_TREE = (
    "pyvenv.cfg",
    "bin/*",
    "lib/*/site-packages/*.pth",
    "lib/*/site-packages/_*edit*.py",
)
_LARGEST_SCRIPT = 1_000_000  # In bytes.


def is_venv(folder: Path) -> bool:
    return (folder / "pyvenv.cfg").is_file()


def active_venv(commands: list[tuple[str, Path]], shell: Shell) -> Path | None:
    """The environment that these commands, each with its folder, use in the person's tree."""
    if active := shell.env.get("VIRTUAL_ENV"):
        return Path(active) if is_venv(Path(active)) else None
    for command, folder in commands:
        # Poetry finds its environment by the folder's path, which the scratch copy does not have.
        if any("poetry run" in step for step in steps_of(command, folder)):
            answer = shell.run("poetry env info --path", folder)
            venv = Path(answer.output.rpartition("\n")[2])
            return venv if answer.passed and is_venv(venv) else None
    return None


def layer_over_venv(venv: Path, layer: Path, relocation: Relocation) -> None:
    """Make an empty environment that imports the packages of `venv`, which can be gigabytes.

    It gets its own scripts and editable installs, which name the scratch copy.
    """
    for packages in venv.glob("lib/*/site-packages"):
        own = layer / packages.relative_to(venv)
        own.mkdir(parents=True)
        (own / "!first.pth").write_bytes(os.fsencode(packages))
    for pattern in _NAME_THE_TREE:
        for file in filter(Path.is_file, venv.glob(pattern)):
            _bring_over(file, layer / file.relative_to(venv), relocation)


def _bring_over(file: Path, copy: Path, relocation: Relocation) -> None:
    copy.parent.mkdir(parents=True, exist_ok=True)
    if file.is_symlink():
        copy.symlink_to(file.resolve())
    elif file.stat().st_size > _LARGEST_SCRIPT or b"\0" in file.read_bytes():
        copy.symlink_to(file)
    else:
        text = os.fsdecode(file.read_bytes())
        copy.write_bytes(os.fsencode(relocation.in_text(text)))
        copy.chmod(file.stat().st_mode)
