"""Trace the quotes that a note rests on, and the text that rests on quotes from it."""

from typing import Any

from loom.changes.evidence import Sources, Support, overlaps, supports_in
from loom.features.garden.stale import repaired_answers
from loom.features.ingest.raw_note import original_link
from loom.privacy.gate import Gate
from loom.vault.note import Note


def trace(notes: Gate, path: str) -> dict[str, Any]:
    index = notes.index
    sources, note = Sources(index), index.read_if_present(path)

    def told(support: Support, other: str) -> dict[str, Any]:
        return {"path": other, "line": support.line, "quote": support.quote, "stale": not sources.hold(support)}

    def shown_in(note: Note) -> list[Support]:
        found = list(supports_in(note))
        withheld = notes.withheld_spans(note.text, note.path) if found else []
        return [each for each in found if not overlaps((each.mark[0] - 1, each.mark[0]), withheld)]

    own = shown_in(note) if note else []
    derived = filter(None, map(notes.read_if_shown, index.with_looms_text()))
    resting = [each for other in derived for each in shown_in(other) if path in sources.of(each)]
    answers = (pair for pair in repaired_answers(index.vault) if any(path in sources.of(each) for each in pair[1]))
    for item, supports in answers:
        if notes.shows_item(item.note):
            resting += [each for each in supports if path in sources.of(each)]

    def shown(quotes: list[dict[str, Any]]) -> list[dict[str, Any]]:
        if notes.caller.sees_private:
            return quotes
        return [each for each in quotes if not notes.withheld_spans(f"[[{each['path']}]] {each['quote']}")]

    original = original_link(note) if note else None
    return {
        "path": path,
        "original": original and index.resolve(original.target, path),
        "url": (original and note and note.get("url")) or None,
        "rests_on": shown([told(each, next(iter(sources.of(each)), each.target)) for each in own]),
        "supports": shown([told(each, each.path) for each in resting]),
    }
