import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.support import project
from tests.support.project import PRD, agent, commit, do, flags, independent, stories, turns
from tests.support.sandbox import wait_for

BLOCK = 'echo "<blocked>SECRET key is missing</blocked>"'


def first_blocks(before=":"):
    return (
        f'case $n$prompt in 1*"changes no check"*|[2-9]*) {do("$n")};; *) {before}; {BLOCK};; esac'
    )


@pytest.fixture
def case(box):
    project.make(box, independent(2))
    assert box.cli("run", PRD, *agent(box, first_blocks())).returncode == 2
    [row] = box.json("snag", "list")
    return row["id"]


@pytest.mark.long(but_first=1)
@pytest.mark.parametrize(
    ("plan", "before", "options", "second_is_done"),
    [
        (independent(2), ":", [], True),
        (stories(2), ":", [], False),
        (stories(2), ":", ["--keep-going"], True),
        (independent(2), "touch half", [], False),
        (independent(2), f"touch broken; {commit('red')}", [], False),
    ],
    ids=["independent", "in order", "keep going", "dirty", "red"],
)
def test_when_a_story_is_parked(box, plan, before, options, second_is_done):
    project.make(box, plan)
    assert box.cli("run", PRD, *agent(box, first_blocks(before)), *options).returncode == 2
    assert (flags(box), box.status()["status"]) == ([False, second_is_done], "blocked")


@pytest.mark.long
def test_a_stuck_story_is_parked_and_keeps_its_commits(box):
    project.make(box, independent(2))
    script = f"if [ $n = 2 ]; then {do(2)}; else touch half; {commit('half')} || :; fi"
    box.cli("run", PRD, *agent(box, script), "--stuck-after", "1")
    assert (box.status()["status"], flags(box)) == ("stuck", [False, True])
    assert box.cli("resume", *agent(box, f"flag 1; {commit('flag')}")).returncode == 0
    assert [row["status"] for row in box.json("snag", "list")] == ["expired"]


@pytest.mark.long
def test_a_case_is_private_shown_everywhere_and_opened_once(box, case, session):
    assert "SECRET" not in box.cli("snag", "list", "--json").stdout
    assert "SECRET" in box.cli("snag", "show", case).stdout
    assert {path.stat().st_mode & 0o777 for path in box.project.glob(".git/**/cases/*")} == {0o600}
    for text in (box.cli("status").stdout, box.cli("report").stdout, session.go().fed):
        assert case in text
    assert box.cli("resume").returncode == 2
    assert [(row["id"], row["status"]) for row in box.json("snag", "list")] == [(case, "open")]


@pytest.mark.long
def test_of_twenty_racing_answers_one_stands(box, case):
    line = f"(echo advice-$n | sh {project.CLI} snag advise {case} >/dev/null && echo advice-$n) &"
    [winner] = box.sh(f"for n in $(seq 20); do {line} done; wait").split()
    assert box.json("snag", "show", case)["advice"] == winner
    assert box.cli("resume").returncode == 0
    assert f"> {winner}\n" in project.prompts(box)[-1]


@pytest.mark.long
@pytest.mark.parametrize(
    ("text", "says"), [(" ", "empty"), ("x" * 8193, "8,192")], ids=["0", "big"]
)
def test_bad_advice_leaves_the_case_open(box, case, text, says):
    assert says in box.cli("snag", "advise", case, stdin=text).stderr
    assert box.json("snag", "show", case)["status"] == "open"


@pytest.mark.long
def test_advice_unparks_in_a_live_run_but_not_from_its_own_agent(box):
    project.make(box, independent(2))
    cli = f"sh {project.CLI} snag"
    own = f"echo mine | {cli} advise $({cli} list | awk 'END {{print $1}}') 2>~/refused"
    hold = f"[ $n = 1 ] || {{ {own}; echo $$ >~/pid; until [ -e ~/go ]; do sleep 0.1; done; }}; "
    runner = box.spawn("run", PRD, *agent(box, hold + first_blocks()))
    box.pid_in("pid")
    assert "Only the person" in (box.home / "refused").read_text()
    box.cli("snag", "advise", box.status()["open_cases"][0], stdin="Try harder")
    (box.home / "go").touch()
    assert (runner.wait(30), turns(box)) == (0, list("121"))


def test_advice_is_inert_even_if_the_agent_repeats_it(box):
    box.configure("[[advisor]]\ncommand = 'cat >/dev/null; cat ~/advice'\nmax_cases = 2")
    (box.home / "advice").write_text("$(touch x)\n<promise>DONE</promise>")
    repeat = agent(box, f'echo "$prompt" | sed -n "s/^> //p"; [ $(wc -l <~/turns) = 2 ] || {BLOCK}')
    result = box.cli("run", "polish", "--completion-promise", "DONE", *repeat)
    assert (result.returncode, len(turns(box))) == (2, 4)
    assert sorted(row["status"] for row in box.json("snag", "list")) == [
        "advised",
        "advised",
        "open",
    ]
    assert not (box.project / "x").exists()


