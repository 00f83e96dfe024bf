"""Find tidy-ups, and file them as a few grouped proposals.

Each kind is narrower than lint's, since here a wrong finding would cost a file. The proposals themselves are the
cleaner's memory of what was asked and answered.
"""

import posixpath
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from datetime import timedelta
from typing import Any, NamedTuple

from loom.bus.item import Item, moment, result_section
from loom.bus.queue import DONE, FAILED
from loom.changes import record as records
from loom.changes.record import Change
from loom.changes.scope import is_behind_link
from loom.core.errors import Refused
from loom.features.garden import leftovers
from loom.features.garden.broken_links import ALIAS, MOVED, SPELLING, broken_links
from loom.features.garden.lint import duplicates, is_dated
from loom.features.garden.moves import SHORTEST, spelt
from loom.features.garden.references import LINK_FORMS, Reference, Target, references_in, retargeted
from loom.features.garden.survey import Survey, by_name
from loom.index.index import Index
from loom.vault import markdown
from loom.vault.authorship import SOURCE_HASH
from loom.vault.edit import Edit, stand_in_for
from loom.vault.links import wikilink
from loom.vault.names import fold, has_text, id_for, is_under
from loom.vault.note import Note
from loom.vault.vault import Vault
from loom.work.proposals import CLEAN, DISMISSED, PENDING, Proposals, remark_in
from loom.work.worker import Outcome

MOST_OPEN, MOST_MEMBERS = 3, 25
LEFT_ALONE_FOR = timedelta(days=2)  # unasked, it keeps off what the owner may still be working on


class Candidate(NamedTuple):
    """One tidy-up in a proposal."""

    name: str  # what a no is remembered by: a file's path, or a broken link's target
    line: str  # says what it is, in Markdown
    paths: Sequence[str]  # the files that change
    keeps: str = ""  # the file that it counts on


class TidyUp(NamedTuple):
    title: str  # with {count} and {s}
    why: str
    find: Callable[[Survey], Iterator[Candidate]]
    edits: Callable[[Survey, Sequence[Candidate]], list[Edit]]


def _spare(survey: Survey, path: str, keeps: str = "") -> Iterator[Candidate]:
    if path not in survey.backlinks and not survey.unreadable and survey.is_tended(path):
        yield Candidate(
            path, markdown.literal(path) + (f": all of it is in {wikilink(keeps)}" if keeps else ""), [path], keeps
        )


def _conflict_copies(survey: Survey) -> Iterator[Candidate]:
    for copy in leftovers.conflict_copies(survey):
        if copy.original and copy.adds_nothing:
            yield from _spare(survey, copy.path, copy.original)


def _copies(survey: Survey) -> Iterator[Candidate]:
    for twins in duplicates(survey):
        same = defaultdict(list)
        for path in twins.paths:
            if not is_dated(path) and not survey.texts[path].get(SOURCE_HASH):
                same[survey.texts[path].text.replace("\r", "").strip()].append(path)
        for paths in same.values():
            kept, *others = sorted(paths, key=lambda path: (path not in survey.backlinks, len(path), path))
            yield from (member for path in others for member in _spare(survey, path, kept))


def _empty_notes(survey: Survey) -> Iterator[Candidate]:
    return (member for path in leftovers.empty_notes(survey) for member in _spare(survey, path))


def _attachments(survey: Survey) -> Iterator[Candidate]:
    """Find unused attachments. A PDF or a recording outside the attachment folder was filed on purpose."""
    chosen = str(survey.vault.obsidian().app.get("attachmentFolderPath") or "").strip("./")
    folders = [survey.vault.layout["attachments"], *filter(None, [chosen])]
    for path in leftovers.unused_attachments(survey):
        parent = posixpath.dirname(path)
        is_attached = any(is_under(path, folder) or fold(parent).endswith(f"/{fold(folder)}") for folder in folders)
        if is_attached or path.lower().endswith(leftovers.IMAGES):
            yield from _spare(survey, path)


def _trashing(survey: Survey, members: Sequence[Candidate]) -> list[Edit]:
    paths = (member.name for member in members)
    held = (
        (path, survey.texts[path].data if has_text(path) else stand_in_for(survey.vault.root / path)) for path in paths
    )
    return [Edit(path, data, None) for path, data in held if data is not None]


