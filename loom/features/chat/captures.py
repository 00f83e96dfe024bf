"""Save what was sent. Files and links are only queued here, so that reading them holds up no chat."""

import re
from collections.abc import Mapping

from loom.bus.item import Item
from loom.changes import journal
from loom.changes.record import Change
from loom.features.capture.clipping import save_and_clip
from loom.features.capture.intent import is_question
from loom.features.capture.links import WEB_ADDRESS as WEB_ADDRESS
from loom.features.capture.links import links_to_clip
from loom.features.capture.save import capture, save_in_inbox
from loom.features.chat import FILES_TASK
from loom.features.chat.received import Received, Reply
from loom.features.ingest.raw_note import harmless, tidied
from loom.operation.display import as_markdown
from loom.vault import files, markdown
from loom.vault.edit import Edit
from loom.vault.names import id_for
from loom.vault.note import Note
from loom.vault.properties import compose
from loom.vault.vault import Vault
from loom.work import chats
from loom.work.tasks import task_queue
from loom.work.transcripts import key_for

SLASH = re.compile(r"\A\s*/\S+")


def keep(message: Received, text: str = "") -> Reply:
    vault, text, key = message.vault, text or message.text, key_for(message.key)
    if message.is_forward:
        note = compose({"via": "forward"}, as_forward(vault, text))
        message.kept_in.append(save_in_inbox(vault, f"Forwarded {text}", note.encode(), "Capture", key).path)
        return Reply("Saved, as a forward.")
    if message.edits and (path := _add_edit(message, text)):
        message.kept_in.append(path)
        return Reply("Saved your edit, below the first wording.")
    # A model may have picked a part of the message, and a transcript may have misheard an address.
    is_whole = text.strip() == SLASH.sub("", message.text).strip()
    if is_whole and not message.is_spoken and links_to_clip(vault, text):
        return Reply(as_markdown(save_and_clip(message, text, key).text(), message))
    message.kept_in.append(capture(vault, text, key=key).path)
    return Reply("Saved.")


def keep_files(message: Received) -> Reply:
    entries = message.item.note.get_list("files")
    properties = {"files": entries, "forward": message.is_forward or None, "message": message.id}
    message.kept_in.append(_queue(message, FILES_TASK, "Read files from chat", message.text, properties).path)
    got = (
        "Got the file. Loom is reading it." if len(entries) == 1 else f"Got {len(entries)} files. Loom is reading them."
    )
    if is_question(message.text) and not message.is_forward and not message.text.startswith("/"):
        return Reply(
            f"{got} The caption is taken as a question, and is not saved. Once it is answered, /save keeps it."
        )
    return Reply(got)


def as_forward(vault: Vault, text: str) -> str:
    """Quote other people's words, so that they show as they read and do nothing."""
    return markdown.quoted(harmless(tidied(text, vault.settings.secrets)))


def _queue(message: Received, kind: str, title: str, text: str, properties: Mapping[str, object]) -> Item:
    values = {"kind": kind, "title": title, "reply_to": message.chat, **properties}
    values["loom"] = "private" if message.is_private else None
    return task_queue(message.vault).add(title, markdown.fenced(text), values, id=id_for(kind, message.key))


def _add_edit(message: Received, text: str) -> str:
    """Add an edit to the capture that its message became. Returns the path, or "" if there is no such capture."""
    vault = message.vault
    first = journal.made_for(vault, key_for(message.edits)) if chats.is_chat(message.chat) else None
    before = files.read(vault.root / first.paths[0]) if first and not message.is_private else None
    if not first or before is None or not vault.layout.holds("inbox", first.paths[0]):  # it is in a daily note
        return ""
    after = Note(first.paths[0], before).appended(f"Edited: {vault.redact(text)}\n")
    change = Change("owner", "Add your edit to a capture", [Edit(after.path, before, after.data)])
    return journal.commit(vault, change, key_for(message.key)).paths[0]
