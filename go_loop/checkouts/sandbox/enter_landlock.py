"""A script that confines itself by the rules in its first argument, and then becomes the command.

Each version of Landlock covers more. What this kernel's version lacks is denied with seccomp.
"""

import ctypes
import errno
import fcntl
import json
import os
import signal
import socket
import struct
import sys

# The versions of Landlock that brought each right, and its bit in linux/landlock.h.
REFER_VERSION, REFER = 2, 1 << 13
TRUNCATE_VERSION, TRUNCATE = 3, 1 << 14
TCP_VERSION, CONNECT_TCP = 4, 1 << 1
SCOPES_VERSION, OWN_SIGNALS_AND_ABSTRACT_SOCKETS = 6, 0b11
UNIX_VERSION, REACH_UNIX_SOCKET = 9, 1 << 16
UDP_VERSION, SEND_UDP = 10, 1 << 3
WRITE_FILE = 1 << 1
MAKE_AND_REMOVE = 0b1_1111_1111 << 4

# Python's multiprocessing keeps its locks in /dev/shm.
DEVICES = ("/dev/null", "/dev/zero", "/dev/full", "/dev/tty", "/dev/ptmx", "/dev/pts", "/dev/shm")
CLONE_NEWUSER = 0x10000000
CLONE_NEWNET = 0x40000000
SIOCSIFFLAGS = 0x8914
IFF_UP = 1
PR_SET_NO_NEW_PRIVS = 38
SOCKET_TYPE_MASK = 0xF


def enter_own_network() -> None:
    """A network with nothing but a loopback. Only root can make one without a user namespace."""
    user = os.geteuid()
    group = os.getegid()
    libc = ctypes.CDLL(None, use_errno=True)
    if libc.unshare(CLONE_NEWNET | (CLONE_NEWUSER if user else 0)):
        raise OSError(os.strerror(ctypes.get_errno()))
    if user:
        identity = {
            "setgroups": "deny",
            "uid_map": f"{user} {user} 1",
            "gid_map": f"{group} {group} 1",
        }
        for name, text in identity.items():
            with open(f"/proc/self/{name}", "w") as file:
                file.write(text)
    with socket.socket() as handle:
        fcntl.ioctl(handle, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))


def known(version: int, *rights: tuple[int, int]) -> int:
    """Those of the rights that this version of Landlock has."""
    return sum(bits for since, bits in rights if version >= since)


def restrict(version: int, paths: list[str], closed_ports: list[int] | None) -> None:
    import py_landlock as landlock

    on_files = WRITE_FILE | known(
        version, (TRUNCATE_VERSION, TRUNCATE), (UNIX_VERSION, REACH_UNIX_SOCKET)
    )
    on_folders = on_files | MAKE_AND_REMOVE | known(version, (REFER_VERSION, REFER))
    on_ports = 0
    if closed_ports is not None:
        on_ports = known(version, (TCP_VERSION, CONNECT_TCP), (UDP_VERSION, SEND_UDP))
    scopes = known(version, (SCOPES_VERSION, OWN_SIGNALS_AND_ABSTRACT_SOCKETS))
    ruleset = landlock.create_ruleset(landlock.RulesetAttr(on_folders, on_ports, scopes))
    for path in filter(os.path.exists, [*paths, *DEVICES]):
        rights = on_folders if os.path.isdir(path) else on_files
        landlock.add_rule(ruleset, landlock.PathBeneathAttr(rights, os.open(path, os.O_PATH)))
    if on_ports:
        for port in set(range(65536)).difference(closed_ports or ()):
            landlock.add_rule(ruleset, landlock.NetPortAttr(on_ports, port))
    ctypes.CDLL(None).prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
    landlock.restrict_self(ruleset, None)


def deny_what_landlock_lacks(version: int, has_own_network: bool) -> None:
    lacks_unix = version < UNIX_VERSION
    lacks_udp = version < UDP_VERSION and not has_own_network
    if not lacks_unix and not lacks_udp:
        return
    import pyseccomp as seccomp

    denied = seccomp.ERRNO(errno.EACCES)
    rules = seccomp.SyscallFilter(seccomp.ALLOW)
    if version < TRUNCATE_VERSION:
        rules.add_rule(denied, "truncate")
    if lacks_unix:
        rules.add_rule(denied, "socket", seccomp.Arg(0, seccomp.EQ, socket.AF_UNIX))
    if lacks_udp:
        is_udp = seccomp.Arg(1, seccomp.MASKED_EQ, SOCKET_TYPE_MASK, socket.SOCK_DGRAM)
        for family in (socket.AF_INET, socket.AF_INET6):
            rules.add_rule(denied, "socket", seccomp.Arg(0, seccomp.EQ, family), is_udp)
    rules.load()


def main() -> None:
    rules = json.loads(sys.argv[1])
    sys.path[:] = rules["import_path"]
    import py_landlock as landlock

    version = landlock.get_abi_version()
    has_own_network = rules["closed_ports"] is None
    if has_own_network:
        enter_own_network()
    deny_what_landlock_lacks(version, has_own_network)
    restrict(version, rules["paths"], rules["closed_ports"])
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    os.execv(sys.argv[2], sys.argv[2:])


if __name__ == "__main__":
    main()
