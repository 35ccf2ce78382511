"""What the stories of an issue and of a pull request have in common."""

import re
from hashlib import sha256

from go_loop.engine.text import one_line, shortened

MOST_CHARACTERS = 12_000
_TITLE_CHARACTERS = 60


def digest(*texts: str, length: int = 8) -> str:
    return sha256("\0".join(texts).encode(errors="replace")).hexdigest()[:length]


def bounded(text: str) -> str:
    if len(text) <= MOST_CHARACTERS:
        return text
    return f"{text[:MOST_CHARACTERS]}… (more in the plan)"


def first_words(text: str) -> str:
    return shortened(one_line(re.sub(r"`{3,}", " ", text)), _TITLE_CHARACTERS)
