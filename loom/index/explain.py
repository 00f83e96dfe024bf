"""Say why a note ranks where it does, or why search passes over it."""

from typing import Any

from loom.index.index import Index
from loom.index.ranking import Ranking
from loom.vault.names import has_text

MEANINGS = {
    "passage": "its best passage has the words",
    "note": "the note as a whole has the words",
    "nearness": "the words stand near each other",
    "order": "they come in the query's order",
    "wording": "it has the query's own wording",
    "line": "they share a line",
    "title": "the query names its title or an alias",
    "meaning": "a passage is near in meaning",
    "subject": "the note as a whole is near in meaning",
    "time": "it is of the time that the query names",
    "valid": "it is valid at the time asked about",
    "lapsed": "it is not valid at the time asked about",
    "archived": "it is an archived insight",
    "link": "{led_from} links to it or names it",
    "source": "{led_from}, which Loom wrote, rests on it",
    "template": "it is a template",
    "derived": "Loom wrote the passage",
    "filters": "it passes the filters",
}


def why_not_indexed(index: Index, path: str) -> str | None:
    if index.is_searched(path):
        return None
    if any(part.startswith(".") for part in path.split("/")):
        return "it is hidden or outside the vault, so Obsidian does not show it either"
    if index.vault.layout.is_bookkeeping(path):
        return "it is Loom's own bookkeeping"
    if reason := index.why_unsearched(path):
        return reason
    if not has_text(path):
        return "only Markdown notes and canvases are searched"
    return "it is a page that Loom keeps up to date (`loom: page`)"


def place_in(ranking: Ranking, path: str) -> dict[str, Any]:
    ranked = [note.path for note in ranking.in_order()]
    note = ranking.score(ranking.file_of(path))
    has = note.fit.words if note else []
    return {
        "rank": ranked.index(path) + 1 if path in ranked else None,
        "ranked": len(ranked),
        "filtered_out": note is None,
        "score": round(note.score, 3) if note else 0,
        "best": ranked[0] if ranked else None,
        "has": [word.read_as or word.typed for word in has],
        "lacks": [word.typed for word in ranking.words if word not in has],
        "reasons": [
            {"signal": name, "points": round(points, 3), "why": MEANINGS[name].format(led_from=note.led_from)}
            for name, points in sorted(note.reasons.items(), key=lambda each: -abs(each[1]))
            if round(points, 3)
        ]
        if note
        else [],
    }
