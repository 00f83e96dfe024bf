"""The vault as a model, a chat or a tool may see it: no private note, not even as the title in a link."""

import posixpath
from functools import cached_property

from loom.index.filters import has_phrase
from loom.index.hits import Match, snippet_of
from loom.index.index import Index, Links, no_such_note
from loom.index.languages import language_of_text
from loom.index.query import parse_query
from loom.index.ranking import Within
from loom.index.terms import analyzer, words_in
from loom.vault.authorship import CHECKPOINT, ORIGINAL, SOURCE_HASH, WRITTEN_BY_LOOM, loom_spans, wholly_by_loom
from loom.vault.links import find_mentions
from loom.vault.names import name_key
from loom.vault.note import Note

WITHHELD = "[private]"
SAID_IN = "said-in"  # the transcript, by its path, and the notes, by links, that a note from a chat is private with
VIA, SECOND_HAND = "via", ("forward", "files")  # the property of a capture that holds what other people wrote
DERIVING = (*WRITTEN_BY_LOOM, SOURCE_HASH, SAID_IN, VIA)  # the properties for which a note may be withheld unmarked


class Gate:
    def __init__(self, index: Index) -> None:
        self.index, self.vault = index, index.vault
        self._shown: dict[str, bool] = {}

    def find(self, name: str) -> str:
        """A private note is reported exactly like one that does not exist."""
        return self.read(name).path

    def read(self, name: str) -> Note:
        """The note itself, for checks. Its text goes out only through `masked`."""
        path = self.index.find(name)
        note = self.index.read_if_present(path) if self.index.is_searched(path) else None
        if not note or self.index.is_private(path) or self._is_withheld(note):
            raise no_such_note(name.strip())
        return note

    def withheld_spans(self, text: str, source: str = "") -> list[tuple[int, int]]:
        """Where a text has a secret, a link to a private note, or words that Loom derived from one."""
        spans = [(link.start, link.end) for link in find_mentions(text) if self._gives_away(link.target, source)]
        if spans:
            derived = loom_spans(Note.from_text(source, text))
            spans += [(start, end) for start, end in derived if any(start <= link < end for link, _ in spans)]
        return sorted(spans + [secret.span() for secret in self.vault.redact.pattern.finditer(text)])

    def masked(self, text: str, source: str = "", start: int = 0, end: int | None = None) -> str:
        """A slice of a text without its withheld spans. Give the whole text, since a slice can cut a link in two."""
        parts: list[str] = []
        end = len(text) if end is None else end
        for first, last in self.withheld_spans(text, source):
            if first < end and last > start:
                parts += [text[start:first], WITHHELD] if first >= start or not parts else []
                start = last
        return "".join([*parts, text[start:end]])

    def search(self, query: str, limit: int = 10, *, within: Within | None = None) -> list[Match]:
        asked = limit
        while True:
            matches = self.index.search(query, asked, within=within)
            masked = {match.hit.path: self._masked_match(match, query) for match in matches}
            # A note that only a withheld hit leads to would give that hit away.
            found = [
                match for match in masked.values() if match and (masked.get(match.led_from) or _stands_alone(match))
            ]
            if len(found) >= limit or len(matches) < asked:
                return found[:limit]
            asked *= 4

    def links(self, name: str) -> Links:
        path = self.find(name)
        links = self.index.links(path)
        return Links(
            resolved=[other for other in links.resolved if self.shows(other)],
            broken=[target for target in links.broken if not self._gives_away(target, path)],
            backlinks=[other for other in links.backlinks if self.index.is_searched(other) and self.shows(other)],
        )

    def shows(self, path: str) -> bool:
        if path not in self._shown:
            self.read_if_shown(path)
        return self._shown[path]

    def read_if_shown(self, path: str) -> Note | None:
        """Like `read`, by a path."""
        is_private = self.index.is_private(path)
        note = None if is_private else self.index.read_if_present(path)
        self._shown[path] = not (is_private or (note and self._is_withheld(note)))
        return note if self._shown[path] else None

    def shows_name(self, path: str) -> bool:
        """As `shows`, for when no text goes out. The index, a moment old, vouches for a note that is not derived."""
        is_derived = self.index.has_property(path, DERIVING) or not self.index.is_searched(path)
        return self.shows(path) if is_derived else not self.index.is_private(path)

    def _masked_match(self, match: Match, query: str) -> Match | None:
        path = match.hit.path
        note = self.index.read_if_present(path)
        if not note or self._is_withheld(note):
            return None
        hit = match.hit._replace(heading=self.masked(match.hit.heading, path))
        withheld = self.withheld_spans(note.text, path)
        if withheld and not _stands_without(match, query, note, self.masked(note.text, path).replace(WITHHELD, " ")):
            return None
        if not any(first < match.end and last > match.start for first, last in withheld):
            return match._replace(hit=hit)
        text = self.masked(note.text, path, match.start, match.end)
        return match._replace(hit=hit._replace(snippet=snippet_of(text)), text=text)

    def _is_withheld(self, note: Note) -> bool:
        """Judged from the file, which may have been made private since the index was brought up to date."""
        sources = find_mentions(note.text) if wholly_by_loom(note) else ()
        paths = (path for link in sources for path in self._meant_by(link.target, note.path))
        is_derived = any(map(self._is_private_source, paths)) or self._has_private_original(note)
        return note.marked_private or is_derived or self._was_said_in_private(note)

    def _was_said_in_private(self, note: Note) -> bool:
        for origin in note.get_list(SAID_IN) if SAID_IN in note.text else ():
            linked = [path for link in find_mentions(origin) for path in self._meant_by(link.target, note.path)]
            if any(map(self._is_private_source, linked)) if linked else self.vault.is_private(origin):
                return True
        return False

    def _is_private_source(self, path: str) -> bool:
        """A raw note or a checkpoint stands for what it was made from. Other notes do not, or one private source
        would withhold, link by link, all of the wiki."""
        if self._is_private(path):
            return True
        if path in self._stand_ins and path not in self._shown:
            self._shown[path] = True  # for now, since two checkpoints may link to each other
            note = self.index.read_if_present(path)
            self._shown[path] = not (note and self._is_withheld(note))
        return path in self._stand_ins and not self._shown[path]

    @cached_property
    def _stand_ins(self) -> set[str]:
        return {*self.index.having(SOURCE_HASH), *self.index.having("kind", CHECKPOINT), *self.index.having(SAID_IN)}

    def is_private_attachment(self, path: str) -> bool:
        """It is in a private folder, or a private note links to it."""
        return any(map(self.index.is_private, [path, *self.index.links(path).backlinks]))

    def _has_private_original(self, note: Note) -> bool:
        originals = find_mentions(note.get(ORIGINAL)) if note.get(SOURCE_HASH) else ()
        paths = (path for link in originals for path in self._meant_by(link.target, note.path))
        return any(map(self.is_private_attachment, paths))

    def _gives_away(self, target: str, source: str) -> bool:
        if path := self.index.resolve(target, source):
            return not self.shows(path)
        return any(map(self._is_private, self._meant_by(target, source)))

    def _is_private(self, path: str) -> bool:
        """Bookkeeping, such as a transcript, is not in the index."""
        if self.vault.layout.is_bookkeeping(path):
            return self.vault.is_private(f"{path.removesuffix('.md')}.md")
        return self.index.is_private(path)

    def _meant_by(self, target: str, source: str) -> list[str]:
        """Where a link leads or, if nowhere, where it may have led: a move outside Obsidian leaves links stale."""
        if path := self.index.resolve(target, source):
            return [path]
        folder = posixpath.dirname(source) if target.startswith(("./", "../")) else ""
        named = [*self.index.named(name_key(target)), *self._tasks.get(name_key(target), ())]
        return [posixpath.normpath(posixpath.join(folder, target.lstrip("/"))), *named]

    @cached_property
    def _tasks(self) -> dict[str, list[str]]:
        """The board's notes by name. They are not in the index, and links to them name no folder."""
        found: dict[str, list[str]] = {}
        for file in (self.vault.root / self.vault.layout["tasks"]).rglob("*.md"):
            found.setdefault(name_key(file.name), []).append(self.vault.relative(file))
        return found


