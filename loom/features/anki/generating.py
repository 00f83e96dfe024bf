"""A model writes the cards on a topic, and corrects the stale ones."""

import json
from dataclasses import asdict
from typing import Any

from loom.agent import budget
from loom.agent.session import Session
from loom.agent.skill import shipped_skill
from loom.agent.tool import Json, Tool, find_tool
from loom.core.errors import NotFound
from loom.features.anki.overview import listed
from loom.features.anki.shelf import ACTOR, checked_name
from loom.features.anki.writing import Written, add_cards, write_cards
from loom.features.ask.tools import FOR_READING, passages_for
from loom.operation.request import Progress
from loom.vault.vault import Vault


def generate(
    vault: Vault,
    topic: str,
    deck: str = "",
    progress: Progress = lambda line: None,
    *,
    hold: bool = False,
    only_correct: bool = False,
    origin: str = "",
) -> Written:
    """`origin` is the path of the note that the topic was taken from, such as a syllabus."""
    topic, deck, total = checked_name(topic), deck and checked_name(deck), Written()
    vault.require_home()
    budget.allowance(vault)
    session = Session(vault, ACTOR, progress=progress)
    with session.notes() as notes:
        notes.require_open()
        topic = notes.masked(topic)
        brief = {"topic": topic, **listed(vault, session.caller, topic), "correcting": only_correct}
        brief["passages"] = [] if only_correct else passages_for(notes, topic)
    if only_correct and not brief["correctable"]:
        return total
    if not brief["passages"] and not brief["correctable"]:
        raise NotFound(f"No note is about “{topic}”. Try the words that your notes use.")

    def collect(session: Session, **arguments: Any) -> Json:
        cards = [card for card in arguments["cards"] if card.replaces or not only_correct]
        written = write_cards(vault, topic, deck, cards, hold=hold, origin=origin)
        total.added += written.added
        total.rewritten += written.rewritten
        total.duplicates += written.duplicates
        total.refused += written.refused
        total.paths += [path for path in written.paths if path not in total.paths]
        return asdict(written)

    from loom.agent import runner

    tools = [*FOR_READING, find_tool(vault.settings, "anki_status"), Tool.of(add_cards).done_by(collect)]
    runner.run(session, shipped_skill("anki"), tools, json.dumps(brief, ensure_ascii=False))
    return total


def described(written: Written, where: str) -> str:
    counts = {
        "new": written.added,
        "corrected": written.rewritten,
        "skipped as known": written.duplicates,
        "failed the check against the notes": len(written.refused),
    }
    done = ", ".join(f"{number} {words}" for words, number in counts.items() if number)
    return f"Cards: {done}.{f' See {where}.' * bool(where)}" if done else "The notes gave no new cards."
