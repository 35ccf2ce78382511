"""The URL of an issue or a pull request."""

import os
import re
import zlib
from pathlib import Path
from typing import NamedTuple

from go_loop.store.home import home

_URL = re.compile(
    r"(?ai)https?://(?:www\.)?(?P<host>[a-z\d][a-z\d.-]*)/(?P<owner>[\w-]+)/(?P<name>[\w.-]+)"
    r"/(?:issues|pull)/(?P<number>\d{1,9})(?:[/?#]\S*)?"
)


class Address(NamedTuple):
    host: str
    owner: str
    name: str
    number: int

    @property
    def repository(self) -> str:
        return f"{self.owner}/{self.name}"

    def copy_for(self, store: Path) -> Path:
        """Where one clone keeps its copy. The same URL gives the same path, with no network."""
        key = os.fsencode(f"{store}\0{self.host}\0{self.repository}")
        return home() / "github" / f"{self.owner}-{zlib.crc32(key):08x}" / f"{self.number}.md"


def address_in(text: str) -> Address | None:
    found = _URL.fullmatch(text.strip().lower())
    if not found:
        return None
    return Address(found["host"], found["owner"], found["name"], int(found["number"]))
