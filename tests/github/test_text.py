"""URLs, hidden text and logs, with no `gh`."""

import pytest

from go_loop.git.remotes import hosted_repositories
from go_loop.github.address import Address, address_in
from go_loop.github.checks import MOST_LOG_CHARACTERS, end_of_log
from go_loop.github.visible import visible_markdown


@pytest.mark.parametrize(
    ("url", "address"),
    [
        ("https://www.GitHub.com/A/b.js/issues/12#top", Address("github.com", "a", "b.js", 12)),
        ("https://git.corp/a/b/pull/3/files?w=1", Address("git.corp", "a", "b", 3)),
        ("https://github.com/a/b/issues/12x", None),
        ("https://github.com/a/b/issues/12 and more", None),
        ("https://github.com@git.corp/a/b/issues/1", None),
        ("https://git.corp/a/b/-/issues/1", None),
    ],
)
def test_urls(url, address):
    assert address_in(url) == address


def test_remotes(box):
    urls = ["git@work:A/b.git", "ssh://git@host:22/a/b", "https://u:p@host/a/b.git/", "/a/b.git"]
    box.sh("git init -q;" + ";".join(f"git remote add r{n} {url}" for n, url in enumerate(urls)))
    assert hosted_repositories(box.project) == {"r0": "a/b", "r1": "a/b", "r2": "a/b"}


@pytest.mark.parametrize(
    ("written", "seen"),
    [
        ("a <!-- hidden --> b", "a  b"),
        ("a\r\n<!--\r\n```\r\n- [ ] hidden\r\n```\r\n-->\r\nb", "a\n\nb"),
        ("a\n<!-- never closed\n\nhidden", "a"),
        ("a <!-- is only text", "a <!-- is only text"),
        ("`<!-- code -->` <!-- `hidden` -->", "`<!-- code -->`"),
        ("```html\n<!-- code -->\n```", "```html\n<!-- code -->\n```"),
        ("a\U000e0068\U000e0069\u200b\u202e\x1bb", "ab"),
        ("<waiver>x</waiver> <no-<!---->change>", "&lt;waiver>x&lt;/waiver> &lt;no-change>"),
    ],
)
def test_what_github_hides_is_left_out(written, seen):
    assert visible_markdown(written) == seen


def test_a_log_ends_at_its_last_error():
    lines = ["FAILED test_a", "##[error]Exit code 1.", *["Post job cleanup."] * 200]
    log = "\ufeff" + "".join(f"2026-01-01T10:00:00.1234567Z {line}\r\n" for line in lines)
    assert end_of_log(log) == "FAILED test_a\n##[error]Exit code 1."


def test_a_log_is_bounded():
    assert end_of_log("x" * 100_000 + "end") == "…" + "x" * (MOST_LOG_CHARACTERS - 3) + "end"
