"""Write the overview note: today's numbers, the last weeks, and the trend as a chart.

The chart is an SVG inside the note, where it takes the theme's text colour and is as private as the note.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import date, timedelta

from loom.core.caller import Caller
from loom.core.errors import PrivateFolderMissing, Refused
from loom.features.fitness import reports
from loom.features.fitness.history import RECENT, History, history_for_notes
from loom.features.fitness.log import overview_home, plan_home
from loom.features.fitness.training_load import Load
from loom.privacy import shelter
from loom.privacy.gate import Gate
from loom.vault import files, markdown
from loom.vault.authorship import WRITTEN_BY_LOOM
from loom.vault.links import wikilink
from loom.vault.note import Note
from loom.vault.private_folders import whereabouts
from loom.vault.properties import compose
from loom.vault.vault import Vault
from loom.work.page import END, read_page, write_page

WEEKS = 8
LEGEND = (
    "Fitness is your average daily training stress (TSS) over about six weeks, and fatigue over about one. "
    "Form is fitness less fatigue: below zero you carry tiredness, and above it you are fresh."
)

WIDTH, HEIGHT, LEFT, RIGHT, TOP = 680, 400, 40, 668, 36
LOAD_BOTTOM, FORM_TOP, FORM_BOTTOM = 236, 280, 372
# Each stands out on white and on near black. A hex colour would read as a tag.
BLUE, ORANGE, GREEN = "rgb(52,132,228)", "rgb(217,110,30)", "rgb(30,158,115)"


def keep_overview(vault: Vault) -> tuple[str, bool]:
    """Write the overview. Returns its path, and whether it changed.

    As Loom's own text, it is sheltered while a month that it links to is private.
    """
    vault.require_home()
    home, history = overview_home(vault), history_for_notes(vault)
    with vault.lock("pages"):
        page = shelter.read(vault, home)
        if page and not END.search(page.text):  # one that the owner has marked private is still Loom's
            read_page(vault, page.path)  # it refuses a note of the owner's
        path = shelter.move_in(vault, home) if history.is_private else whereabouts(vault, home)
        if not page:
            files.create(vault.root / path, compose({"loom": "page", **WRITTEN_BY_LOOM}, "").encode())
        before = Note(path, files.read_note(vault.root / path))
        return path, write_page(vault, path, before, _content(vault, history))


def redraw(vault: Vault) -> None:
    """Write the overview anew, if there is one. Its links must follow a month that moved, or it could not come back."""
    if (vault.root / whereabouts(vault, overview_home(vault))).exists():
        with suppress(Refused, PrivateFolderMissing):  # the note is the owner's own, or nothing is known just now
            keep_overview(vault)


def _content(vault: Vault, history: History) -> str:
    today, status = history.today, reports.status(history)
    lines = [*reports.facts(status), *(f"Missing: {each}" for each in status["missing"])]
    with Gate(vault, Caller.remote_owner()) as notes:
        if (plan := shelter.read(vault, plan_home(vault, today))) and (history.is_private or notes.shows_note(plan)):
            lines.append(f"Today's session: {wikilink(plan_home(vault, today))}")
    parts = [f"## {today:%A %-d %B %Y}", "\n".join(f"- {line}" for line in lines)]
    parts += [f"> [!warning]\n> {markdown.literal(each)}" for each in (*status["warnings"], *status["problems"][:10])]
    if len(loads := {day: load for day, load in history.loads.items() if today - RECENT <= day <= today}) > 1:
        parts += ["## Trend", chart(loads), LEGEND]
    first = today - timedelta(days=today.weekday(), weeks=WEEKS - 1)
    if weeks := reports.query(history, first, today, by="week")["periods"]:
        rule = ["---", *["--:"] * len(reports.PERIOD_COLUMNS)]
        rows = [["Week of", *reports.PERIOD_COLUMNS], rule, *map(reports.period_cells, reversed(weeks))]
        parts += ["## Weeks", "\n".join(f"| {' | '.join(row)} |" for row in rows)]
    named = (problem.rpartition(", line ")[0] for problem in status["problems"][:10])
    if months := sorted({*history.sources, *named}, reverse=True):
        parts += ["## Log", " · ".join(map(wikilink, months))]
    return "\n\n".join(parts)


class Panel:
    def __init__(self, top: int, bottom: int, values: Sequence[float], lines: int) -> None:
        least, most = min(0, *values), max(1, *values)
        self.step = next(
            step
            for step in (5, 10, 20, 25, 50, 100, 250, 500, math.ceil(most - least))
            if (most - least) / step <= lines
        )
        self.least, self.most = math.floor(least / self.step) * self.step, math.ceil(most / self.step) * self.step
        self.top, self.bottom = top, bottom

    def y(self, value: float) -> float:
        return round(self.bottom - (value - self.least) / (self.most - self.least) * (self.bottom - self.top), 1)

    def grid(self) -> Iterator[str]:
        for value in range(self.least, self.most + 1, self.step):
            opacity, y = 0.15 if value else 0.5, self.y(value)
            yield f'<path d="M{LEFT} {y}H{RIGHT}" stroke="currentColor" stroke-opacity="{opacity}"/>'
            yield _text(LEFT - 6, y + 4, str(value), "end")

    def points(self, values: Sequence[float]) -> str:
        return " ".join(f"{_x(at, len(values))},{self.y(value)}" for at, value in enumerate(values))


def chart(loads: Mapping[date, Load]) -> str:
    """Draw the trend of two days or more, as one line of HTML."""
    ctl, atl, tsb = ([getattr(load, name) for load in loads.values()] for name in ("ctl", "atl", "tsb"))
    upper, lower = Panel(TOP, LOAD_BOTTOM, ctl + atl, 5), Panel(FORM_TOP, FORM_BOTTOM, tsb, 3)
    area = f"{LEFT},{lower.y(0)} {lower.points(tsb)} {RIGHT},{lower.y(0)}"
    parts = [
        *upper.grid(),
        *lower.grid(),
        *_dates(list(loads)),
        _line(upper.points(atl), ORANGE, 1.3),
        _line(upper.points(ctl), BLUE, 3),
        f'<polygon points="{area}" fill="{GREEN}" fill-opacity="0.25"/>',
        _line(lower.points(tsb), GREEN, 1.3),
        _legend(LEFT, TOP - 20, BLUE, 3, f"Fitness (CTL) {ctl[-1]:.0f}"),
        _legend(LEFT + 180, TOP - 20, ORANGE, 1.3, f"Fatigue (ATL) {atl[-1]:.0f}"),
        _legend(LEFT, FORM_TOP - 18, GREEN, 1.3, f"Form (TSB) {round(tsb[-1]):+}"),
    ]
    about = f'role="img" aria-label="Fitness, fatigue and form from {min(loads)} to {max(loads)}"'
    return f'<div><svg viewBox="0 0 {WIDTH} {HEIGHT}" width="100%" font-size="14" {about}>{"".join(parts)}</svg></div>'


def _x(at: int, count: int) -> float:
    return round(LEFT + (RIGHT - LEFT) * at / (count - 1), 1)


def _dates(days: Sequence[date]) -> Iterator[str]:
    for at, day in enumerate(days):
        if day.day == 1 if len(days) > 70 else at % (7 if len(days) > 10 else 1) == 0:
            x = _x(at, len(days))
            yield f'<path d="M{x} {FORM_BOTTOM}v5" stroke="currentColor" stroke-opacity="0.5"/>'
            yield _text(min(x, WIDTH - 24), FORM_BOTTOM + 21, f"{day:%-d %b}", "middle")


def _line(points: str, colour: str, width: float) -> str:
    return f'<polyline points="{points}" fill="none" stroke="{colour}" stroke-width="{width}" stroke-linejoin="round"/>'


def _legend(x: int, y: int, colour: str, width: float, words: str) -> str:
    return _line(f"{x},{y} {x + 20},{y}", colour, width) + _text(x + 26, y + 5, words, "start")


def _text(x: float, y: float, words: str, anchor: str) -> str:
    return f'<text x="{x:g}" y="{y:g}" text-anchor="{anchor}" fill="currentColor">{words}</text>'
