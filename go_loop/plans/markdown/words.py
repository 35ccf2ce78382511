"""What the words of a heading or an item say about it: its id, and remarks such as "optional"."""

import re
from dataclasses import dataclass
from functools import cached_property
from unicodedata import normalize

from go_loop.plans.prd.fields import text_of

_NUMBER = r"\d{1,6}[a-z]?(?:\.\d{1,6}[a-z]?){0,5}"
# The first pattern that fits gives the kind of id. Each is followed by _AFTER_ID.
_IDS = {
    "task": rf"(?i:task|step|story|user story) #?(?P<id>{_NUMBER}|[A-Z]\d{{0,3}}(?=[:.]))",
    "phase": rf"(?i:phase|milestone|stage|sprint|part) (?P<id>{_NUMBER}|[A-Z](?=[:.]))",
    "story": rf"(?P<id>(?:US|TASK|STORY)-?{_NUMBER})",
    "t-number": rf"(?P<id>T-?{_NUMBER})",
    "ticket": rf"(?P<id>[A-Z][A-Z0-9]{{1,15}}-{_NUMBER})",
    "number": rf"(?=\d+[a-z]?[.)])(?P<id>{_NUMBER})",
}
_AFTER_ID = r"(?![\w-]|\.\d)[\s.:：)\]—–-]*"
_LABELS = {kind: re.compile(rf"\W{{0,4}}?{form}{_AFTER_ID}") for kind, form in _IDS.items()}
_TAGS = re.compile(r"(?:\[(?:P\d?|US\d{1,3})\] ?)*")  # spec-kit's: parallel, priority, user story
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.S)
_DONE = r"(?:done|completed?|finished|shipped)"
_DONE_TAG = re.compile(
    rf"(?i)^[✅✓✔]|[✅✓✔]\ufe0f?(?: {_DONE})?$|[(\[]{_DONE}[)\]]| [—–-] {_DONE}$"
)

# A remark stands in brackets at either end, before a colon or after a dash, or is all there is.
_REMARKS = [
    re.compile(pattern)
    for pattern in (
        r"^[(\[]([^()\[\]]*)[)\]]",
        r"[(\[]([^()\[\]]*)[)\]][\W_]{0,4}$",
        r"^\W{0,4}([^:(]*)",
        r" [—–-] ([^—–]{1,60})$",
    )
]
_NOT_NOW = re.compile(
    r"(?i)(optional|deferred|postponed|future|later|someday|stretch|icebox|cancell?ed|skipped"
    r"|nice[ -]to[ -]haves?|out[ -]of[ -]scope|not in scope|non-goals|won['’]?t (do|fix)"
    r"|post-(completion|mvp)|可选)"
    r"( (to|until) .*| for (now|later|v\d.*)"
    r"| (work|tasks|items|ideas|goals?|features|enhancements?|improvements|considerations))?"
)
_BY_HAND = re.compile(
    r"(?i)^manual(ly)? (smoke|test|verif|check|confirm|review|inspect|validat|qa)|^manual:"
    r"|^(test|verify|check|confirm|inspect)\b.*\b(manually|by hand)\b|[(\[](manual|human)[)\]]"
    r"|[:—–-] (user )?manual verification\b|手动(测试|验证)"
)
_CHECKS = re.compile(r"(?i)verif|validat|checklist|criteria|definition of done|test(ing| plan)")
_CRITERIA = re.compile(
    r"(?i)criteria|acceptance(?! test)|definition of done"
    r"|^\W*(\w+ )?verification|^\W*validation\W*$"
)
_TESTS = re.compile(r"(?i)\W*test(ing|s| plan)( checklist)?\W*")
_WORK = re.compile(r"(?i)\b(tasks|steps|to[ -]?dos?)\b")


@dataclass
class Wording:
    text: str = ""  # the whole first paragraph
    name: str = ""  # its first line
    title: str = ""  # that line, less the id and the tags
    id: str = ""
    kind: str = ""  # of the id: a key of _IDS
    parallel: bool = False
    says_done: bool = False

    @cached_property
    def not_now(self) -> str:
        """The remark that makes it optional or puts it off, if it has one."""
        if self.name.startswith("~~") or self.title.startswith("~~"):
            return "struck out"
        found = (pattern.search(self.title[:1000]) for pattern in _REMARKS)
        remarks = (each[1].strip() for each in found if each)
        return next((f'marked "{each}"' for each in remarks if _NOT_NOW.fullmatch(each)), "")

    @cached_property
    def is_by_hand(self) -> bool:
        return bool(_BY_HAND.search(self.title))

    @cached_property
    def is_about_checks(self) -> bool:
        return bool(_CHECKS.search(self.title))

    @cached_property
    def names_criteria(self) -> bool:
        """Whether it is a short label, such as "Acceptance criteria", for what stands under it."""
        return len(self.title.split()) <= 5 and bool(_CRITERIA.search(self.title))

    @cached_property
    def names_tests(self) -> bool:
        return bool(_TESTS.fullmatch(self.name))

    @cached_property
    def is_an_aside(self) -> bool:
        return self.names_criteria or self.title.lower() in ("note", "notes")

    @cached_property
    def names_work(self) -> bool:
        return bool(_WORK.search(self.title))


def read_wording(source: str) -> Wording:
    """Bold, comments and a "done" tag are left out, since they come and go as work proceeds."""
    lines = normalize("NFC", text_of(_COMMENT.sub("", source))).replace("**", "").split("\n")
    spaced = [" ".join(line.split()) for line in lines]
    untagged = [" ".join(_DONE_TAG.sub("", line).strip("\ufe0f").split()) for line in spaced]
    name = untagged[0] or spaced[0]
    words = Wording("\n".join([name, *untagged[1:]]), name, name)
    words.says_done = any(_DONE_TAG.search(line) for line in spaced)
    for kind, label in _LABELS.items():
        if found := label.match(name):
            rest = name[found.end() :]
            tags = _TAGS.match(rest)
            words.id, words.kind = found["id"], kind
            words.title = rest[tags.end() if tags else 0 :] or name
            words.parallel = bool(tags and "[P]" in tags[0])
            break
    return words
