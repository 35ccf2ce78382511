"""What gets published holds no secret, and closes no issue."""

import json
import os
import tracemalloc

import pytest

from go_loop.engine.masking import Secrets, fingerprint, reads_as
from go_loop.engine.text import without_issue_links
from go_loop.report.markdown_text import plain
from go_loop.report.page import list_page
from go_loop.snags.cases import open_case
from go_loop.store import secret_values
from go_loop.store.place import locate
from go_loop.store.records import Records
from tests.report.test_markdown import finished, report_on
from tests.support import project
from tests.support.project import LOG, PRD, agent
from tests.support.runs import run_of

VALUE = "madeUp0123456789Value"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("mysql://me:pw@db/t", "mysql://me:***@db/t"),
        ("redis://:p@ss#1@db:6379", "redis://:***@db:6379"),
        ("amqp://me:a/b+c@db", "amqp://me:***@db"),
        (f"https://{'t' * 30}@host/r.git", "https://***@host/r.git"),
        ("https://me:half…", "https://me:***…"),
        ("http://localhost:3000/@me ssh://git@host/r", None),
        (f"a{VALUE}b {VALUE}AndMore", "a***b ***"),
        (f"{'x' * 200} a repost", None),
        ("postgres, in test_postgres", "***, in test_postgres"),
        (f"{'x' * 200} {VALUE[:9]}…", f"{'x' * 200} ***…"),
        (f"{VALUE[9:]} {'x' * 200}", f"*** {'x' * 200}"),
    ],
)
def test_masking(text, expected):
    secrets = Secrets(frozenset({VALUE, "ValueAndMore", "postgres"}))
    assert secrets.mask(text) == (expected or text)


def test_a_fingerprint_is_enough_to_mask():
    secrets = Secrets(fingerprints=frozenset({fingerprint(VALUE, "r1")}), salt="r1")
    assert secrets.mask(f"é={VALUE}.") == "é=***."


@pytest.mark.parametrize(
    ("name", "content"),
    [
        (".env", f"MAIL_TOKEN={VALUE}".encode()),
        (".env.local", f'\ufeffexport API_KEY="{VALUE}"\r\nA=b\r\n'.encode()),
        (".env", f"# note: 'tis mine\nTOKEN={VALUE}\nA='b'".encode()),
        ("apps/web/.env.production", f"dbPassword = '{VALUE}' # mine\n".encode()),
        ("deploy/prod.env", f"PGPASSWORD={VALUE} # mine\r\n".encode("utf-16")),
        (".env", f"# タスク、\nTOKEN={VALUE}\n".encode("shift-jis")),
        (".env", f"# café\nTOKEN={VALUE}\n".encode("cp1252")),
        (".env", f"DATABASE_URL=postgres://me:{VALUE}@db/t\n".encode()),
        (".env", f'PRIVATE_KEY="first\n{VALUE}\nlast"\n'.encode()),
    ],
)
def test_env_files_as_people_save_them(tmp_path, name, content):
    (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / name).write_bytes(content)
    assert VALUE in secret_values.in_env_files(tmp_path)


def test_a_template_and_a_pipe_are_not_read(tmp_path):
    (tmp_path / ".env.example").write_text(f"TOKEN={VALUE}")
    os.mkfifo(tmp_path / ".env")
    assert not secret_values.in_env_files(tmp_path)


@pytest.mark.parametrize(
    "command",
    [
        f"A=b STRIPE_KEY={VALUE} pytest",
        f"sh -c \"export DB_PASS='{VALUE}'; pytest\"",
        f"check --api-token {VALUE}",
        f"check --env=SECRET={VALUE}",
        f"curl -H 'Authorization: Bearer {VALUE}' host",
        f"curl 'http://host/?a=b&token={VALUE}&c=d'",
    ],
)
def test_secrets_in_a_command(command):
    assert secret_values.in_commands([command]) == {VALUE}


@pytest.mark.parametrize(
    "command",
    [
        "USE_TOKEN=true MAX_TOKENS=1000000 TOKENIZERS_PARALLELISM=whatever pytest",
        "PWD=/home/Me/app SSH_AUTH_SOCK=agent.123 GIT_AUTHOR_NAME=Somebody pytest",
        "GOOGLE_APPLICATION_CREDENTIALS=/etc/app/key.json TOKEN_FILE=token.txt pytest",
        "TOKEN=$MY_TOKEN SORT_KEY=created_at pytest --key test_login tests/a.py::test_token",
    ],
)
def test_harmless_values_are_no_secrets(command):
    assert not secret_values.in_commands([command])


