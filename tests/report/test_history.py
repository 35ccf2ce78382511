from go_loop.engine.masking import Secrets
from go_loop.report.attempts import History, timeline
from go_loop.report.diffs import read_diffs


def history(*rows, now=1000, is_running=False):
    events = [{"at": at, "kind": kind, "step": step, "text": kind} for at, kind, step in rows]
    return History([*events, {"kind": "iteration"}], now, is_running)


def test_parallel_attempts_get_a_lane_each_and_a_pause_takes_no_room():
    attempts = history(
        (10, "iteration", "a"),
        (11, "iteration", "b"),
        (15, "rejected", "b"),
        (16, "passed", "a"),
        (16, "iteration", "b"),
        (20, "tool", "b"),  # Then it crashed.
        (900, "start", ""),
        (900, "iteration", "b"),
        (905, "snag", "b"),
        (950, "turn_ended", "b"),  # A resume looks at the work before any turn.
        (950, "rejected", "b"),
    ).attempts
    lanes, seconds = timeline(attempts)
    assert [[(a.step_id, a.outcome, start, a.seconds) for a, start in lane] for lane in lanes] == [
        [("a", "passed", 0, 6)],
        [("b", "sent back", 1, 4), ("b", "interrupted", 6, 4), ("b", "snag", 10, 5)],
    ]
    assert seconds == 15


def test_a_sessions_tool_call_belongs_to_the_attempt_under_way():
    [attempt] = history((10, "iteration", "a"), (11, "tool", ""), is_running=True).attempts
    assert attempt.outcome == "under way"
    assert attempt.doing == "tool"
    assert attempt.seconds == 990


def test_a_diff_is_counted_whole_but_kept_short_whatever_git_is_set_to(box):
    box.write("old name", "same\n" * 9)
    box.write("rules", "-- a\n\ncommit x\n")
    box.commit()
    box.write("rules", "++ b\n\ncommit x\n")
    box.sh("git mv 'old name' 'é b'; seq 600 >long; seq 300000 >huge")
    box.commit("change")
    box.sh("git config color.ui always; git config diff.suppressBlankEmpty true")
    sha = box.sh("git rev-parse HEAD")
    [commit] = read_diffs(box.project, (sha, "0" * 40), 503, Secrets()).values()
    assert [(f.path, f.added, f.removed, f.note, f.lines_left_out) for f in commit.files] == [
        ("huge", 0, 0, "binary, or over 1 MB", 0),
        ("long", 600, 0, "new", 101),
        ("rules", 1, 1, "", 2),
        ("é b", 0, 0, "was old name", 0),
    ]
    assert commit.files[2].lines[1:] == [("removed", 0, "--- a"), ("added", 1, "+++ b")]


def files_of_head(box):
    [commit] = read_diffs(box.project, (box.sh("git rev-parse HEAD"),), 900, Secrets()).values()
    return commit.files


def test_odd_names_in_a_diff(box):
    shown = {name: name for name in ["a b/c b/d", 'say "é" 日本', "back\\new", "b/x ", "--- x"]}
    shown["two\nlines"] = '"two\\nlines"'
    for name in shown:
        box.write(name, f"{len(name)}\r\f{name[0]}")
    box.commit()
    added = {file.path: file.added for file in files_of_head(box)}
    assert added == dict.fromkeys(shown.values(), 1)


def test_a_very_long_patch_is_only_counted(box):
    box.sh("seq 60000 >long; echo x >short")
    box.commit()
    long, short = files_of_head(box)
    assert long.added == 60_000
    assert long.lines == []
    assert long.lines_left_out == 60_001
    assert short.lines[-1].text == "+x"
