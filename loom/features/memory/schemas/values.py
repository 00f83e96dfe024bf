"""Check the values that a model gives, and write them into a set."""

from collections.abc import Sequence
from typing import NamedTuple

from pydantic import Field

from loom.agent.tool import Arguments
from loom.changes import citation
from loom.changes.citation import Citation
from loom.changes.evidence import SHORTEST_QUOTE_BYTES, require_supported
from loom.core.errors import NotFound, Refused
from loom.features.memory import said
from loom.features.memory.schemas.layout import HEARSAY, Entry, as_value, filling
from loom.features.memory.schemas.shelf import Done, SchemaSet, Shelf
from loom.features.memory.schemas.turns import PlacedTurn
from loom.index.index import Index
from loom.privacy.gate import Gate
from loom.vault.edit import Edit
from loom.vault.links import wikilink
from loom.vault.names import fold

LONGEST_VALUE = 500


class Value(Arguments):
    domain: str
    field: str
    value: str = Field(max_length=LONGEST_VALUE, description="A few words. It replaces what the field holds.")
    quote: str = Field("", max_length=2000, description="The sentence that says so, copied exactly from the turns.")


class Checked(NamedTuple):
    domain: str
    field: str
    value: str
    grounds: list[str]
    evidence: list[Citation]


def store(
    notes: Gate, actor: str, name: str, values: Sequence[Value], turns: Sequence[PlacedTurn], *, needs_quotes: bool
) -> tuple[Done, list[str]]:
    """Also returns why each value that was left out was refused."""
    found, checked, refused = Shelf(notes).find(name), {}, []
    for value in values:
        try:
            entry = found.field(value.domain, value.field)
            if fold(as_value(value.value)) != fold(entry.value) or not entry.value or entry.is_stale:
                checked[entry.key] = _checked(notes, entry, value, turns, needs_quotes)
        except (NotFound, Refused) as fault:
            refused.append(f"{value.domain[:60]}.{value.field[:60]}: {fault}")
    with Index(notes.vault) as index:  # afresh, to know the notes that now keep the quotes
        return _write(Shelf(Gate(index, notes.caller), actor), found.name, list(checked.values())), refused


def _checked(notes: Gate, entry: Entry, given: Value, turns: Sequence[PlacedTurn], needs_quotes: bool) -> Checked:
    checked = Checked(entry.domain, entry.name, as_value(given.value), [HEARSAY], [])
    if not checked.value:
        raise Refused("The value is empty. Leave the field out.")
    if not (given.quote or needs_quotes):
        return checked
    messages, asked = [turn.message for turn in turns], f"{entry.name} {entry.description}"
    if turns and not said.is_owners_channel(turns[0].channel):
        wanted = said.plain(given.quote)
        holding = [each for each in messages if wanted in said.plain(each.text)]
        if not holding or len(wanted.encode()) < SHORTEST_QUOTE_BYTES:
            raise Refused("That quote is not in these turns. Copy a whole sentence exactly.")
        require_supported(checked.value, [Citation("", "", 0, wanted)], asked)
        return checked._replace(grounds=[f"{HEARSAY} See {wikilink(holding[-1].path, 'the conversation')}."])
    _, sentence = said.find_said(notes, given.quote, messages)
    require_supported(checked.value, [Citation("", "", 0, sentence)], asked)
    evidence = [said.keep_said(notes.vault, given.quote, messages)]
    return checked._replace(grounds=citation.as_markdown(evidence).splitlines(), evidence=evidence)


def _write(shelf: Shelf, name: str, values: Sequence[Checked]) -> Done:
    found, done = shelf.find(name), Done()
    free = [each for each in values if found.field(each.domain, each.field).is_replaceable]
    if free:
        evidence = list(dict.fromkeys(cited for each in free for cited in each.evidence))
        done = shelf.commit(f"Fill the schema set {name}", _filled(found, free), evidence)
        done = done._replace(changed=[f"{each.domain}.{each.field}" for each in free])
        found = shelf.find(name)
    for each in (each for each in values if each not in free):
        entry = found.field(each.domain, each.field)
        summary = f"Replace what you typed for {entry.key} in the schema set {name}"
        key = f"{found.path} {entry.key} {entry.value} {each.value}"
        done = done.plus(
            shelf.propose(summary, _filled(found, [each]), each.evidence, key)._replace(proposed=[entry.key])
        )
    return done


def _filled(found: SchemaSet, values: Sequence[Checked]) -> list[Edit]:
    splices = (filling(found.field(each.domain, each.field), each.value, each.grounds) for each in values)
    return [Edit(found.path, found.note.data, found.note.with_splices(splices).data)]
