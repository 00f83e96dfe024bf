"""Run a base, or one expression of the language of bases.

The parser and the rest are imported where they are used, since a list of the tools loads this module.
"""

from typing import TYPE_CHECKING, Annotated

from loom.core.errors import NotFound, UsageError
from loom.core.parameters import Arg
from loom.core.result import Result, dim, note_link
from loom.core.wording import plural
from loom.operation.request import Request
from loom.vault.names import is_base

if TYPE_CHECKING:
    from loom.features.bases.definition import BaseSource
    from loom.features.bases.files import BaseFile, VaultFiles
    from loom.privacy.gate import Gate

ROWS_ON_A_PAGE, EVERY_ROW = 1000, 10**9
PAGE_BYTES_FOR_TOOLS = 24_000


def base(
    request: Request,
    file: Annotated[
        str, Arg("A .base file, or a note with a base in it. It may end in #VIEW.", shown_as="FILE", most=1000)
    ] = "",
    *,
    view: Annotated[str, Arg("Which view. With none, the first.", shown_as="NAME")] = "",
    this: Annotated[str, Arg("The note that `this` stands for, as if it embedded the base.", shown_as="NOTE")] = "",
    number: Annotated[int, Arg("Which base, in a note that has several.", least=1)] = 1,
    expr: Annotated[str, Arg("Evaluate one expression for the note in `this`, with FILE's formulas.")] = "",
    limit: Annotated[int | None, Arg("How many rows.", least=1)] = None,
    offset: Annotated[int, Arg("How many rows to pass over, for the next page.", least=0)] = 0,
    csv: Annotated[bool, Arg("Print every row as CSV.", terminal_only=True)] = False,
) -> Result:
    """Run an Obsidian base, and list its rows. With no FILE, list the bases.

    `total` counts the view's rows, and `matched` those before its own limit. Each row has a value for each column."""
    from loom.features.bases import limits
    from loom.features.bases.files import VaultFiles

    with request.notes() as notes:
        with request.counting("Reading the notes into tables") as counter:
            files = VaultFiles(notes, counter)
        if not (file.strip() or expr):
            return _list_of_bases(files)
        source = _chosen(notes, files, file, view, number) if file.strip() else None
        note = _named_note(files, this) if this else None
        if expr or not source:
            return _value_of(notes, files, expr, source, note)

        from loom.features.bases.report import ViewReport
        from loom.features.bases.view import ViewRun, naming_faults

        request.progress(f"Running {source.title}")
        source = source._replace(this=note or source.this)
        most = limit or (EVERY_ROW if csv else request.most_listed or ROWS_ON_A_PAGE)
        with naming_faults(source.title):
            run = ViewRun(notes, files, source, limits.Effort(limits.seconds_for(len(files.by_path))))
            report = ViewReport(run, offset, most, PAGE_BYTES_FOR_TOOLS if request.is_tool_call else None)
            data = {"base": source.title, **report.json()}
    if csv:
        for problem in report.problems:
            request.warn(problem)
    return Result(data, report.csv if csv else lambda: report.lines(request))


def _list_of_bases(files: "VaultFiles") -> Result:
    paths = sorted(filter(is_base, files.by_path))
    return Result({"bases": paths}, [*map(note_link, paths), dim(plural(len(paths), "base"))])


def _named_note(files: "VaultFiles", name: str) -> "BaseFile":
    from loom.index.index import no_such_note

    if found := files.find(name):
        return found
    raise no_such_note(name.strip())


def _chosen(notes: "Gate", files: "VaultFiles", name: str, view: str, number: int) -> "BaseSource":
    from loom.features.bases.definition import sources_named

    sources = sources_named(notes, files, name, view)
    if number > len(sources):
        raise NotFound(f"{sources[0].this.path} has only {plural(len(sources), 'base')}.")
    return sources[number - 1]


def _value_of(
    notes: "Gate", files: "VaultFiles", expression: str, source: "BaseSource | None", note: "BaseFile | None"
) -> Result:
    from loom.features.bases import limits
    from loom.features.bases.definition import BaseDefinition
    from loom.features.bases.expressions import Compiler
    from loom.features.bases.report import cell_text, size_as_json
    from loom.features.bases.values import as_json
    from loom.features.bases.view import naming_faults, this_scope

    scope = this_scope(notes, files, note or (source.this if source else files.no_file), limits.Effort(limits.SECONDS))
    with naming_faults(source.title if source else ""):
        compiler = Compiler(scope, BaseDefinition(notes, files, source).formulas if source else {})
        value = compiler.compile(expression)(scope)
        data, text = {"value": as_json(value)}, cell_text(value)
    if notes.caller.is_model and size_as_json(data) > PAGE_BYTES_FOR_TOOLS:
        raise UsageError("That value is too long to show. Cut it with slice().")
    notes.caller.read.update(file.path for file in (scope.file, *scope.reached) if file.path)
    return Result(data, text)
