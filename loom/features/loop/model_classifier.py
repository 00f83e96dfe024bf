"""Ask a model about a batch of signals. All that it can do is pick a type or none for each, and word the reason."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Annotated

from pydantic import BaseModel, Field

from loom.agent.session import Session
from loom.agent.skill import shipped_skill
from loom.core.errors import Refused, RunFailed
from loom.core.result import Json
from loom.features.loop import LoopSettings
from loom.features.loop.card_types import Classification, DecisionType
from loom.features.loop.enrichment import Cases
from loom.vault.names import one_line, stem
from loom.vault.vault import Vault

NONE, TURNS = "none", 3
LONGEST_FIELD, MOST_FIELDS, LONGEST_REASON = 1500, 20, 240
NOT_SHOWN = ("message_id", "in_reply_to", "references", "thread_id", "headers", "url", "id", "path")


class TypeChoice(BaseModel):
    id: str = Field(description="The signal's id.")
    type: str = Field(description="One of the types that the signal lists, or `none`.")
    why: str = Field(description="One short sentence for the owner.")


@dataclass
class ClassifierSession(Session):
    allowed: dict[str, list[str]] = field(default_factory=dict)  # by the id of each signal
    chosen: dict[str, TypeChoice] = field(default_factory=dict)


def by_model(vault: Vault, cases: Cases, types: Sequence[DecisionType], seconds: int) -> dict[str, Classification]:
    from loom.agent import runner

    settings, session = vault.settings, ClassifierSession(vault, "loop")
    keys = {str(number): key for number, key in enumerate(cases, 1)}
    # A type of the owner's that has rules is theirs to assign.
    offered = {each.name: each for each in types if not (each.path and each.rules)}
    listed = []
    for id, key in keys.items():
        signal, enriched = cases[key]
        session.allowed[id] = [name for name, each in offered.items() if each.fits(signal)]
        known = {"sender_is_known": enriched.is_known, "related_notes": list(map(stem, enriched.notes))}
        listed.append(
            {"id": id, "kind": signal.type, "types": session.allowed[id], **known, "data": _shown(signal.payload)}
        )
    brief = {"types": {name: each.description for name, each in offered.items()}, "signals": listed}
    limits = runner.Limits(TURNS, min(seconds, settings.run_seconds), settings.run_budget)
    prompt = json.dumps(brief, ensure_ascii=False)
    runner.run(
        session,
        shipped_skill("loop-classify"),
        [classify_signals],
        prompt,
        LoopSettings.of(settings).loop_model,
        limits=limits,
    )
    if session.outcome is None:
        raise RunFailed("The model handed in no classification.")
    notes = sorted({path for _, enriched in cases.values() for path in enriched.notes})
    return {
        keys[id]: Classification(offered.get(choice.type), one_line(choice.why, LONGEST_REASON), notes)
        for id, choice in session.chosen.items()
    }


def classify_signals(
    session: Session, choices: Annotated[tuple[TypeChoice, ...], Field(description="One for each signal.")]
) -> Json:
    """Hand in the type of card that each signal needs. It is for the Loop's own run, which is given the signals."""
    if not isinstance(session, ClassifierSession):
        raise Refused("No signals were given to you. `loom loop analyze` classifies those that wait.")
    for choice in choices:
        if choice.id in session.allowed and choice.type in (NONE, *session.allowed[choice.id]) and choice.why.strip():
            session.chosen.setdefault(choice.id, choice)
    session.outcome = session.chosen
    return {"taken": len(session.chosen)}


def _shown(payload: Json) -> Json:
    shown = [(name[:60], str(value)[:LONGEST_FIELD]) for name, value in payload.items() if name not in NOT_SHOWN]
    return dict(shown[:MOST_FIELDS])
