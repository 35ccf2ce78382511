"""An issue as a plan: its boxes or steps are the stories, and prose is one story."""

import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from go_loop.engine.errors import ForThePerson, Refusal
from go_loop.engine.origin import Origin
from go_loop.engine.plan import Plan, Step
from go_loop.engine.text import joined, quoted
from go_loop.github.comments import Comments
from go_loop.github.gh import Gh, Json
from go_loop.github.queries import ISSUE_COMMENTS, RENAMES
from go_loop.github.stories import bounded, digest
from go_loop.github.trust import Trust, name_of
from go_loop.github.visible import plain_line, visible_markdown
from go_loop.plans.markdown.document import Document
from go_loop.plans.markdown.front_matter import front_matter
from go_loop.plans.markdown.reader import reading_of
from go_loop.plans.source import Reading

# Long enough that an author cannot prepare two texts with the same code.
_CODE_LENGTH = 32
# An issue form's box, such as "I am willing to send a pull request", is about the author.
_ABOUT_THE_AUTHOR = re.compile(r"(?m)^ *[-*] \[[ xX]\] (?:Yes\W+)?I[ '’](?!want|need).*")


class Issue:
    def __init__(self, gh: Gh, node: Json, trust: Trust, origin: Origin) -> None:
        self._gh = gh
        self._node = node
        self._trust = trust
        self._origin = origin
        self._title = plain_line(node["title"])
        self._body = _without_front_matter(visible_markdown(node["body"]))
        # As a heading, a title such as "Optional: dark mode" would change how the rest is read.
        self._text = joined("\n\n", f"This is {origin.name}: {self._title}", self._body)

    def refuse_a_strangers(self, given_code: str) -> None:
        """The code stands for the text that was shown, so a later edit needs a new look."""
        renamers = [event["actor"] for event in self._gh.each(self._node, RENAMES)]
        doubt = self._trust.doubt_about(self._node, also_by=renamers)
        code = digest(self._origin.url, self._title, self._body, length=_CODE_LENGTH)
        if not doubt or given_code == code:
            return
        refused = f"go-loop takes no orders from {self._origin.name} until you have read it"
        other = " The code that you gave is for another text." if given_code else ""
        shown = quoted(joined("\n\n", self._title, self._body))
        raise ForThePerson(
            f"{refused}: {doubt}.{other} {name_of(self._node['author'])} wrote:\n\n"
            f"{shown}\n\n"
            f"If an agent should act on that with your rights, add: --trust-issue {code}",
            for_a_model=f"Someone else wrote {self._origin.name}, so the person has to read it "
            f"first. Do not fetch it. Ask them to type: /go {self._origin.url}",
        )

    def read(self, path: Path, unit: str) -> tuple[Reading, str]:
        """The plan, and the text for its copy."""
        nodes = self._gh.each(self._node, ISSUE_COMMENTS)
        comments = Comments(self._trust, self._origin.passed_over).trusted(nodes)
        conversation = "\n\n".join(comment.in_words() for comment in comments)
        reading = self._stories(path, unit) or self._one_story(unit)
        # Only these fields are taken over, so that nothing in the text can be a setting.
        read = reading.plan
        reading.plan = Plan(
            mode="prd",
            format="markdown",
            name=f"issue-{self._origin.number}",
            title=self._title,
            steps=[_claimed_by_commit(step) for step in read.steps],
            path=str(path),
            notes=[bounded(f"Comments on the issue:\n{conversation}")] if comments else [],
            not_run=read.not_run,
            declares_needs=read.declares_needs,
            unit=read.unit,
            preamble=read.preamble,
            left_out=read.left_out,
            other_sections=read.other_sections,
            origin=self._origin,
        )
        return reading, joined("\n\n", self._text, conversation)

    def _stories(self, path: Path, unit: str) -> Reading | None:
        document = Document(_ABOUT_THE_AUTHOR.sub("", self._text), unit, [])
        if not document.stories or unit == "file":
            return None
        if all(story.is_done for story in document.stories):
            # A form's "[x] Searched for duplicates" must not make a bug read as fixed.
            self._origin.remarks.append("It has no open box, so all of it is one story.")
            return None
        path.parent.mkdir(parents=True, exist_ok=True)
        reading = reading_of(document, path)
        if reading.plan.doubts:  # That way, nothing that it asks for is left out.
            self._origin.remarks.append(
                "Its steps are unclear, so all of it is one story. --unit task divides it."
            )
            return None
        return reading

    def _one_story(self, unit: str) -> Reading:
        step = Step(
            id=f"issue-{digest(self._title, self._body)}",  # An edited issue is new work.
            title=self._title,
            description=bounded(self._body),
            criteria=[f"All that the issue asks for is done: {self._title}"],
        )
        return Reading(Plan("prd", "", "", [step], unit=unit or "file"))


def _without_front_matter(text: str) -> str:
    with suppress(Refusal):  # If it is broken, it stays as prose.
        _, lines = front_matter(text)
        return "\n".join(text.split("\n")[lines:]).strip("\n")
    return text


def _claimed_by_commit(step: Step) -> Step:
    """Nothing is written back, so there is no box to tick."""
    return replace(step, has_no_mark=True, boxes=[], verify=[], model="")
