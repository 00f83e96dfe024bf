"""The task that reads the files of a message."""

import re

from loom.bus.item import Item
from loom.convert import formats
from loom.core import registry
from loom.core.caller import Caller
from loom.core.feature import Hook
from loom.features.ask.questions import Questions
from loom.features.capture.intent import is_question
from loom.features.capture.save import save_in_inbox
from loom.features.chat import captures
from loom.features.chat.received import staged_for
from loom.features.ingest.sources import Filed, ingest_bytes
from loom.privacy.gate import Gate
from loom.privacy.judge import Judge, says_private
from loom.privacy.standing import PRIVATE
from loom.vault import markdown
from loom.vault.links import wikilink
from loom.vault.names import id_for, stem
from loom.vault.note import Note
from loom.vault.properties import compose
from loom.vault.vault import Vault
from loom.work import chats, outbox, transcripts
from loom.work.slash import CaptionCommand
from loom.work.tasks import reported
from loom.work.worker import Outcome

MOST_PROBLEMS_TOLD = 3


def read_files(vault: Vault, item: Item) -> Outcome:
    """Read the files that came together, and save them and their caption as one capture."""
    staged, progress = staged_for(vault, item), outbox.progress_for(vault, item)
    with Judge(vault) as judge:
        is_private = judge.bookkeeping.item(item.note) is PRIVATE or says_private(chats.text_of(item))
    sent: list[Filed] = []
    problems = []
    for number, (file, name) in enumerate(staged, 1):
        if file.exists():  # unless a try that was cut off had finished with it
            progress(f"file {number} of {len(staged)}")
            filed = ingest_bytes(vault, name, file.read_bytes(), is_private=is_private)
            sent.append(filed[0])
            problems += [f"{markdown.literal(name)}: {each.problem}" for each in filed if each.problem]
    caption, key = chats.text_of(item).strip(), transcripts.key_for(item.note.get("message") or item.id)
    command, caption = (None, caption) if item.note.get("forward") else _command_in(vault, caption)
    is_asked = not command and is_question(caption) and not item.note.get("forward")
    words = captures.as_forward(vault, caption) if item.note.get("forward") else "" if is_asked else caption
    kept = [each for each in sent if each.source]
    if kept or words:
        note = Note.from_text(
            "", compose({"via": "files"}, "\n\n".join(filter(None, [words, *map(_shown, kept)])) + "\n")
        )
        note = note.with_property("loom", "private") if is_private else note
        title = "Private note" if is_private else words or stem(kept[0].source or "")
        path = save_in_inbox(vault, title, note.data, "Capture", key).path
        if command and not is_private:
            command.run(vault, [path], outbox.reply_to(item), key)
    if is_asked and kept:
        Questions(vault).add(caption, outbox.reply_to(item), id=id_for(key))
    outcome = _report(vault, item, sent, problems)
    for file, _ in staged:
        file.unlink(missing_ok=True)
    return outcome


def _command_in(vault: Vault, caption: str) -> tuple[CaptionCommand | None, str]:
    """Split a caption into the command that it starts with, if any, and the rest."""
    for command in registry.hooked(Hook.CAPTION_COMMAND, vault.settings):
        if found := re.match(rf"{command.name}(?:@\w+)?(?:\s+|$)", caption, re.IGNORECASE):
            return command, caption[found.end() :]
    return None, caption


def _shown(filed: Filed) -> str:
    source = filed.source or ""
    link = f"!{wikilink(source)}" if formats.format_of(source) == formats.IMAGE else wikilink(source)
    return f"{link} ({wikilink(filed.note, 'text')})" if filed.note else link


def _report(vault: Vault, item: Item, sent: list[Filed], problems: list[str]) -> Outcome:
    """Say what was saved. A file that is a copy of a private one goes unnamed."""
    with Gate(vault, Caller.remote_owner()) as gate:
        notes = [filed.note for filed in sent if filed.note and gate.shows(filed.note)]
    named = list(map(wikilink, notes))
    lines = [f"Saved {', '.join(named)}." if named else "Saved." if any(filed.source for filed in sent) else ""]
    lines += problems[:MOST_PROBLEMS_TOLD]
    if len(problems) > MOST_PROBLEMS_TOLD:
        lines.append(f"{len(problems) - MOST_PROBLEMS_TOLD} more had problems.")
    return reported(vault, item, "\n".join(filter(None, lines)) or "Nothing was left to read.", notes)
