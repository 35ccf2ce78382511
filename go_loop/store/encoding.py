"""Reading the files that people write, in whichever encoding their editor chose."""

import math
from pathlib import Path

from charset_normalizer import CharsetMatch, from_bytes

from go_loop.engine.errors import Refusal

MAX_BYTES = 10 * 1024 * 1024
_ENCODINGS = ["utf_8", "cp1252", "utf_16", "utf_32", "utf_16_le", "utf_16_be"]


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
    readings = from_bytes(
        data, cp_isolation=_ENCODINGS, threshold=math.inf, preemptive_behaviour=False
    )
    best = min(readings, key=_rank, default=None)
    if best is None or (best.encoding.startswith("utf_16_") and not _ascii_count(best)):
        raise UnicodeError
    if best.encoding in ("utf_16", "utf_32"):
        return str(best), best.encoding + ("_le" if data[0] == 0xFF else "_be")
    return str(best), best.encoding


def _rank(reading: CharsetMatch) -> tuple[bool, bool, int, int]:
    """Our own order of preference.

    The library ranks by language, and takes a short "café" for Chinese in UTF-16.
    """
    position = _ENCODINGS.index(reading.encoding)
    return not reading.bom, "\0" in str(reading)[:2], -_ascii_count(reading), position


def _ascii_count(reading: CharsetMatch) -> int:
    return len(str(reading).encode("ascii", "ignore"))
