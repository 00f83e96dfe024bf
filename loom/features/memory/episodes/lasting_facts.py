"""Write Loom's facts into the profile and projects notes. Each is one callout, and nothing else there is touched."""

import re
from collections.abc import Sequence

from loom.changes.citation import Citation, as_markdown
from loom.core.errors import Refused
from loom.features.memory.episodes.plan import LastingFact
from loom.features.memory.episodes.reports import APPLIED, reports_on
from loom.features.memory.owners_words import owners_channels, plain
from loom.index.terms import words_in
from loom.privacy.gate import Gate
from loom.vault import markdown
from loom.vault.authorship import callout
from loom.vault.edit import Edit
from loom.vault.note import Note
from loom.vault.properties import Splice

NOTES = ("profile", "projects")
FACT = re.compile(r"^> \[!loom\] (.*?)[ \t\r]*\n> - “.*” — \[[^\r\n]*[^\r\n\w](?=\r?$)(?!\r?\n>)", re.MULTILINE)


class Lasting:
    def __init__(self, notes: Gate) -> None:
        self._notes, self._vault = notes, notes.vault
        self._paths = {
            name: self._vault.layout.existing_case(f"{self._vault.layout['memory']}/{name.title()}.md")
            for name in NOTES
        }
        public = {name: path for name, path in self._paths.items() if notes.shows_place(path)}
        self._before = {name: notes.index.read_if_present(path) for name, path in public.items()}
        self._after = {name: note or Note.from_text(public[name], "") for name, note in self._before.items()}
        self._written = self._written_before()

    @property
    def edits(self) -> list[Edit]:
        sides = ((self._before[name], note) for name, note in self._after.items() if note.text)
        edits = (Edit(note.path, before.data if before else None, note.data) for before, note in sides)
        return [edit for edit in edits if edit.before != edit.after]

    def shown(self) -> dict[str, object]:
        budget = self._vault.settings.memory_notes_budget
        described = {
            name: {
                "text": self._notes.masked(note.text, note.path, note.front.body_start)[:budget],
                "replaceable": list(self._replaceable(name)),
            }
            for name, note in self._after.items()
        }
        return {**described, "characters_left": max(0, budget - _length(list(self._after.values())))}

    def fold_in(self, fact: LastingFact, cited: Citation) -> None:
        if fact.note not in self._after:
            raise Refused(f"The {fact.note} note cannot be added to.")
        note, block = self._after[fact.note], callout(_title(fact.text), as_markdown([cited]))
        if any(_is_same(fact, earlier) for earlier in self._written):
            raise Refused("That is in the note already, or the owner has taken it out.")
        if fact.replaces:
            if not (place := self._replaceable(fact.note).get(fact.replaces)):
                raise Refused("`replaces` must be one of the replaceable facts. The rest is the owner's.")
            edited = note.spliced(Splice(*place, block.rstrip("\n")))
        elif markdown.ends_in_open_fence(note.text):
            raise Refused(f"{note.path} ends inside a code block, so nothing can be added to it.")
        else:
            edited = note.appended(block)
        after = {**self._after, fact.note: edited}
        if _length(list(after.values())) > self._vault.settings.memory_notes_budget and len(edited.text) > len(
            note.text
        ):
            raise Refused("The two notes would outgrow LOOM_MEMORY_NOTES_BUDGET.")
        self._after = after

    def _replaceable(self, name: str) -> dict[str, tuple[int, int]]:
        """Find the facts that stand as Loom wrote them. Once the owner has reworded or added to one, it is theirs."""
        note, texts = self._after[name], {_title(fact.text): fact.text for fact in self._written}
        withheld = {start for start, _ in self._notes.withheld_spans(note.text, note.path)}
        own = (found for found in FACT.finditer(note.text) if found[1] in texts and found.start() not in withheld)
        return {texts[found[1]]: found.span() for found in own}

    def _written_before(self) -> list[LastingFact]:
        """List the facts that Loom has written and not replaced, since a replaced one may become true again."""
        written: list[LastingFact] = []
        for report in reports_on(self._vault, *owners_channels(self._vault)):
            for fact in report.plan.lasting if report.state == APPLIED and not report.problem else ():
                written = [*(each for each in written if each.text != fact.replaces), fact]
        return written


def _title(text: str) -> str:
    return callout(markdown.literal(text), "").removeprefix("> [!loom] ").strip()


def _length(notes: Sequence[Note]) -> int:
    return sum(len(note.body) for note in notes)


def _is_same(fact: LastingFact, other: LastingFact) -> bool:
    return set(words_in(fact.text)) == set(words_in(other.text)) or plain(fact.quote) == plain(other.quote)
