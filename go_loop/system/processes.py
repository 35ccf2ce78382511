"""Finding processes and ending them."""

import os
import signal
import sys
import time
from collections.abc import Callable, Iterable
from contextlib import suppress

import psutil

KEEPER = os.path.join(os.path.dirname(__file__), "keeper.py")
GRACE_SECONDS = 1.0  # Claude Code kills a hook 1.5 s after asking it to stop.
AGENT_GRACE_SECONDS = 3.0  # An agent's program has files of its own to clean up.


def start_time(pid: int) -> float | None:
    """When a live process began, by a measure that setting the clock does not change."""
    with suppress(psutil.Error, OSError):
        process = psutil.Process(pid)
        if process.status() == psutil.STATUS_ZOMBIE:
            return None
        if sys.platform != "linux":  # macOS stores the moment itself, and moves the boot time.
            return process.create_time()
        with open(f"/proc/{pid}/stat", "rb") as stat:
            return int(stat.read().rpartition(b")")[2].split()[19]) / os.sysconf("SC_CLK_TCK")
    return None


def _carries(process: psutil.Process, tag: str) -> bool:
    # On macOS this can raise SystemError, and is empty for Apple's own programs.
    with suppress(psutil.Error, OSError, SystemError):
        return tag in process.environ()
    return False


def _is_keeper_for(process: psutil.Process, tag: str) -> bool:
    with suppress(psutil.Error, OSError, SystemError):
        words = process.cmdline()[:9]
        return tag in words and any(word.endswith("/keeper.py") for word in words)
    return False


def is_in_session(process: psutil.Process, session: int | None) -> bool:
    with suppress(OSError):
        return os.getsid(process.pid) == session
    return False


def _with_descendants(processes: Iterable[psutil.Process]) -> list[psutil.Process]:
    """These processes and their descendants, oldest first.

    If an agent saw its tool die before it was signalled itself, it would start another.
    """
    found: set[psutil.Process] = set()
    for process in processes:
        with suppress(psutil.Error, OSError):
            if process not in found and process.is_running():
                found.update([process, *process.children(recursive=True)])
    began = {each: start_time(each.pid) for each in found if each.pid != os.getpid()}
    alive = (each for each in began if began[each] is not None)
    return sorted(alive, key=lambda each: (began[each], each.pid))


def family_of(
    seen: Iterable[psutil.Process], session: int | None, tag: str
) -> list[psutil.Process]:
    """A keeper's descendants. With a `tag`, also orphans that have it or are in the session."""
    everyone = psutil.process_iter() if tag else ()
    orphans = [each for each in everyone if is_in_session(each, session) or _carries(each, tag)]
    return _with_descendants([psutil.Process(), *seen, *orphans])


def keepers_for(tag: str) -> list[psutil.Process]:
    return [each for each in psutil.process_iter() if _is_keeper_for(each, tag)]


def tagged(tag: str) -> list[psutil.Process]:
    """What a run's agents and checks have left running."""
    keepers = keepers_for(tag)
    carriers = [each for each in psutil.process_iter() if _carries(each, tag)]
    return [each for each in _with_descendants(keepers + carriers) if each not in keepers]


def end_tagged(tag: str) -> None:
    """End what a run's agents and checks left running.

    The keepers go first, since they know of processes that nothing else can find.
    """
    end_processes(lambda: keepers_for(tag), AGENT_GRACE_SECONDS + 2 * GRACE_SECONDS)
    end_processes(lambda: tagged(tag), GRACE_SECONDS)


def end_processes(find: Callable[[], list[psutil.Process]], grace: float) -> None:
    """Send SIGTERM, then SIGKILL, and look again in case one of them forked meanwhile."""
    for signum in (signal.SIGTERM, signal.SIGKILL, signal.SIGKILL):
        processes = find()
        if not processes:
            return
        for process in processes:
            with suppress(psutil.Error, OSError):
                process.send_signal(signum)
        # psutil.wait_procs would wait for zombies, which nobody reaps in a container.
        deadline = time.monotonic() + grace
        while time.monotonic() < deadline and any(start_time(p.pid) for p in processes):
            time.sleep(0.01)
