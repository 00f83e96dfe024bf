"""A plan as the terminal, a chat or a tool shows it."""

import re
from typing import Any, NamedTuple

from loom.core.caller import Caller
from loom.features.dayplan.plan_note import SOURCES, UNFIT, Line, lines_in
from loom.features.dayplan.planner import Planned
from loom.privacy.gate import Gate
from loom.vault.links import ESCAPE, LINK, WIKILINK, find_mentions, label_of
from loom.vault.markdown import literal
from loom.vault.vault import Vault
from loom.work.day_sources import clock

SOURCE_LINK = re.compile(rf" \(({WIKILINK.pattern})\)")
SOURCE_LABELS = ("dump", "note", "calendar")

MOST_IN_CHAT = 30


class Summary(NamedTuple):
    planned: Planned
    lines: list[Line]
    sources: list[str]  # the notes that it turns private with
    is_withheld: bool = False

    @property
    def blocks(self) -> list[Line]:
        listed = (line for line in self.lines if line.box or line.span or (line.key and line.section != SOURCES))
        return sorted((line for line in listed if line.section != UNFIT), key=lambda line: line.span or (-1, -1))

    @property
    def unfit(self) -> list[Line]:
        return [line for line in self.lines if line.section == UNFIT and line.is_open]

    def as_json(self) -> dict[str, Any]:
        planned = self.planned
        return {
            "date": planned.day.isoformat(),
            "path": None if self.is_withheld else planned.note.path,
            "blocks": list(map(_as_json, self.blocks)),
            "did_not_fit": list(map(_as_json, self.unfit)),
            "sources": {name: {"state": state, "why": why or None} for name, (state, why) in planned.states.items()},
            "change": planned.change,
        }

    def as_text(self, *, for_chat: bool = False) -> str:
        heading, most = f"{self.planned.day:%A %-d %B}", MOST_IN_CHAT if for_chat else None
        if self.is_withheld:
            return f"The plan for {heading} is private. Read it in your vault."
        about = [plain(line.text) for line in self.lines if line.section == SOURCES and line.key]
        parts = [
            [heading, *(listed(self.blocks, most) or ["Nothing is planned."])],
            ["Did not fit:", *listed(self.unfit, most)] if self.unfit else [],
            about,
        ]
        return "\n\n".join("\n".join(map(literal, part) if for_chat else part) for part in parts if part)


def summarise(vault: Vault, caller: Caller, planned: Planned) -> Summary:
    """Pick the lines that the caller may see now, since a note may have turned private after its line was written."""
    note, lines = planned.note, lines_in(planned.note)
    if caller.sees_private:
        return Summary(planned, lines, [])
    with Gate(vault, caller) as notes:
        notes.require_open()
        if not notes.shows_parts_of(note):
            return Summary(planned, [], [], is_withheld=True)
        # The owner's own line only has its links masked. Loom's rests on them.
        shown = [line for line in lines if not line.key or notes.shows_derived(line.raw, note.path)]
        masked = [line._replace(text=notes.masked(line.text, note.path)) for line in shown]
        targets = [link.target for line in masked for link in find_mentions(line.text)]
        caller.read.update(filter(None, (notes.path_of(target, note.path) for target in targets)))
        if notes.shows_message("", [note.path]):  # or a line that was left out would withhold the others
            caller.read.add(note.path)
    return Summary(planned, masked, sorted(caller.read))


def listed(lines: list[Line], most: int | None = None) -> list[str]:
    shown = [
        " ".join(filter(None, ["✓" if line.is_ticked else "", "–".join(map(clock, line.span or ())), plain(line.text)]))
        for line in lines[:most]
    ]
    if left_out := len(lines) - len(shown):
        shown.append(f"… and {left_out} more.")
    return shown


def plain(text: str) -> str:
    text = SOURCE_LINK.sub(lambda found: "" if label_of(found[1]) in SOURCE_LABELS else found[0], text)
    text = LINK.sub(lambda link: link["label"] or (link["wiki"] or "").rpartition("|")[2], text)
    return ESCAPE.sub("", text)


def _as_json(line: Line) -> dict[str, Any]:
    start, end = map(clock, line.span) if line.span else (None, None)
    return {"start": start, "end": end, "title": plain(line.text), "done": line.is_ticked}
