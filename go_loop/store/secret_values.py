"""Which values are secrets: in the environment, in a command and in `.env` files."""

import json
import os
import re
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote, unquote

from go_loop.engine.masking import SHORTEST, URL_PASSWORD

MOST_FOLDERS = 10_000
MOST_BYTES = 1_000_000  # Of one `.env` file.
_SHORTEST_LINE = 16  # Of a secret that has several, such as a private key.
_NOT_THE_PROJECTS = frozenset({".git", "node_modules", "site-packages", "__pycache__", "target"})
_ENV_FILE = re.compile(r"\.env(rc|[._-].*)?|.*\.env|\.dev\.vars")
_TEMPLATE = re.compile(r"example|sample|template|\.dist$")

_SECRET_NAME = re.compile(
    r"(SECRETS?|TOKEN|PASSWORDS?|PASSWD|PASSPHRASE|APIKEY|CREDENTIALS?)\d*(_|$)"
    r"|(^|_)(KEYS?|PASS|PAT|SALT|DSN|CREDS)\d*(_|$)"
    r"|_(PWD?|AUTH|COOKIE)$|AUTHORIZATION$|WEBHOOK(_URL)?$"
)
# These name something about a secret, or another kind of key.
_HARMLESS_NAME = re.compile(
    r"_(FILE|PATH|DIR|NAME|USER(NAME)?|TYPE|MODE|HEADER|PREFIX|TTL|LENGTH|LIMIT|EXPIRY|ALGORITHM"
    r"|HOST|PORT|REGION|ENDPOINT|PROVIDER|BACKEND|STORE|HELPER|ENABLED|(?<!WEBHOOK_)UR[LI])$"
    r"|(SORT|PARTITION|PRIMARY|FOREIGN|CACHE|CONFIG|PUBLIC|PUBLISHABLE)_KEY"
)
_HARMLESS_VALUE = re.compile(
    r"(?i:true|false|yes|no|on|off|none|null|(en|dis)abled|required|default|example|changeme"
    r"|password|secret|test(ing)?|development|production|localhost)|\d{0,5}"
    r"|\$[{(].*|\$[A-Z_]+|(~|\.\.?)/.*|(/[a-z0-9_.-]+){2,}/?|test_[a-z_]+|\S+\.\w+::\S+"
)
_QUOTED = r"""(?:"((?:[^"\\]|\\.)*)"|'([^']*)'|"""
# These two only look ahead, so that a stray quote hides no variable after it.
_IN_A_FILE = re.compile(
    rf"(?m)^(?=[ \t#]*(?:export[ \t]+)?([\w.-]+)[ \t]*[=:][ \t]*{_QUOTED}`([^`]*)`|(.*)))"
)
_IN_A_COMMAND = re.compile(
    rf"(?<![\w-])(?=([\w-]+)(?:=|(?<=\w): +(?:Bearer |Basic |token )?){_QUOTED}([^\s\"';&|]+)))"
)
_AFTER_A_FLAG = re.compile(rf"(?<!\S)--([\w-]+) +{_QUOTED}([^\s\"';&|-][^\s\"';&|]*))")


def in_environment() -> set[str]:
    return _secrets_among(os.environ.items())


def in_commands(commands: Iterable[str]) -> set[str]:
    found = set()
    for command in commands:
        found |= _secrets_among(_variables(_IN_A_COMMAND, command))
        found |= _secrets_among(_variables(_AFTER_A_FLAG, command))
        found |= _secrets_among([("", command)])
    return found


def in_env_files(tree: Path) -> set[str]:
    found = set()
    for path in _env_files(tree):
        with suppress(OSError), open(path, "rb") as file:
            data = file.read(MOST_BYTES)
            # One odd byte must not hide the file's secrets. A program that prints that byte has
            # it replaced in the same way.
            text = data.decode(json.detect_encoding(data), errors="replace")
            text = re.sub(r"\r\n?", "\n", text)
            for name, value in _variables(_IN_A_FILE, text):
                # Programs differ on comments and escapes, so each reading counts.
                readings = {value, re.split(r"\s#", value)[0], value.replace("\\n", "\n")}
                readings.add(re.sub(r"\\(.)", r"\1", value))
                found |= _secrets_among((name, reading) for reading in readings)
    return found


def _env_files(tree: Path) -> Iterator[str]:
    """Those nearest the top come first."""
    folders = deque([str(tree)])
    for _ in range(MOST_FOLDERS):
        if not folders:
            return
        with suppress(OSError), os.scandir(folders.popleft()) as entries:
            for entry in entries:
                if entry.is_dir(follow_symlinks=False):
                    if entry.name not in _NOT_THE_PROJECTS:
                        folders.append(entry.path)
                elif _is_env_file(entry):
                    yield entry.path


def _is_env_file(entry: os.DirEntry[str]) -> bool:
    is_named_so = _ENV_FILE.fullmatch(entry.name) and not _TEMPLATE.search(entry.name)
    return bool(is_named_so) and os.path.isfile(entry.path)


def _variables(pattern: re.Pattern[str], text: str) -> Iterator[tuple[str, str]]:
    for name, *forms in pattern.findall(text):
        yield name, "".join(forms)


def _secrets_among(variables: Iterable[tuple[str, str]]) -> set[str]:
    found = set()
    for name, padded in variables:
        value = padded.strip()
        for forms in re.findall(URL_PASSWORD, value):
            password = "".join(forms)
            if not _is_harmless(password):
                found |= _spellings(password) | {unquote(password)}
        if _is_secret_name(name) and not _is_harmless(value):
            found |= _spellings(value if len(value) >= SHORTEST else f"{name}={value}")
    return {value for value in found if len(value) >= SHORTEST}


def _is_secret_name(name: str) -> bool:
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|[.-]", "_", name).upper()
    return bool(_SECRET_NAME.search(words)) and not _HARMLESS_NAME.search(words)


def _is_harmless(value: str) -> bool:
    return bool(_HARMLESS_VALUE.fullmatch(value)) or ("/" in value and os.path.exists(value))


def _spellings(value: str) -> set[str]:
    """The value as programs print it: plain, in a URL, in JSON, and a line at a time."""
    lines = {line.strip() for line in value.splitlines() if len(line) >= _SHORTEST_LINE}
    return {value, quote(value, safe="", errors="replace"), json.dumps(value)[1:-1], *lines}
