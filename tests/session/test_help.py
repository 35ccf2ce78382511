"""The text of /go-help."""

from go_loop.session.help import help_text


def test_it_fits_80_columns():
    assert [line for line in help_text().splitlines() if len(line) > 80] == []
