"""Rules that let curl reach given hosts, such as the agent's own server.

A rule has only `*`, which matches across words. So the allowing rules are wide, and denials take
back what would reach another host. They cannot see a second address that has no `http://`, an
option among others as in `-sx`, or a redirect.
"""

from itertools import product

_OPTIONS_THAT_REROUTE = (
    "-x",
    "-K",
    "--proxy",
    "--preproxy",
    "--socks",
    "--connect-to",
    "--resolve",
    "--config",
    "--unix-socket",
    "--abstract-unix-socket",
)


def allowing(hosts: list[str]) -> list[str]:
    rules = []
    for host, options, quote, scheme in product(
        hosts, ("", "-* "), ("", "'", '"'), ("http://", "")
    ):
        start = f"curl {options}{quote}{scheme}{host}"
        # The name has to end, or `localhost.example` would match. A final `:*` would mean " *".
        rules += [f"Bash({start}:**)", f"Bash({start}/*)", f"Bash({start}{quote})"]
    return rules


def denying(hosts: list[str]) -> list[str]:
    rules = []
    for host in hosts:
        rules.append(f"Bash(curl *{host}:*@*)")  # That is a user and a password, not a host.
        rules.append(f"Bash(curl *{host}*://*)")
        rules.append(f"Bash(curl *://* *{host}*)")
        for option in _OPTIONS_THAT_REROUTE:
            rules += [f"Bash(curl* {option}*{host}*)", f"Bash(curl *{host}* {option}*)"]
    return rules


def left_to_us(hosts: list[str], persons_rules: list[str]) -> list[str]:
    """The hosts for which the person has allowed no curl. Our denials would narrow their rule."""
    for rule in persons_rules:
        if rule in ("Bash", "Bash(*)"):
            return []
        if rule.startswith("Bash(curl"):
            is_for_another_host = "://" in rule and not any(host in rule for host in hosts)
            if not is_for_another_host:
                return []
    return hosts
