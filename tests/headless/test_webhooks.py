"""Word that a run has ended or waits, and the formats in which it goes out."""

import json
import signal
import threading

import pytest

from go_loop.engine.errors import Refusal
from go_loop.runs.handle import RunHandle
from go_loop.snags import delivery
from go_loop.snags.cases import Case
from go_loop.snags.notices import Notice, case_notice
from go_loop.snags.routing import Webhook, read_routes
from go_loop.store.place import locate
from go_loop.store.records import Records
from tests.support import project
from tests.support.hooks import STATE
from tests.support.model import bash, say
from tests.support.project import PRD, agent, say_blocked, stories
from tests.support.sandbox import wait_for
from tests.support.servers import free_port, http_server, ntfy_topic, webhook

HANG = "echo $$ >~/pid; sleep 99"
TASK = ("run", "polish", "--completion-promise", "DONE")


def statuses(bodies, count):
    wait_for(lambda: len(bodies) >= count)
    return [body["status"] for body in bodies]


@pytest.mark.parametrize(
    ("format", "body"),
    [
        ("slack", '{"text": "&lt;@all&gt; a_b \\u00b7"}'),
        ("ntfy", "<@all> a_b ·"),
        ("discord", r'{"content": "\\<@all\\> a\\_b \u00b7", "allowed_mentions": {"parse": []}}'),
    ],
)
def test_a_folders_name_is_no_markup(format, body):
    notice = Notice("ended", "<@all> a_b ·", {})
    assert delivery.request_for(Webhook(format=format), notice)["body"] == body


def test_a_case_goes_out_as_it_always_has():
    case = Case("c1", "r1", "7", "abc", "stuck", "shop", "now", "public", "SECRET")
    request = delivery.request_for(Webhook(), case_notice(case, "opened"))
    assert request["headers"] == {"Content-Type": "application/json"}
    assert request["body"] == (
        '{"version": 1, "event": "opened", "id": "c1", "project": "shop", "story_id": "7", '
        '"kind": "stuck", "summary": "public"}'
    )


@pytest.mark.parametrize(
    ("settings", "is_sent"),
    [
        ("", False),
        ("events = ['ended']", True),
        ("events = ['ended']\nkinds = ['stuck']", True),
        ("events = ['ended']\nprojects = ['shop']", True),
        ("events = ['ended']\nprojects = ['other']", False),
    ],
)
def test_who_hears_of_an_ending(box, monkeypatch, settings, is_sent):
    monkeypatch.setattr(delivery, "_start_sender", lambda request, log: request)
    box.configure(f"[[webhook]]\nurl = 'http://127.0.0.1:9'\n{settings}")
    assert bool(delivery.send(Notice("ended", "", {}, "shop"), box.home)) == is_sent


@pytest.mark.parametrize(
    ("settings", "says"),
    [
        ("events = ['end']", "Did you mean ended?"),
        ("events = 'ended'", "events must be a list"),
        ("events = []", "Name some of: opened, advised, ended"),
        ("format = 'nfty'", "Did you mean ntfy?"),
    ],
)
def test_a_bad_webhook_is_refused(box, settings, says):
    box.configure(f"[[webhook]]\nurl = 'http://127.0.0.1:9'\n{settings}")
    with pytest.raises(Refusal, match=says):
        read_routes()


def test_each_wait_and_ending_is_told_once(box, session, monkeypatch):
    session.go("polish --completion-promise DONE")
    told = []
    monkeypatch.setattr(delivery, "send_ending", lambda run, folder: told.append(run.situation))
    handle = RunHandle.load(Records(locate(box.project)), box.status()["run_id"])
    for waits in (True, True, False, True):
        with handle.edit() as run:
            run.waits_for_person = waits
    (box.project / STATE).unlink()
    handle.end("cancelled", "")
    handle.end("cancelled", "")
    assert told == ["waiting", "waiting", "interrupted"]


def test_a_blocked_run_is_told_with_nothing_confidential(box):
    project.make(box, stories(2, s1={"title": "SECRET"}), title="SECRET")
    with webhook(box) as bodies:
        box.cli("run", PRD, *agent(box, say_blocked("SECRET")))
    status = box.status()
    [case] = status["open_cases"]
    summary = f"my project: blocked · 0/2 stories done · iteration 1/50 · open case {case}"
    assert bodies == [
        {
            "version": 1,
            "event": "ended",
            "run_id": status["run_id"],
            "project": "my project",
            "status": "blocked",
            "driver": "headless",
            "done": 0,
            "total": 2,
            "iteration": 1,
            "open_cases": [case],
            "summary": summary,
        }
    ]


