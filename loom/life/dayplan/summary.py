"""A plan as the terminal, a chat or a tool shows it."""

import re
from typing import Any, NamedTuple

from loom.index.index import Index
from loom.life.dayplan.plan_note import SOURCES, UNFIT, Line, clock, lines_in
from loom.life.dayplan.planner import Planned
from loom.life.kanban.board import Board
from loom.privacy.gate import Gate
from loom.vault.links import ESCAPE, LINK, find_mentions
from loom.vault.markdown import literal
from loom.vault.names import name_key
from loom.vault.vault import Vault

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


def summarise(vault: Vault, planned: Planned, *, public: bool = True) -> Summary:
    """Judged now, since a task or a note may have been made private after its line was written."""
    note, lines = planned.note, lines_in(planned.note)
    if not public:
        return Summary(planned, lines, [])
    if note.marked_private or vault.in_private_folder(note.path):
        return Summary(planned, [], [], is_withheld=True)
    tasks = Board(vault).tasks(public=False)
    private = {name_key(task.path) for task in tasks if task.is_private}
    shown, sources = [], {note.path}
    with Index(vault) as index:
        notes = Gate(index)
        for line in lines:
            targets = [link.target for link in find_mentions(line.raw)]
            names = set(map(name_key, targets))
            if names.isdisjoint(private) and not (line.key and notes.withheld_spans(line.raw, note.path)):
                shown.append(line._replace(text=notes.masked(line.text, note.path)))
                sources.update(filter(None, (index.resolve(target, note.path) for target in targets)))
                sources.update(task.path for task in tasks if name_key(task.path) in names)
    return Summary(planned, shown, sorted(sources))


def listed(lines: list[Line], most: int | None = None) -> list[str]:
    shown = [
        " ".join(filter(None, ["✓" * line.is_ticked, "–".join(map(clock, line.span or ())), plain(line.text)]))
        for line in lines[:most]
    ]
    return shown + [f"… and {len(lines) - len(shown)} more."] * (len(lines) > len(shown))


def plain(text: str) -> str:
    text = re.sub(r" \(\[\[[^\[\]]*\|dump\]\]\)", "", text)
    text = LINK.sub(lambda link: link["label"] or (link["wiki"] or "").rpartition("|")[2], text)
    return ESCAPE.sub("", text)


def _as_json(line: Line) -> dict[str, Any]:
    start, end = map(clock, line.span) if line.span else (None, None)
    return {"start": start, "end": end, "title": plain(line.text), "done": line.is_ticked}
