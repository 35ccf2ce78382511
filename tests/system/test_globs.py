import pytest

from go_loop.system.globs import matches


@pytest.mark.parametrize(
    ("glob", "named", "not_named"),
    [
        ("**/test.py", ["test.py", "a/b/test.py"], ["latest.py"]),
        ("*.log", ["a.log", "x/a.log"], ["a.logs"]),
        ("secrets", ["secrets", "a/secrets/key"], ["secrets.txt"]),
        ("./docs/", ["docs/a/b.md"], ["mydocs/a"]),
        ("tests/**", ["tests/a/b", "app/tests/a"], ["tests.py"]),
        ("src/*.py", ["src/a.py"], ["src/a/b.py"]),
        ("/build", ["build/a"], ["app/build/a"]),
        ("#*#", ["#draft#"], ["draft"]),
    ],
)
def test_a_glob(glob, named, not_named):
    assert [path for path in named + not_named if matches(path, [glob])] == named
