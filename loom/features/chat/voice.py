"""Transcribe a voice note in its turn, and treat it like typed words. Its sound stays with the transcript."""

from loom.convert import formats
from loom.convert.formats import without_times
from loom.features.chat.received import Received, staged_for
from loom.vault import files, markdown
from loom.vault.links import wikilink
from loom.vault.names import one_line
from loom.work import chats, transcripts

MOST_BYTES = 1_000_000  # some minutes. A longer one would hold up the chat, so it is read as a file


def listen_to(message: Received) -> str:
    """Transcribe a voice note into the message's text, and return a line that says what was heard.

    One with no words stays a file.
    """
    staged = staged_for(message.vault, message.item)
    if not message.item.note.get("voice") or len(staged) != 1 or message.is_forward or message.text.strip():
        return ""
    heard = message.settled("heard", lambda: _words_in(message))
    if heard:
        message.text, message.is_spoken = heard, True
    return f"Heard: “{markdown.literal(one_line(heard, 300))}”" if heard else ""


def embed(message: Received) -> str:
    return f"!{wikilink(_place(message))}"


def put_away(message: Received) -> None:
    """Keep the sound with the transcript. Attachments are searched, so there a question would answer itself."""
    if chats.incoming(message.vault).current(message.item).note.get("heard"):
        file = staged_for(message.vault, message.item)[0].file
        if file.exists():
            files.move(file, files.free_name(message.vault.root / _place(message)))


def _words_in(message: Received) -> str:
    from loom.convert.readers import convert

    file, name = staged_for(message.vault, message.item)[0]
    if file.stat().st_size > MOST_BYTES:
        return ""
    found = convert(message.vault.settings, name, file.read_bytes(), may_send=False)
    return "" if found.problem else without_times(found.text)


def _place(message: Received) -> str:
    name = staged_for(message.vault, message.item)[0].name
    return f"{transcripts.folder_of(message.vault, message.chat)}/voice/{message.id}{formats.suffix_of(name)}"
