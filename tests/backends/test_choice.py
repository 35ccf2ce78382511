"""Choosing a backend, what each refuses, and how its errors are read."""

from datetime import datetime

import pytest

from go_loop.backends import codex, opencode
from go_loop.backends.permissions import Rules, rules_for
from go_loop.backends.profile import BUILT_IN, read_profile
from go_loop.backends.registry import BACKENDS, backend_for, reviewer_for
from go_loop.engine.errors import Refusal
from go_loop.engine.run import Holder
from go_loop.engine.settings import Settings
from go_loop.headless.launch import launch, relaunch
from go_loop.options.config import configured
from go_loop.options.flags import AGENT
from go_loop.options.request import from_text, from_values
from go_loop.store.place import locate
from go_loop.store.records import Records


def start(box, earlier=None, **options):
    request = from_values("polish", {"completion_promise": "DONE", **options}, box.project)
    if earlier:
        return relaunch(earlier, request, Holder("headless"))
    return launch(Records(locate(box.project)), request, Holder("headless"))


def test_each_backend_can_be_named():
    assert list(AGENT.choices) == list(BACKENDS)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"agent": "codex", "max_usd": 5}, "Codex reports no cost, so --max-usd"),
        ({"reviewer": "codex", "review": "auto", "max_usd": 5}, "Codex reports no cost"),
        (
            {"agent": "codex", "allow": ["Bash(docker *)"]},
            "--allow 'Bash(docker *)' cannot be enforced",
        ),
        ({"agent": "codex", "profile": "drone"}, "--profile drone cannot be enforced"),
        ({"agent": "codex", "permission_mode": "plan"}, "--permission-mode is for Claude Code"),
        ({"agent": "opencode", "allow": ["Edit(/etc/**)"]}, "'Edit(/etc/**)' from --allow"),
        ({"agent": "codex", "max_usage": 80}, "--max-usage cannot be enforced"),
        ({"agent_cmd": "mine", "max_usage": 80}, "--max-usage cannot be enforced"),
        ({"agent_cmd": "mine", "effort": "high"}, "cannot pass --effort"),
        ({"effort": "minimal"}, "Claude Code has no --effort minimal"),
        ({"agent": "codex", "agent_cmd": "mine"}, "--agent or --agent-cmd, not both"),
        ({"reviewer": "codex", "review_cmd": "mine"}, "--reviewer or --review-cmd, not both"),
    ],
)
def test_what_a_backend_cannot_honour_is_refused_by_name(box, options, words):
    with pytest.raises(Refusal) as refusal:
        start(box, **options)
    assert words in str(refusal.value)
    assert box.status() == {"status": None}


def test_a_resumed_run_cannot_shed_its_profile_by_changing_agent(box):
    earlier = start(box, profile="space")
    with pytest.raises(Refusal, match="--profile space cannot be enforced"):
        start(box, earlier, agent="codex")


def test_a_program_that_is_missing_or_of_another_version_is_refused(box):
    (box.bin / "codex").unlink()
    box.program("opencode", "#!/bin/sh\necho 2.0.1\n")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PATH", str(box.bin))
        with pytest.raises(Refusal, match="npm install -g @openai/codex"):
            start(box, reviewer="codex", review="auto")
    with pytest.raises(Refusal, match=r"opencode 1\.x, not 2\.0\.1"):
        start(box, agent="opencode")
    assert "ok      opencode: not usable as --agent" in box.cli("doctor").stdout


def test_a_sandbox_that_cannot_start_is_refused_before_any_turn(box):
    box.project = box.root / "a [glob] to Codex"
    box.project.mkdir()
    with pytest.raises(Refusal, match="sandbox does not start here"):
        start(box, agent="codex")


def test_a_repository_cannot_choose_the_agent_or_the_reviewer(box):
    box.write(".claude/go-loop.toml", 'agent = "codex"\nreviewer = "opencode"')
    values, remarks = configured(box.project)
    assert not {"agent", "reviewer"} & set(values)
    assert [remark.split()[1] for remark in remarks] == ["agent", "reviewer"]