def test_nothing_published_holds_a_secret_even_from_another_shell(box):
    box.write(".gitignore", ".env*\n")
    box.write("api/.env.local", "MAIL_TOKEN=madeUpInTheFile<&>1\n")
    check = "DB=pg://me:madeUpInTheCheck@db/t; printf %s $MY_TOKEN; printf %2990s | tr ' ' x"
    project.make(box, 1, verify=check, title="Try madeUpInTheShellZZZZZZZZ")
    box.env["MY_TOKEN"] = "madeUpInTheShellZZZZZZZZ"
    script = """
        printf '%390s%s\n' '' $MY_TOKEN >f1.txt; cat api/.env.local >>f1.txt; flag 1
        git add -A; git commit -qm "Use $MY_TOKEN"
        printf 'x%1990s%s%5000s' '' $MY_TOKEN ''; cat api/.env.local
    """
    result = box.cli("run", PRD, *agent(box, script))
    assert result.returncode == 0, result.stdout + result.stderr
    del box.env["MY_TOKEN"]
    (box.project / "api/.env.local").unlink()
    box.cli("report", "--html", str(box.root / "page.html"))
    records = Records(locate(box.project))
    published = {
        "log": box.sh(f"git show HEAD:{LOG}"),
        "markdown": box.cli("report").stdout.replace("\\", ""),
        "page": (box.root / "page.html").read_text(),
        "list": list_page(records, list(records.newest_first()), [], 0),
    }
    for name, text in published.items():
        assert "***" in text, name
        assert "madeUp" not in text, name
        assert "ZZZZ" not in text, name
    assert "madeUp" not in next(records.store.glob("runs/*/fingerprints.jsonl")).read_text()


@pytest.mark.parametrize(
    ("text", "expected"), [("Use abc in x", True), ("Use abc in y", False), ("Use in x", False)]
)
def test_a_masked_subject_still_finds_its_commit(text, expected):
    assert reads_as("Use *** in x", text) == expected


@pytest.mark.parametrize(
    ("text", "in_the_report", "in_a_title"),
    [
        (
            "Fix https://github.com/o/r/issues/1",
            "Fix `https://github.com/o/r/issues/1`",
            "Fix issue 1",
        ),
        ("Fix HTTP://git.corp/o/r/pull/1.", "Fix `HTTP://git.corp/o/r/pull/1`.", "Fix issue 1."),
        ("Fix o/r#12", "Fix `o/r#12`", "Fix o/r 12"),
        ("Fix gh-12, #3 in C#", "Fix `gh-12`, `#3` in C#", "Fix gh 12, 3 in C#"),
        ("@a@b #1@c me@host", "`@a@b` `#1@c` me@host", "@a@b 1@c me@host"),
    ],
)
def test_issues_and_mentions_are_inert(text, in_the_report, in_a_title):
    assert plain(text) == in_the_report
    assert without_issue_links(text) == in_a_title


@pytest.mark.long
def test_the_report_holds_neither_all_events_nor_all_words_in_memory(box):
    run = finished(1)
    turn = [
        {"kind": "iteration"},
        *[{"kind": "tool", "text": "x" * 150}] * 8,
        {"kind": "turn_ended", "said": "y" * 4000, "feedback": ["z" * 2000]},
    ]
    lines = "".join(json.dumps({"step": "1", "at": 1, **event}) + "\n" for event in turn)
    events = Records(locate(box.project)).folder(run.id) / "events.jsonl"
    box.write(events, lines * 2000)
    tracemalloc.start()
    text = report_on(box, run)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert "Attempt 2000" in text
    assert peak < events.stat().st_size / 4


def test_the_summary_for_webhooks_and_notifications_is_masked(box, monkeypatch):
    monkeypatch.setenv("MY_TOKEN", VALUE)
    run = run_of(ids=[f"rotate {VALUE}"])
    run.root = run.home = run.tree = str(box.project)
    case, _ = open_case(
        Records(locate(box.project)).folder(run.id), run, run.plan.steps[0], "", "story {id}"
    )
    assert "story rotate *** is" in case.public


@pytest.mark.long
def test_a_tasks_title_is_masked_before_it_is_cut(box):
    box.commit()
    box.env["MY_TOKEN"] = VALUE
    result = box.cli(
        "run",
        f"{'Log in. ' * 6}{VALUE} is the key",
        "--completion-promise",
        "DONE",
        "--max-iterations",
        "1",
        *agent(box, ":"),
    )
    assert "started run" in result.stdout, result.stderr
    del box.env["MY_TOKEN"]
    assert "Log in. \\*\\*\\* is the" in box.cli("report").stdout.splitlines()[0]
