"""Ask a model for the things to do in a dump. All that it can do is hand them in, each with a quote."""

import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field

from pydantic import BaseModel, Field

from loom.agent.session import Session
from loom.agent.skill import shipped_skill
from loom.changes.citation import Citation
from loom.changes.evidence import stands_in
from loom.changes.judging import require_judged
from loom.core.errors import Refused, RunFailed
from loom.core.result import Json
from loom.features.dayplan.dump_parser import DumpItem, without_filler
from loom.vault.note import Note
from loom.vault.vault import Vault

TURNS, SHORTEST_QUOTE = 4, 3


class Handed(BaseModel):
    title: str = Field(max_length=200, description="What to do, in a few of the quote's words, without its time.")
    quote: str = Field(max_length=1000, description="The exact words that ask for it, with any day, time and length.")
    minutes: int | None = Field(None, ge=5, le=480, description="Your estimate, if the quote gives no length.")


@dataclass
class DumpRun(Session):
    texts: Mapping[str, str] = field(default_factory=dict)  # by the path of each note
    found: dict[tuple[str, str], DumpItem] = field(default_factory=dict)


def by_model(vault: Vault, own: Mapping[str, str], pages: Mapping[str, str]) -> list[DumpItem]:
    from loom.agent import runner

    session = DumpRun(vault, "dayplan", evidence_only=True, texts={**own, **pages})
    prompt = json.dumps({"dump": list(own.values()), "pages": list(pages.values())}, ensure_ascii=False)
    limits = runner.Limits(TURNS, vault.settings.run_seconds, vault.settings.run_budget)
    runner.run(session, shipped_skill("dayplan"), [submit_plan_items], prompt, limits=limits)
    if session.outcome is None and not session.found:
        raise RunFailed("The model handed in nothing that the dump bears out.")
    return list(session.found.values())


def submit_plan_items(session: Session, items: tuple[Handed, ...]) -> Json:
    """Hand in the things to do that a dump holds. It is for Loom's own run, which is given the dump."""
    if not isinstance(session, DumpRun):
        raise Refused("No dump was given to you. Use plan_add.")
    unfounded = []
    for item in items:
        holders = (path for path, text in session.texts.items() if stands_in(Note.from_text(path, text), item.quote))
        if len(item.quote.strip()) < SHORTEST_QUOTE or not (source := next(holders, "")):
            unfounded.append(item.quote)
            continue
        title = ""
        with suppress(Refused):  # the quote itself is then the title
            require_judged(session.models, item.title, [Citation("", "", 0, item.quote)])
            title = item.title
        session.found[item.quote, title] = DumpItem(without_filler(item.quote), source, title, item.minutes)
    if unfounded:
        raise Refused(f"The others are taken, but these quotes are not in the dump: {unfounded}. Copy them exactly.")
    session.outcome = session.found
    return {"taken": len(session.found)}
