"""File a few grouped proposals. The proposals themselves are its memory of what was asked, and what was answered."""

import time
from collections.abc import Iterator
from datetime import timedelta
from typing import Any, NamedTuple

from loom.bus.item import Item, moment
from loom.bus.queue import DONE, FAILED
from loom.changes import record as records
from loom.changes.record import Change
from loom.changes.scope import is_behind_link
from loom.features.garden.survey import Survey
from loom.features.garden.tidyups import KINDS, Member
from loom.vault.names import fold, id_for
from loom.work.proposals import CLEAN, DISMISSED, PENDING, Proposals, remark_in

MOST_OPEN, MOST_MEMBERS = 3, 25
LEFT_ALONE_FOR = timedelta(days=2)  # unasked, it keeps off what the owner may still be working on


class Group(NamedTuple):
    kind: str
    members: list[Member]
    later: list[Member]  # too many for this proposal
    change: Change

    def described(self) -> dict[str, Any]:
        paths = [edit.path for edit in self.change.edits]
        return {"kind": self.kind, "title": self.change.summary, "paths": paths, "more": len(self.later)}


class Cleaner:
    def __init__(self, survey: Survey, *, unasked: bool = False) -> None:
        self._survey, self._vault = survey, survey.vault
        self._proposals = Proposals(self._vault)
        self._newest = time.time() - LEFT_ALONE_FOR.total_seconds() if unasked else float("inf")
        queue = self._proposals.queue
        earlier = (item for item in queue.items(*queue.open_states, DONE, DISMISSED) if item.note.get("type") == CLEAN)
        self.waiting: list[Item] = []
        self._refused: set[str] = set()
        self._trashed: dict[str, float] = {}
        for item in earlier:
            self._remember(item)

    def _remember(self, item: Item) -> None:
        kind, *marks = remark_in(item).split() or [""]
        if item.state not in (DONE, DISMISSED):
            self.waiting.append(item)
        elif item.state == DISMISSED or self._was_undone(item):
            self._refused.update(marks)
        elif (asked := moment(item.note.get("created"))) and kind != "links":
            for path in item.note.get_list("paths"):
                self._trashed[path] = max(asked.timestamp() + 1, self._trashed.get(path, 0))

    def _was_undone(self, item: Item) -> bool:
        record = records.lookup(self._vault, item.note.get("change"))
        return bool(record and record.note.get("undone"))

    def groups(self) -> list[Group]:
        """What it would file now."""
        room, found = MOST_OPEN - len(self.waiting), self._groups()
        return [group for _, group in zip(range(room), found, strict=False)]

    def _groups(self) -> Iterator[Group]:
        busy = {remark_in(item).partition(" ")[0] for item in self.waiting}
        # One file is in one proposal at a time, or a yes to the first would spoil the second.
        taken = {path for item in self.waiting for key in ("paths", "sources") for path in item.note.get_list(key)}
        for name, kind in KINDS.items():
            found = () if name in busy else kind.find(self._survey)
            members = [
                each for each in found if self._may_ask(name, each) and taken.isdisjoint([*each.paths, each.keeps])
            ]
            now, later = members[:MOST_MEMBERS], members[MOST_MEMBERS:]
            if edits := kind.edits(self._survey, now):
                kept = [each.keeps for each in now if each.keeps]
                taken.update([edit.path for edit in edits], kept)
                more = f"\nThere are {len(later)} more. They follow after a yes, and not after a no." if later else ""
                reason = f"{kind.why}\n\n" + "".join(f"- {each.line}\n" for each in now) + more
                title = kind.title.format(count=len(now), s="s" * (len(now) > 1))
                yield Group(name, now, later, Change("cleaner", title, edits, reason, sources=kept))

    def _may_ask(self, kind: str, member: Member) -> bool:
        if any(is_behind_link(self._vault, path) for path in member.paths):
            return False  # no proposal may write behind a symbolic link
        edited = max(map(self._edited, member.paths))
        was_restored = edited <= self._trashed.get(member.name, -1)  # it is older than the proposal that trashed it
        return _mark(kind, member) not in self._refused and not was_restored and edited < self._newest

    def _edited(self, path: str) -> float:
        try:
            return (self._vault.root / path).stat().st_mtime
        except FileNotFoundError:
            return float("inf")

    def file(self, group: Group) -> Item:
        marks = " ".join(_mark(group.kind, member) for member in [*group.members, *group.later])
        versions = [(edit, self._edited(edit.path)) for edit in group.change.edits]
        key = id_for(CLEAN, versions, self._proposals.queue.count(FAILED))  # a failure is no answer
        return self._proposals.file(group.change, type=CLEAN, key=key, remark=f"{group.kind} {marks}")


def clean(survey: Survey, *, unasked: bool = False) -> list[tuple[Group, Item]]:
    with survey.vault.lock("cleaner"):
        cleaner = Cleaner(survey, unasked=unasked)
        filed = [(group, cleaner.file(group)) for group in cleaner.groups()]
    return [(group, item) for group, item in filed if item.state == PENDING]


def _mark(kind: str, member: Member) -> str:
    """A file that the owner kept stays kept, whichever reason would come up next."""
    return id_for(kind == "links", fold(member.name))
