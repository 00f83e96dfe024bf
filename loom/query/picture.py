"""Sum a vault up in a few lines, so that a model knows what there is to query."""

import sqlite3

from loom.vault.names import one_line

MOST = 12
# A name that few notes have could give one of them away, and the picture counts as resting on none.
FEWEST_NOTES = 3
COMMONEST = {
    "folders": "SELECT folder, count(*) FROM notes WHERE folder != '' GROUP BY 1",
    "properties": "SELECT key, count(DISTINCT path) FROM properties GROUP BY 1",
    "tags": "SELECT tag, count(*) FROM tags GROUP BY 1",
    "currencies": "SELECT currency, count(*) FROM amounts WHERE currency NOT NULL GROUP BY 1",
}


def picture_of(database: sqlite3.Connection) -> dict[str, str]:
    notes, dated, first, last = database.execute(
        "SELECT count(*), count(date), min(date), max(date) FROM notes"
    ).fetchone()
    picture = {"notes": f"{notes}, of which {dated} are dated from {first} to {last}" if dated else str(notes)}
    for name, counted in COMMONEST.items():
        rows = database.execute(f"{counted} ORDER BY 2 DESC, 1 LIMIT {MOST}")
        picture[name] = ", ".join(f"{one_line(value, 60)} ({count})" for value, count in rows if count >= FEWEST_NOTES)
    tasks, still_open = database.execute("SELECT count(*), sum(open) FROM tasks").fetchone()
    picture["tasks"] = f"{tasks}, of which {still_open} are open" if tasks else ""
    (table_rows,) = database.execute("SELECT count(*) FROM table_rows").fetchone()
    picture["table_rows"] = str(table_rows or "")
    return {name: text for name, text in picture.items() if text}
