"""Show a model a stretch of chat, and take its plan of what to remember. The model is a host's, or Loom's own."""

import json
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Annotated

from pydantic import Field

from loom.agent.session import Session
from loom.agent.skill import shipped_skill
from loom.agent.tool import Tool
from loom.core.errors import NotFound, Refused, RunFailed
from loom.core.result import Json
from loom.features.memory import MemorySettings
from loom.features.memory.episodes.checks import checked, checkpoints
from loom.features.memory.episodes.lasting_facts import Lasting
from loom.features.memory.episodes.notes import apply_report
from loom.features.memory.episodes.plan import MemoryPlan
from loom.features.memory.episodes.reports import APPLIED, LOCK, PLANNED, write_report
from loom.features.memory.episodes.stretches import LONGEST, Stretch, due
from loom.features.memory.insights.insight import HalfEdited, Insight, insights_folder
from loom.features.memory.insights.queries import Insights
from loom.features.memory.owners_words import statements
from loom.index.terms import words_in
from loom.privacy.gate import Gate
from loom.vault.names import is_under, one_line
from loom.vault.vault import Vault
from loom.work import transcripts

MOST_QUERIES, EACH = 60, 4
MOST_INSIGHTS, NEWEST = 40, 15
MOST_CHECKPOINTS, SHOWN_LENGTH = 4, 1500
SPEAKERS = {transcripts.OWNER: "owner", transcripts.LOOM: "loom"}
OFF = "Consolidation is off. The owner can set LOOM_CLEANER_CONSOLIDATE=1."
CheckedPlan = tuple[MemoryPlan, list[str]]


def brief(notes: Gate, stretch: Stretch) -> Json:
    """Gather a stretch's turns, and what memory already holds on their subjects."""
    stated = [each for turn in stretch.said for each in statements(notes, turn) if each]
    saved = checkpoints(notes)
    near = (path for path in _near(notes, stated, notes.vault.layout["wiki"]) if path in saved) if saved else ()
    shown = map(notes.read, list(dict.fromkeys([*near, *saved[:1]]))[:MOST_CHECKPOINTS])
    return {
        "stretch": stretch.id,
        "day": stretch.day,
        "turns": [
            {"speaker": SPEAKERS[turn.speaker], "text": notes.masked(turn.text, end=LONGEST[turn.speaker])}
            for turn in stretch.said
        ],
        "current_insights": similar_insights(notes, stated),
        "lasting": Lasting(notes).shown(),
        "checkpoints": [
            {"path": note.path, "text": notes.masked(note.text, note.path, note.front.body_start)[:SHOWN_LENGTH]}
            for note in shown
        ],
    }


def similar_insights(notes: Gate, sentences: list[str]) -> list[Json]:
    """List the current insights that are near some sentences, and the newest.

    A contradiction may share no word with what it contradicts.
    """
    today, found = notes.vault.now().date(), []
    for path in _near(notes, sentences, insights_folder(notes.vault)):
        with suppress(HalfEdited):
            found.append(Insight.of(notes.read(path), notes.masked))
    found += Insights(notes).select(as_of=today, limit=NEWEST)
    current = list({each.id: each for each in found if each.holds_on(today)}.values())
    return [
        {"id": each.id, "title": each.title, "description": one_line(each.description, 200), "subject": each.subject}
        for each in current[:MOST_INSIGHTS]
    ]


def _near(notes: Gate, sentences: Iterable[str], folder: str) -> list[str]:
    """Search a folder for each sentence, as bare words so that none is read as a filter."""
    queries = [" ".join(words_in(sentence)[:40]) for sentence in sentences][:MOST_QUERIES]
    matches = (match for query in queries if query for match in notes.search(f'path:"{folder}/" {query}', EACH))
    return list(dict.fromkeys(match.hit.path for match in matches if is_under(match.hit.path, folder)))


def older_turns(session: Session) -> Json:
    """Get the oldest stretch of chat that waits for the consolidate skill, with what memory holds on its subjects."""
    if not MemorySettings.of(session.vault.settings).cleaner_consolidate:
        return {"waiting": 0, "notice": OFF}
    with session.notes() as notes:
        notes.require_open()
        waiting = due(notes)
        return {"waiting": len(waiting), **(brief(notes, waiting[0]) if waiting else {})}


def save_episode(
    session: Session, stretch: Annotated[str, Field(description="The id that came with the turns.")], plan: MemoryPlan
) -> Json:
    """Give what to remember of a stretch of chat. Each quote is checked. It is a dry run unless the owner says not."""
    vault = session.vault
    if not MemorySettings.of(vault.settings).cleaner_consolidate:
        raise Refused(OFF)
    vault.require_home()
    with vault.lock(LOCK):
        with session.notes() as notes:
            notes.require_open()
            found = next((each for each in due(notes) if each.id == stretch), None)
            if not found:
                raise NotFound("That stretch is done, or has changed. Call older_turns again.")
            plan, faults = checked(notes, found, plan, session.models)
        if faults:
            raise refusal(faults)
        report = write_report(vault, found.report_path(vault), PLANNED, plan, found.properties)
        if MemorySettings.of(vault.settings).cleaner_consolidate_apply:
            report = apply_report(vault, report)
    return {"applied": report.state == APPLIED, "report": report.note.path, "left_out": report.left_out}


def refusal(faults: list[str]) -> Refused:
    return Refused(f"Nothing was saved. Correct or drop these, and give the whole plan again. {' '.join(faults)}")


def ask_for_plan(vault: Vault, brief: Json, check: Callable[[Gate, MemoryPlan], CheckedPlan]) -> CheckedPlan:
    """Run the consolidate skill on Loom's own model.

    It gets one chance to correct itself. After that, what does not hold is left out.
    """
    from loom.agent import runner  # the SDK takes over a second to import

    tries: list[CheckedPlan] = []

    def collect(session: Session, stretch: str, plan: MemoryPlan) -> Json:
        with session.notes() as notes:
            tries.append(check(notes, plan))
        if len(tries) == 1 and (faults := tries[0][1]):
            raise refusal(faults)
        session.outcome = tries[-1]
        return {"saved": True}

    skill = shipped_skill("consolidate")._replace(tools=(save_episode.__name__,))
    prompt = json.dumps(brief, ensure_ascii=False, default=str)
    runner.run(Session(vault, "cleaner"), skill, [Tool.of(save_episode).done_by(collect)], prompt)
    if not tries:
        raise RunFailed("The model ended without saying what to remember.")
    return tries[-1]
