"""Fill a set: run the model on the owner's turns, check the values that it gives, and write them."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Annotated, Any, NamedTuple

from pydantic import Field

from loom.agent.failures import Inconclusive
from loom.agent.session import Session
from loom.agent.skill import shipped_skill
from loom.agent.tool import Arguments
from loom.changes import citation
from loom.changes.citation import Citation
from loom.changes.evidence import SHORTEST_QUOTE_BYTES
from loom.changes.judging import require_judged
from loom.core.errors import NotFound, Refused
from loom.core.result import Json
from loom.features.memory import owners_words
from loom.features.memory.schemas.notes import HEARSAY, SchemaEntry, Schemas, SchemaSet, SetChanges, as_value, filling
from loom.features.memory.schemas.templates import MOST_FIELDS
from loom.features.memory.schemas.turns import USER, PlacedTurn, history, mark_read, unread
from loom.index.index import Index
from loom.ondevice.models import Models
from loom.privacy.gate import Gate
from loom.vault.edit import Edit
from loom.vault.links import wikilink
from loom.vault.names import fold
from loom.vault.vault import Vault

LONGEST_VALUE = 500
ACTOR, SKILL = "memory", "schema-memory"
LONGEST_TURN, BATCH_LENGTH = 4000, 24_000


class Value(Arguments):
    domain: str
    field: str
    value: str = Field(max_length=LONGEST_VALUE, description="A few words. It replaces what the field holds.")
    quote: str = Field("", max_length=2000, description="The sentence that says so, copied exactly from the turns.")


class CheckedValue(NamedTuple):
    domain: str
    field: str
    value: str
    grounds: list[str]
    evidence: list[Citation]


def write_values(
    notes: Gate,
    models: Models,
    actor: str,
    name: str,
    values: Sequence[Value],
    turns: Sequence[PlacedTurn],
    *,
    needs_quotes: bool,
) -> tuple[SetChanges, list[str]]:
    """Write the values that hold into a set, and say why each other one was refused."""
    found, checked, refused = Schemas(notes).find(name), {}, []
    for value in values:
        try:
            entry = found.field(value.domain, value.field)
            if fold(as_value(value.value)) != fold(entry.value) or not entry.value or entry.is_stale:
                checked[entry.key] = _checked(notes, models, entry, value, turns, needs_quotes)
        except (NotFound, Refused) as fault:
            refused.append(f"{value.domain[:60]}.{value.field[:60]}: {fault}")
    with Index(notes.vault) as index:  # afresh, to know the notes that now keep the quotes
        return _write(Schemas(Gate(index, notes.caller), actor), found.name, list(checked.values())), refused


def _checked(
    notes: Gate, models: Models, entry: SchemaEntry, given: Value, turns: Sequence[PlacedTurn], needs_quotes: bool
) -> CheckedValue:
    checked = CheckedValue(entry.domain, entry.name, as_value(given.value), [HEARSAY], [])
    if not checked.value:
        raise Refused("The value is empty. Leave the field out.")
    if not (given.quote or needs_quotes):
        return checked
    messages, asked = [turn.said for turn in turns], f"{entry.name} {entry.description}"
    if turns and not owners_words.is_owners_channel(turns[0].channel):
        wanted = owners_words.plain(given.quote)
        holding = [each for each in messages if wanted in owners_words.plain(each.text)]
        if not holding or len(wanted.encode()) < SHORTEST_QUOTE_BYTES:
            raise Refused("That quote is not in these turns. Copy a whole sentence exactly.")
        require_judged(models, checked.value, [Citation("", "", 0, wanted)], asked)
        return checked._replace(grounds=[f"{HEARSAY} See {wikilink(holding[-1].path, 'the conversation')}."])
    _, sentence = owners_words.find_said(notes, given.quote, messages)
    require_judged(models, checked.value, [Citation("", "", 0, sentence)], asked)
    evidence = [owners_words.keep_said(notes.vault, given.quote, messages)]
    return checked._replace(grounds=citation.as_markdown(evidence).splitlines(), evidence=evidence)


def _write(schemas: Schemas, name: str, values: Sequence[CheckedValue]) -> SetChanges:
    found, done = schemas.find(name), SetChanges()
    free = [each for each in values if found.field(each.domain, each.field).is_replaceable]
    if free:
        evidence = list(dict.fromkeys(cited for each in free for cited in each.evidence))
        done = schemas.commit(f"Fill the schema set {name}", _filled(found, free), evidence)
        done = done._replace(changed=[f"{each.domain}.{each.field}" for each in free])
        found = schemas.find(name)
    for each in (each for each in values if each not in free):
        entry = found.field(each.domain, each.field)
        summary = f"Replace what you typed for {entry.key} in the schema set {name}"
        key = f"{found.path} {entry.key} {entry.value} {each.value}"
        done = done.plus(
            schemas.propose(summary, _filled(found, [each]), each.evidence, key)._replace(proposed=[entry.key])
        )
    return done


def _filled(found: SchemaSet, values: Sequence[CheckedValue]) -> list[Edit]:
    splices = (filling(found.field(each.domain, each.field), each.value, each.grounds) for each in values)
    return [Edit(found.path, found.note.data, found.note.with_splices(splices).data)]


Values = Annotated[tuple[Value, ...], Field(max_length=MOST_FIELDS)]
Batch = list[tuple[PlacedTurn, str]]  # each turn with what a model may see of it


class Filled(NamedTuple):
    name: str
    turns: int
    done: SetChanges
    refused: list[str]

    def as_json(self) -> dict[str, Any]:
        return {"set": self.name, "turns": self.turns, **self.done.as_json(), "refused": self.refused}


def fill(vault: Vault, name: str = "", *, session: str = "", days: int = 0, at_least: int = 1) -> Filled:
    """Fill a set from the turns since its last fill or, with `days`, from all of those days again."""
    vault.require_home()
    with vault.lock("schema-fill"):
        with Session(vault, ACTOR).notes() as notes:
            name = Schemas(notes).find(name).name
            turns = history(vault, session, days) if days else unread(vault, name, session)
            turns = turns if len(turns) >= at_least else []
            batches = list(in_batches(notes, turns))
        done, refused = SetChanges(), list[str]()
        for batch in batches:
            if any(text for _, text in batch):
                made, faults = _run(vault, name, batch)
                done, refused = done.plus(made), refused + faults
            mark_read(vault, name, [turn for turn, _ in batch])
    return Filled(name, len(turns), done, refused)


def in_batches(notes: Gate, turns: Sequence[PlacedTurn]) -> Iterator[Batch]:
    batch: Batch = []
    length = 0
    for turn in turns:
        text = _shown(notes, turn)[:LONGEST_TURN]
        if length + len(text) > BATCH_LENGTH:
            yield batch
            batch, length = [], 0
        batch.append((turn, text))
        length += len(text)
    yield from [batch] if batch else []


def brief_for(found: SchemaSet, batch: Batch) -> dict[str, Any]:
    fields = [
        {"domain": each.domain, "field": each.name, "description": each.description, "value": each.value[:LONGEST_TURN]}
        for each in found.entries
    ]
    turns = [{"time": turn.said.time, "text": text} for turn, text in batch if text]
    return {"set": found.name, "fields": fields, "turns": turns}


def _shown(notes: Gate, turn: PlacedTurn) -> str:
    """Keep only the words of a turn that could back a value, so that a string of questions costs no run."""
    if not owners_words.is_shown(notes, turn.said):
        return ""
    if owners_words.is_owners_channel(turn.channel):
        return " ".join(filter(None, owners_words.statements(notes, turn.said)))
    return notes.masked(turn.said.text.removeprefix(USER))


def _run(vault: Vault, name: str, batch: Batch) -> tuple[SetChanges, list[str]]:
    from loom.agent import runner

    turns = [turn for turn, text in batch if text]
    done, refused = SetChanges(), list[str]()

    def loom_build(session: Session, values: Values = ()) -> Json:
        """Write values into the set. Each needs a quote from the turns."""
        nonlocal done, refused
        with session.notes() as notes:
            made, refused = write_values(notes, session.models, ACTOR, name, values, turns, needs_quotes=True)
        done = done.plus(made)
        session.outcome = None if refused else done
        return {**made.as_json(), "refused": refused}

    session = Session(vault, ACTOR)
    with session.notes() as notes:
        found = Schemas(notes).find(name)
    session.subject = found.path
    if found.entries:
        with suppress(Inconclusive):  # the same turns would end the same way, and be paid for again
            brief = json.dumps(brief_for(found, batch), ensure_ascii=False)
            runner.run(session, shipped_skill(SKILL), [loom_build], brief)
    return done, refused
