import pytest

from go_loop.engine.errors import Refusal
from go_loop.workspaces.places import check_name, describe, ensure, resolve


@pytest.mark.parametrize("name", ["ab", "0-a", "a" * 40])
def test_slugs_are_names(name):
    assert check_name(name) == name


@pytest.mark.parametrize("name", ["", "a", "-ab", "Ab", "a b", "../ab", "ab\n", "a" * 41])
def test_anything_else_is_refused(box, name):
    with pytest.raises(Refusal, match="not an agent name"):
        ensure(name, box.project)


def test_each_place_beats_the_ones_after_it(box, chosen, mine, team):
    box.write(".claude/go-loop.toml", '[agents]\ndir = "crew"\n')
    assert resolve("scout", box.project) == chosen.path
    for folder in (team.path, mine.path, box.project / "crew/scout", chosen.path):
        folder.mkdir(parents=True)
        (folder / "NOTES.md").write_text("- a\n")
        assert resolve("scout", box.project) == folder


def test_a_lived_in_folder_beats_an_empty_earlier_one(box, mine, team):
    mine.put(NOTES="\n", USER="Ada")
    team.put(IDENTITY="Scout")
    assert resolve("scout", box.project) == team.path


def test_the_projects_config_beats_the_persons(box):
    box.configure('[agents]\ndir = "~/crew"\n')
    assert resolve("scout", box.project) == box.home / "crew/scout"
    box.write(".claude/go-loop.toml", '[agents]\ndir = "crew"\n')
    assert resolve("scout", box.project) == box.project / "crew/scout"


@pytest.mark.parametrize("toml", ["agents = 1", "[agents]\ndir = 1", '[agents]\ndirs = "x"'])
def test_a_bad_setting_names_its_file(box, toml):
    box.write(".claude/go-loop.toml", toml)
    with pytest.raises(Refusal, match=r"go-loop\.toml.*dir"):
        resolve("scout", box.project)


def test_a_new_workspace_is_made_at_home(box, mine):
    assert ensure("scout", box.project) == mine.path
    assert "You are scout" in mine["IDENTITY"]
    assert describe("scout", box.project) == {
        "path": str(mine.path),
        "layout_version": 2,
        "files": ["IDENTITY.md", "NOTES.md"],
        "pending_notes": 0,
    }


@pytest.mark.parametrize(("stem", "version"), [("PERSONA", 1), ("NOTES", 2)])
def test_an_existing_workspace_is_left_alone(box, mine, team, stem, version):
    team.put(**{stem: "Careful."})
    assert ensure("scout", box.project) == team.path
    assert team.snapshot() == {f"{stem}.md": b"Careful."}
    assert not mine.path.exists()
    assert describe("scout", box.project)["layout_version"] == version
