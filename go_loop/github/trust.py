"""Whose text may become work: the person's, that of those with write access, and named bots'."""

from collections.abc import Iterable

from go_loop.github.gh import Gh, Json
from go_loop.github.queries import EDITS

_WRITE_ACCESS = ("admin", "write")  # GitHub reports "maintain" as "write", and "triage" as "read".


def name_of(actor: Json | None) -> str:
    if not actor:
        return "a deleted user"
    return f"{actor['login']}[bot]" if actor["__typename"] == "Bot" else str(actor["login"])


class Trust:
    """An author's association is never used: a member or a collaborator may have read access."""

    def __init__(self, gh: Gh, person: str, bots: list[str], is_our_project: bool) -> None:
        """Anyone has write access to a repository of their own, so it counts only in ours."""
        self._gh = gh
        self.person = person
        self._bots = {f"{bot.lower().removesuffix('[bot]')}[bot]" for bot in bots}
        self._is_our_project = is_our_project
        self._permissions: dict[str, str | None] = {}

    def note_writer(self, name: str) -> None:
        """For a login without write access, this is the only way to learn of another's."""
        self._permissions[name] = "write"

    def doubt_about(self, text: Json, also_by: Iterable[Json | None] = ()) -> str:
        """Why a text is a stranger's, or nothing. Whoever edited it counts as an author."""
        if doubt := self._doubt(text["author"]):
            return f"its author {doubt}"
        editors = [edit["editor"] for edit in self._gh.each(text, EDITS)]
        for editor in (*editors, *also_by):
            if doubt := self._doubt(editor):
                return f"it was edited by {name_of(editor)}, who {doubt}"
        return ""

    def _doubt(self, actor: Json | None) -> str:
        name = name_of(actor)
        if name == self.person or name.lower() in self._bots:
            return ""
        if not actor or actor["__typename"] not in ("User", "Bot"):
            return "has no account now"
        if actor["__typename"] == "Bot":
            return "is a bot that your trust_bot setting does not name"
        if not self._is_our_project:
            return "is not you, and no remote of this clone has that repository's owner"
        permission = self._permission_of(name)
        if permission is None:
            return "has no write access that your login can see"
        return "" if permission in _WRITE_ACCESS else "has no write access"

    def _permission_of(self, name: str) -> str | None:
        if name not in self._permissions:
            was_refused = None in self._permissions.values()
            self._permissions[name] = None if was_refused else self._gh.permission_of(name)
        return self._permissions[name]
