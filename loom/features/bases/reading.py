"""Give a model the rows of the bases in what it reads, as Obsidian would show them to the owner."""

from typing import TYPE_CHECKING

from loom.core.errors import LoomError, explain
from loom.core.patterns import compiled_on_use
from loom.core.result import Json

if TYPE_CHECKING:
    from loom.features.bases.definition import BaseSource
    from loom.features.bases.files import VaultFiles
    from loom.features.bases.limits import Effort
    from loom.privacy.gate import Gate
    from loom.vault.note import Note

MAY_HAVE_BASE = compiled_on_use(r"(?i)\.base\b|[`~]{3}[ \t]*base\b")
NAMES_BASE = compiled_on_use(r"(?i)\.base(?:#.*|\]\])?\s*$")
MOST_BASES, MOST_ROWS, LONGEST_CELL = 8, 200, 200
BYTES_ALONE, BYTES_BESIDE_TEXT = 20_000, 10_000
SECONDS = 5  # for all the bases of a note
FOR_MORE = "The `base` tool gives the rest."


def rows_for_reader(notes: "Gate", wanted: "str | Note") -> Json:
    """For a name, give the result of reading it if it is a base's. For a note, give what to add to its text."""
    is_name = isinstance(wanted, str)
    if not (NAMES_BASE.search(wanted) if isinstance(wanted, str) else MAY_HAVE_BASE.search(wanted.text)):
        return {}
    from loom.features.bases.definition import sources_in, sources_named
    from loom.features.bases.files import VaultFiles
    from loom.features.bases.limits import Effort, seconds_for

    try:
        files = VaultFiles(notes)
    except LoomError as error:
        if is_name:
            raise
        return {"bases": [{"error": explain(error)}]}
    effort = Effort(seconds_for(len(files.by_path), SECONDS))
    if isinstance(wanted, str):
        source = sources_named(notes, files, wanted)[0]
        return {"path": source.title, **_rows(notes, files, source, effort, BYTES_ALONE)}
    sources, shown = sources_in(notes, files, wanted), []
    for source in sources[:MOST_BASES]:
        try:
            found = _rows(notes, files, source, effort, BYTES_BESIDE_TEXT // len(sources[:MOST_BASES]))
        except LoomError as error:
            found = {"error": explain(error)}
        shown.append({"line": source.line, **found})
    if more := len(sources) - len(shown):
        shown.append({"more": f"The note has {more} more bases. {FOR_MORE}"})
    return {"bases": shown} if shown else {}


def _rows(notes: "Gate", files: "VaultFiles", source: "BaseSource", effort: "Effort", most_bytes: int) -> Json:
    from loom.features.bases.report import cell, cell_text, size_as_json
    from loom.features.bases.view import ViewRun, naming_faults
    from loom.vault.names import one_line

    with naming_faults(source.title):
        run = ViewRun(notes, files, source, effort)
        group, ids = run.view.group, list(run.view.columns)
        kept = [at for at, id in enumerate(ids) if id not in ("file.name", "file.path")]  # the path says both
        rows, size = [], 0
        for path, values, at in run.rows(0, MOST_ROWS):
            cells = map(cell, [*([run.groups[at].key] if group else []), *(values[at] for at in kept)])
            row = [path, *(one_line(each, LONGEST_CELL) if isinstance(each, str) else each for each in cells)]
            if (size := size + size_as_json(row)) > most_bytes:
                break
            rows.append(row)
        summaries = {
            f"{run.view.summaries[id]} of {run.heading(id)}": one_line(cell_text(value), LONGEST_CELL)
            for id, value in run.summaries().items()
        }
    columns = ["path", *([run.heading(group.property)] if group else []), *(run.heading(ids[at]) for at in kept)]
    extras = {
        "matched": run.matched if run.matched > run.total else None,
        "more": FOR_MORE if len(rows) < run.total else None,
        "other_views": [name for name in run.definition.view_names if name != run.view.name],
        "summaries": summaries,
        "problems": run.problems(),
    }
    found = {"view": run.view.name, "columns": columns, "rows": rows, "total": run.total}
    return found | {name: value for name, value in extras.items() if value}
