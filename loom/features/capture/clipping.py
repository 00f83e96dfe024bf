"""Save a message that is a link, and then turn that capture into the page's note.

The capture is on disk first, and stays as it is if anything goes wrong.
"""

from itertools import takewhile
from typing import TYPE_CHECKING, NamedTuple

from loom.bus.item import Item
from loom.changes import journal
from loom.changes import record as records
from loom.changes.record import Record
from loom.core.caller import Caller
from loom.core.errors import LoomError, explain
from loom.core.result import Result, dim, note_link
from loom.features.capture import CLIP_TASK
from loom.features.capture.links import MOST_LINKS, links_to_clip
from loom.features.capture.save import Captured, capture
from loom.operation.display import as_markdown
from loom.operation.request import Request
from loom.privacy.gate import Gate
from loom.privacy.judge import Judge
from loom.vault.names import id_for
from loom.vault.note import note_at
from loom.vault.vault import Vault
from loom.work.worker import Outcome

if TYPE_CHECKING:
    from loom.features.ingest.clips import Sent


class Clip(NamedTuple):
    """What became of one link. With no note, it was not clipped."""

    note: str | None
    problem: str | None = None
    is_new: bool = False


def save_and_clip(request: Request, text: str, key: str = "") -> Result:
    """Save a message and clip its links. Where other messages would have to wait, a task does the clipping."""
    vault = request.vault
    captured = capture(vault, text, key=key or (request.key and f"link {request.key}"), to_clip=True)
    request.kept_in.append(captured.path)
    links = links_to_clip(vault, text)
    if not captured.change or Judge(vault).place(captured.path):
        why = "A private link is not fetched." if captured.change else "Only the home machine clips links."
        return _result(request, captured, [Clip(None, why)])
    if not request.can_wait:
        from loom.work.tasks import add_task

        properties = {"change": captured.change, "note": captured.path, "reply_to": request.reply_to}
        add_task(vault, CLIP_TASK, "Clip a link", properties, id=id_for(CLIP_TASK, captured.change))
        data = {"action": "captured", **captured._replace(queued=True)._asdict()}
        return Result(data, f"Saved. Loom is reading the {'links' if links[1:] else 'link'}.")
    request.progress("Reading the page")
    try:
        clips = _clip_links(request, captured.change)
    except KeyboardInterrupt:
        clips = [Clip(None, "You stopped it.")]
    request.kept_in.extend(clip.note for clip in clips if clip.note)
    return _result(request, captured, clips)


def clip_queued(vault: Vault, item: Item) -> Outcome:
    from loom.work.tasks import reported

    request = Request(vault, Caller.remote_owner())
    clips = _clip_links(request, item.note.get("change")) if item.note.get("change") else []
    clips += [_clip(request, address) for address in item.note.get_list("urls")[:MOST_LINKS]]
    said = " ".join(map(_line, clips)) or "The link was not fetched, since you have changed or removed its note."
    return reported(vault, item, as_markdown(said, request), [clip.note for clip in clips if clip.note])


def changes_after(vault: Vault, change: str) -> list[str]:
    """List the standing changes by which a capture's links became notes, oldest first."""
    saved, clipped = records.lookup(vault, change), _records_of(vault, change)
    if not saved or not clipped:
        return []
    notes = {path for record in clipped for path in record.paths}
    since = takewhile(lambda record: record.id != saved.id, records.newest_first(vault))
    # A PDF is ingested in a change of its own.
    made = (record for record in since if record.note.get("actor") == "ingest" and notes.issuperset(record.paths))
    return [record.id for record in made if not record.note.get("undone")][::-1]


def _records_of(vault: Vault, change: str) -> list[Record]:
    return list(filter(None, (journal.made_for(vault, _key(change, number)) for number in range(MOST_LINKS))))


def _key(change: str, number: int) -> str:
    return f"clip {change} {number}"


def _clip_links(request: Request, change: str) -> list[Clip]:
    """Clip the links of a capture as it is now. It goes with the last one, unless an earlier one has failed."""
    from loom.features.ingest.clips import Sent, note_of

    vault = request.vault
    saved = records.lookup(vault, change)
    if not saved or saved.note.get("actor") != "owner" or saved.note.get("undone"):
        return []
    note = note_at(vault.root, saved.paths[0])
    if not note:  # a try that was cut off may have finished
        with Gate(vault, request.caller) as gate:
            return [Clip(path, is_new=True) for path in map(note_of, _records_of(vault, change)) if gate.shows(path)]
    with Gate(vault) as gate:
        links = links_to_clip(vault, note.text) if gate.shows_note(note) else []
    clips: list[Clip] = []
    for number, link in enumerate(links):
        is_last = link == links[-1] and all(clip.note for clip in clips)
        clips.append(_clip(request, link, Sent(note, link, _key(change, number), is_last)))
    return clips


def _clip(request: Request, link: str, sent: "Sent | None" = None) -> Clip:
    from loom.features.ingest.clips import clip

    try:
        filed = clip(request.vault, link, sent=sent, caller=request.caller)
    except (LoomError, OSError) as error:
        return Clip(None, request.vault.redact(explain(error)))
    return Clip(filed.note, filed.problem, filed.is_new)


def _result(request: Request, captured: Captured, clips: list[Clip]) -> Result:
    data = {"action": "captured", **captured._asdict(), "clips": [clip._asdict() for clip in clips]}
    lines = list(map(_line, clips))
    if clips and all(clip.note for clip in clips):
        last = _records_of(request.vault, captured.change or "")[-1]
        return Result(data | {"path": clips[-1].note, "change": last.id, "capture": captured.change}, lines)
    saved = f"Captured in {note_link(captured.path)}." if request.caller.sees_private else "Saved."
    return Result(data, [saved, *lines])


def _line(clip: Clip) -> str:
    if not clip.note:
        return f"The link is in your inbox, but its page was not clipped. {clip.problem}"
    said = f"Clipped as {note_link(clip.note)}." if clip.is_new else f"You have that page: {note_link(clip.note)}."
    return f"{said} {dim(clip.problem)}" if clip.problem else said
