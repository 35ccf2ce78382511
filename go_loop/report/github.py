"""What a report adds for a plan from GitHub. go-loop runs none of the lines that it prints here."""

from contextlib import suppress
from pathlib import Path
from shlex import join
from typing import Any, NamedTuple

from go_loop.engine.answers import ANSWERED
from go_loop.engine.errors import Refusal
from go_loop.engine.origin import REPLY_MARK, Origin, PullRequestItem
from go_loop.engine.paths import log_path
from go_loop.engine.statuses import DONE
from go_loop.engine.text import joined
from go_loop.engine.verdict import DISPUTED
from go_loop.report.account import Account, Story
from go_loop.report.markdown_text import as_many_as_fit, plain, story_name
from go_loop.runs.plan import audit
from go_loop.store import progress_log

_PASSED_OVER_BYTES = 8_000
_LONGEST_ANSWER = 2_000

Row = dict[str, Any]


class Reply(NamedTuple):
    story: Story
    item: PullRequestItem
    text: str


def closing_line(account: Account) -> str:
    """For a pull request's description. It closes the issue only if every story is done."""
    run = account.run
    origin = run.plan.origin
    if not origin or origin.kind != "issue":
        return ""
    rows = _last_rows(account)
    is_done = (
        run.status == "complete"
        and all(_is_done(story, rows.get(id, {})) for id, story in account.stories.items())
        and all(concern.kind != "not done" for concern in account.concerns)
    )
    return f"{'Closes' if is_done else 'Part of'} {origin.repository}#{origin.number}."


def _is_done(story: Story, row: Row) -> bool:
    """A waiver can pass a story that the agent has refused, or that the reviewer finds unmet."""
    status = story.progress.status
    if status != "passed" and row.get("status") != "PASSED":
        return status in DONE
    has_work = bool(row.get("commit") or row.get("evidence"))
    return status in DONE and has_work and DISPUTED not in row.get("not_shown", [])


def _last_rows(account: Account) -> dict[str, Row]:
    """The log also knows the stories of earlier runs, whose replies may not be posted yet."""
    rows = progress_log.rows(Path(log_path(account.run)))
    return account.secrets.mask_all({str(row["story_id"]): row for row in rows})


def github_sections(account: Account) -> str:
    origin = account.run.plan.origin
    if not origin:
        return ""
    replies = _replies(account)
    listed = [f"- **{story_name(each.story)}**\n  {each.text}" for each in replies]
    passed_over = [
        f"- {plain(each.author)}, since {plain(each.reason)}: `{each.url}`"
        for each in origin.passed_over
    ]
    return joined(
        "\n\n",
        "## Replies" if replies else "",
        "\n".join(listed),
        _to_publish(account, origin, replies) if origin.kind == "pull request" else "",
        "## Comments that were not used" if passed_over else "",
        as_many_as_fit(passed_over, _PASSED_OVER_BYTES),
    )


def _replies(account: Account) -> list[Reply]:
    rows = _last_rows(account)
    commits = {}
    with suppress(Refusal):  # The working tree may be gone.
        commits = {each["id"]: each["commit"] for each in audit.evidence(account.run, DONE)}
    replies = []
    for step_id, story in account.stories.items():
        item = story.step.pr_item
        if not item or item.kind == "check":
            continue
        row = rows.get(step_id, {})
        if row.get("status") == ANSWERED:
            answer = plain(str(row.get("notes")), _LONGEST_ANSWER)
            replies.append(Reply(story, item, f"Not changed. The agent's answer: {answer}"))
        elif row.get("status") == "PASSED" and (commit := commits.get(step_id)):
            replies.append(Reply(story, item, _change_in_words(story, row, commit)))
    return replies


def _change_in_words(story: Story, row: Row, commit: str) -> str:
    labels = " and ".join(row.get("evidence") or []) or "unproven"
    doubts = "; ".join(row.get("not_shown") or [])
    return joined(
        " ",
        f"Changed in {commit[:12]} ({plain(labels)}).",
        plain(story.evidence),
        f"But: {plain(doubts)}." if doubts else "",
    )


def _to_publish(account: Account, origin: Origin, replies: list[Reply]) -> str:
    run = account.run
    heading = "## To push and reply"
    if run.private.exposed:
        return f"{heading}\n\nTake your private files out of the history first."
    if run.status != "complete" or not run.branch or not run.branch.name:
        return f"{heading}\n\nThe lines for this come once the run is complete."
    refs = f"refs/heads/{run.branch.name}:refs/heads/{origin.head_branch}"
    lines = [join(["git", "push", origin.push_to, refs])]
    lines += [_line_to_post(origin, reply) for reply in replies]
    # No reply is posted unless the push has worked.
    return f"{heading}\n\n```sh\n" + " &&\n".join(lines) + "\n```"


def _line_to_post(origin: Origin, reply: Reply) -> str:
    where = f"issues/{origin.number}/comments"
    text = f"On {reply.item.url} - {reply.text}"
    if reply.item.kind == "thread":
        where = f"pulls/{origin.number}/comments/{reply.item.first_comment}/replies"
        text = reply.text
    body = f"body={text} {REPLY_MARK.format(reply.story.step.id)}"
    path = f"repos/{origin.repository}/{where}"
    return join(["gh", "api", "--silent", "--hostname", origin.host, path, "--raw-field", body])
