"""Getting per-test reports from Python and Node runners, however deep in a script they start."""

import json
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from go_loop.store.place import locate
from go_loop.testing.baseline import Outcome
from go_loop.testing.manifests import text_or_nothing

MOST_LINE_BYTES = 4_000_000
_HOOKS = Path(__file__).parent / "hooks"
_OWN_PYTHONPATH = re.compile(
    r"((?:^|&&|;)\s*(?:env |export )?(?:\w+=[^\s'\";&]* +){0,50}PYTHONPATH=)"
)


def install_hooks(folder: Path, root: Path, env: Mapping[str, str]) -> dict[str, str]:
    """Copy the hooks to where their reports should go. Returns the environment that loads them."""
    # The hooks must not count in a project's coverage. Python's tools pass over code that has
    # no file name, and Node's over node_modules.
    python = (_HOOKS / "sitecustomize.py").read_bytes()
    (folder / "sitecustomize.py").write_text(f"exec(compile({python!r}, '<go-loop>', 'exec'))")
    node = folder / "node_modules/preload.cjs"
    node.parent.mkdir()
    node.write_bytes((_HOOKS / node.name).read_bytes())
    preload = f"--require {json.dumps(str(node), ensure_ascii=False)}"
    return {
        "GO_LOOP_HOOKS": str(folder),
        "GO_LOOP_TREES": env.get("GO_LOOP_TREES") or "\n".join([str(root), *_other_trees(root)]),
        "PYTHONPATH": os.pathsep.join(filter(None, (str(folder), env.get("PYTHONPATH")))),
        "NODE_OPTIONS": f"{env.get('NODE_OPTIONS', '')} {preload}".strip(),
        "GOFLAGS": f"{_go_flags()} -test.v".strip(),  # unlike -v, only `go test` takes it
        # A task that is replayed from a cache starts no runner, so its tests would seem gone.
        "TURBO_FORCE": "true",
        "NX_SKIP_NX_CACHE": "true",
    }


def _other_trees(root: Path) -> list[str]:
    """For a linked worktree, the repository's other working trees, innermost first."""
    place = locate(root)
    if not place.common_dir or place.git_dir == place.common_dir:
        return []
    links = [text_or_nothing(file) for file in place.common_dir.glob("worktrees/*/gitdir")]
    trees = {os.path.dirname(link.strip()) for link in (*links, str(place.common_dir))}
    return sorted(trees - {str(root), ""}, key=len, reverse=True)


def keep_hooks(command: str) -> str:
    """`PYTHONPATH=src pytest` would drop our folder from the path."""
    return _OWN_PYTHONPATH.sub(r'\1"$GO_LOOP_HOOKS":', command)


def _go_flags() -> str:
    """Setting GOFLAGS overrides the flags that `go env -w` stored, so those are kept too."""
    homes = (os.environ.get("XDG_CONFIG_HOME") or "~/.config", "~/Library/Application Support")
    files = [os.environ["GOENV"]] if os.environ.get("GOENV") else [f"{h}/go/env" for h in homes]
    stored = "\n".join(text_or_nothing(Path(file).expanduser()) for file in files)
    return os.environ.get("GOFLAGS") or " ".join(re.findall(r"(?m)^GOFLAGS=(.*)", stored))


def read_reports(folder: Path, root: Path) -> Iterator[Iterator[Outcome]]:
    """The results of each runner process, oldest first."""
    for path in sorted(folder.glob("*.report.jsonl"), key=lambda path: path.stat().st_mtime_ns):
        yield _outcomes(path, f"{root}{os.sep}")


def _outcomes(report: Path, prefix: str) -> Iterator[Outcome]:
    with open(report, "rb") as lines:
        while line := lines.readline(MOST_LINE_BYTES):
            with suppress(ValueError, TypeError, RecursionError):  # cut short by a timeout
                language, file, name, status = map(str, json.loads(line))
                file, name = _relative(file, prefix), name.replace(prefix, "")
                if not os.path.isabs(file):  # Outside the tree is a fixture that some test ran.
                    yield Outcome(language, file, name, status)


def _relative(file: str, prefix: str) -> str:
    is_linked = os.path.isabs(file) and not file.startswith(prefix)
    return (os.path.realpath(file) if is_linked else file).removeprefix(prefix)
