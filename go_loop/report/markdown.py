"""The long form in Markdown: all about a run, and what else is on its branch."""

from collections.abc import Iterable, Sequence

from go_loop.engine.remedies import go_on
from go_loop.engine.summaries import figures
from go_loop.engine.text import (
    both_ends,
    duration,
    first_line,
    joined,
    some,
)
from go_loop.report.account import Account, Story
from go_loop.report.attempts import Attempt
from go_loop.report.diffs import CommitDiff
from go_loop.report.github import github_sections
from go_loop.report.markdown_text import (
    ALL_CLEAR,
    MOST_BYTES,
    THE_REST,
    as_many_as_fit,
    criterion_line,
    need_item,
    plain,
    remedy_line,
    size,
    story_name,
)
from go_loop.report.needs import needs_of, not_yet_given

_CONCERNS_BYTES = 20_000
_TABLE_BYTES = 16_000
_OTHER_RUNS_BYTES = 16_000
_MOST_ITEMS = 15  # In one list of one story.
_LONGEST_QUOTE = 1500


def markdown(account: Account) -> str:
    run = account.run
    outcome = joined(": ", f"**go-loop {run.status.replace('_', ' ')}**", plain(run.reason))
    needs = needs_of(account)
    parts = [
        f"# {plain(run.plan.title)}",
        " · ".join([outcome, *figures(run, account.now)]),
        "## Needs a person",
        as_many_as_fit([need_item(need) for need in needs], _CONCERNS_BYTES) or ALL_CLEAR,
        *map(remedy_line, not_yet_given(go_on(run), needs)),
        _list("You told the agent", [f"“{plain(words, 1000)}”" for words in run.told]),
        "## Stories" if run.plan.has_stories else "## Result",
        _table(account.stories.values()) if run.plan.has_stories else "",
    ]
    text = joined("\n\n", *parts)
    others = joined("\n\n", github_sections(account), _other_runs(account.others))
    sections = _sections(account, MOST_BYTES - size(text) - size(others))
    return joined("\n\n", text, *sections, others)


def _other_runs(accounts: list[Account]) -> str:
    """The newest first, in case not all of them fit."""
    items = []
    for account in reversed(accounts):
        run = account.run
        status = run.status.replace("_", " ")
        items.append(f"\n### “{plain(run.plan.title, 100)}”: run {plain(run.id)}, {status}\n")
        items += [_other_story(story) for story in account.stories.values()]
    if not items:
        return ""
    return f"## Other runs on this branch\n{as_many_as_fit(items, _OTHER_RUNS_BYTES)}"


def _other_story(story: Story) -> str:
    standing = ", ".join([story.status, *story.labels])
    commits = some([commit.sha[:7] for commit in story.commits], 5)
    heading = f"- **{story_name(story)}** — {standing}."
    rows = [joined(" ", heading, plain(story.evidence), commits and f"Commits: {commits}")]
    rows += [f"  - {criterion_line(each)}" for each in story.criteria]
    return "\n".join(rows)


def _table(stories: Iterable[Story]) -> str:
    rows = ["| Story | Status | Marks | Changes | Effort |", "|---|---|---|---|---|"]
    for story in stories:
        name = story_name(story)
        labels = ", ".join(story.labels)
        rows.append(f"| {name} | {story.status} | {labels} | {story.diffstat} | {story.effort} |")
    return as_many_as_fit(rows, _TABLE_BYTES)


def _sections(account: Account, room: int) -> list[str]:
    """A section for each story, in order. If not all fit, those that need a person are kept."""
    stories = list(account.stories.values())
    if account.run.plan.has_stories:
        stories = [story for story in stories if story.attempts or story.commits or story.evidence]
    kept: dict[str, str] = {}
    for story in sorted(stories, key=lambda story: not story.concerns):
        text = _section(story, account.run.plan.has_stories)
        if size(text) <= room:
            kept[story.step.id], room = text, room - size(text)
    rest = [f"{THE_REST} {len(stories) - len(kept)} more."] if len(kept) < len(stories) else []
    return [kept[story.step.id] for story in stories if story.step.id in kept] + rest


def _section(story: Story, has_heading: bool) -> str:
    result = story.progress.result
    labels = story.progress.labels
    standing = " and ".join(labels) or ("unproven" if story.evidence else story.status)
    checks = [f"{plain(check.name, 200)}: {check.outcome}" for check in result.checks]
    commits = [_commit(story, commit) for commit in story.commits]
    files = [
        joined(" ", plain(f.path, 200), f"+{f.added} −{f.removed}", f.note and f"({plain(f.note)})")
        for f in story.files
    ]
    attempts = [_attempt(number, each) for number, each in enumerate(story.attempts, 1)]
    reason = story.progress.snag.reason if story.progress.snag.kind else ""
    return joined(
        "\n\n",
        f"### Story {story_name(story)}" if has_heading else "",
        joined(" ", f"**{standing.capitalize()}.**", plain(story.evidence or reason)),
        *(plain(note, 1000) for note in story.steering[-_MOST_ITEMS:]),
        _list("Criteria", [criterion_line(criterion) for criterion in story.criteria]),
        _list("Checks", checks),
        _list("Commits", commits),
        _list("Files", files),
        _list("History", attempts) if any(a.outcome != "passed" for a in story.attempts) else "",
        _quote(story.last_words),
    )


def _list(heading: str, items: Sequence[str]) -> str:
    if len(items) > _MOST_ITEMS:  # The last attempts and commits matter as much as the first.
        items = [*items[:10], f"… {len(items) - _MOST_ITEMS} more …", *items[10 - _MOST_ITEMS :]]
    if len(items) > 1:
        return "\n".join([f"{heading}:", *(f"- {item}" for item in items)])
    return f"{heading}: {items[0]}" if items else ""


def _commit(story: Story, commit: CommitDiff) -> str:
    number = story.attempt_of.get(commit.sha)
    attempt = f"(attempt {number})" if number else ""
    return joined(" ", commit.sha[:7], plain(commit.subject, 120), attempt)


def _attempt(number: int, attempt: Attempt) -> str:
    why = " ".join(map(first_line, attempt.feedback)) if attempt.outcome != "snag" else ""
    outcome = "hit a snag" if attempt.outcome == "snag" else attempt.outcome
    return joined(": ", f"Attempt {number} ({duration(attempt.seconds)}), {outcome}", plain(why))


def _quote(words: str) -> str:
    lines = both_ends(words, _LONGEST_QUOTE).splitlines()
    quote = "\n".join(f"> {plain(line, _LONGEST_QUOTE)}".rstrip() for line in lines)
    return f"The agent's last words:\n{quote}" if words else ""