@pytest.mark.long
@pytest.mark.parametrize("status", ["cancelled", "paused", "interrupted"])
def test_a_runner_that_is_stopped_is_told_once(box, status):
    with webhook(box) as bodies:
        runner = box.spawn(*TASK, *agent(box, HANG))
        box.pid_in("pid")
        if status == "interrupted":
            runner.send_signal(signal.SIGTERM)
        else:
            box.cli({"cancelled": "cancel", "paused": "pause"}[status])
        runner.communicate(timeout=60)
        box.cli("cancel")
        assert statuses(bodies, 1) == [status]


@pytest.mark.long
def test_an_agent_is_told_of_at_its_end_and_not_at_each_tick(box):
    project.make(box)
    with webhook(box) as bodies:
        box.cli("agent", "start", "night", PRD, "--every", "0.01s", *agent(box))
        for _ in range(3):
            box.cli("agent", "tick")
        box.cli("agent", "stop", "night")
        assert statuses(bodies, 1) == ["complete"]
    assert bodies[0]["project"] == "my project"


@pytest.mark.long
def test_a_session_that_asks_and_is_then_closed(box, session):
    with webhook(box) as bodies:
        session.go("polish --completion-promise DONE")
        session.fire("PreToolUse", tool_name="AskUserQuestion")
        assert statuses(bodies, 1) == ["waiting"]
        session.fire("SessionEnd", reason="other")
        box.cli("cancel")
        assert statuses(bodies, 2) == ["waiting", "interrupted"]


@pytest.mark.long
def test_a_webhook_that_never_answers_holds_nothing_up(box):
    released = threading.Event()

    def hang(request):
        released.wait()
        request.answer(200)

    with http_server({"/": hang}) as url:
        box.configure(f"[[webhook]]\nurl = '{url}/'\nevents = ['ended']")
        result = box.cli(*TASK, "--max-iterations", "1", *agent(box, ":"))
        log = next(box.project.rglob("webhook.log")).read_text()
        released.set()
    assert result.returncode == 3
    assert log == ""  # Not even the first try had timed out.


@pytest.mark.long
def test_a_config_that_breaks_during_a_run_does_not_spoil_its_end(box):
    breaks = "echo '[[webhook]]' >>~/.config/go-loop/config.toml"
    result = box.cli(*TASK, "--max-iterations", "1", *agent(box, breaks))
    assert result.returncode == 3
    assert "No webhook was told" in result.stdout


@pytest.mark.long
def test_the_doctor_tries_each_webhook_and_shows_no_address(box):
    def needs_a_login(request):
        request.answer(200 if request.headers["Authorization"] == "Basic bWU6U0VDUkVU" else 403)

    pages = {"/SECRET": needs_a_login, "/moved": lambda r: r.answer(301, Location="/"), "/": "hi"}
    with http_server(pages) as url:
        urls = {
            url.replace("//", "//me:SECRET@") + "/SECRET": "it took a test message",
            f"{url}/SECRET": "403",
            f"{url}/moved": "It redirects",
            f"{url}/SECRET topic": "its url is not valid",
            f"http://127.0.0.1:{free_port()}/SECRET": "Connection refused",
        }
        box.configure("\n".join(f"[[webhook]]\nurl = '{each}'" for each in urls))
        checks = box.json("doctor", "--notify")["checks"][-len(urls) :]
    assert [check["ok"] for check in checks] == [True, False, False, False, False]
    for check, says in zip(checks, urls.values(), strict=True):
        assert says in check["detail"]
    assert "SECRET" not in json.dumps(checks)


@pytest.mark.long
def test_a_real_ntfy_gets_the_test_and_the_end_of_a_real_session(box, host):
    project.make(box, 1)
    with ntfy_topic() as (url, messages):
        box.configure(f"[[webhook]]\nurl = '{url}'\nformat = 'ntfy'\nevents = ['ended']")
        assert "ok      webhook 1" in box.cli("doctor", "--notify").stdout
        host.send(f"/go {PRD}", bash(project.do(1)), say("Done."))
        wait_for(lambda: len(messages()) == 2)
        trial, ending = messages()
    assert "This is a test" in trial["message"]
    assert ending["title"] == "go-loop"
    assert (
        ending["message"] == "my project: complete · 1/1 stories done · iteration 1/50 · 1 unproven"
    )
