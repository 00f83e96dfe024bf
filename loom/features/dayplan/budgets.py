"""Weekly time budgets: a note that the owner keeps, and what the week's ticked blocks have used of it."""

import re
from collections.abc import Iterable
from datetime import date, timedelta
from math import ceil
from typing import NamedTuple

from loom.core.errors import UsageError
from loom.features.dayplan.plan_note import ITEM, lines_in, read_plan
from loom.privacy.gate import Gate
from loom.vault import markdown
from loom.vault.links import LINK
from loom.vault.names import fold
from loom.vault.note import Note
from loom.vault.vault import Vault
from loom.when import DAY_MINUTES, forms
from loom.when.plan_lines import length_in

Spent = list[tuple[str, int]]  # the words of a block, and its minutes
ENTRY = re.compile(r"(.+?)\s*(?:[:|=]|\s[-–—]\s|\s(?=\d[^:|]*$))\s*(\d.*?)\s*(?:(?:a|per|each|/)\s*week|weekly)?", re.I)
SHORTEST, ROUNDED_TO = 30, 15


class Budget(NamedTuple):
    name: str
    minutes: int

    def used(self, spent: Spent) -> int:
        name = re.compile(rf"(?<!\w){re.escape(fold(self.name))}(?!\w)")
        return sum(minutes for text, minutes in spent if name.search(fold(_shown(text))))

    def share(self, earlier: Spent, day: date) -> int:
        """Give a day's share of what is left, spread evenly over the rest of the week."""
        left = max(0, self.minutes - self.used(earlier))
        return min(left, max(SHORTEST, ceil(left / (7 - day.weekday()) / ROUNDED_TO) * ROUNDED_TO))


def budgets_path(vault: Vault) -> str:
    return vault.layout.existing_case(f"{vault.layout['life']}/Budgets.md")


def budgets_in(note: Note) -> tuple[list[Budget], list[int]]:
    """Read the budgets in a list or a table. Also give the numbers of the lines that could not be read."""
    found, unread = {}, []
    for number, line in enumerate(markdown.visible(note.text, note.front.body_start).split("\n"), 1):
        marker = item[0].strip() if (item := ITEM.match(line)) else ""
        words = " ".join(_shown(line).strip().removeprefix(marker).replace("*", "").split()).strip("| ")
        entry = ENTRY.fullmatch("|".join(words.split("|")[:2]).strip())
        try:
            if not entry or line.lstrip().startswith("#"):
                raise UsageError(words)
            amount = f"{entry[2]}h" if re.fullmatch(r"\d\d?(?:[.,]\d+)?", entry[2]) else entry[2]
            found[fold(entry[1])] = Budget(
                entry[1], 0 if amount.rstrip("h ") == "0" else forms.minutes(amount, 7 * DAY_MINUTES)
            )
        except UsageError:
            if (marker and words) or (entry and line.lstrip().startswith("|")):
                unread.append(number)
    return list(found.values()), unread


def ticked_in(notes: Iterable[Note | None]) -> Spent:
    lines = (line for note in notes if note for line in lines_in(note) if line.is_ticked)
    return [(line.text, line.minutes or (length_in(line.text) or [0])[0]) for line in lines]


def ticked_before(notes: Gate, day: date) -> Spent:
    """List the blocks that were ticked since Monday. A private plan is left out, since the figure would tell of it."""
    plans = (read_plan(notes.vault, day - timedelta(days=back)) for back in range(1, day.weekday() + 1))
    return ticked_in(plan for plan in plans if plan and notes.shows_parts_of(plan))


def lines_of(budget: Budget, note: Note) -> str:
    return "\n".join(line for line in note.text.splitlines() if budget.used([(line, 1)]))


def _shown(text: str) -> str:
    return LINK.sub(lambda link: link["label"] or re.split(r"[|/]", link["wiki"] or "")[-1], text).replace("\\", "")
