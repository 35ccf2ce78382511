import json
from pathlib import Path

import pytest

from go_loop.engine.errors import Refusal
from go_loop.workspaces.folder import CAP
from go_loop.workspaces.places import ensure, resolve

OLD, NEW = 1_700_000_000, 1_700_086_400


def report(result):
    return json.loads(result.output)["workspaces"][0]


@pytest.mark.parametrize("command", ["migrate", "conflicts", "reconcile"])
def test_help_has_an_example_and_no_workspace_is_no_error(agent, command):
    assert f"Example:\n    go-loop agent {command}" in agent(command, "--help").output
    assert agent(command).exit_code == 0


@pytest.mark.parametrize("command", ["migrate", "reconcile"])
def test_an_unknown_agent_is_refused(agent, mine, command):
    mine.put(NOTES="- a")
    with pytest.raises(Refusal, match=r"no workspace named scuot\. Use one of: scout"):
        agent(command, "--agent", "scuot")


def test_migrate_shows_its_plan_then_backs_up_and_moves(agent, mine):
    mine.put(PERSONA="Dry.\r\n", SKILLS="Rust.", PROFILE="Ada.", USER="Lovelace.", NOTES="- a")
    before = mine.snapshot()
    assert "PROFILE.md -> USER.md" in agent("migrate").output
    assert mine.snapshot() == before
    backup = Path(report(agent("migrate", "--no-dry-run", "--json"))["backup"])
    assert {file.name: file.read_bytes() for file in (backup / "home").iterdir()} == before
    assert mine.snapshot() == {
        "IDENTITY.md": b"<!-- From PERSONA.md -->\n\nDry.\n\n<!-- From SKILLS.md -->\n\nRust.\n",
        "USER.md": b"Lovelace.\n\n<!-- From PROFILE.md -->\n\nAda.\n",
        "NOTES.md": b"- a",
    }
    assert agent("migrate", "--no-dry-run").output == "Nothing to migrate.\n"


def test_conflicts_whole(agent, mine, team):
    mine.put(NEW, NOTES="- a\n")
    team.put(OLD, NOTES="- bb\n")
    assert agent("conflicts").output == (
        f"Search order:\n  1. home         {mine.path.parent}\n  2. repository   {team.path.parent}"
        f"\n\nscout\n  wins      {mine.path}\n"
        "    NOTES.md           4 bytes  2023-11-15T22:13:20Z\n"
        f"  shadowed  {team.path}\n    NOTES.md           5 bytes  2023-11-14T22:13:20Z\n\n"
        "Unite them with `go-loop agent reconcile`.\n"
    )


def test_one_folder_under_two_paths_is_no_conflict(agent, mine, team):
    team.put(NOTES="- a")
    mine.path.parent.mkdir(parents=True)
    mine.path.symlink_to(team.path)
    assert json.loads(agent("conflicts", "--json").output)["conflicts"] == []


def test_merge_settles_until_the_teams_copy_changes(agent, mine, team):
    mine.put(NEW, NOTES="- both\n- mine\n", USER="Ada.\n")
    team.put(OLD, NOTES="Prose.\n\n* both\n", USER="Bob.\n", IDLE="Tidy.\n")
    before, teams = mine.snapshot(), team.snapshot()
    assert "Dry run" in agent("reconcile").output
    assert mine.snapshot() == before
    backup = Path(report(agent("reconcile", "--no-dry-run", "--json"))["backup"])
    assert (backup / "home/NOTES.md").read_bytes() == before["NOTES.md"]
    assert mine.snapshot() == {
        "NOTES.md": b"- mine\n\nProse.\n\n* both\n",
        "USER.md": b"Bob.\n\nAda.\n",
        "IDLE.md": b"Tidy.\n",
    }
    assert team.snapshot() == teams
    assert "No conflicts." in agent("conflicts").output
    assert agent("reconcile", "--no-dry-run").output == "Nothing to reconcile.\n"
    team.put(NOTES="- pulled\n")
    assert "shadowed" in agent("conflicts").output


