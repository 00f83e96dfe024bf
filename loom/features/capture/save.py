"""Put a thought in the inbox at once, with no search and no model, or keep it elsewhere if the vault cannot take it."""

import re
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from datetime import datetime
from typing import NamedTuple

from loom.agent import budget
from loom.changes import journal
from loom.changes.record import Change
from loom.core.errors import Conflict, LoomError, UsageError, explain
from loom.core.redact import Redactor
from loom.core.settings.sources import configured_secrets, user_folder
from loom.features.capture import TITLE_TASK, CaptureSettings
from loom.operation.request import Request
from loom.privacy.judge import Judge, says_private
from loom.vault import files
from loom.vault.authorship import WRITTEN_BY_LOOM, inert
from loom.vault.edit import Edit
from loom.vault.links import without_links
from loom.vault.names import id_for, new_id, one_line, safe_name
from loom.vault.note import Note
from loom.vault.private_folders import private_part_of
from loom.vault.properties import compose
from loom.vault.vault import Vault

MAX_CAPTURE_LENGTH = 1_000_000
COLOUR_CODE = re.compile(r"\x1b\[[\d;]*[mK]")  # as in piped output, which would put "32m" in the name


class Captured(NamedTuple):
    path: str
    change: str | None = None  # the id to undo; none away from home
    queued: bool = False  # whether a task will title and link it


def capture(vault: Vault, text: str, *, by_model: bool = False, key: str = "", to_clip: bool = False) -> Captured:
    """Save a text in the inbox, once for each `key`. A caller with a key has the text in a queue, and tries again.

    One that is `to_clip` will become its link's note, so it gets no title and joins no daily note.
    """
    if not text.strip():
        raise UsageError('There is nothing to capture. Try: loom "the boiler was serviced today"')
    if len(text) > MAX_CAPTURE_LENGTH:
        raise UsageError(f"A capture can have {MAX_CAPTURE_LENGTH:,} characters at most. Copy the file into the vault.")
    text = vault.redact(text)
    if by_model:
        text = compose(WRITTEN_BY_LOOM, inert(text))
    with nullcontext() if key or by_model else rescuing(text, read_only=vault.settings.read_only):
        note = Note.from_text("", text if text.endswith("\n") else f"{text}\n")
        is_private = says_private(note.text)
        if not (by_model or is_private or to_clip) and (in_daily_note := _in_daily_note(vault, text, key)):
            return in_daily_note
        title = "Private note" if is_private else note.body
        captured = save_in_inbox(vault, title, note.data, "Capture", key, by_model=by_model)
    if to_clip or not budget.has_model(vault) or not captured.change:
        return captured
    if Judge(vault).place(captured.path):
        return captured
    from loom.bus.queue import Queue

    with suppress(OSError):  # the thought is safe, and a title is only a nicety
        # Not by `add_task`, which would open the index to judge a note that has just been judged.
        text, properties = "Title and link a capture", {"kind": TITLE_TASK, "note": captured.path}
        properties["change"] = captured.change
        Queue.named(vault, "tasks", keeps_done=False).add(text, text, properties, id=key and id_for(key))
        return captured._replace(queued=True)
    return captured


def _in_daily_note(vault: Vault, text: str, key: str) -> Captured | None:
    if CaptureSettings.of(vault.settings).capture_to != "daily" or not vault.is_home or vault.settings.read_only:
        return None
    from loom.features.capture.daily import add_to_today  # a capture in the inbox has no use for dates and lists

    record = add_to_today(vault, text, key)
    return record and Captured(record.paths[0], record.id)


def save_in_inbox(
    vault: Vault, title: str, data: bytes, verb: str, key: str = "", *, by_model: bool = False
) -> Captured:
    vault.require_writable()
    title = without_links(COLOUR_CODE.sub("", title[:2000]))
    folder = vault.layout["inbox"]
    if says_private(Note("", data).text):
        folder = private_part_of(vault, folder)
    wanted = vault.root / folder / f"{vault.now():%Y-%m-%d %H%M} {safe_name(title)}.md"
    while True:
        file = files.free_name(wanted)
        with suppress(Conflict, FileExistsError):  # another process took the name
            if not vault.is_home:
                files.create(file, data)
                return Captured(vault.relative(file))
            summary = f"{verb}: {one_line(title, 60)}"
            change = Change("model" if by_model else "owner", summary, [Edit(vault.relative(file), None, data)])
            record = journal.commit(vault, change, key)
            return Captured(record.paths[0], record.id)
        if not file.exists():
            raise Conflict(f"{file.parent} is not a folder. Rename it, or set LOOM_INBOX_DIR.")


def rescuing_typed(request: Request, text: str) -> AbstractContextManager[None]:
    """Keep words that were typed at the terminal if the vault cannot take them. A chat or a model has its own copy."""
    return rescuing(text, read_only=request.read_only_flag or not request.caller.sees_private)


@contextmanager
def rescuing(text: str, *, read_only: bool) -> Iterator[None]:
    """Keep the text in a file if the block fails. It needs no vault and no settings, since either may be at fault."""
    try:
        yield
    except Exception as error:
        if read_only or not text.strip() or isinstance(error, UsageError):
            raise
        kind = type(error) if isinstance(error, LoomError) else LoomError
        raise kind(f"{explain(error)} {_write_unsaved(Redactor(configured_secrets())(text))}") from error


def _write_unsaved(text: str) -> str:
    file = user_folder("state") / "unsaved" / f"{datetime.now():%Y-%m-%d %H%M} {new_id()}.md"
    try:
        files.private_folder(file.parent)
        files.create(file, text.encode(errors="replace"), 0o600)
    except OSError:
        return f"Your text was not saved. Here it is:\n{text}"
    return f"Your text is kept in {file}."
