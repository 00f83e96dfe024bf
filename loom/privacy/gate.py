"""Show the vault as one caller may see it. Only the terminal sees a private note, or even its name in a link."""

import os
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from copy import copy
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, Self

from loom.core.caller import Caller
from loom.core.errors import PrivateFolderMissing, Refused
from loom.index.index import Index, Links, no_such_note
from loom.index.scores import Match, snippet_of
from loom.index.search import Asked, Within
from loom.privacy.judge import Judge
from loom.privacy.standing import PRIVATE, PUBLIC
from loom.vault import files
from loom.vault.authorship import LOOM_READ, loom_spans, marked_spans, wholly_by_loom
from loom.vault.links import ESCAPE, NAME_IN_BASE, definitions_in, find_links
from loom.vault.names import has_text, is_base, is_note, name_key
from loom.vault.note import Note, decode
from loom.vault.private_folders import FOR_MODELS, missing_folder_notice, require_private_folders
from loom.vault.properties import entry_of
from loom.vault.sources import links_in
from loom.vault.vault import Vault

if TYPE_CHECKING:
    from loom.index.reranking import Rater
    from loom.privacy.screening import Screening

WITHHELD = "[private]"
MAY_BE_REFERENCE = r"\[(?![ xX]\])[^\[\]]+\](?![(\]])"


class Found(NamedTuple):
    """A note that a search found, with all of its text that may be shown."""

    asked: Asked
    match: Match
    note: Note  # masked, with each line at its number
    is_masked: bool
    looms_lines: list[range]


