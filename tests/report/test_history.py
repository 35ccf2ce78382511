import pytest

from go_loop.engine.masking import Secrets
from go_loop.report.attempts import Attempt, History, attempt_of_each, timeline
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


def test_a_batchs_check_belongs_to_its_own_stories():
    events = [{"kind": "iteration", "step": step} for step in "abc"]
    events.append({"kind": "check_started", "step": "", "text": "running x", "batch": ["a", "b"]})
    events.append({"kind": "check_started", "step": "", "text": "from an older version"})
    attempts = History([{"at": 1, **event} for event in events], 2, True).attempts
    assert [attempt.doing for attempt in attempts] == [
        "running x, in a batch with #b",
        "running x, in a batch with #a",
        "working",
    ]


@pytest.mark.parametrize(
    ("found_by_each", "expected"),
    [
        ([[], ["a"]], [1, 2, 2]),
        ([[], [], ["a", "b"], ["a", "b"]], [2, 2, 4]),
        ([[], ["a", "amended"]], [1, 2, 2]),
        ([[], ["a", "b", "c"]], [1, 1, 1]),
        ([None, ["a"]], []),
    ],
)
def test_each_commit_is_tied_to_the_attempt_that_made_it(found_by_each, expected):
    attempts = [Attempt("1", 0, 0, after=found) for found in found_by_each]
    assert list(attempt_of_each(["a", "b", "c"], attempts).values()) == expected


def test_the_proving_test_comes_first_and_is_not_cut(box):
    box.sh("for f in a b c d; do seq 600 >$f.py; done; seq 5 >test_y.py; seq 5 >test_z.py")
    box.commit()
    sha = box.sh("git rev-parse HEAD")
    proving = frozenset({(sha, "test_z.py")})
    [commit] = read_diffs(box.project, (sha,), 2000, Secrets(), proving).values()
    shown = [(file.path, len(file.lines)) for file in commit.files]
    assert shown[:3] == [("test_z.py", 6), ("test_y.py", 6), ("a.py", 500)]
    assert shown[-1] == ("d.py", 488)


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
