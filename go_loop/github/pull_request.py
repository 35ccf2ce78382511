"""A pull request as a plan: its failing checks, its open threads and its requests for changes."""

from pathlib import Path

from go_loop.engine.errors import NothingToDo, Refusal
from go_loop.engine.origin import Origin, PullRequestItem
from go_loop.engine.plan import Plan, Step
from go_loop.engine.text import counted, joined
from go_loop.git.remotes import hosted_repositories
from go_loop.github.checks import check_stories
from go_loop.github.comments import Comment, Comments
from go_loop.github.gh import Gh, Json
from go_loop.github.queries import CONVERSATION, REVIEWS, THREAD_COMMENTS, THREADS
from go_loop.github.stories import bounded, digest, first_words
from go_loop.github.trust import Trust, name_of
from go_loop.github.visible import plain_line
from go_loop.plans.source import Reading

_MOST_LISTED = 20


class PullRequest:
    def __init__(self, gh: Gh, node: Json, trust: Trust, origin: Origin) -> None:
        self._gh = gh
        self._node = node
        self._trust = trust
        self._origin = origin
        self._comments = Comments(trust, origin.passed_over)
        self._answered = set[str]()  # The stories whose reply has been posted.

    def read(self, path: Path, tree: Path) -> tuple[Reading, str]:
        """The plan, and the text for its copy."""
        origin = self._origin
        self._note_head(tree)
        reviews = list(self._gh.each(self._node, REVIEWS))
        for review in reviews:
            if review["authorCanPushToRepository"]:
                self._trust.note_writer(name_of(review["author"]))
        # Checks come first: while the suite is red, no other story can pass.
        steps = check_stories(self._gh, self._node["statusCheckRollup"], origin)
        steps += self._thread_stories()
        steps += self._review_stories(reviews)
        self._read_conversation()
        new = [step for step in steps if step.id not in self._answered]
        if len(new) < len(steps):
            comments = counted(len(steps) - len(new), "comment")
            origin.remarks.append(f"Answered already, and left to the reviewer: {comments}.")
        if not new:
            raise self._nothing_open()
        title = f"Pull request {origin.number} of {origin.repository}"
        sections = [f"## {step.id}: {step.title}\n\n{step.description}" for step in new]
        for step in new:
            step.description = bounded(step.description)
        plan = Plan("prd", f"pr-{origin.number}", title, new, str(path), format="markdown")
        plan.origin = origin
        return Reading(plan), joined("\n\n", f"# {title}", *sections)

    def _note_head(self, tree: Path) -> None:
        origin = self._origin
        repository = self._node["headRepository"]
        if not repository:
            raise Refusal(f"The fork behind {origin.name} is deleted, so no work can reach it.")
        origin.head_branch = self._node["headRefName"]
        origin.head_commit = self._node["headRefOid"]
        remotes = {name: remote for remote, name in hosted_repositories(tree).items()}
        origin.push_to = remotes.get(repository["nameWithOwner"].lower(), repository["url"])

    def _thread_stories(self) -> list[Step]:
        steps = []
        for thread in self._gh.each(self._node, THREADS):
            if thread["isResolved"]:
                continue
            nodes = list(self._gh.each(thread, THREAD_COMMENTS))
            comments = self._trusted(nodes)
            if comments and comments[0].node is nodes[0]:
                steps.append(_thread_story(thread, comments, has_gaps=len(comments) < len(nodes)))
                continue
            for comment in comments:
                self._comments.pass_over(comment.node, "it replies to a comment that is not used")
        return steps

    def _review_stories(self, reviews: list[Json]) -> list[Step]:
        standing: list[Json] = []
        for review in reviews:
            if review["state"] == "APPROVED":  # That takes back its author's earlier requests.
                standing = [each for each in standing if each["author"] != review["author"]]
            if review["body"].strip() and review["state"] != "DISMISSED":
                standing.append(review)
        steps = []
        for comment in self._trusted(standing):
            if comment.node["state"] == "CHANGES_REQUESTED":
                steps.append(_review_story(comment))
            else:
                self._comments.pass_over(comment.node, "it is a review that requests no changes")
        return steps

    def _read_conversation(self) -> None:
        for comment in self._trusted(list(self._gh.each(self._node, CONVERSATION))):
            if not comment.answers:
                self._comments.pass_over(comment.node, "it is in no review")

    def _trusted(self, nodes: list[Json]) -> list[Comment]:
        comments = self._comments.trusted(nodes)
        self._answered.update(comment.answers for comment in comments)
        return comments

    def _nothing_open(self) -> NothingToDo:
        origin = self._origin
        lines = [
            f"Nothing to do: {origin.name} has no open thread, request for changes or failing "
            "check to work on.",
            *origin.remarks,
        ]
        for each in origin.passed_over[:_MOST_LISTED]:
            lines.append(f"Not used, since {each.reason}: {each.url} by {each.author}")
        if more := origin.passed_over[_MOST_LISTED:]:
            lines.append(f"… and {len(more)} more.")
        return NothingToDo("\n".join(lines))


def _thread_story(thread: Json, comments: list[Comment], has_gaps: bool) -> Step:
    first = comments[0]
    path = plain_line(thread["path"])
    # A further comment or an edit makes it another story. Our own reply does not.
    said = [comment.text for comment in comments if not comment.answers]
    criterion = bounded(first.text)
    if len(comments) > 1:
        criterion += "\n(Where the replies change or add to this, they decide.)"
    return Step(
        id=f"thread-{digest(thread['id'], *said)}",
        title=f"{path}: {first_words(first.text)}",
        description=joined(
            "\n\n",
            f"An open review thread on {_place(thread, path, first)}.",
            *(comment.in_words() for comment in comments),
            "Other comments in it are withheld on purpose. Do not fetch them." if has_gaps else "",
        ),
        criteria=[criterion],
        has_no_mark=True,
        pr_item=PullRequestItem("thread", first.node["url"], str(first.node["fullDatabaseId"])),
    )


def _place(thread: Json, path: str, first: Comment) -> str:
    is_current = bool(thread["line"])
    start = thread["startLine" if is_current else "originalStartLine"]
    end = thread["line" if is_current else "originalLine"]
    if not end:
        return f"the file {path}"
    place = f"{path}, lines {start} to {end}" if start and start != end else f"{path}, line {end}"
    if thread["diffSide"] == "LEFT":
        return f"{place}, as it was before the pull request"
    if is_current:
        return f"{place}, as last pushed"
    commit = first.node["originalCommit"]
    return f"{place} of {commit['oid'][:12] if commit else 'an earlier commit'}, since changed"


def _review_story(review: Comment) -> Step:
    return Step(
        id=f"review-{digest(review.node['id'], review.text)}",
        title=f"Review by {review.author}: {first_words(review.text)}",
        description="A review that requests changes. Its comments on single lines are other "
        f"stories.\n\n{review.in_words()}",
        criteria=[bounded(review.text)],
        has_no_mark=True,
        pr_item=PullRequestItem("review", review.node["url"]),
    )
