"""Keep the owner's own words from a chat, each in a note of its own, which is evidence and outlives the transcript."""

import re
import unicodedata
from collections.abc import Sequence

from loom.changes import journal
from loom.changes.citation import Citation
from loom.changes.evidence import LONGEST_QUOTE, LOOK_ALIKES, SHORTEST_QUOTE_BYTES, cite
from loom.changes.record import Change
from loom.core.errors import NotFound, Refused
from loom.core.settings.values import CHAT_SERVICES
from loom.features.capture.intent import is_question
from loom.index.index import Index
from loom.operation.request import PAGE, TERMINAL
from loom.privacy.gate import WITHHELD, Gate
from loom.privacy.judge import SAID_IN
from loom.privacy.origins import as_origins
from loom.vault import markdown
from loom.vault.authorship import MARKED
from loom.vault.edit import Edit
from loom.vault.links import find_mentions
from loom.vault.names import id_for, is_under, one_line
from loom.vault.note import Note
from loom.vault.private_folders import whereabouts
from loom.vault.properties import compose
from loom.vault.sentences import has_closing_mark, sentences
from loom.vault.vault import Vault
from loom.work import transcripts
from loom.work.transcripts import Turn

MOST_SENTENCES = 4
PLAIN_MARKS = str.maketrans({char: alike[0] for alike in LOOK_ALIKES for char in alike})
ASKS = re.compile(
    r"[?？؟¿](?![\w=])|\A(?:/[a-z]|(?:please|(?:can|could) you|(?:tell|show|send|give|remind) me|explain|summari[sz]e"
    r"|(?:what|how) about)\b)",
    re.IGNORECASE,
)
NOT_SAID = re.compile(r"^[ \t]*>.*|^!\[\[.*|^\((?:a file|a private note|.*\.\w{1,5})\)$", re.MULTILINE)
KEEPING_COMMAND = re.compile(r"\A/\w+(?:@\w+)?\s+")


def is_owners_channel(channel: str) -> bool:
    """Tell whether an address or a folder is a door of the owner's. Elsewhere a model may have passed words in."""
    return re.split("[: ]", channel.lower())[0] in (TERMINAL, PAGE, *CHAT_SERVICES)


def owners_channels(vault: Vault) -> list[str]:
    return list(filter(is_owners_channel, transcripts.channels(vault)))


def is_shown(notes: Gate, turn: Turn) -> bool:
    """Tell whether memory may read a turn now. A source that has gone may have been moved to a private folder."""
    vault = notes.vault
    if any(is_under(path, f"{vault.layout['study']}/lessons") for path in turn.sources):
        return False  # an answer in a lesson is an attempt, and may be wrong
    return not turn.is_secluded and notes.shows(turn.path) and notes.shows_message(turn.text, turn.sources, turn.at)


def statements(notes: Gate, turn: Turn) -> list[str]:
    """List the owner's sentences that could be evidence, in order. An empty one stands for each that could not."""
    if turn.speaker != transcripts.OWNER or not is_owners_channel(turn.path.split("/")[-2]):
        return []
    text = KEEPING_COMMAND.sub("", turn.text) if turn.sources else turn.text
    if text.startswith("/"):
        return []
    others = [found.span() for pattern in (NOT_SAID, MARKED) for found in pattern.finditer(text)]
    others += markdown.spans(text, "fence", "comment")
    # The terminal records only what was put as a question, so bare words there are one too.
    was_asked = turn.path.split("/")[-2].lower() == TERMINAL and not turn.sources
    said = sentences(notes.masked(markdown.blanked(text, others)), cautious=True)
    return [each if is_statement(each) and (not was_asked or has_closing_mark(each)) else "" for each in said]


def find_said(notes: Gate, quote: str, turns: Sequence[Turn]) -> tuple[Turn, str]:
    """Find the latest turn in which the owner states a quote, and the whole sentence. Raises `Refused`."""
    wanted = plain(quote)
    for turn in reversed(turns):
        if not wanted or wanted not in plain(turn.text) or not is_shown(notes, turn):
            continue
        said = statements(notes, turn)
        runs = (said[start : start + size] for size in range(1, MOST_SENTENCES + 1) for start in range(len(said)))
        for whole in (" ".join(run) for run in runs if all(run)):
            says_enough = len(wanted.encode()) >= SHORTEST_QUOTE_BYTES or wanted == plain(whole)
            if says_enough and wanted in plain(whole) and len(whole) <= LONGEST_QUOTE:
                return turn, whole
    raise Refused(
        f"The owner does not state {one_line(quote, 60)!r} in these turns. Copy a whole sentence of theirs exactly. "
        "A question, a request, a forward and Loom's own words are not evidence."
    )


def keep_said(vault: Vault, quote: str, turns: Sequence[Turn]) -> Citation:
    """Check a quote and keep its sentence, once. A note that the owner has since changed or deleted stays so."""
    with Gate(vault) as notes:
        turn, sentence = find_said(notes, quote, turns)
        sources = origins(notes, turn)
    id = id_for("said", turn.path, turn.time, sentence)
    path = vault.layout.existing_case(f"{said_folder(vault)}/Said {turn.time[:10]} ~{id}.md")
    properties = {"kind": "said", "created": turn.time.replace(" ", "T"), SAID_IN: as_origins(vault, sources)}
    if not (vault.root / whereabouts(vault, path)).exists():
        edit = Edit(path, None, Note.from_text(path, compose(properties, f"{sentence}\n")).data)
        change = Change("memory", "Keep a sentence of yours", [edit], sources=sources)
        journal.commit(vault, change, f"said {id}")
    with Index(vault) as index:
        try:
            return cite(Gate(index), path, sentence, as_evidence=True)
        except NotFound:
            raise Refused("The owner has removed the note that kept those words. Leave this out.") from None


def origins(notes: Gate, *turns: Turn) -> list[str]:
    """List the transcripts of some turns, the notes that their authors had seen, and those that they name."""
    named = (notes.index.resolve(link.target) for turn in turns for link in find_mentions(turn.text))
    return list(dict.fromkeys([*(path for turn in turns for path in (turn.path, *turn.sources)), *filter(None, named)]))


def said_folder(vault: Vault) -> str:
    return f"{vault.layout['memory']}/said"


def plain(text: str) -> str:
    """Put a text in the form in which quotes are compared."""
    return " ".join(unicodedata.normalize("NFC", text).translate(PLAIN_MARKS).split())


def is_statement(sentence: str) -> bool:
    return not (WITHHELD in sentence or ASKS.search(sentence) or is_question(sentence))
