"""macOS, with `sandbox-exec`. Of the rules that match, the last one counts."""

from go_loop.checkouts.sandbox.access import Access
from go_loop.checkouts.sandbox.servers import listening_ports

_RULES = (
    "(version 1)",
    "(allow default)",
    "(deny file-write*)",
    '(allow file-write* (subpath "/dev"))',
    "(deny signal)",
    "(allow signal (target same-sandbox))",
    "(deny network-outbound)",
    '(allow network-outbound (remote ip "localhost:*"))',
)


def launcher(access: Access) -> list[str]:
    rules = list(_RULES)
    for port in sorted(listening_ports() - set(access.ports)):
        rules.append(f'(deny network-outbound (remote ip "localhost:{port}"))')
    # A path goes in as a parameter, so that none of its characters can end a rule.
    parameters = []
    for number, path in enumerate(access.paths):
        beneath = f'(subpath (param "PATH{number}"))'
        rules.append(f"(allow file-write* {beneath})")
        rules.append(f"(allow network-outbound (remote unix-socket {beneath}))")
        parameters.append(f"-DPATH{number}={path}")
    return ["/usr/bin/sandbox-exec", "-p", "\n".join(rules), *parameters, "--"]
