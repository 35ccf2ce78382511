"""What an unattended agent may run, and what it and the person are told of that."""

import json

import pytest

from go_loop.backends.permissions import covers, rules_for
from go_loop.engine.errors import Refusal
from go_loop.engine.run import Holder, ProjectCheck
from go_loop.headless.launch import launch, profile_of
from go_loop.options.request import from_values
from go_loop.store.place import locate
from go_loop.store.records import Records
from tests.support import project
from tests.support.model import bash, say
from tests.support.project import PRD
from tests.support.servers import http_server

TASK = ("run", "polish", "--completion-promise", "DONE")
DONE = say("<promise>DONE</promise>")
RECORDER = '#!/bin/sh\necho "$0 $*" >>~/ran\n'
ALLOWED = [
    ".venv/bin/ruff check .",
    "./node_modules/.bin/tsc --noEmit",
    "curl http://localhost:3000",
    "curl -s localhost:3000/health",
    'curl -fsS "http://127.0.0.1:3000/a?b=1&c=2"',
    """curl -X POST -d '{"mail": "a@b.test"}' http://localhost:3000/users""",
    "curl http://localhost/ -i",
]
# In the tests that run these, curl is a stand-in that connects to nothing.
DENIED = [
    ".venv/bin/../../outside",
    "curl http://other.test",
    "curl http://localhost.other.test",
    "curl http://127.0.0.1.other.test:80/",
    "curl http://localhost@other.test",
    "curl http://localhost:3000@other.test",
    "curl -s http://other.test/?http://localhost:3000",
    "curl http://localhost:3000 https://other.test",
    "curl -s https://other.test localhost:3000",
    "curl -x other.test:80 http://localhost:3000",
    "curl http://localhost:3000 --connect-to ::other.test:80",
    "curl --unix-socket some.sock http://localhost/",
]


def start(box, **options):
    request = from_values("polish", {"completion_promise": "DONE", **options}, box.project)
    return launch(Records(locate(box.project)), request, Holder("headless"))


def allowed_of(handle, commands):
    rules = rules_for(handle.run, handle.run.tree, profile_of(handle), [])

    def is_in(listed, command):
        return any(covers(rule, command) for rule in listed)

    allowed = [command for command in commands if is_in(rules.all_allowing(), command)]
    return [command for command in allowed if not is_in(rules.all_denying(), command)]


@pytest.fixture
def any_claude(box):
    box.program("claude", "#!/bin/sh\necho 2.1.358\n")


@pytest.mark.parametrize("profile", ["space", "server-ops", "robotics", "drone"])
def test_a_stricter_profile_gains_nothing(box, any_claude, profile):
    assert allowed_of(start(box, profile=profile), ALLOWED + DENIED) == []


def test_a_custom_profile_can_ask_for_both_and_its_denials_hold(box, any_claude):
    text = 'tool_folders = ["tools"]\ncurl_hosts = ["app.test"]\ndeny = ["Bash(flash *)"]'
    box.write("mine.toml", text)
    wanted = ["tools/lint", "curl http://app.test:80"]
    others = ["tools/flash all", "./tools/flash", "curl http://localhost:80"]
    assert allowed_of(start(box, profile="custom:mine.toml"), wanted + others) == wanted


def test_a_profile_cannot_have_a_pattern_for_a_host(box, any_claude):
    box.write("mine.toml", 'curl_hosts = ["*"]')
    with pytest.raises(Refusal, match="plain name"):
        start(box, profile="custom:mine.toml")


@pytest.mark.parametrize("rule", ["Bash", "Bash(curl -s *)", "Bash(curl -s http://localhost:80/*)"])
def test_the_persons_own_rule_for_curl_is_not_narrowed(box, any_claude, rule):
    handle = start(box, allow=[rule])
    rules = rules_for(handle.run, handle.run.tree, profile_of(handle), [])
    assert not [each for each in rules.all_denying() if "curl" in each]


def test_a_run_with_an_earlier_copy_of_the_default_profile_gets_todays_rules(box, any_claude):
    handle = start(box)
    (handle.folder / "profile.toml").write_text('[tools]\npip = ["python"]')
    assert allowed_of(handle, ALLOWED + DENIED) == ALLOWED


