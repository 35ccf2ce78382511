"""A script that runs one command at a time, and leaves nothing behind that the command started.

go-loop holds the other end of the command's control pipe. When the pipe closes, also because
go-loop was killed, the keeper ends the command and all its descendants. A hook waits for the
keeper to start, so it imports little until there is something to end.
"""

import ctypes
import marshal
import os
import select
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

TYPE_CHECKING = False  # Importing typing would take a third of our time.
if TYPE_CHECKING:
    from psutil import Process

KILL_COMMAND_ONLY, LET_GO = b"k", b"l"  # What go-loop can write to the control pipe.
RECEIVED = b"r"
_PR_SET_CHILD_SUBREAPER = 36


class Keeper:
    def __init__(self, argv: list[str], report: int) -> None:
        # On Linux, orphans become our children. Elsewhere we have to note them while we can.
        libc = ctypes.CDLL(None)
        self.gets_orphans = sys.platform == "linux" and not libc.prctl(
            _PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0
        )
        self.seen: set[Process] = set()
        self.report, self.has_exited = report, False
        self.tag = f"GO_LOOP_CHILD_{os.urandom(8).hex()}"
        env = os.environ | {self.tag: "1"}
        self.command = subprocess.Popen(argv, env=env, start_new_session=True)
        self.session = None if self.gets_orphans else self.command.pid

    def anything_left(self) -> bool:
        """Whether any descendant is alive.

        It also reaps those that exited, and reports the command's exit status.
        """
        has_children = False
        with suppress(ChildProcessError):
            while (ended := os.waitpid(-1, os.WNOHANG))[0]:
                if ended[0] == self.command.pid:
                    self.has_exited = True
                    # Otherwise Popen would later wait for an id that may be another process's.
                    self.command.returncode = os.waitstatus_to_exitcode(ended[1])
                    with suppress(BrokenPipeError):
                        os.write(self.report, b"%d" % self.command.returncode)
            has_children = True
        if self.gets_orphans:
            return has_children
        # A command that has only just exited is in no family, and its orphans are not yet sought.
        return bool(self.family()) or not self.has_exited

    def family(self) -> "list[Process]":
        _find_packages()
        from go_loop.system.processes import family_of, is_in_session

        # The search through all processes is slow, and only orphans need it.
        found = family_of(self.seen, self.session, self.tag if self.has_exited else "")
        self.seen = set(found)
        if self.has_exited and not any(is_in_session(each, self.session) for each in found):
            self.session = None  # Once a session is empty, a stranger's can get its id.
        return found

    def kill_command(self) -> None:
        if not self.has_exited:  # Afterwards its id may be another process's.
            os.kill(self.command.pid, signal.SIGKILL)

    def end_all(self, grace: float) -> None:
        _find_packages()
        from go_loop.system.processes import end_processes

        self.has_exited = True
        end_processes(self.family, grace)
        self.anything_left()


def _find_packages() -> None:
    """We are started without `site`, which is what finds psutil."""
    if "go_loop" not in sys.modules:
        import site

        site.main()
        sys.path.insert(0, os.path.dirname(os.path.dirname(os.path.dirname(__file__))))


def keep(
    control: int, report: int, argv: list[str], patience: float, grace: float, keep_daemons: bool
) -> None:
    """Run one command. Returns when it and all its descendants are gone."""
    with _signals_as_bytes() as signals:
        keeper, sources, deadline = Keeper(argv, report), [signals, control], float("inf")
        while keeper.anything_left():
            if time.monotonic() >= deadline or (keeper.has_exited and not keep_daemons):
                keeper.end_all(grace)
                break
            is_calm = keeper.gets_orphans and deadline == float("inf")
            for source in select.select(sources, [], [], None if is_calm else 0.1)[0]:
                message = os.read(source, 1)
                if source == signals:
                    deadline = deadline if message[0] == signal.SIGCHLD else 0
                elif message == KILL_COMMAND_ONLY:
                    keeper.kill_command()
                else:
                    sources.remove(control)
                    deadline = deadline if message == LET_GO else time.monotonic() + patience


@contextmanager
def _signals_as_bytes() -> Iterator[int]:
    """In this block, a signal does not end us. Its number can be read from the given pipe."""
    signals, wake = os.pipe()
    os.set_blocking(wake, False)
    signal.set_wakeup_fd(wake)
    caught = [signal.SIGCHLD, signal.SIGTERM, signal.SIGINT]
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # nohup has it ignored.
        caught.append(signal.SIGHUP)
    for signum in caught:
        signal.signal(signum, lambda *_: None)
    yield signals
    for signum in caught:
        signal.signal(signum, signal.SIG_DFL)
    signal.set_wakeup_fd(-1)
    os.close(signals)
    os.close(wake)


def serve(channel: socket.socket) -> None:
    """Run each command that go-loop sends with its pipes and streams, until the channel closes."""
    channel.set_inheritable(False)
    while descriptors := socket.recv_fds(channel, 1, 5)[1]:
        folder, env, *command = marshal.load(channel.makefile("rb"))
        channel.sendall(RECEIVED)
        control, report, *streams = descriptors
        for descriptor in descriptors:
            os.set_inheritable(descriptor, False)
        for number, stream in enumerate(streams):
            os.dup2(stream, number)
        os.environ.clear()
        os.environ.update(env)
        os.chdir(folder)
        keep(control, report, *command)
        os.chdir("/")
        for descriptor in descriptors:
            os.close(descriptor)


if __name__ == "__main__":
    serve(socket.socket(fileno=int(sys.argv[1])))
    os._exit(0)
