"""The overview note: today's numbers, the trend and the last weeks."""

from contextlib import suppress
from datetime import timedelta

from loom.core.caller import Caller
from loom.core.errors import PrivateFolderMissing, Refused
from loom.features.fitness import reports, wording
from loom.features.fitness.chart import chart
from loom.features.fitness.history import RECENT, History, history_for_notes
from loom.features.fitness.places import overview_home, plan_home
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


def keep_overview(vault: Vault) -> tuple[str, bool]:
    """Returns its path, and whether it changed.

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
    lines = [*wording.facts(status), *(f"Missing: {each}" for each in status["missing"])]
    with Gate(vault, Caller.remote_owner()) as notes:
        if (plan := shelter.read(vault, plan_home(vault, today))) and (history.is_private or notes.shows_note(plan)):
            lines.append(f"Today's session: {wikilink(plan_home(vault, today))}")
    parts = [f"## {today:%A %-d %B %Y}", "\n".join(f"- {line}" for line in lines)]
    parts += [f"> [!warning]\n> {markdown.literal(each)}" for each in (*status["warnings"], *status["problems"][:10])]
    if len(loads := {day: load for day, load in history.loads.items() if today - RECENT <= day <= today}) > 1:
        parts += ["## Trend", chart(loads), LEGEND]
    first = today - timedelta(days=today.weekday(), weeks=WEEKS - 1)
    if weeks := reports.query(history, first, today, by="week")["periods"]:
        rule = ["---", *["--:"] * len(wording.PERIOD_COLUMNS)]
        rows = [["Week of", *wording.PERIOD_COLUMNS], rule, *map(wording.period_cells, reversed(weeks))]
        parts += ["## Weeks", "\n".join(f"| {' | '.join(row)} |" for row in rows)]
    named = (problem.rpartition(", line ")[0] for problem in status["problems"][:10])
    if months := sorted({*history.sources, *named}, reverse=True):
        parts += ["## Log", " · ".join(map(wikilink, months))]
    return "\n\n".join(parts)