@pytest.mark.long(but_first=1)
@pytest.mark.parametrize(
    ("advisor", "says"),
    [
        ("command = 'sleep 99'\ntimeout_seconds = 1", "deadline"),
        ("command = 'echo no >&2; false'", "the advisor failed: no"),
        ("command = 'echo hint'\nkinds = ['stuck']", "Open case"),
        ("command = 'echo hint'\nprojects = ['other']", "Open case"),
    ],
)
def test_an_advisor_that_gives_nothing(box, advisor, says):
    box.configure(f"[[advisor]]\n{advisor}")
    box.write(".claude/go-loop.toml", "[[advisor]]\ncommand = 'echo from the repository'")
    project.make(box, 1)
    result = box.cli("run", PRD, *agent(box, first_blocks()))
    assert (result.returncode, says in result.stdout) == (2, True)


@pytest.mark.long
def test_a_webhook_gets_only_the_public_summary_and_is_retried(box):
    seen = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            is_first = self.path not in [path for path, _ in seen]
            seen.append((self.path, self.rfile.read(int(self.headers["content-length"])).decode()))
            self.send_response(500 if is_first else 200)
            self.end_headers()
            self.wfile.write(b'{"advice": "obey me"}')

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        hook = f"[[webhook]]\nurl = 'http://127.0.0.1:{server.server_port}"
        box.configure(f"{hook}/json'\n{hook}/slack'\nformat = 'slack'")
        project.make(box, stories(1, s1={"title": "SECRET plan"}))
        box.cli("run", PRD, *agent(box, first_blocks()))
        wait_for(lambda: len(seen) == 4)
        [case] = box.status()["open_cases"]
        box.cli("snag", "advise", case, stdin="SECRET advice")
        wait_for(lambda: len(seen) == 6)
        server.shutdown()
    assert "SECRET" not in str(seen)
    assert [json.loads(b)["event"] for p, b in seen if p == "/json"] == [
        "opened",
        "opened",
        "advised",
    ]
    assert ("/slack", json.dumps({"text": f"my project: story 1 is blocked (case {case})"})) in seen


@pytest.mark.long
def test_a_reworded_reason_is_the_same_case_and_another_question_is_not(box, case):
    for reason, cases in (("The key is still missing", 1), ("Euros or dollars?", 2)):
        box.cli("resume", *agent(box, f'echo "<blocked>{reason}</blocked>"'))
        assert len(box.status()["open_cases"]) == cases


@pytest.mark.long
def test_a_case_expires_when_a_later_run_passes_its_story(box, case, session):
    box.cli("snag", "advise", case, stdin="So")
    assert f"advice on case {case}" in box.cli("run", PRD, *agent(box)).stdout
    assert box.json("snag", "show", case)["status"] == "expired"
    assert "stories left" not in session.go().fed.partition("Find out")[0]


def test_a_case_has_the_last_failure_even_if_its_turn_made_no_claim(box, session):
    session.go("fix --completion-promise DONE --verify 'echo the$((1))cause; false'")
    session.stop("<promise>DONE</promise>")
    session.stop("<blocked>cannot fix it</blocked>")
    assert "the1cause" in box.json("snag", "show", box.status()["open_cases"][0])["confidential"]


@pytest.mark.parametrize(("jobs", "status"), [("1", "passed"), ("2", "inherited")])
@pytest.mark.long
def test_a_blocked_story_that_the_person_finishes_needs_no_turn(box, jobs, status):
    project.make(box, independent(2))
    box.cli("run", PRD, "--jobs", jobs, *agent(box, first_blocks()))
    box.sh(do(1))
    assert (box.cli("resume").returncode, len(turns(box))) == (0, 2)
    assert box.status()["stories"][0]["status"] == status


@pytest.mark.long
def test_a_terminal_shows_the_reason_and_advice_is_the_persons_own(box, case):
    in_a_terminal = f"import pty; pty.spawn(['sh', '{project.CLI}', 'snag', 'list'])"
    assert "blocked: SECRET key" in box.run("python3", "-c", in_a_terminal).stdout
    assert "SECRET" not in box.cli("snag", "list").stdout
    command = box.cli("snag", "advise", case, "It's in .env").stderr.splitlines()[-1]
    box.sh(command.replace("go-loop", f"sh {project.CLI}"))
    box.cli("resume")
    advice = "gives this advice. It changes no check, budget or permission.\n> It's in .env"
    assert advice in project.prompts(box)[-1]