def _sure_links(survey: Survey) -> Iterator[Candidate]:
    own = {note.path for note in survey.owners_notes}
    sources = defaultdict(list)
    for link in broken_links(survey):
        if link.because in (MOVED, ALIAS, SPELLING) and len(link.likely) == 1 and link.path in own:
            sources[link.target, link.likely[0]].append(link.path)
    for (target, meant), paths in sources.items():
        yield Candidate(target, f"{markdown.literal(target)} leads to {wikilink(meant)}", paths, meant)


def _relinking(survey: Survey, members: Sequence[Candidate]) -> list[Edit]:
    meant: dict[str, dict[str, str]] = defaultdict(dict)
    for member in members:
        for path in member.paths:
            meant[path][fold(member.name)] = member.keeps
    named, edits = by_name(survey.paths), []
    for path, targets in meant.items():
        with suppress(Refused):  # an encoding that cannot hold the name
            note = survey.texts[path]
            if after := _relinked(survey, note, targets, named):
                edits.append(Edit(path, note.data, after.data))
    return edits


def _relinked(survey: Survey, note: Note, meant: dict[str, str], named: dict[str, list[str]]) -> Note | None:
    style = survey.vault.obsidian().app.get("newLinkFormat", SHORTEST)

    def retarget(link: Reference) -> Target | None:
        if link.form not in LINK_FORMS or not (path := meant.get(fold(link.target))):
            return None
        # The sentence reads as it did.
        return Target(spelt(path, note.path, named, style, like=link.target), "" if "/" in link.target else link.target)

    after = retargeted(note, retarget)
    expected = [new.target if (new := retarget(link)) else link.target for link in references_in(note)]
    is_sound = [link.target for link in references_in(after)] == expected and after.front.problem == note.front.problem
    return after if is_sound else None


IN_TRASH = "They would go to .trash/, and `loom restore` brings one back."
TIDY_UPS = {
    "conflicts": TidyUp(
        "Trash {count} sync-conflict file{s}",
        f"These hold no line that the original lacks. {IN_TRASH}",
        _conflict_copies,
        _trashing,
    ),
    "links": TidyUp("Mend {count} broken link{s}", "Each of these can mean only one file.", _sure_links, _relinking),
    "copies": TidyUp(
        "Trash {count} duplicate note{s}", f"Nothing links to these exact copies. {IN_TRASH}", _copies, _trashing
    ),
    "empty": TidyUp(
        "Trash {count} empty note{s}",
        f"These are empty, and nothing links to them. {IN_TRASH}",
        _empty_notes,
        _trashing,
    ),
    "attachments": TidyUp(
        "Trash {count} unused attachment{s}",
        f"No note, canvas or base names these. {IN_TRASH}",
        _attachments,
        _trashing,
    ),
}


class Group(NamedTuple):
    kind: str
    members: list[Candidate]
    later: list[Candidate]  # too many for this proposal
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
        """List the groups of tidy-ups that would be proposed now."""
        room, found = MOST_OPEN - len(self.waiting), self._groups()
        return [group for _, group in zip(range(room), found, strict=False)]

    def _groups(self) -> Iterator[Group]:
        busy = {remark_in(item).partition(" ")[0] for item in self.waiting}
        # One file is in one proposal at a time, or a yes to the first would spoil the second.
        taken = {path for item in self.waiting for key in ("paths", "sources") for path in item.note.get_list(key)}
        for name, kind in TIDY_UPS.items():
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
                title = kind.title.format(count=len(now), s="s" if len(now) > 1 else "")
                yield Group(name, now, later, Change("cleaner", title, edits, reason, sources=kept))

    def _may_ask(self, kind: str, member: Candidate) -> bool:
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


def has_work(vault: Vault) -> bool:
    with Index(vault) as index:
        return bool(Cleaner(Survey(index), unasked=True).groups())


def file_proposals(vault: Vault, item: Item) -> Outcome:
    """Propose the day's tidy-ups, as a task."""
    with Index(vault) as index:
        filed = clean(Survey(index), unasked=True)
    lines = [f"- {proposal.id}: {proposal.title}" for _, proposal in filed]
    return Outcome(text=result_section("\n".join(lines) or "There was nothing to propose."))


def _mark(kind: str, member: Candidate) -> str:
    """Identify a candidate, so that a file that the owner kept stays kept whichever reason comes up next."""
    return id_for(kind == "links", fold(member.name))
