"""The short form, for whoever reviews the pull request: what was done, and what shows it."""

from go_loop.engine.statuses import DONE
from go_loop.engine.text import joined
from go_loop.report.account import Account, Story
from go_loop.report.github import closing_line
from go_loop.report.markdown_text import (
    ALL_CLEAR,
    MOST_BYTES,
    as_many_as_fit,
    criterion_line,
    need_item,
    plain,
    size,
    story_name,
)
from go_loop.report.needs import needs_of

_DONE_BYTES = 16_000
_CONCERNS_BYTES = 20_000


def pull_request(account: Account) -> str:
    run = account.run
    accounts = sorted([*account.others, account], key=lambda each: each.run.started_at)
    done = [(each, story) for each in accounts for story in _done_in(each)]
    has_many_plans = len({each.run.plan.title for each, _ in done}) > 1
    lines = []
    evidence = []
    for each, story in done:
        name = _name(each, story, has_many_plans)
        lines.append(f"- {name} — {', '.join(story.labels) or _without_label(story)}")
        evidence.append(_evidence(name, story))
    needs = [need_item(need) for need in needs_of(account, in_public=True)]
    if run.status != "complete":
        needs.insert(0, f"- **Not done**. The run is {run.status.replace('_', ' ')}.")
    text = joined(
        "\n\n",
        closing_line(account),
        "## What was done",
        as_many_as_fit(lines, _DONE_BYTES) or "Nothing is finished.",
        "## What needs a look",
        as_many_as_fit(needs, _CONCERNS_BYTES) or ALL_CLEAR,
    )
    if not evidence:
        return text
    # GitHub reads no Markdown in a summary, so nobody else's text can be made inert there.
    fold = "<details>\n<summary>Evidence for each criterion</summary>"
    shown = as_many_as_fit(evidence, MOST_BYTES - size(text))
    return joined("\n\n", text, fold, shown, "</details>")


def _done_in(account: Account) -> list[Story]:
    """A story that was done before the run belongs to the run that did it."""
    done = [story for story in account.stories.values() if story.progress.status in DONE]
    return [story for story in done if story.progress.status != "inherited"]


def _name(account: Account, story: Story, names_its_plan: bool) -> str:
    plan = account.run.plan
    if not plan.has_stories:
        return f"{plan.kind.capitalize()}: {plain(plan.title, 100)}"
    where = f"“{plain(plan.title, 60)}”, story" if names_its_plan else "Story"
    return f"{where} {story_name(story)}"


def _without_label(story: Story) -> str:
    """A task or a goal needs no more than its checks."""
    return "unproven" if story.evidence else "passed its checks"


def _evidence(name: str, story: Story) -> str:
    rows = [joined(". ", f"- **{name}**", plain(story.evidence))]
    rows += [f"  - {criterion_line(criterion)}" for criterion in story.criteria]
    if not story.criteria:
        checks = story.progress.result.checks
        rows += [f"  - {plain(check.name, 200)}: {check.outcome}" for check in checks]
    return "\n".join(rows)
