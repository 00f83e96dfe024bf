"""The agent run that fills a set from turns."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Annotated, Any, NamedTuple

from pydantic import Field

from loom.agent.failures import Inconclusive
from loom.agent.session import Session
from loom.agent.skill import shipped_skill
from loom.agent.tool import Result, tool
from loom.features.memory import said
from loom.features.memory.schemas import turns as transcribed
from loom.features.memory.schemas.shelf import Done, SchemaSet, Shelf
from loom.features.memory.schemas.template import MOST_FIELDS
from loom.features.memory.schemas.turns import USER, PlacedTurn
from loom.features.memory.schemas.values import Value, store
from loom.privacy.gate import Gate
from loom.vault.vault import Vault

ACTOR, SKILL = "memory", "schema-memory"
HISTORY_DAYS = 30  # of those that have a transcript
LONGEST_TURN, BATCH_LENGTH = 4000, 24_000

Values = Annotated[tuple[Value, ...], Field(max_length=MOST_FIELDS)]
Batch = list[tuple[PlacedTurn, str]]  # each turn with what a model may see of it


class Filled(NamedTuple):
    name: str
    turns: int
    done: Done
    refused: list[str]

    def as_json(self) -> dict[str, Any]:
        return {"set": self.name, "turns": self.turns, **self.done.as_json(), "refused": self.refused}


def fill(vault: Vault, name: str = "", *, session: str = "", days: int = 0, at_least: int = 1) -> Filled:
    """From the turns since the last fill or, with `days`, from all of those days again."""
    vault.require_home()
    with vault.lock("schema-fill"):
        with Session(vault, ACTOR).notes() as notes:
            name = Shelf(notes).find(name).name
            turns = transcribed.history(vault, session, days) if days else transcribed.unread(vault, name, session)
            turns = turns if len(turns) >= at_least else []
            batches = list(in_batches(notes, turns))
        done, refused = Done(), list[str]()
        for batch in batches:
            if any(text for _, text in batch):
                made, faults = _run(vault, name, batch)
                done, refused = done.plus(made), refused + faults
            transcribed.mark_read(vault, name, [turn for turn, _ in batch])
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
    turns = [{"time": turn.message.time, "text": text} for turn, text in batch if text]
    return {"set": found.name, "fields": fields, "turns": turns}


def _shown(notes: Gate, turn: PlacedTurn) -> str:
    """Only what could back a value, so that a string of questions costs no run."""
    if not said.is_shown(notes, turn.message):
        return ""
    if said.is_owners_channel(turn.channel):
        return " ".join(filter(None, said.statements(notes, turn.message)))
    return notes.masked(turn.message.text.removeprefix(USER))


def _run(vault: Vault, name: str, batch: Batch) -> tuple[Done, list[str]]:
    from loom.agent import runner

    turns = [turn for turn, text in batch if text]
    done, refused = Done(), list[str]()

    @tool()
    def loom_build(session: Session, values: Values = ()) -> Result:
        """Write values into the set. Each needs a quote from the turns."""
        nonlocal done, refused
        with session.notes() as notes:
            made, refused = store(notes, ACTOR, name, values, turns, needs_quotes=True)
        done = done.plus(made)
        session.outcome = None if refused else done
        return {**made.as_json(), "refused": refused}

    session = Session(vault, ACTOR)
    with session.notes() as notes:
        found = Shelf(notes).find(name)
    session.subject = found.path
    if found.entries:
        with suppress(Inconclusive):  # the same turns would end the same way, and be paid for again
            brief = json.dumps(brief_for(found, batch), ensure_ascii=False)
            runner.run(session, shipped_skill(SKILL), [loom_build], brief)
    return done, refused
