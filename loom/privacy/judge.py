"""Judge notes, files and links as they are now. Whatever cannot be shown to be public is in doubt.

A new way of looking at the disk, here or in what a judge calls, needs a method that `NotingJudge` overrides.
"""

import os
import re
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Self

from loom.privacy import traces
from loom.privacy.standing import IN_DOUBT, PRIVATE, PUBLIC, Standing, strictest
from loom.privacy.traces import WordFinder
from loom.vault import files, sources
from loom.vault.authorship import (
    ATTACHED_TO,
    CHECKPOINT,
    LOOM_READ,
    ORIGINAL,
    SOURCE_HASH,
    WRITTEN_BY_LOOM,
    marked_spans,
    wholly_by_loom,
)
from loom.vault.layout import TRASH
from loom.vault.links import ESCAPE, Link, find_mentions, spelt_path
from loom.vault.names import fold, has_text, id_in, is_canvas, is_note, is_under, name_key
from loom.vault.note import Note, declares_private, readable_note
from loom.vault.private_folders import outside_shelter
from loom.vault.properties import MAX_BLOCK
from loom.vault.vault import Vault

if TYPE_CHECKING:
    from loom.index.departures import Departure
    from loom.index.index import Index
    from loom.privacy.bookkeeping import Bookkeeping

SAID_IN = "said-in"  # the transcript, by its path, and the notes, by links, that a note from a chat is private with
LITERATURE_NOTE = "literature-note"  # in a paper's raw note, a link to the owner's note on it
VIA, SECOND_HAND = "via", ("forward", "files")  # the property of a capture that holds what other people wrote
DERIVING = (*WRITTEN_BY_LOOM, SOURCE_HASH, SAID_IN, VIA)  # the properties for which a note may be withheld unmarked
QUOTED = re.compile(r"[>+ \t-]*(?:-|\[\^[^\s\[\]]+\]:) “(.+)” — $")  # a list item or a footnote, up to its link


