"""Python's own tokens, also of a text that does not parse."""

import io
import tokenize
import warnings
from contextlib import suppress


def python_tokens(text: str) -> list[tokenize.TokenInfo]:
    """As far as the text can be read."""
    tokens = []
    with warnings.catch_warnings(), suppress(tokenize.TokenError, SyntaxError, ValueError):
        warnings.simplefilter("ignore")
        for token in tokenize.generate_tokens(io.StringIO(text).readline):
            tokens.append(token)  # One at a time, so that those before an error are kept.
    return tokens