@pytest.mark.parametrize("stem", ["IDENTITY", "IDLE"])
def test_the_person_chooses_between_identities_and_keeps_all_notes(agent, mine, team, stem):
    mine.put(OLD, NOTES="- a\n", **{stem: "Mine."})
    team.put(NEW, NOTES="- b\n", **{stem: "Theirs."})
    for words in ([], ["--no-dry-run"]):
        result = agent("reconcile", *words)
        assert (result.exit_code, mine[stem]) == (2, "Mine.")
        assert f"{stem}.md: refuse. It is never merged" in result.output
    assert agent("reconcile", "--strategy", "newest", "--no-dry-run").exit_code == 0
    assert (mine[stem], mine["NOTES"]) == ("Theirs.", "- a\n- b\n")


def test_a_written_identity_replaces_the_starter(box, agent, mine, team):
    ensure("scout", box.project)
    team.put(OLD, IDENTITY="Theirs.")
    assert agent("reconcile", "--no-dry-run").exit_code == 0
    assert mine["IDENTITY"] == "Theirs."


def test_a_merge_over_the_cap_is_refused(agent, mine, team):
    mine.put(NOTES="a" * (CAP // 2))
    team.put(NOTES="b" * (CAP // 2))
    result = agent("reconcile", "--no-dry-run")
    assert (result.exit_code, mine["NOTES"]) == (2, "a" * (CAP // 2))
    assert "over the cap" in result.output


def test_a_merge_that_would_lose_a_block_is_refused(agent, mine, team, monkeypatch):
    monkeypatch.setattr("go_loop.workspaces.reconciliation.merge", lambda texts: "- a\n")
    mine.put(NOTES="- a\n")
    team.put(NOTES="- b\n")
    result = agent("reconcile", "--no-dry-run")
    assert result.exit_code == 2 and "would lose '- b'" in result.output


@pytest.mark.parametrize(("strategy", "notes"), [("newest", "team"), ("canonical", "home")])
def test_choosing_a_copy_still_unites_pending_notes(agent, chosen, mine, team, strategy, notes):
    chosen.put(OLD, NOTES="chosen", PENDING="- a\n")
    mine.put(OLD + 1, NOTES="home")
    team.put(NEW, NOTES="team", PENDING="- b\n")
    assert agent("reconcile", "--strategy", strategy, "--no-dry-run").exit_code == 0
    assert (chosen["NOTES"], chosen["PENDING"]) == (notes, "- a\n- b\n")
    assert "No conflicts." in agent("conflicts").output


def test_canonical_needs_a_copy_at_home(agent, chosen, team):
    chosen.put(NOTES="chosen")
    team.put(NOTES="team")
    result = agent("reconcile", "--strategy", "canonical", "--no-dry-run")
    assert (result.exit_code, chosen["NOTES"]) == (2, "chosen")


def test_personal_files_never_reach_the_teams_copy(box, agent, mine, team):
    mine.put(USER="Private.")
    team.put(IDENTITY="Scout.")
    agent("reconcile", "--no-dry-run")
    assert team.snapshot() == {"IDENTITY.md": b"Scout."}
    assert (resolve("scout", box.project), mine["IDENTITY"]) == (mine.path, "Scout.")
    assert "No conflicts." in agent("conflicts").output


def test_an_older_layout_must_be_migrated_first(agent, mine, team):
    mine.put(PERSONA="Dry.")
    team.put(IDENTITY="Scout.")
    result = agent("reconcile", "--no-dry-run")
    assert result.exit_code == 2 and "agent migrate --agent scout" in result.output
    assert mine.snapshot() == {"PERSONA.md": b"Dry."}


def test_a_bullet_stays_under_its_heading(agent, mine, team):
    team.put(OLD, NOTES="# Notes\n## Do\n- lint\n### Daily\n- pull\n## Never\n- push\n")
    mine.put(NEW, NOTES="# Notes\n## Do\n- push\n- lint\n  - twice\n### Weekly\n```\n# open\n")
    agent("reconcile", "--no-dry-run")
    assert mine["NOTES"] == (
        "# Notes\n\n## Do\n\n- push\n- lint\n  - twice\n\n### Daily\n\n- pull\n\n"
        "### Weekly\n\n```\n# open\n```\n\n## Never\n\n- push\n"
    )