def test_a_discovered_check_is_allowed_even_while_it_fails(box, any_claude):
    box.write("package.json", {})
    handle = start(box, profile="space")
    checks = ["ruff check --no-fix", "go vet ./..."]
    handle.run.suite.project_checks = [ProjectCheck(each, "", "left_out") for each in checks]
    wanted = ["ruff format .", "go vet ./..."]
    assert allowed_of(handle, [*wanted, "go install x"]) == wanted


def deny_in_own_settings(box, agent, *commands):
    if agent == "claude":
        denied, *asked = [f"Bash({command}:*)" for command in commands]
        rules = {"deny": [denied], "ask": asked}
        box.write(box.home / ".claude/settings.json", {"permissions": rules})
    else:
        path = box.home / ".config/opencode/opencode.json"
        config = json.loads(path.read_text())
        config["permission"]["bash"] |= {f"{command} *": "deny" for command in commands}
        box.write(path, config)


@pytest.mark.parametrize("agent", ["claude", pytest.param("opencode", marks=pytest.mark.long)])
def test_installed_tools_and_loopback_on_the_real_programs(box, host, model, agent):
    scripted = host.model if agent == "claude" else model
    box.program("curl", RECORDER)
    tools = [".venv/bin/ruff", ".venv/bin/twine", ".venv/bin/flit", "node_modules/.bin/tsc"]
    for name in [*tools, "outside"]:
        box.write(name, RECORDER).chmod(0o755)
    deny_in_own_settings(box, agent, "twine", "flit")
    by_own_rules = [".venv/bin/twine upload", ".venv/bin/flit publish"]
    scripted.script += [*map(bash, [*ALLOWED, *DENIED, *by_own_rules]), DONE]
    result = box.cli(*TASK, "--agent", agent)
    assert result.returncode == 0, result.stdout
    ran = (box.home / "ran").read_text()
    (box.home / "ran").unlink()
    box.sh("\n".join(ALLOWED))
    assert ran == (box.home / "ran").read_text()
    assert ".venv/bin/*; venv/bin/*" in scripted.requests[0].whole


@pytest.mark.long
@pytest.mark.parametrize("agent", ["claude", "opencode"])
def test_the_real_curl_reaches_a_local_server_unless_the_person_denies_it(box, host, model, agent):
    scripted = host.model if agent == "claude" else model
    with http_server({"/": "the page"}) as url:
        scripted.script += [bash(f"curl -s {url}/ | head -1"), DONE] * 2
        box.cli(*TASK, "--agent", agent)
        assert "the page" in scripted.requests[-1].whole
        deny_in_own_settings(box, agent, "curl")
        box.cli(*TASK, "--agent", agent)
        assert "the page" not in scripted.requests[-1].whole


def test_an_ask_rule_that_denies_a_commit_is_named(box, host):
    settings = box.home / ".claude/settings.json"
    box.write(settings, {"permissions": {"ask": ["Bash(git commit:*)"]}})
    project.make(box, 1)
    host.model.script += [bash(project.commit("feat(app): $USER")), say("<blocked>no</blocked>")]
    result = box.cli("run", PRD)
    named = f"denied by your `ask` rule Bash(git commit:*) in {settings}"
    assert f"The agent cannot commit: that is {named}" in result.stdout
    assert named in box.status()["reason"]
    assert "--allow 'Bash" not in result.stdout


@pytest.mark.long
def test_a_resume_tells_only_what_changed(box, host):
    host.model.otherwise = say("<blocked>no</blocked>")
    assert "Allowed: " in box.cli(*TASK).stdout
    assert "Newly allowed" not in host.model.told(-1)
    assert "Permissions: as before." in box.cli("resume").stdout
    shown = box.cli("resume", "--allow", "Bash(git push *)").stdout
    assert "\nNow allowed: git push\nNo longer denied: git push\n" in shown
    assert "git add" not in shown
    assert "even if it was denied before: git push." in host.model.told(-1)
    assert "Allowed: " in box.cli("resume", "--permission-mode", "default").stdout
