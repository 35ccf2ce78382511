"""Reading the files that people write, in whichever encoding their editor chose."""

import codecs
from pathlib import Path

from charset_normalizer import from_bytes

from go_loop.engine.errors import Refusal

MAX_BYTES = 10 * 1024 * 1024
_ENCODINGS = ["utf_8", "cp1252", "utf_16", "utf_32"]  # The last two need a byte order mark.
_START = 64  # A zero among this many characters shows a binary file, or UTF-16 without that mark.


def read_text(path: Path) -> str:
    """The text, with its line endings as they are."""
    try:
        with open(path, "rb") as file:
            data = file.read(MAX_BYTES + 1)
        if len(data) > MAX_BYTES:
            raise Refusal(f"{path} is larger than 10 MB. Shorten it, or split it.")
        return decode(data)[0]
    except OSError as error:
        raise Refusal(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    except UnicodeError as error:
        raise Refusal(f"{path} is not text. Save it as UTF-8.") from error


def decode(data: bytes) -> tuple[str, str]:
    """The text, and the codec that gives the same bytes again, less any byte order mark."""
    # With no sample to judge, the library takes the first encoding in which the bytes are valid.
    # Judging by language, it takes UTF-8 with many symbols for Windows-1252.
    match = from_bytes(
        data, cp_isolation=_ENCODINGS, preemptive_behaviour=False, steps=1, chunk_size=0
    ).best()
    if match is None or "\0" in str(match)[:_START]:
        raise UnicodeError
    codec = match.encoding
    if codec in ("utf_16", "utf_32"):
        codec += "_le" if data.startswith(codecs.BOM_LE) else "_be"
    return str(match), codec