class Judge:
    """Gives standings for one request, and keeps its answers. Given only a vault, it opens the index when it has to."""

    def __init__(
        self,
        source: "Index | Vault",
        *,
        doubts_all: bool = False,
        first_hand_only: bool = False,
        unplaced: Collection[str] = (),
    ) -> None:
        """Start a judge. The files in `unplaced` are judged as if they were in no private folder."""
        self._unplaced = unplaced
        self.vault = source if isinstance(source, Vault) else source.vault
        self._index = None if isinstance(source, Vault) else source
        self.doubts_all, self.first_hand_only = doubts_all, first_hand_only
        self._owns_index = self._index is None
        self.words = WordFinder(self)
        self._settled: dict[tuple[str, str], Standing] = {}
        self._provisional: dict[tuple[str, str], Standing] = {}
        self._departures: dict[str, list[Departure]] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._owns_index and self._index:
            self._index.__exit__()

    @property
    def index(self) -> "Index":
        if self._index is None:
            from loom.index.index import Index  # slow to import, and a capture seldom needs it

            self._index = Index(self.vault)
        return self._index

    @cached_property
    def bookkeeping(self) -> "Bookkeeping":
        from loom.privacy.bookkeeping import Bookkeeping  # slow to import, and most hints have no use for it

        return Bookkeeping(self)

    @cached_property
    def trashed_uses(self) -> dict[str, list[traces.TrashedUse]]:
        return traces.uses_in_trash(self.vault.root)

    def place(self, path: str) -> Standing:
        """Judge a path alone, whatever is or will be there. What Loom has sheltered is judged by where it belongs."""
        if self.vault.in_private_folder(outside_shelter(self.vault, path)) and path not in self._unplaced:
            return PRIVATE
        return IN_DOUBT if self.doubts_all and not self.vault.layout.is_bookkeeping(path) else PUBLIC

    def place_or_mark(self, path: str) -> Standing:
        """Judge a note that has only just been read or written, which needs no index."""
        with suppress(OSError, ValueError):
            if is_note(path) and (note := self.read(path)) and note.marked_private:
                return PRIVATE
        return self.place(path)

    def file(self, path: str) -> Standing:
        """Judge the file at a path, or if there is none, the one that was there."""
        return self.once("file", path, lambda: self._file(path, self.note))

    def note(self, note: Note) -> Standing:
        """Judge a note that has been read, or is about to be written, with all that it was derived from."""
        own = self._own_note(note)
        return own if own is PRIVATE else max(own, self.sources_of(note))

    def sources_of(self, note: Note) -> Standing:
        """Judge what a note was derived from."""
        return strictest(self._sources(note))

    def name(self, path: str) -> Standing:
        """Judge a file when only its name goes out. The index, a moment old, vouches for a note that is not derived."""
        index = self.index
        if index.has_property(path, DERIVING) or not index.is_searched(path) or traces.may_be_copy(path):
            return self.file(path)
        return PRIVATE if index.is_marked_private(path) else max(self.place(path), self._stranded(path))

    def former(self, path: str, since: float = 0, versions: Collection[str] = ()) -> Standing:
        """Judge the file that was at a path at some time. Another may have its name now.

        `versions` are contents that it is known to have had.
        """
        if self.vault.layout.is_bookkeeping(path):
            return self.file(path)
        return strictest(self._fates(path, since, versions, self.with_names))

    def named_in(self, note: Note) -> Standing:
        """Judge the notes that Loom names: in a note that is all its own, on a map, or in its lines of a plan."""
        home = outside_shelter(self.vault, note.path)
        is_map = is_canvas(home) and is_under(home, self.vault.layout["wiki"])
        if is_map or wholly_by_loom(note):
            looms_text = note.text
        elif is_plan(self.vault, home):
            looms_text = "\n".join(note.text[start:end] for start, end in marked_spans(note))
        else:
            return PUBLIC
        return strictest(standing for _, standing in self.mentions(looms_text, home))

    def link(self, target: str, source: str, *, rests_on: bool = False, since: float = 0) -> Standing:
        """Judge what a link names. If some text `rests_on` it, a note that cannot be found is in doubt."""
        return self._link(target, source, rests_on, since, self.file)

    def mentions(self, text: str, source: str, since: float = 0) -> Iterator[tuple[Link, Standing]]:
        for link, rests_on in sources.links_in(text):
            yield link, self._mention(text, link, source, rests_on, since, self.file)

    def own(self, path: str) -> Standing:
        """Judge a file by its place and its marks, and not by what it was derived from."""
        return self.once("own", path, lambda: self._file(path, self._own_note))

    def departures_from(self, path: str) -> list["Departure"]:
        if path not in self._departures:
            self._departures[path] = [each for each in self.index.departures(name_key(path)) if each.path == path]
        return self._departures[path]

    def read(self, path: str) -> Note | None:
        """Read a note, or give None. Raises `OSError` or `ValueError` for a file that is there and cannot be read."""
        staged = self._index.staged if self._index else {}
        data = staged[path] if path in staged else files.read(self.vault.root / path, files.MAX_RECORD_BYTES)
        return None if data is None else readable_note(path, data)

    def exists(self, path: str) -> bool:
        staged = self._index.staged if self._index else {}
        return staged[path] is not None if path in staged else os.path.isfile(os.path.join(self.vault.root, path))

    def trashed_as(self, path: str) -> list[Path]:
        """List the files in the trash that may have been put there under that path."""
        return files.numbered_like(self.vault.root / TRASH / path)

    def read_trashed(self, file: Path) -> bytes:
        return files.read_note(file)

    def once(self, question: str, subject: str, answer: Callable[[], Standing]) -> Standing:
        """Work an answer out once.

        Notes may rest on each other in a ring, so one that is being judged counts as public meanwhile.
        """
        key = (question, subject)
        if (known := self._settled.get(key, self._provisional.get(key))) is not None:
            return known
        is_outermost = not self._provisional
        self._provisional[key] = PUBLIC
        try:
            found = self._provisional[key] = answer()
            if is_outermost:
                self._settled |= self._provisional if set(self._provisional.values()) == {PUBLIC} else {key: found}
            return found
        finally:
            if is_outermost:
                self._provisional = {}

    def _file(self, path: str, judge_note: Callable[[Note], Standing]) -> Standing:
        if self.place(path) is PRIVATE:
            return PRIVATE
        if self.vault.layout.is_bookkeeping(path):
            return self.bookkeeping.file(path)
        if not self.exists(path):
            return self.former(path)
        if not has_text(path):
            checks = (type(self)._placed, traces.attachment_standing, traces.copy_standing)
            return strictest(check(self, path) for check in checks)
        try:
            is_too_large = os.path.isfile(file := self.vault.root / path) and file.stat().st_size > files.MAX_NOTE_BYTES
            note = None if is_too_large else self.read(path)
        except (OSError, ValueError):
            return IN_DOUBT
        return judge_note(note) if note else IN_DOUBT

    def with_names(self, path: str) -> Standing:
        """Judge a file along with the notes that it names, since whoever read a hub has those names too."""
        return self.once(
            "names", path, lambda: self._file(path, lambda note: max(self.note(note), self.named_in(note)))
        )

    def _own_note(self, note: Note) -> Standing:
        if note.marked_private or (self.first_hand_only and is_second_hand(note)):
            return PRIVATE
        if self.vault.layout.is_bookkeeping(note.path) or not self.exists(note.path):
            return self.place(note.path)
        return self._placed(note.path) or traces.copy_standing(self, note.path)

    def _placed(self, path: str) -> Standing:
        """Judge a file by its place, by where a symbolic link leads, and by the place that it was swept out of."""
        file = f"{self.vault.root}/{path}"
        real = os.path.realpath(file).removeprefix(f"{self.vault.root}/")
        return max(self.place(path), self._stranded(path), PUBLIC if real[0] == "/" else self.place(real))

    def _stranded(self, path: str) -> Standing:
        arrivals = self.index.departures_to(path) if self.vault.private_folders else ()
        return IN_DOUBT if any(each.is_stranded and self.place(each.path) is PRIVATE for each in arrivals) else PUBLIC

    def _sources(self, note: Note) -> Iterator[Standing]:
        path, text = outside_shelter(self.vault, note.path), note.text
        opening = text[:MAX_BLOCK].lower() if text.startswith("---") else ""
        if not any(key in opening for key in DERIVING):
            return
        from loom.bus.item import made_at  # as in `bookkeeping`

        since = made_at(note)
        files_of_raw_note = [*note.get_list(ORIGINAL), *note.get_list(ATTACHED_TO)] if note.get(SOURCE_HASH) else []
        for origin in note.get_list(SAID_IN) + files_of_raw_note:
            targets = [link.target for link in find_mentions(origin)] or [origin]
            yield from (self._link(target, path, True, since, self._as_source) for target in targets)
        if note.get(SOURCE_HASH):  # a paper is still shown once its bibliography or its literature note has gone
            for link in find_mentions(" ".join([note.get(LOOM_READ), note.get(LITERATURE_NOTE)])):
                yield PRIVATE if self._link(link.target, path, False, since, self._as_source) is PRIVATE else PUBLIC
        if wholly_by_loom(note):
            for link, rests_on in sources.links_in(text):
                found = self._mention(text, link, path, rests_on, since, self._as_source)
                yield found if rests_on or found is PRIVATE else PUBLIC  # a name in doubt is only masked

    def _as_source(self, path: str) -> Standing:
        """Judge a note as the source of another.

        A raw note or a checkpoint stands for what it was made from. Other notes do not, or one private source would
        withhold, link by link, all of the wiki.
        """
        return self.file(path) if self.stands_in(path) else self.own(path)

    def stands_in(self, path: str) -> bool:
        return path in self.stand_ins

    @cached_property
    def stand_ins(self) -> set[str]:
        having = self.index.having
        return {*having(SOURCE_HASH), *having("kind", CHECKPOINT), *having(SAID_IN)}

    def _mention(
        self, text: str, link: Link, source: str, rests_on: bool, since: float, judge: Callable[[str], Standing]
    ) -> Standing:
        """Judge one link in a text.

        Several notes may have had the name in turn, and a quote's words tell which is meant.
        """
        quoted = _quote_before(text, link) if rests_on else None
        if quoted and (path := self.index.resolve(link.target, source)):
            words = ESCAPE.sub("", quoted[1])
            if self.words.stand_in(path, words):
                return judge(path)
            if self.words.are_private(words):
                return PRIVATE
        return self._link(link.target, source, rests_on, since, judge)

    def _link(
        self, target: str, source: str, rests_on: bool, since: float, judge: Callable[[str], Standing]
    ) -> Standing:
        if path := self.index.resolve(target, source):
            found = strictest(self._fates(path, since, (), judge)) if rests_on else judge(path)
            shadowed = self._shadowed(target, path, since, judge)
            return max(found, shadowed) if rests_on or shadowed is PRIVATE else found
        spelt, key = spelt_path(target, source), name_key(target)
        as_note = f"{spelt.removesuffix('.md')}.md"
        if self.vault.in_private_folder(outside_shelter(self.vault, spelt)):
            return PRIVATE
        if self.vault.layout.is_bookkeeping(spelt) or (id_in(as_note) and self.bookkeeping.paths_of(as_note)):
            found = self.bookkeeping.file(spelt if self.exists(spelt) else as_note)
            return found if rests_on or found is PRIVATE else PUBLIC
        # A move outside Obsidian leaves links behind, so every file of that name may be meant, and one that had it.
        named = [*self.index.named(key), *self.bookkeeping.tasks_named(key), *self._aliased.get(fold(target), ())]
        left = {each.path for each in self.index.departures(key) if _is_spelt(each.path, spelt)}
        standings = [*map(judge, named), *(strictest(self._fates(path, since, (), judge)) for path in left)]
        if not standings:
            standings = [traces.trash_standing(self, spelt if "." in key and not is_note(spelt) else as_note, ())]
        if rests_on or named or left:
            return max(standings)
        return PRIVATE if PRIVATE in standings else PUBLIC

    def _shadowed(self, target: str, path: str, since: float, judge: Callable[[str], Standing]) -> Standing:
        """Judge the note that a link meant before a namesake took its place.

        The link to a note at the top of the vault is its bare name. Once it has left, that leads to a namesake, such as
        the learner note that Loom named after it.
        """
        meant = f"{target.removesuffix('.md')}.md"
        if "/" in target or "/" not in path or not is_note(path):
            return PUBLIC
        if self.departures_from(meant) or (not self.index.is_searched(path) and self._is_of_study(path)):
            return strictest(self._fates(meant, since, (), judge))
        return PUBLIC

    def _is_of_study(self, path: str) -> bool:
        return self.vault.layout.holds("study", outside_shelter(self.vault, path))

    @cached_property
    def _aliased(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for alias, path in self.index.aliases():
            found.setdefault(alias, []).append(path)
        return found

    def _fates(
        self, path: str, since: float, versions: Collection[str], judge: Callable[[str], Standing]
    ) -> Iterator[Standing]:
        """The standing of each file that may be the one that was at the path."""
        yield self.place(path)
        to_follow, followed = [(path, since)], set[int]()
        while to_follow:
            path, since = to_follow.pop()
            departures = [each for each in self.departures_from(path) if each.at >= since]
            if self.exists(path):
                yield judge(path)
            elif not departures:
                yield self._untraced(path, versions, judge)
            for departure in (each for each in departures if each.id not in followed):
                followed.add(departure.id)
                if departure.went_to:
                    to_follow.append((departure.went_to, departure.at))
                    yield PUBLIC if departure.is_whole else IN_DOUBT
                elif departure.was_private and outside_shelter(self.vault, path) == path:
                    yield PRIVATE
                else:
                    yield self._untraced(path, [departure.version or ""], judge)

    def _untraced(self, path: str, versions: Collection[str], judge: Callable[[str], Standing]) -> Standing:
        if same := [found for version in versions for found in self.index.with_version(version)]:
            return strictest(map(judge, same))
        if any(self.own(other) is PRIVATE for other in self.index.named(name_key(path))):
            return PRIVATE
        return traces.trash_standing(self, path, versions)


def _quote_before(text: str, link: Link) -> re.Match[str] | None:
    return QUOTED.match(text, text.rfind("\n", 0, link.start) + 1, link.start)


def is_plan(vault: Vault, path: str) -> bool:
    """Whether a path is of a day plan, which is Loom's note although the owner writes in it too."""
    return "/plans/" in path.lower() and is_under(path, f"{vault.layout['life']}/plans")


def says_private(text: str, *, in_body: bool = True) -> bool:
    """Whether words that are no note yet, such as a capture or a message, carry a mark."""
    return declares_private(text, in_body=in_body)


def _is_spelt(path: str, target: str) -> bool:
    return f"/{fold(path)}".removesuffix(".md").endswith(f"/{fold(target)}".removesuffix(".md"))


def is_second_hand(note: Note) -> bool:
    return bool(note.get(SOURCE_HASH)) or any(way.lower() in SECOND_HAND for way in note.get_list(VIA))
