"""Small values as text for a person."""

_CONTROL_CODES = dict.fromkeys({*range(32), *range(127, 160)} - {9, 10})


def duration(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    if minutes >= 60:
        return f"{minutes // 60}h{minutes % 60:02}m"
    return f"{minutes}m" + f"{rest:02}s" * bool(rest) if minutes else f"{rest}s"


def printable(text: str) -> str:
    """Without the control codes by which a title or an output could drive a terminal."""
    return text.translate(_CONTROL_CODES)


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}" + "s" * (number != 1)


def tool_call(name: object, arguments: object) -> str:
    given = arguments if isinstance(arguments, dict) else {}
    detail = next((given[k] for k in ("command", "file_path", "pattern", "url") if k in given), "")
    return " ".join(f"{name} {detail}"[:160].split())


def some(names: list[str], most: int = 20) -> str:
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more