def test_a_flag_beats_a_command_in_the_config(box):
    box.configure('agent_cmd = "mine"\nreview_cmd = "mine"')
    settings = start(box, agent="codex", reviewer="claude").run.settings
    assert backend_for(settings) is BACKENDS["codex"]
    assert reviewer_for(settings) is BACKENDS["claude"]


def test_a_push_that_is_allowed_leaves_the_denied_list(box):
    run = start(box, allow=["Bash(git push *)"]).run
    deny = rules_for(run, run.tree, read_profile(BUILT_IN / "auto.toml"), []).deny
    assert "Bash(git push *)" not in deny
    assert "Bash(git push -f*)" in deny


def test_go_takes_a_reviewer_but_no_agent(box):
    assert from_text("polish --reviewer codex", box.project).named["reviewer"] == "codex"
    with pytest.raises(Refusal, match="--agent is for `go-loop run`"):
        from_text("polish --agent codex", box.project)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"agent": "codex"}, (True, "codex", "big")),
        ({"reviewer": "codex"}, (True, "codex", "")),
        ({"reviewer": "codex", "review_model": "small"}, (True, "codex", "small")),
        ({"agent_cmd": "mine", "reviewer": "claude"}, (True, "claude", "")),
        ({"agent_cmd": "mine"}, (False, "claude", "")),
    ],
)
def test_who_reviews_and_with_which_model(options, expected):
    settings = Settings(model="big", **options)
    assert (settings.has_reviewer, settings.reviewer_name, settings.reviewer_model) == expected


def test_opencode_gets_each_deny_after_every_allow():
    allow = ["Bash(sudo *)", "Bash(make:*)", "Bash", "WebFetch", "WebSearch", "Read(//p/spec.md)"]
    permissions = opencode.permission_table(Rules("/w", allow, ["Bash(sudo *)", "WebFetch"], []))
    assert next(iter(permissions.items())) == ("*", "deny")
    bash = [("make *", "allow"), ("*", "allow"), ("sudo *", "deny")]
    assert list(permissions["bash"].items()) == bash
    assert permissions["webfetch"] == "deny"
    assert permissions["websearch"] == "allow"
    assert permissions["external_directory"] == {"/p/*": "allow"}


@pytest.mark.parametrize(
    ("message", "kind"),
    [
        ("You’ve hit your usage limit. Try again later.", "outage"),
        ("We’re currently experiencing high demand, which may cause temporary errors.", "outage"),
        ("Selected model is at capacity. Please try a different model.", "outage"),
        ("stream disconnected before completion: connection reset", "outage"),
        ("stream disconnected before completion: Incomplete response returned", "refused"),
        ("Incomplete response returned, reason: max_output_tokens", "refused"),
        ("Codex ran out of room in the model's context window.", "refused"),
        ("Quota exceeded. Check your plan and billing details.", "needs_person"),
        ("Your access token could not be refreshed. Please sign in again.", "needs_person"),
        ('{"error": {"message": "line 429 is wrong"}}', None),
    ],
)
def test_codexs_errors(message, kind):
    failure = codex.api_failure(message)
    assert (failure and failure.kind) == kind


@pytest.mark.parametrize(
    ("name", "data", "kind"),
    [
        ("APIError", {"statusCode": 429, "isRetryable": True}, "outage"),
        ("APIError", {"statusCode": 429, "responseBody": '"insufficient_quota"'}, "needs_person"),
        ("APIError", {"statusCode": 401, "isRetryable": False}, "needs_person"),
        ("APIError", {"statusCode": 400, "isRetryable": False}, None),
        ("ContentFilterError", {}, "refused"),
    ],
)
def test_opencodes_errors(name, data, kind):
    failure = opencode.api_failure({"name": name, "data": data})
    assert (failure and failure.kind) == kind


def test_codexs_usage_limit_is_waited_out_until_its_reset():
    def reset(when):
        failure = codex.api_failure(f"You’ve hit your usage limit. Try again at {when}.")
        return datetime.fromtimestamp(failure.resets_at)

    assert reset("Jan 2nd, 2031 3:04 PM") == datetime(2031, 1, 2, 15, 5)
    assert f"{reset('9:30 AM'):%H:%M}" == "09:31"
