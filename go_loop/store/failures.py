"""What a person sees when something goes wrong: one line, with the details in a log."""

import traceback
from contextlib import suppress

from go_loop.engine.errors import Refusal
from go_loop.store.files import append_line, timestamp
from go_loop.store.home import home


def explain(error: BaseException) -> str:
    if isinstance(error, Refusal):
        return str(error)
    if isinstance(error, OSError) and error.strerror:
        where = f" ({error.filename})" if error.filename else ""
        text = f"{error.strerror}{where}. Mend that, then resume; what was saved is kept."
    else:
        text = f"Unexpected {type(error).__name__}: {error}."
    log = home() / "errors.log"
    with suppress(OSError):
        append_line(log, f"{timestamp()}\n{''.join(traceback.format_exception(error))}")
        text += f" Details: {log}"
    return " ".join(text.splitlines())
