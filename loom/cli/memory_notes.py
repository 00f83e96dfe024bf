"""`loom memory search`, `add`, `delete`, `documents` and `read`, in the owner's own view."""

from collections.abc import Iterator
from contextlib import contextmanager

from loom.cli.call import Call, positive
from loom.cli.progress import progress_bar
from loom.cli.terminal import note_link
from loom.core.caller import Caller
from loom.core.result import bold, dim
from loom.features.memory.stores import STORES, Stores
from loom.index.index import Index
from loom.operation.display import place
from loom.privacy.gate import Gate

NOTE = "a path, a name or a [[link]]"


@contextmanager
def _stores(call: Call) -> Iterator[Stores]:
    with progress_bar("Indexing") as progress, Index(call.vault, progress=progress) as index:
        yield Stores(Gate(index, Caller.terminal()))
    if index.notice:
        call.warn(index.notice)


def search(call: Call) -> None:
    call.add("query", nargs="*", help="words or a question, as for `loom search`")
    call.add("--store", action="append", default=[], choices=STORES, help="only this store; may be repeated")
    call.add("--folder", default="", help="only notes under this folder")
    call.add("--connections", action="store_true", help="also list what is used together with each hit")
    call.add("--limit", type=positive, default=5, metavar="N", help="how many from each store (default 5)")
    args = call.parse()
    query = call.text(args.query)
    with _stores(call) as stores:
        found = stores.search(
            query, stores=args.store, folder=args.folder, limit=args.limit, connections=args.connections
        )
    lines = []
    for store, hits in () if call.as_json else found.items():
        lines += [bold(store.title())] * bool(hits)
        for hit in hits:
            lines += [f"  {place(call.vault, hit['path'], hit['heading'], hit['line'])}", f"      {hit['snippet']}"]
            lines += [
                dim(f"      used with {each['path']} ({each['strength']:.2f})") for each in hit.get("connections", ())
            ]
    call.report(found, "\n".join(lines) or "Nothing matches.")


def add(call: Call) -> None:
    call.add("text", nargs="*", help="what to remember; with none, what is piped in")
    call.add("--title", default="", help="the note's name (default: its first words)")
    args = call.parse()
    text = call.text(args.text)
    with _stores(call) as stores:
        made = stores.add_note(text, args.title)
    call.report(made._asdict(), f"Saved {note_link(call.vault, made.path)}")


def delete(call: Call) -> None:
    call.add("note", help=NOTE)
    name = call.parse().note
    with _stores(call) as stores:
        made = stores.delete_note(name)
    call.report(made._asdict(), f"Moved {made.path} to .trash/. `loom undo {made.change}` restores it.")


def documents(call: Call) -> None:
    call.add("--folder", default="", help="only those under this folder")
    call.add("--limit", type=positive, default=200, metavar="N", help="how many (default 200)")
    args = call.parse()
    with _stores(call) as stores:
        found = stores.documents(args.folder, args.limit)
    lines = [
        note_link(call.vault, each["path"])
        + dim(f"  {each['characters']:,} characters  {each['problem'] or ''}".rstrip())
        for each in found["documents"]
    ]
    lines += [dim(f"And {found['more']:,} more. Give --folder, or raise --limit.")] * bool(found["more"])
    call.report(found, "\n".join(lines) or "There are no documents. `loom ingest PATH` brings one in.")


def read(call: Call) -> None:
    from loom.features.memory.usage import record_use

    call.add("note", help=f"{NOTE}, or the file that a document came from")
    name = call.parse().note
    with _stores(call) as stores:
        note = stores.note(name)
        store = stores.store_of(note.path)
    record_use(call.vault, "owner", [note.path])
    call.report({"path": note.path, "store": store, "text": note.text}, note.text.rstrip() or f"{note.path} is empty.")
