"""The examples of docs/architecture.md, read from its code blocks."""

import re

from tests.support.sandbox import REPO

TOYTEST = """#!/bin/sh
[ $# = 0 ] && set -- *.toy
for file; do
    if sh "$file"; then echo "toy passed $file"; else echo "toy failed $file"; status=1; fi
done
exit ${status:-0}
"""


def example(path):
    """The block whose first line names this file."""
    page = (REPO / "docs/architecture.md").read_text()
    return re.search(rf"```python\n(# {re.escape(path)}\n.*?)```", page, re.DOTALL)[1]
