"""Define the tables that a query sees, and say what they hold."""

COLUMNS = {
    "notes": "path TEXT, name TEXT, folder TEXT, date TEXT, modified TEXT, by_loom INTEGER",
    "properties": "path TEXT, line INTEGER, key TEXT, value TEXT, number REAL, date TEXT, model_wrote INTEGER",
    "tags": "path TEXT, tag TEXT COLLATE NOCASE",
    "links": "path TEXT, line INTEGER, target TEXT COLLATE NOCASE",
    "tasks": "path TEXT, line INTEGER, heading TEXT, text TEXT, status TEXT, done INTEGER, open INTEGER, due TEXT, "
    "scheduled TEXT, start TEXT, created TEXT, completed TEXT, cancelled TEXT, priority TEXT, recurrence TEXT, "
    "model_wrote INTEGER",
    "table_rows": "path TEXT, line INTEGER, heading TEXT, cells TEXT, model_wrote INTEGER",
    "sentences": "path TEXT, line INTEGER, date TEXT, heading TEXT, text TEXT, model_wrote INTEGER",
    "amounts": "sentence INTEGER, number REAL, unit TEXT, currency TEXT",
}
# An id is never used twice, so one that was picked before an edit cannot come to mean another row.
IDS = {"sentences": "id", "amounts": "amount_id"}
INDEXES = {table: ["path"] for table in COLUMNS} | {
    "properties": ["path, key", "key"],
    "tags": ["path", "tag"],
    "sentences": ["path", "date"],
    "amounts": ["sentence"],
}
VERSION = 7  # raise it whenever the tables or the rows change

# For a model. The manual has the same at more length.
GUIDE = """notes(path, name, folder, date, modified, by_loom)
properties(path, line, key, value, number, date): a row a value, inline fields too; keys in lower case, nested as a.b
tags(path, tag); links(path, line, target)
tasks(path, line, heading, text, status, done, open, due, scheduled, start, created, completed, cancelled, priority, \
recurrence): checkboxes; done and open are 0 or 1
table_rows(path, line, heading, cells): cells is JSON by column name
sentences(id, path, line, date, heading, text): sentences, list items and table rows; ids run in the note's order
amounts(amount_id, sentence, number, unit, currency): each figure in a sentence
model_wrote marks the properties, tasks, table_rows and sentences that are no evidence. Dates are ISO text.
text MATCH 'tea OR coff* -"green tea"' finds words in any form, in any column. \
number(text) reads "12,500 €". resolve(target, path) gives the path that a link leads to. today() is the owner's day."""


def definitions() -> str:
    statements = []
    for table, columns in COLUMNS.items():
        id = f"{IDS[table]} INTEGER PRIMARY KEY AUTOINCREMENT, " if table in IDS else ""
        statements.append(f"CREATE TABLE {table} ({id}{columns})")
        statements += [f"CREATE INDEX {table}_{at} ON {table} ({keys})" for at, keys in enumerate(INDEXES[table])]
    return ";\n".join(statements)
