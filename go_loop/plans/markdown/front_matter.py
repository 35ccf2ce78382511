"""The YAML between two `---` lines at the top of a plan."""

import re

from go_loop.engine.errors import Refusal
from go_loop.plans.prd.fields import Fields
from go_loop.plans.prd.yaml_syntax import parse_yaml

# It has to open with a key, since a document may also open with a horizontal rule.
_FRONT_MATTER = re.compile(
    r"\s*---[ \t]*\n(?=(?:#.*\n|\n)*[\w-]+ ?:)(?:.*\n)*?(?=(?:---|\.\.\.)[ \t]*$)", re.M
)
_SETTING = re.compile(r"(?mi)^(verify|branch|unit)\w* ?:")


def front_matter(text: str) -> tuple[Fields, int]:
    """Its fields, and the number of lines that it takes."""
    found = _FRONT_MATTER.match(re.sub(r"\r\n?", "\n", text))
    if not found:
        return Fields({}), 0
    # Other tools' front matter is often not valid YAML, which matters only if it is for us.
    document = parse_yaml(found[0]) if _SETTING.search(found[0]) else {}
    if not isinstance(document, dict):
        raise Refusal("its front matter has no keys. Write them as in `verify: npm test`.")
    return Fields(document), found[0].count("\n") + 1
