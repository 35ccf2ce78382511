"""The text of /go-help."""

from go_loop.session.help import help_text


def test_it_fits_80_columns():
    assert [line for line in help_text().splitlines() if len(line) > 80] == []


def test_it_groups_the_options_as_the_terminal_does(box):
    heading = "\nChecks and rules:\n  --verify CMD "

    assert heading in help_text()
    assert heading in box.cli("run", "--help").stdout
