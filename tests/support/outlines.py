"""Plans that the reader cannot tell the stories of, and a model's outlines of them."""

import json

PROSE = """\
# The library

Members borrow books for three weeks.

Lending works since May.

A member has to be able to renew a loan,
but no more than twice.

Then a late return has to cost a fine.
"""
DOUBTFUL = """\
# The library

- [x] Decide on a database

## Lending
Store who has which book.
A loan lasts three weeks.
The last copy can be lent too.

## Renewals
A member can renew a loan.
That works twice at most.
"""


def story(first, last, title="A story", done_line=0):
    return {"title": title, "first_line": first, "last_line": last, "done_line": done_line}


def outline(*stories, not_work=()):
    ranges = [{"first_line": a, "last_line": b, "reason": "background"} for a, b in not_work]
    return {"stories": list(stories), "not_work": ranges}


OF_PROSE = outline(
    story(5, 5, "Lend", done_line=5), story(7, 8, "Renew"), story(10, 10, "Fine"), not_work=[(1, 4)]
)
OF_DOUBTFUL = outline(story(5, 8), story(10, 12), not_work=[(1, 4)])


def outliner(box, answer, while_reading=":"):
    """Options that make a script the model. It counts its calls in ~/asked."""
    (box.home / "answer").write_text(json.dumps(answer))
    script = f"#!/bin/sh\ncat >~/question; echo >>~/asked; {while_reading}\ncat ~/answer\n"
    box.program("outliner", script)
    return ["--review-cmd", "outliner"]


def times_asked(box):
    asked = box.home / "asked"
    return len(asked.read_text()) if asked.exists() else 0
