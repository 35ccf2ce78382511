"""The limits on a plan's lines and nesting, which hold for every format."""

from go_loop.engine.errors import Refusal

MAX_LINE = 100_000  # characters
MAX_DEPTH = 40


def refuse_long_lines(text: str, what: str) -> None:
    if len(text) <= MAX_LINE:
        return
    for line in text.splitlines():
        if len(line) > MAX_LINE:
            raise Refusal(
                f"{what} has a line of more than {MAX_LINE:,} characters, which starts with "
                f"{line[:30]!r}. Move that text to a file of its own."
            )


def refuse_oversized_values(value: object, depth: int = 0) -> None:
    """For parsed JSON, YAML or TOML, whose file may well be one long line."""
    if isinstance(value, str):
        refuse_long_lines(value, "a text in it")
    elif isinstance(value, dict | list):
        if depth >= MAX_DEPTH:
            raise Refusal(f"it is nested too deeply, more than {MAX_DEPTH} levels. Flatten it.")
        for item in value.values() if isinstance(value, dict) else value:
            refuse_oversized_values(item, depth + 1)
