"""Builds go-loop's private environment. It runs before there is one, on the standard library."""

import fcntl
import shutil
import subprocess
import sys
from pathlib import Path

REQUIREMENTS = Path(__file__).resolve().parent.parent / "requirements.txt"


def commands(venv: Path) -> list[list[str]]:
    python, pinned = str(venv / "bin/python"), ["-r", str(REQUIREMENTS)]
    if uv := shutil.which("uv"):
        make = [uv, "venv", "--python", sys.executable, str(venv)]
        install = [uv, "pip", "install", "--compile-bytecode", "--python", python, *pinned]
    else:
        make = [sys.executable, "-m", "venv", str(venv)]
        install = [python, "-I", "-m", "pip", "install", *pinned]
    return [make, install]


def build(venv: Path) -> None:
    marker, log = venv / "requirements.txt", venv.with_name("install.log")
    venv.parent.mkdir(parents=True, exist_ok=True)
    with open(log, "ab") as output:
        fcntl.flock(output, fcntl.LOCK_EX)
        built = (venv / "bin/python").exists() and marker.exists()
        if built and marker.read_bytes() == REQUIREMENTS.read_bytes():
            return  # by another session, while we waited
        shutil.rmtree(venv, ignore_errors=True)
        for argv in commands(venv):
            if subprocess.run(argv, stdout=output, stderr=output, cwd=venv.parent).returncode:
                sys.exit(f"Could not install its packages. Check the network, and see {log}")
        shutil.copyfile(REQUIREMENTS, marker)  # last, so that a half-built one is built again


if __name__ == "__main__":
    try:
        build(Path(sys.argv[1]).absolute())
    except OSError as error:
        sys.exit(f"Could not build its environment: {error}. Set GO_LOOP_HOME to another folder.")
