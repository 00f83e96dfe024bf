"""What a model is shown: the turns, and what memory already holds on their subjects."""

from collections.abc import Iterable
from contextlib import suppress

from loom.agent.tool import Result
from loom.features.memory.episodes.checking import checkpoints
from loom.features.memory.episodes.lasting import Lasting
from loom.features.memory.episodes.stretches import LONGEST, Stretch
from loom.features.memory.insights.insight import HalfEdited, Insight, insights_folder
from loom.features.memory.insights.queries import Insights
from loom.features.memory.said import statements
from loom.index.terms import words_in
from loom.privacy.gate import Gate
from loom.vault.names import is_under, one_line
from loom.work import transcripts

MOST_QUERIES, EACH = 60, 4
MOST_INSIGHTS, NEWEST = 40, 15
MOST_CHECKPOINTS, SHOWN_LENGTH = 4, 1500
SPEAKERS = {transcripts.OWNER: "owner", transcripts.LOOM: "loom"}


def brief(notes: Gate, stretch: Stretch) -> Result:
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


def similar_insights(notes: Gate, sentences: list[str]) -> list[Result]:
    """With the newest too, since a contradiction may share no word with what it contradicts."""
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
    """As bare words, so that none is read as a filter."""
    queries = [" ".join(words_in(sentence)[:40]) for sentence in sentences][:MOST_QUERIES]
    matches = (match for query in queries if query for match in notes.search(f'path:"{folder}/" {query}', EACH))
    return list(dict.fromkeys(match.hit.path for match in matches if is_under(match.hit.path, folder)))