class FirstHandNotes(Gate):
    """For an agent that has a shell: files and forwards are withheld too, as is what Loom wrote from them."""

    def _is_withheld(self, note: Note) -> bool:
        came_second_hand = any(way.lower() in SECOND_HAND for way in note.get_list(VIA))
        return came_second_hand or bool(note.get(SOURCE_HASH)) or super()._is_withheld(note)

    @cached_property
    def _stand_ins(self) -> set[str]:
        return super()._stand_ins.union(*(self.index.having(VIA, way) for way in SECOND_HAND))


def _stands_alone(match: Match) -> bool:
    return any(points > 0 for signal, points in match.reasons.items() if signal != "link")


def _stands_without(match: Match, query: str, note: Note, shown: str) -> bool:
    """Whether a note is a hit for its `shown` text. A hit on withheld words alone would confirm a guess at them."""
    shown = f"{note.title} {shown}"
    for wanted in parse_query(query, lambda key: True).filters:
        value = " ".join(words_in(wanted.value))
        if wanted.negated and wanted.kind in ("phrase", "property") and value:
            return False  # whatever the words, or leaving the hits would confirm them
        if wanted.kind not in ("path", "file") and has_phrase(note.text, value) and not has_phrase(shown, value):
            return False
    if "time" in match.reasons or not (match.terms or "meaning" in match.reasons):
        return True
    return not match.terms.isdisjoint(analyzer(language_of_text(note.text)).terms(shown).split())
