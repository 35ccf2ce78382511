"""Turning waves (groups of stories that may run together) into dependencies."""

from go_loop.engine.errors import Refusal

# Dependencies are stored per story, so a group of 100 that needs another of 100 makes 10,000.
MAX_GROUP_LINKS = 250_000


def needs_by_wave(waves: list[list[str]], settled: set[str]) -> dict[str, list[str]]:
    """Each story needs the wave before its own."""
    needs: dict[str, list[str]] = {}
    before: list[str] = []
    links = 0
    for wave in waves:
        links += len(wave) * len(before)
        if links > MAX_GROUP_LINKS:
            raise Refusal(
                f"its parallel groups come to more than {MAX_GROUP_LINKS:,} pairs of stories."
                " Make the groups smaller, or split it into several plans."
            )
        needs |= {id: list(before) for id in wave}
        # A finished wave blocks nothing, so the next must also wait for the open stories before it.
        still_open = [id for id in before if id not in settled]
        before = [*still_open, *wave] if settled.issuperset(wave) else wave
    return needs