class Gate:
    """The vault as one caller may see it, for one request.

    Given only a vault, it opens the index when it has to, and needs a `with` block.
    """

    def __init__(self, source: Index | Vault, caller: Caller | None = None) -> None:
        self.vault = source if isinstance(source, Vault) else source.vault
        self.caller = caller or Caller.model()
        self._shows_all = self.caller.sees_private
        self._notice = None if self._shows_all else missing_folder_notice(self.vault)
        self._judge = Judge(source, doubts_all=bool(self._notice), first_hand_only=self.caller.first_hand_only)
        self._definitions: dict[str, str] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._judge.__exit__()

    @property
    def index(self) -> Index:
        """The index itself. It knows private notes too, so whatever is taken from it has to pass the gate."""
        return self._judge.index

    @property
    def judge(self) -> Judge:
        """It is only for this package."""
        return self._judge

    def with_judge(self, judge: Judge) -> "Gate":
        """Give a gate that shows the same, but asks another judge, and counts apart the notes that are read."""
        other = copy(self)
        other._judge, other._definitions, other.caller = judge, {}, copy(self.caller)
        other.caller.read = set()
        return other

    def require_open(self) -> None:
        """Raise while a private folder is missing, since finding nothing would pass for a gap in the notes."""
        if self._notice:
            raise PrivateFolderMissing(FOR_MODELS if self.caller.is_model else self._notice)

    def shows(self, path: str) -> bool:
        """Whether a file may be shown. One that has gone is followed, and is withheld unless it turns up in public."""
        return self._shows_all or (self._is_open(path) and self._judge.file(path) is PUBLIC)

    def shows_place(self, path: str) -> bool:
        """Tell whether a note that may not be there yet may be shown, or a folder, given with a `/` at its end."""
        return self.shows(path) if self._judge.exists(path) else self._shows_all or self._is_open(path)

    def shows_name(self, path: str) -> bool:
        """Tell whether a file's name may be shown. It is quicker than `shows`, for when no text goes out."""
        return self._shows_all or (self._is_open(path) and self._judge.name(path) is PUBLIC)

    def shows_note(self, note: Note) -> bool:
        """Tell whether a note that has been read, or is about to be written, may be shown."""
        return self._shows_all or (self._is_open(note.path) and self._judge.note(note) is PUBLIC)

    def shows_parts_of(self, note: Note) -> bool:
        """Whether a note of Loom's that has many sources, sheltered or not, may be shown as far as they are public."""
        if self._shows_all:
            return True
        properties = self._judge.mentions(note.text[: note.front.body_start], note.path)
        return self._judge.own(note.path) is PUBLIC and not any(standing for _, standing in properties)

    def shows_derived(self, text: str, source: str) -> bool:
        """Whether words of Loom's may be shown that rest on each note that they link to. Those then count as read."""
        if self.withheld_spans(text, source):
            return False
        targets = [link.target for link in find_links(text)]
        if not self._shows_all and any(self._judge.link(target, source, rests_on=True) for target in targets):
            return False
        self.caller.read.update(filter(None, (self.path_of(target, source) for target in targets)))
        return True

    def path_of(self, target: str, source: str) -> str | None:
        """Where a link leads, which may be to a task. Whether that may be shown is another question."""
        tasks = self._judge.bookkeeping.tasks_named
        return self.index.resolve(target, source) or next(iter(tasks(name_key(target))), None)

    def shows_item(self, note: Note) -> bool:
        """Whether a record, a proposal, a schedule or a queue's item may be shown."""
        return self._shows_all or self._judge.bookkeeping.item(note) is PUBLIC

    def shows_request(self, note: Note) -> bool:
        """Tell whether a question or a prompt may be shown once it is `masked`."""
        return self._shows_all or self._judge.bookkeeping.request(note) is PUBLIC

    def require_item(self, note: Note, what: str) -> None:
        """Refuse an item that no model may read. While a private folder is missing, the work waits instead."""
        require_private_folders(self.vault)
        if not self.shows_request(note):
            raise Refused(
                f"{what} is private, or rests on a note that is private or has gone, so no model may read it."
            )

    def shows_proposal(self, id: str) -> bool:
        """Whether what tells of a proposal may be shown. One that has gone without a trace may have been private."""
        return self._shows_all or self._judge.bookkeeping.proposal(id) is PUBLIC

    def paths_of_proposal(self, id: str) -> list[str]:
        """Where the copies of a shown proposal are, which may be in the trash."""
        return self._judge.bookkeeping.paths_of_proposal(id) if self.shows_proposal(id) else []

    def can_open(self, path: str) -> bool:
        """Whether a path that was written down earlier still leads to a file of the owner's that may be shown."""
        return self._judge.exists(path) and not self.vault.layout.is_bookkeeping(path) and self.shows(path)

    def shows_message(self, text: str, sources: Collection[str] = (), since: float = 0) -> bool:
        """Whether something that was said at a time, by one who had read the `sources`, may be shown."""
        return self._shows_all or self._judge.bookkeeping.message(text, sources, since) is PUBLIC

    def shows_event(self, event: Mapping[str, Any]) -> bool:
        return self._shows_all or self._judge.bookkeeping.event(event) is PUBLIC

    def lets_out(self, path: str) -> bool:
        """Whether a file may leave as a file. A page can be older than a mark, and a canvas cannot be masked."""
        file = self.vault.root / path
        if os.path.realpath(file) != str(file) or not file.is_file() or not self.shows(path):
            return False
        if is_base(path):
            text = decode(files.read_start(file))[0]
            return self.masked_base(text, path) == text
        if not has_text(path):
            return True
        if not (note := self.index.read_if_present(path)):
            return False
        return note.get("loom").lower() != "page" if is_note(path) else not self.withheld_spans(note.text, path)

    def listed(self) -> list[str]:
        """The searched notes, less those that are private by their mark or folder. It is for counting, not naming."""
        marked = set() if self._shows_all else set(self.index.marked_private())
        return [path for path in self.index.notes() if self.counts(path, path in marked)]

    def counts(self, path: str, is_marked_private: bool) -> bool:
        """Tell whether a note belongs in a total, by its mark and its folder alone."""
        return self._shows_all or (not is_marked_private and self._is_open(path))

    def withheld_in_all(self) -> tuple[set[str], dict[str, list[tuple[int, int]]]]:
        """Find every note that is withheld, and the spans in those that are so in part. Secrets are not looked for."""
        if self._shows_all:
            return set(), {}
        hidden, suspects = set(self._screening.closed), self._screening.suspects
        masked = {}
        for path in filter(self.index.is_searched, suspects):
            note = self.index.read_if_present(path)
            if not note or not self.shows_note(note):
                hidden.add(path)
            elif spans := self.withheld_spans(note.text, path):
                masked[path] = spans
        return hidden, masked

    def shown_among(self, paths: Iterable[str]) -> list[str]:
        """Keep the indexed files whose names may be shown. It is quicker than `shows_name` for very many."""
        if self._shows_all:
            return list(paths)
        closed, suspects = self._screening
        return [path for path in paths if path not in closed and (path not in suspects or self.shows_name(path))]

    def plainly_public(self, notes: Iterable[Note]) -> set[str]:
        """Name those among very many notes that need no judging: each is public, and names only what is."""
        if self._notice:
            return set()
        (closed, suspects), versions = self._screening, self.index.versions()
        unchanged = (note.path for note in notes if versions.get(note.path, ("",))[0] == note.version)
        return {path for path in unchanged if path not in closed and path not in suspects}

    @cached_property
    def _screening(self) -> "Screening":
        from loom.privacy.screening import screen

        return screen(self._judge)

    def find(self, name: str) -> str:
        """The path of a shown note. A private note is reported exactly like one that does not exist."""
        return self.read(name).path

    def read(self, name: str) -> Note:
        """Read a shown note whole, for checks. Its text goes out only through `masked`."""
        self.require_open()
        path = self.index.find(name)
        if not (note := self.read_if_shown(path) if self.index.is_searched(path) else None):
            raise no_such_note(name.strip())
        return note

    def read_if_shown(self, path: str) -> Note | None:
        """Read a note by its path, if it may be shown.

        It is judged from the file, which may be newer than the index.
        """
        note = self.index.read_if_present(path) if self._shows_all or self._is_open(path) else None
        if not note or not self.shows_note(note):
            return None
        self.caller.read.add(path)
        return note

    def search(
        self, query: str, limit: int = 10, *, within: Within | None = None, rater: "Rater | None" = None
    ) -> list[Match]:
        if self._shows_all:
            return self.index.search(query, limit, private=True, within=within, rater=rater)
        self.require_open()
        asked = limit
        while True:
            matches = self.index.search(query, asked, within=within, rater=rater)
            masked = {match.hit.path: self._masked_match(match, query) for match in matches}
            # A note that only a withheld hit leads to would give that hit away.
            found = [
                match for match in masked.values() if match and (masked.get(match.led_from) or _stands_alone(match))
            ]
            if len(found) >= limit or len(matches) < asked:
                self.caller.read.update(match.hit.path for match in found[:limit])
                return found[:limit]
            asked *= 4

    def each_found(self, query: str, at_first: int) -> Iterator[Found]:
        """Yield every note that matches, best first. The caller adds to `caller.read` those that it shows."""
        self.require_open()
        judged: dict[str, Found | None] = {}
        given: set[str] = set()

        def found(match: Match) -> Found | None:
            if match.hit.path not in judged:
                judged[match.hit.path] = self._found(asked, match, query)
            return judged[match.hit.path]

        while True:
            asked, matches = self.index.ranked(
                lambda ranking: (ranking.asked, ranking.matches()), query, at_first, private=self._shows_all
            )
            by_path = {match.hit.path: match for match in matches}
            for path, match in by_path.items():
                is_led_to = match.led_from in by_path and found(by_path[match.led_from])
                if path not in given and (is_led_to or _stands_alone(match)) and (each := found(match)):
                    given.add(path)
                    yield each
            if len(matches) < at_first:
                return
            at_first *= 8

    def links(self, name: str) -> Links:
        path = self.find(name)
        links = self.index.links(path)
        return Links(
            resolved=[other for other in links.resolved if self.shows(other)],
            broken=[target for target in links.broken if self._shows_all or not self._judge.link(target, path)],
            backlinks=[other for other in links.backlinks if self.index.is_searched(other) and self.shows(other)],
        )

    def withheld_spans(self, text: str, source: str = "") -> list[tuple[int, int]]:
        """Where a text has a secret, a link to a private note, or words that Loom derived from one."""
        named = () if self._shows_all else self._judge.mentions(text + self._definitions_for(text, source), source)
        judged = [(link, standing) for link, standing in named if standing and link.end <= len(text)]
        spans = [(link.start, link.end) for link, _ in judged]
        if judged:
            resting = {link for link, rests_on in links_in(text) if rests_on}
            telling = [link.start for link, standing in judged if standing is PRIVATE or link in resting]
            derived = loom_spans(note := Note.from_text(source, text))
            if (read := entry_of(text, note.front, LOOM_READ)) and any(
                read.start() <= at < read.end() for at in telling
            ):
                spans += [span for span in marked_spans(note) if span[0] < note.front.end]
            spans += [(start, end) for start, end in derived if any(start <= at < end for at in telling)]
        return sorted(spans + [secret.span() for secret in self.vault.redact.pattern.finditer(text)])

    def _definitions_for(self, text: str, source: str) -> str:
        """Find where a note's reference-style links lead, for a heading or a task that is masked by itself."""
        if not is_note(source) or "\n" in text.strip() or not re.search(MAY_BE_REFERENCE, text):
            return ""
        if source not in self._definitions:
            with suppress(OSError, ValueError):
                note = self._judge.read(source)
                self._definitions[source] = definitions_in(note.text) if note else ""
        return self._definitions.get(source, "")

    def masked(self, text: str, source: str = "", start: int = 0, end: int | None = None) -> str:
        """Take the withheld spans out of a text, or a slice of it.

        Give the whole text, since a slice can cut a link.
        """
        parts: list[str] = []
        end = len(text) if end is None else end
        for first, last in self.withheld_spans(text, source):
            if first < end and last > start:
                parts += [text[start:first], WITHHELD] if first >= start or not parts else []
                start = last
        return "".join([*parts, text[start:end]])

    def masked_base(self, text: str, source: str) -> str:
        """Mask the text of a .base file, or a value in it. A base names a note as `link("Name")` too."""

        def masked_name(found: re.Match[str]) -> str:
            if not self.withheld_spans(f"[[{ESCAPE.sub('', found['name'] or found[0])}]]", source):
                return found[0]
            return f"{found['call']}{found['quote']}{WITHHELD}{found['quote']}" if found["call"] else WITHHELD

        return NAME_IN_BASE.sub(masked_name, self.masked(text, source))

    def _is_open(self, path: str) -> bool:
        """Whether a path is in no private place. The shelter is one, even for a note whose name is public."""
        return not self.vault.in_private_folder(path) and self._judge.place(path) is PUBLIC

    def _hit_note(self, match: Match, query: str) -> tuple[Note, list[tuple[int, int]]] | None:
        """Read the note of a hit with its withheld spans, if what may be shown of it makes it a hit."""
        note = self.index.read_if_present(match.hit.path)
        if not note or not self.shows_note(note):
            return None
        if withheld := self.withheld_spans(note.text, note.path):
            from loom.privacy.guesses import stands_without

            rest = masked_by_line(note.text, withheld).replace(WITHHELD, "\ufffc")  # which is no word
            if not stands_without(match, query, note, Note.from_text(note.path, rest), self.vault):
                return None
        return note, withheld

    def _found(self, asked: Asked, match: Match, query: str) -> Found | None:
        if not (read := self._hit_note(match, query)):
            return None
        note, withheld = read
        marked = [(0, len(note.text))] if wholly_by_loom(note) else marked_spans(note)
        lines = [range(note.line_at(start), note.line_at(end - 1) + 1) for start, end in marked]
        shown = Note.from_text(note.path, masked_by_line(note.text, withheld)) if withheld else note
        return Found(asked, match, shown, bool(withheld), lines)

    def _masked_match(self, match: Match, query: str) -> Match | None:
        if not (read := self._hit_note(match, query)):
            return None
        (note, withheld), path = read, match.hit.path
        hit = match.hit._replace(heading=self.masked(match.hit.heading, path))
        if not any(first < match.end and last > match.start for first, last in withheld):
            return match._replace(hit=hit)
        text = self.masked(note.text, path, match.start, match.end)
        return match._replace(hit=hit._replace(snippet=snippet_of(text)), text=text)


def masked_by_line(text: str, spans: Sequence[tuple[int, int]]) -> str:
    """Take withheld spans out of a text, and leave each line at its number."""
    parts, position = [], 0
    for start, end in spans:
        if start >= position:
            parts += [text[position:start], WITHHELD]
        parts.append("\n" * text.count("\n", max(start, position), end))
        position = max(position, end)
    return "".join([*parts, text[position:]])


def _stands_alone(match: Match) -> bool:
    return any(points > 0 for signal, points in match.reasons.items() if signal != "link")
