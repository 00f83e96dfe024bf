"""What the cleaner could offer. Each kind is narrower than lint's, since here a wrong finding would cost a file."""

import posixpath
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from loom.core.errors import Refused
from loom.features.garden import leftovers
from loom.features.garden.broken import ALIAS, MOVED, SPELLING, broken_links
from loom.features.garden.lint import duplicates, is_dated
from loom.features.garden.moving import SHORTEST, spelt
from loom.features.garden.references import LINK_FORMS, Reference, Target, references_in, retargeted
from loom.features.garden.survey import Survey, by_name
from loom.vault import markdown
from loom.vault.authorship import SOURCE_HASH
from loom.vault.edit import Edit, stand_in_for
from loom.vault.links import wikilink
from loom.vault.names import fold, has_text, is_under
from loom.vault.note import Note


class Member(NamedTuple):
    """One thing in a proposal."""

    name: str  # what a no is remembered by: a file's path, or a broken link's target
    line: str  # says what it is, in Markdown
    paths: Sequence[str]  # the files that change
    keeps: str = ""  # the file that it counts on


class Kind(NamedTuple):
    title: str  # with {count} and {s}
    why: str
    find: Callable[[Survey], Iterator[Member]]
    edits: Callable[[Survey, Sequence[Member]], list[Edit]]


def _spare(survey: Survey, path: str, keeps: str = "") -> Iterator[Member]:
    if path not in survey.backlinks and not survey.unreadable and survey.is_tended(path):
        yield Member(
            path, markdown.literal(path) + (f": all of it is in {wikilink(keeps)}" if keeps else ""), [path], keeps
        )


def _conflict_copies(survey: Survey) -> Iterator[Member]:
    for copy in leftovers.conflict_copies(survey):
        if copy.original and copy.adds_nothing:
            yield from _spare(survey, copy.path, copy.original)


def _copies(survey: Survey) -> Iterator[Member]:
    for twins in duplicates(survey):
        same = defaultdict(list)
        for path in twins.paths:
            if not is_dated(path) and not survey.texts[path].get(SOURCE_HASH):
                same[survey.texts[path].text.replace("\r", "").strip()].append(path)
        for paths in same.values():
            kept, *others = sorted(paths, key=lambda path: (path not in survey.backlinks, len(path), path))
            yield from (member for path in others for member in _spare(survey, path, kept))


def _empty_notes(survey: Survey) -> Iterator[Member]:
    return (member for path in leftovers.empty_notes(survey) for member in _spare(survey, path))


def _attachments(survey: Survey) -> Iterator[Member]:
    """A PDF or a recording outside the attachment folder was filed on purpose, linked or not."""
    chosen = str(survey.vault.obsidian().app.get("attachmentFolderPath") or "").strip("./")
    folders = [survey.vault.layout["attachments"], *filter(None, [chosen])]
    for path in leftovers.unused_attachments(survey):
        parent = posixpath.dirname(path)
        is_attached = any(is_under(path, folder) or fold(parent).endswith(f"/{fold(folder)}") for folder in folders)
        if is_attached or path.lower().endswith(leftovers.IMAGES):
            yield from _spare(survey, path)


def _trashing(survey: Survey, members: Sequence[Member]) -> list[Edit]:
    paths = (member.name for member in members)
    held = (
        (path, survey.texts[path].data if has_text(path) else stand_in_for(survey.vault.root / path)) for path in paths
    )
    return [Edit(path, data, None) for path, data in held if data is not None]


def _sure_links(survey: Survey) -> Iterator[Member]:
    own = {note.path for note in survey.owners_notes}
    sources = defaultdict(list)
    for link in broken_links(survey):
        if link.because in (MOVED, ALIAS, SPELLING) and len(link.likely) == 1 and link.path in own:
            sources[link.target, link.likely[0]].append(link.path)
    for (target, meant), paths in sources.items():
        yield Member(target, f"{markdown.literal(target)} leads to {wikilink(meant)}", paths, meant)


def _relinking(survey: Survey, members: Sequence[Member]) -> list[Edit]:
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
KINDS = {
    "conflicts": Kind(
        "Trash {count} sync-conflict file{s}",
        f"These hold no line that the original lacks. {IN_TRASH}",
        _conflict_copies,
        _trashing,
    ),
    "links": Kind("Mend {count} broken link{s}", "Each of these can mean only one file.", _sure_links, _relinking),
    "copies": Kind(
        "Trash {count} duplicate note{s}", f"Nothing links to these exact copies. {IN_TRASH}", _copies, _trashing
    ),
    "empty": Kind(
        "Trash {count} empty note{s}",
        f"These are empty, and nothing links to them. {IN_TRASH}",
        _empty_notes,
        _trashing,
    ),
    "attachments": Kind(
        "Trash {count} unused attachment{s}",
        f"No note, canvas or base names these. {IN_TRASH}",
        _attachments,
        _trashing,
    ),
}
