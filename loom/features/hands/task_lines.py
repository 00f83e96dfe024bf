"""Write, tick and date a checkbox as the Tasks plugin or Dataview would in this vault."""

import re
from datetime import date
from typing import NamedTuple

from loom.features.hands import recurrence
from loom.privacy.gate import Gate
from loom.query.store import with_task_tables
from loom.vault.boxes import DAY
from loom.vault.checkboxes import CHECKBOX, DATES, SIGNS, Checkbox
from loom.vault.note import plain_spaces

TASKS_PLUGIN = "obsidian-tasks-plugin"
BLOCK_ID = re.compile(r"(?:[ \t]+\^[A-Za-z0-9-]+)?[ \t]*\Z")
SIGN = re.compile(rf"[{SIGNS}🔁]")
FIELD = re.compile(rf"[\[(](?:{'|'.join(key for _, key in DATES.values())}|repeat)::", re.IGNORECASE)
DEPENDENCY = re.compile(r"[ \t]*(?:[🆔⛔]\ufe0f? ?[\w,-]+|[\[(](?:id|dependsOn)::[^\])]*[\])])")
HABITS = """
SELECT total(text LIKE '%::%'), total(text NOT LIKE '%::%'), total(completed NOT NULL),
    (SELECT total(done) FROM tasks WHERE completed IS NULL AND due NOT NULL)
FROM tasks WHERE coalesce(due, scheduled, completed) NOT NULL
"""


class Style(NamedTuple):
    """How a vault's tasks are written."""

    in_fields: bool = False  # as [due:: 2027-06-12], and not as 📅 2027-06-12
    dates_done: bool | None = None  # None: no plugin says, so only a task that has dates gets one
    done_key: str = "completion"
    dates_created: bool = False
    global_filter: str = ""  # the plugin passes over a checkbox that lacks it
    next_goes_below: bool = False
    next_drops_scheduled: bool = False


def style_of(notes: Gate) -> Style:
    """Read the plugins' settings, or else go by the tasks that are there."""
    obsidian = notes.vault.obsidian()
    tasks, dataview = obsidian.read(f"plugins/{TASKS_PLUGIN}/data"), obsidian.read("plugins/dataview/data")
    if tasks or (notes.vault.root / ".obsidian/plugins" / TASKS_PLUGIN).is_dir():
        return Style(
            in_fields=tasks.get("taskFormat") == "dataview",
            dates_done=bool(tasks.get("setDoneDate", True)),
            dates_created=bool(tasks.get("setCreatedDate")),
            global_filter=str(tasks.get("globalFilter") or "").strip(),
            next_goes_below=bool(tasks.get("recurrenceOnNextLine")),
            next_drops_scheduled=bool(tasks.get("removeScheduledDateOnRecurrence")),
        )
    if dataview.get("taskCompletionTracking"):
        key = str(dataview.get("taskCompletionText") or "completion")
        return Style(not dataview.get("taskCompletionUseEmojiShorthand"), True, key)
    in_fields, in_signs, dated, undated = with_task_tables(notes, lambda database: database.execute(HABITS).fetchone())
    return Style(in_fields > in_signs or bool(dataview and not in_signs), False if undated > dated else None)


def new_task(text: str, due: date | None, style: Style, today: date) -> str:
    """Give the words that follow the box."""
    if style.global_filter not in text:
        text = f"{style.global_filter} {text}"
    if style.dates_created:
        text = with_date(text, "created", today, style)
    return with_date(text, "due", due, style) if due else text


def ticked(line: str, box: Checkbox, style: Style, today: date, *, others_are_dated: bool) -> list[str]:
    """Give the lines that take a checkbox's place: itself, and the next one if it recurs."""
    done = _with_status(line, "x")
    by_habit = bool(box.dates or box.recurrence or others_are_dated)
    if style.global_filter in line and (by_habit if style.dates_done is None else style.dates_done):
        done = with_date(done, "completed", today, style)
    if not (following := _following(line, box, style, today)):
        return [done]
    return [done, following] if style.next_goes_below else [following, done]


def with_date(line: str, name: str, day: date, style: Style) -> str:
    """Change one of a line's dates where it stands, or add it in the line's own manner."""
    if found := _date_in(line, name):
        return f"{line[: found.start('day')]}{day}{line[found.end('day') :]}"
    signs, key = DATES[name]
    in_fields = bool(FIELD.search(line)) or (style.in_fields and not SIGN.search(line))
    written = f"[{style.done_key if name == 'completed' else key}:: {day}]" if in_fields else f"{signs[0]} {day}"
    return BLOCK_ID.sub(lambda end: f" {written}{end[0]}", line, count=1)


def _date_in(line: str, name: str) -> re.Match[str] | None:
    signs, key = DATES[name]
    day = rf"(?P<day>{DAY}|(?<=:: )\d[^\[\])\n]*)"
    opening = rf"(?:[{signs}]\ufe0f?|(?P<field>[\[(])?\b{key}::)[ \t]*(?P<link>\[\[)?"
    return re.search(rf"[ \t]*{opening}{day}(?(link)\]\])(?(field)[^\])]*[\])])", plain_spaces(line), re.IGNORECASE)


def _without_date(line: str, name: str) -> str:
    return line[: found.start()] + line[found.end() :] if (found := _date_in(line, name)) else line


def _with_status(line: str, status: str) -> str:
    found = CHECKBOX.match(plain_spaces(line))
    assert found
    return f"{line[: found.start('status')]}{status}{line[found.end('status') :]}"


def _following(line: str, box: Checkbox, style: Style, today: date) -> str | None:
    """Word the next one of a recurring task. Its dates keep their distance from each other."""
    if not box.recurrence:
        return None
    days = {name: box.dates[name] for name in ("due", "scheduled", "start") if name in box.dates}
    leading = next(iter(days.values()), today)
    then = recurrence.next_day(box.recurrence, today if recurrence.counts_from_done(box.recurrence) else leading)
    if not then:
        return None
    line = DEPENDENCY.sub("", BLOCK_ID.sub("", _with_status(line, " "), count=1))
    for name, day in days.items():
        line = with_date(line, name, day + (then - leading), style)
    if style.next_drops_scheduled and days.keys() - {"scheduled"}:
        line = _without_date(line, "scheduled")
    return with_date(line, "created", today, style) if style.dates_created else _without_date(line, "created")
