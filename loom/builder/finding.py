"""Two places to look before the owner is asked: attachments that were never read, and the web."""

import time
from contextlib import suppress
from pathlib import Path

from loom.agent.session import Session
from loom.bus.item import Item, moment
from loom.changes.citation import Citation
from loom.connectors import formats
from loom.errors import NotFound, Refused, RunFailed, UsageError
from loom.index.languages import FUNCTION_WORDS, language_of, language_of_text
from loom.index.query import terms_of
from loom.index.terms import analyzer, words_in
from loom.privacy.gate import Gate
from loom.recall.passages import closest_passages
from loom.vault.authorship import SOURCE_HASH, wholly_by_loom
from loom.vault.links import find_mentions
from loom.vault.names import stem
from loom.vault.vault import Vault
from loom.work.complaints import Complaints

MOST_ATTACHMENTS = 20  # for one complaint; the next one goes on with the rest
READING_SECONDS = 60  # no file is begun after this, since other complaints wait
LARGEST_ICON = 128  # pixels
ENOUGH_OF_THE_QUESTION = 0.75


def read_attachments(vault: Vault, item: Item) -> None:
    """Documents in any case. Pictures and recordings are slow and many, so only those that bear on the question."""
    from loom.sources.ingest import extract_attachment, unextracted  # an idle tick has no use for the converters

    with Session(vault, "builder").notes() as notes:
        waiting = unextracted(notes)
        near = _near(notes, item.text) if waiting else set()
    words = words_in(item.text)
    asked = {word for word in words if len(word) > 3} - FUNCTION_WORDS[language_of(words)]
    related = [path for path in waiting if path in near or not asked.isdisjoint(words_in(stem(path)))]
    related = [path for path in related if not _is_icon(vault.root / path)]
    documents = [path for path in waiting if path.lower().endswith(formats.DOCUMENTS)]
    deadline = time.monotonic() + READING_SECONDS
    for path in list(dict.fromkeys([*related, *documents]))[:MOST_ATTACHMENTS]:
        with suppress(NotFound):  # moved while the others were read, or a link to a file elsewhere
            extract_attachment(vault, path)
        if time.monotonic() > deadline:
            break


def passage_from_attachment(vault: Vault, item: Item) -> Citation | None:
    """With no model to judge, it must be recall's first passage, new since the complaint, with most of its words."""
    with Session(vault, "builder").notes() as notes:
        best = next(iter(closest_passages(notes, item.text)), None)
        if not best or not notes.read(best.path).get(SOURCE_HASH):
            return None
        is_new = (vault.root / best.path).stat().st_mtime >= _filed_at(item)
        return best if is_new and _share_of_words(notes, item.text, best) >= ENOUGH_OF_THE_QUESTION else None


def may_research(vault: Vault, item: Item) -> bool:
    """Only the owner's own words may go to the web: a model's could carry anything that it has read."""
    is_owners = not wholly_by_loom(item.note) and not any(find_mentions(item.text))
    return vault.settings.builder_allow_research and is_owners and not item.note.get("researched")


def research_question(vault: Vault, item: Item) -> None:
    from loom.wiki import research
    from loom.wiki.searching import Found, find_sources

    found = Found(item.note.get_list("urls"), [])
    try:
        research.cluster_for(vault, item.text)
        if not found.addresses:
            found = Found(find_sources(vault, item.text, lambda line: None, item.id).addresses, [])
            Complaints(vault).queue.update(item, {"urls": found.addresses or None})
        research.work_up(vault, item.text, found, lambda line: None)
    except (RunFailed, Refused, UsageError):
        return  # the owner is asked instead


def _is_icon(file: Path) -> bool:
    """It would give a raw note with a stray letter in it, or none."""
    if formats.format_of(file.name) != formats.IMAGE:
        return False
    from PIL import Image

    try:
        with Image.open(file) as image:
            return max(image.size) <= LARGEST_ICON
    except (OSError, ValueError, Image.DecompressionBombError):
        return False  # its raw note will say what is wrong with it


def _near(notes: Gate, question: str) -> set[str]:
    return {path for match in notes.search(question, 5) for path in notes.index.links(match.hit.path).resolved}


def _filed_at(item: Item) -> float:
    created = moment(item.note.get("created"))
    return created.timestamp() if created else 0


def _share_of_words(notes: Gate, question: str, cited: Citation) -> float:
    language = language_of_text(notes.read(cited.path).text)
    wanted = set(terms_of(question, [language]))
    found = analyzer(language).terms(f"{stem(cited.path)} {cited.heading} {cited.quote}").split()
    return len(wanted.intersection(found)) / (len(wanted) or 1)
