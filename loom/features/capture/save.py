"""Put a thought in the inbox at once. No search and no model stands between it and the disk."""

import re
from contextlib import nullcontext, suppress
from typing import NamedTuple

from loom.agent import budget
from loom.changes import journal
from loom.changes.record import Change
from loom.core.errors import Conflict, UsageError
from loom.features.capture import TITLE_TASK
from loom.features.capture.rescue import keeping
from loom.privacy.judge import Judge, says_private
from loom.vault import files
from loom.vault.authorship import WRITTEN_BY_LOOM, inert
from loom.vault.edit import Edit
from loom.vault.links import without_links
from loom.vault.names import id_for, one_line, safe_name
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


def capture(vault: Vault, text: str, *, by_model: bool = False, key: str = "") -> Captured:
    """Save a text in the inbox, once for each `key`. A caller with a key has the text in a queue, and tries again."""
    if not text.strip():
        raise UsageError('There is nothing to capture. Try: loom "the boiler was serviced today"')
    if len(text) > MAX_CAPTURE_LENGTH:
        raise UsageError(f"A capture can have {MAX_CAPTURE_LENGTH:,} characters at most. Copy the file into the vault.")
    text = vault.redact(text)
    if by_model:
        text = compose(WRITTEN_BY_LOOM, inert(text))
    with nullcontext() if key else keeping(text, read_only=vault.settings.read_only):
        note = Note.from_text("", text if text.endswith("\n") else f"{text}\n")
        title = "Private note" if says_private(note.text) else note.body
        captured = save_in_inbox(vault, title, note.data, "Capture", key, by_model=by_model)
    if not budget.has_model(vault) or not captured.change:
        return captured
    if Judge(vault).place(captured.path):
        return captured
    from loom.bus.queue import Queue

    with suppress(OSError):  # the thought is safe, and a title is only a nicety
        # Not by `add_task`, which would open the index to judge a note that has just been judged.
        text, properties = "Title and link a capture", {"kind": TITLE_TASK, "note": captured.path}
        Queue.named(vault, "tasks").add(text, text, properties, id=key and id_for(key))
        return captured._replace(queued=True)
    return captured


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
