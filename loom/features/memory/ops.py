"""Search the stores of memory, add, read and delete a note, and see what is used together."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Annotated, Any, Literal

from loom.core.errors import UsageError
from loom.core.parameters import Arg, Words
from loom.core.result import Result, bold, command, dim, note_link
from loom.core.wording import plural
from loom.features.memory import usage
from loom.features.memory.changes import require_scope
from loom.features.memory.stores import Store, Stores, notes_folder
from loom.index.scores import Match
from loom.operation.display import place
from loom.operation.request import Request
from loom.operation.terminal import Terminal

Folder = Annotated[str, Arg("Only what is under this folder.")]
HOW_THEY_FORM = "Two items are connected once both are read or cited within five minutes."


def search(
    request: Request,
    query: Annotated[str, Words("Words or a question, as for a plain search.")],
    *,
    store: Annotated[Sequence[Store] | Literal["", Store], Arg("Only this store.")] = "",
    folder: Folder = "",
    connections: Annotated[bool, Arg("Also give what is often used with each hit.")] = False,
    limit: Annotated[int, Arg("How many from each store.", least=1, most_for_tools=10)] = 5,
) -> Result:
    """Search notes, documents and insights, grouped by store.

    It is like `search`. The documents are those that were ingested.
    """
    if request.is_tool_call:
        request.progress(f"Searching for {query}")
    wanted = [store] if isinstance(store, str) and store else store
    with _stores(request) as stores:
        matches = stores.search(query, stores=wanted, folder=folder, limit=limit)
        found = {name: [_hit(request, match) for match in some] for name, some in matches.items()}
        if connections:
            for hit in (hit for hits in found.values() for hit in hits):
                hit["connections"] = stores.connections(hit["path"])
    return Result(found, lambda: list(_hit_lines(request, found)) or "Nothing matches.")


def add(
    request: Request,
    text: Annotated[str, Words("What to remember. In a shell it can be piped in.")],
    *,
    title: Annotated[str, Arg("The note's name, if not its first words.")] = "",
) -> Result:
    """Add a memory note.

    It is marked as written by a model, so it is never evidence.
    """
    require_scope(request, notes_folder(request.vault))
    with _stores(request) as stores:
        made = stores.add_note(text, title)
    return Result(made._asdict(), f"Saved {note_link(made.path)}")


def delete(request: Request, path: Annotated[str, Arg("A note's path, name or [[link]].", shown_as="NOTE")]) -> Result:
    """Move a memory note or an insight to the trash.

    If it is the owner's, this files a proposal. A fact that was once true is closed instead, with insight_update.
    """
    with _stores(request) as stores:
        made = stores.delete_note(path)
    return Result(made._asdict(), f"Moved {made.path} to .trash/. {command('undo', made.change or '')} restores it.")


def documents(
    request: Request, *, folder: Folder = "", limit: Annotated[int, Arg("How many.", least=1)] = 200
) -> Result:
    """List the ingested documents."""
    with _stores(request) as stores:
        found = stores.documents(folder, limit)
    lines = [
        note_link(each["path"]) + dim(f"  {each['characters']:,} characters  {each['problem'] or ''}".rstrip())
        for each in found["documents"]
    ]
    if found["more"]:
        lines.append(dim(f"And {found['more']:,} more. Give --folder, or raise --limit."))
    return Result(found, lines or f"There are no documents. {command('ingest', 'PATH')} brings one in.")


def read(
    terminal: Terminal, note: Annotated[str, Arg("A path, a name, a [[link]], or the file that a document came from.")]
) -> Result:
    """Read a document or a note."""
    with _stores(terminal) as stores:
        found = stores.note(note)
        store = stores.store_of(found.path)
    usage.record_use(terminal.vault, terminal.actor, [found.path])
    data = {"path": found.path, "store": store, "text": found.text}
    return Result(data, found.text.rstrip() or f"{found.path} is empty.")


def related(
    request: Request,
    item: Annotated[str, Words("A note's name or path, or an insight's id.")],
    *,
    limit: Annotated[int, Arg("How many.", least=1, most_for_tools=100)] = 10,
    min_strength: Annotated[float, Arg("A new connection has 0.1, and none has over 10.", shown_as="S", least=0)] = 0,
) -> Result:
    """List the notes and insights that tend to be used together with an item, strongest first."""
    if not item.strip():
        raise UsageError("Give a note's name or path, or an insight's id.")
    with request.notes() as notes:
        path = usage.item_meant(notes, item)
        found = usage.related(notes, path, limit, min_strength)
    lines = [f"{each.strength:6.3f}  {bold(each.title)}  {dim(each.path)}" for each in found]
    so = " that strongly" if min_strength else ""
    return Result(
        {"path": path, "related": [each.as_json() for each in found]},
        lines or f"Nothing is connected to {usage.title_of(path)}{so}. {HOW_THEY_FORM}",
    )


def stats(request: Request, *, limit: Annotated[int, Arg("How many of the strongest to list.", least=1)] = 5) -> Result:
    """Show how many connections there are, and how strong."""
    with request.notes() as notes:
        found = usage.statistics(notes, limit)
    strengths = (
        f"{plural(found['connections'], 'connection')}: {found['strong']} strong, {found['faded']} faded, "
        f"average strength {found['average_strength']:.3f}."
    )
    lines = [
        f"{plural(found['uses'], 'use')} of {plural(found['items'], 'item')}.",
        strengths if found["connections"] else f"No connections yet. {HOW_THEY_FORM}",
        *(f"{each['strength']:6.3f}  {' + '.join(map(usage.title_of, each['paths']))}" for each in found["strongest"]),
    ]
    return Result(found, lines)


@contextmanager
def _stores(request: Request) -> Iterator[Stores]:
    with request.notes() as notes:
        yield Stores(notes)
        if notes.index.notice:
            request.warn(notes.index.notice)


def _hit(request: Request, match: Match) -> dict[str, Any]:
    """Describe a match. A model gets the whole passage, so that it can quote."""
    if not request.is_tool_call:
        return match.hit._asdict()
    from loom.features.search.tools import as_passage

    return as_passage(match)


def _hit_lines(request: Request, found: dict[str, list[dict[str, Any]]]) -> Iterator[str]:
    for store, hits in found.items():
        if hits:
            yield bold(store.title())
        for hit in hits:
            yield f"  {place(request.vault, hit['path'], hit['heading'], hit['line'])}"
            yield f"      {hit['snippet']}"
            for each in hit.get("connections", ()):
                yield dim(f"      used with {each['path']} ({each['strength']:.2f})")
