"""The home, the temporary folder and the caches of a scratch copy."""

from collections.abc import Mapping
from pathlib import Path

from go_loop.checkouts.sandbox.access import Access
from go_loop.store.home import home as go_loop_home

_XDG_FOLDERS = {
    "XDG_CACHE_HOME": ".cache",
    "XDG_CONFIG_HOME": ".config",
    "XDG_DATA_HOME": ".local/share",
    "XDG_STATE_HOME": ".local/state",
}
# Where tools look in a home for toolchains, downloads and settings. These are linked, to be read.
_OF_TOOLS = (
    # git, and the managers of several toolchains
    ".gitconfig .config/git .tool-versions .asdf .config/mise .local/share/mise .local/bin",
    # Python
    ".pyenv .local/lib .config/uv .local/share/uv .config/pypoetry .config/pip .cache/huggingface",
    # JavaScript
    ".npmrc .nvm .volta .bun .yarn .deno .cache/deno .cache/node .local/share/pnpm Library/pnpm",
    ".cache/ms-playwright Library/Caches/ms-playwright .cache/puppeteer .cache/Cypress",
    # Go and Rust
    "go .config/go/env .rustup .cargo/bin .cargo/registry .cargo/git .cargo/config.toml",
    # Others
    ".m2 .sdkman .gem .rbenv .bundle .nuget .mix .hex Library/Python",
)
# Variables by which the person may have moved a folder that tools write to.
_WRITTEN_TO = (
    *("TMP", "TEMP", "GOTMPDIR", "XDG_RUNTIME_DIR", "PYTHONPYCACHEPREFIX", "UV_CACHE_DIR"),
    *("PIP_CACHE_DIR", "POETRY_CACHE_DIR", "npm_config_cache", "NPM_CONFIG_CACHE"),
    *("CCACHE_DIR", "SCCACHE_DIR", "MYPY_CACHE_DIR", "RUFF_CACHE_DIR", "NODE_COMPILE_CACHE"),
)


def lasting_cache() -> Path:
    """Go compiles its whole library into its cache, so that one outlives a scratch copy."""
    folder = go_loop_home() / "scratch-cache"
    folder.mkdir(parents=True, exist_ok=True)
    return folder.resolve()


def make_home(folder: Path, env: Mapping[str, str], opened: Access) -> dict[str, str]:
    """Make them in `folder`, and return the variables that lead to them."""
    home = folder / "home"
    temp = folder / "tmp"
    for each in (temp, *(home / name for name in _XDG_FOLDERS.values())):
        each.mkdir(parents=True)
    _link_into(home, env, opened)
    own = {name: str(home / inner) for name, inner in _XDG_FOLDERS.items()}
    own["HOME"] = str(home)
    own["TMPDIR"] = str(temp)
    own["GOCACHE"] = str(lasting_cache() / "go-build")
    # Java does not read TMPDIR.
    java_options = env.get("JAVA_TOOL_OPTIONS", "")
    own["JAVA_TOOL_OPTIONS"] = f'{java_options} "-Djava.io.tmpdir={temp}"'.strip()
    for name in _WRITTEN_TO:
        if env.get(name) and not opened.covers(Path(env[name]).resolve()):
            (temp / name).mkdir(mode=0o700, exist_ok=True)
            own[name] = str(temp / name)
    return own


def _link_into(home: Path, env: Mapping[str, str], opened: Access) -> None:
    theirs = Path.home().resolve()
    in_their_home = [path for path in opened.paths if path.is_relative_to(theirs)]
    names = [str(path.relative_to(theirs)) for path in in_their_home]
    names += " ".join(_OF_TOOLS).split()
    for name in names:
        original = _in_their_home(name, env)
        link = home / name
        if link.is_dir() and not link.is_symlink() and not any(link.iterdir()):
            link.rmdir()  # The person has opened the whole of a folder such as ~/.cache.
        is_free = not link.exists() and link.parent.resolve().is_relative_to(home)
        if is_free and original.exists():
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(original)


def _in_their_home(name: str, env: Mapping[str, str]) -> Path:
    for variable, usual in _XDG_FOLDERS.items():
        if env.get(variable) and Path(name).is_relative_to(usual):
            return env[variable] / Path(name).relative_to(usual)
    return Path.home() / name
