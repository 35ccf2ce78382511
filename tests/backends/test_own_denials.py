"""A denial in an agent's own configuration stands. The programs are real, the model is scripted."""

import json

import pytest

from go_loop.backends.opencode_denials import Rule, is_denied, with_denials
from tests.support import project
from tests.support.model import bash, call, say
from tests.support.project import PRD, verdict

FILES = [".env", "global.txt", "project.txt", "open.txt"]
MET = verdict(("met", "app.py:1"))


def make_files(box):
    for name in FILES:
        box.write(name, f"content of {name}\n")
    project.make_tested(box)


def files_seen(text):
    return [name for name in FILES if f"content of {name}" in text]


@pytest.mark.parametrize(
    ("theirs", "allowed"),
    [
        ({"*": "ask"}, ["git add a", "git status", "ls"]),
        ({"*": "deny"}, []),
        ({"git *": "deny", "git status *": "allow"}, ["git status", "ls"]),
        ({"*": "deny", "git *": "allow", "rm *": "allow"}, ["git add a", "git status"]),
        ({"ls *": "deny", "*": "allow"}, ["git add a", "git status", "ls"]),
    ],
)
def test_opencode_may_do_only_what_both_sides_allow(theirs, allowed):
    ours = {"*": "deny", "bash": {"git *": "allow", "ls *": "allow", "git push *": "deny"}}
    combined = with_denials(ours, [[Rule("bash", *rule) for rule in theirs.items()]])
    rules = [Rule(tool, *rule) for tool in combined for rule in combined[tool].items()]
    commands = ["git add a", "git status", "git push", "ls", "rm a"]
    assert [each for each in commands if not is_denied([rules], "bash", each)] == allowed


@pytest.mark.long
@pytest.mark.parametrize(
    "options", [["--allow", "Bash"], pytest.param(["--yolo"], marks=pytest.mark.long)]
)
def test_opencode_as_worker_and_reviewer(box, model, options):
    box.configure('final_review = "never"', review="auto")
    path = box.home / ".config/opencode/opencode.json"
    config = json.loads(path.read_text())
    config["permission"] |= {"read": {"global.txt": "deny"}, "bash": {"touch *": "deny"}}
    box.write(path, config)
    rules = '"permission": {"read": {"project.txt": "deny"}}'
    box.write("opencode.jsonc", f'{{"$schema": "x", // mine\n{rules},}}')
    make_files(box)
    reads = [call("Read", filePath=str(box.project / name)) for name in FILES]
    model.script += [*reads, bash("touch made"), bash(project.only_a_comment(1)), say("Done.")]
    model.script += [*reads, say(json.dumps(MET))]
    result = box.cli("run", PRD, "--agent", "opencode", *options)
    assert box.status()["stories"][0]["evidence"] == ["reviewed"], result.stdout
    assert files_seen(model.requests[len(reads)].whole) == ["open.txt"]
    assert files_seen(model.requests[-1].whole) == ["open.txt"]
    assert not (box.project / "made").exists()


def test_claude_code_as_worker_and_reviewer(box, host):
    box.configure('final_review = "never"', review="auto")
    box.write(box.home / ".claude/settings.json", {"permissions": {"deny": ["Read(global.txt)"]}})
    box.write(
        ".claude/settings.json", {"permissions": {"deny": ["Read(project.txt)", "Read(.env)"]}}
    )
    make_files(box)
    reads = [call("Read", file_path=str(box.project / name)) for name in FILES]
    host.model.script += [*reads, bash(project.only_a_comment(1)), say("Done.")]
    host.model.verdicts += [*reads, call("StructuredOutput", **MET)]
    result = box.cli("run", PRD, "--allow", "Bash", "--allow", "Read")
    assert box.status()["stories"][0]["evidence"] == ["reviewed"], result.stdout
    assert files_seen(json.dumps(host.model.requests[-1].body)) == ["open.txt"]
    assert files_seen(json.dumps(host.model.reviews[-1].body)) == ["open.txt"]


@pytest.mark.long
def test_codex_as_worker_and_reviewer(box, model):
    box.configure('final_review = "never"', review="auto")
    path = box.home / ".codex/config.toml"
    config = path.read_text().replace(
        'sandbox_mode = "danger-full-access"', 'default_permissions = "mine"'
    )
    profile = f"""
        [permissions.mine.filesystem]
        ":root" = "read"
        "{box.project}/global.txt" = "deny"
        ":workspace_roots" = {{"." = "write", "**/*.env" = "deny"}}
    """
    box.write(path, config + profile)
    rules = """prefix_rule(pattern = ["head"], decision = "forbidden")
prefix_rule(pattern = ["touch"], decision = "allow")"""
    box.write(box.home / ".codex/rules/mine.rules", rules)
    box.sh("git init -q")
    box.write(".git/info/exclude", ".env\nglobal.txt\n")
    make_files(box)
    tries = [
        bash("cat .env global.txt open.txt"),
        bash("head project.txt"),
        bash(f"touch {box.home}/outside"),
    ]
    model.script += [*tries, bash(project.only_a_comment(1)), say("Done.")]
    model.script += [*tries, say(json.dumps(MET))]
    result = box.cli("run", PRD, "--agent", "codex")
    assert box.status()["stories"][0]["evidence"] == ["reviewed"], result.stdout
    assert files_seen(model.requests[len(tries)].whole) == ["open.txt"]
    assert files_seen(model.requests[-1].whole) == ["open.txt"]
    assert not (box.home / "outside").exists()
