"""--effort for OpenCode, which calls it a variant, and ignores one that the model lacks."""

import json
from contextlib import suppress
from pathlib import Path

from go_loop.backends.fields import table
from go_loop.backends.program import Program
from go_loop.engine.errors import Refusal


def check_effort(opencode: Program, effort: str, model: str, folder: Path) -> None:
    provider, slash, _ = model.partition("/")
    if not slash:
        raise Refusal("With OpenCode, --effort depends on the model. Give --model PROVIDER/MODEL.")
    listing = opencode.output("models", provider, "--verbose", folder=folder)
    variants = _variants(listing, model)
    if effort not in variants:
        fix = f"Use one of: {', '.join(variants)}." if variants else "Drop it, or change the model."
        raise Refusal(f"OpenCode has no --effort {effort} for {model}. {fix}")


def _variants(listing: str, model: str) -> list[str]:
    """In the listing, each model's name has a line of its own, and its JSON follows."""
    _, _, rest = f"\n{listing}".partition(f"\n{model}\n")
    with suppress(ValueError):
        description, _ = json.JSONDecoder().raw_decode(rest)
        return list(table(table(description).get("variants")))
    return []
