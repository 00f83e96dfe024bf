"""Try the remedies for one complaint, cheapest first: the notes, unread attachments, the web, and then the owner."""

import json
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from loom.agent import budget
from loom.agent.failures import Inconclusive
from loom.agent.session import Session
from loom.agent.skill import shipped_skill
from loom.bus.item import Item, moment
from loom.changes import journal
from loom.changes.citation import Citation
from loom.changes.record import Change
from loom.convert import formats
from loom.core.errors import NotFound, Refused, RunFailed, UsageError
from loom.features.ask.answer import Answer
from loom.features.ask.passages import closest_passages
from loom.features.builder import BuilderSettings, proof, remedies, replies, rounds
from loom.features.builder.remedies import Repair, closed
from loom.features.builder.replies import Replies, ask
from loom.index.index import Index
from loom.index.query import MAX_QUERY_LENGTH, terms_of
from loom.index.terms import FRAMING_WORDS, analyzer, language_of_text
from loom.privacy.gate import Gate
from loom.vault.authorship import SOURCE_HASH, wholly_by_loom
from loom.vault.links import find_mentions
from loom.vault.names import stem
from loom.vault.note import note_at
from loom.vault.private_folders import require_private_folders
from loom.vault.vault import Vault
from loom.work.complaints import WAITING, Complaints, fingerprint_of, kind_of
from loom.work.worker import Chore, Duty, Outcome

NOT_ON_THE_WEB = "Neither your notes nor the web had this."
MOST_ATTACHMENTS = 5  # raw notes for one complaint
READING_SECONDS = 60  # no file is begun after this, since other complaints wait. The next one goes on with the rest
LARGEST_ICON = 128  # pixels
PASSAGE_TERMS = 120  # words that lie further apart in a file are not about one thing
MOST_TERMS_NEEDED = 4


def steps(vault: Vault) -> list[Duty | Chore]:
    builder = Builder(vault)
    return [builder.replies.collect, builder.duty]


class Builder:
    def __init__(self, vault: Vault) -> None:
        self.vault = vault
        self.complaints = Complaints(vault)
        self.replies = Replies(self.complaints)
        self.duty = Duty(self.complaints.queue, self.handle, self.needs_model, settle=self.replies.settle_copies)

    def needs_model(self, item: Item) -> bool:
        if replies.is_skipped(item) or rounds.stage_of(item) in (rounds.CONFIRMED, rounds.DECLINED):
            return False
        has_reply = rounds.stage_of(item) == rounds.REPLY or bool(replies.typed_reply(item))
        # With an MCP host as the provider, new complaints stay in todo/ for it to claim.
        waits = kind_of(item) == "dislike" or (self.vault.settings.provider == "hermes" and not has_reply)
        return (waits or budget.has_model(self.vault)) and not self.complaints.is_private(item)

    def handle(self, item: Item) -> Outcome:
        require_private_folders(self.vault)
        if len(item.text) > MAX_QUERY_LENGTH:
            raise UsageError(f"A complaint can have {MAX_QUERY_LENGTH:,} characters at most. Shorten it.")
        item = self.replies.store_typed(item)
        if replies.is_skipped(item):
            return closed("skipped", "You skipped this question.")
        if rounds.stage_of(item) == rounds.CONFIRMED:
            return remedies.close_by_confirmation(self.vault, item)
        if rounds.stage_of(item) == rounds.DECLINED:
            return ask(item, item.text, "That passage is not the answer, so the question comes to you.")
        if not item.sections and (twin := self.complaints.twin_of(fingerprint_of(item), (WAITING,))):
            self.complaints.repeat(twin, key=item.id)
            return closed("repeat", f"Complaint {twin.id} asks the same, and its count was raised.")
        with_model = self.needs_model(item)
        if kind_of(item) == "dislike":
            if with_model:
                return self._diagnose(item)
            raise Refused(
                "This is about a note that is private, or rests on one that has gone, so no model may read it. "
                "Edit the note by hand."
            )
        if rounds.stage_of(item) == rounds.REPLY:
            return remedies.close_by_reply(self.vault, item, with_model=with_model)
        if not self.complaints.is_private(item):
            _read_attachments(self.vault, item)
        if not with_model:
            if not self.complaints.is_private(item) and (answer := _answer_from_attachment(self.vault, item)):
                return remedies.proved(self.vault, item, answer, "An attachment had this, and had never been read.")
            if passage := _passage_from_attachment(self.vault, item):
                return replies.offer(item, passage)
            return ask(item, item.text, "No model looked for a repair, so the question comes straight to you.")
        if answer := proof.fresh_answer(self.vault, item):
            made = journal.made_for(self.vault, remedies.repair_key(item))  # just before a crash
            return remedies.proved(
                self.vault, item, answer, made.summary if made else "The notes have this by now.", made
            )
        outcome = self._diagnose(item) if not item.note.get("urls") else ask(item, item.text, NOT_ON_THE_WEB)
        if outcome.state != WAITING or not _may_research(self.vault, item):
            return outcome
        _research_question(self.vault, item)
        if answer := proof.fresh_answer(self.vault, item):
            return remedies.proved(self.vault, item, answer, "The notes lacked this, and research found a source.")
        return outcome._replace(properties={**outcome.properties, "researched": True, "urls": None})

    def _diagnose(self, item: Item) -> Outcome:
        from loom.agent import runner
        from loom.features.builder import tools

        session = Session(self.vault, "builder", subject=item.id)
        with session.notes() as notes:
            prompt = json.dumps(tools.brief_of(notes, item), ensure_ascii=False)
        model = BuilderSettings.of(self.vault.settings).builder_model
        with suppress(Inconclusive):
            runner.run(session, shipped_skill("builder"), tools.FOR_BUILDING, prompt, model)
        result = session.outcome
        if isinstance(result, Outcome):
            return result
        if isinstance(result, Change):
            return remedies.propose(self.vault, item, result)
        if isinstance(result, Repair):
            try:
                return remedies.commit_repair(self.vault, item, result)
            except Refused as refusal:
                return ask(item, item.text, f"A repair was tried and not kept. {refusal}")
        if kind_of(item) == "dislike":
            return ask(item, "What should the note say instead?", "The model found no rewrite to propose.")
        return ask(item, item.text, "The model found no repair that rests on evidence in your notes.")


def _read_attachments(vault: Vault, item: Item) -> None:
    """Make a raw note of each unread attachment that bears on the question, and store nothing of the others."""
    from loom.features.ingest import previews  # an idle tick has no use for the converters
    from loom.features.ingest.sources import extract_attachment, unextracted

    with Session(vault, "builder").notes() as notes:
        waiting = unextracted(notes)
        labels = _labels(notes, item.text, waiting)
    previews.forget_previews_except(vault, waiting)
    deadline, is_late, scores = time.monotonic() + READING_SECONDS, False, {}
    for path in _worth_a_look(vault, item.text, labels):
        with suppress(OSError):  # moved while the others were read
            seen = previews.cached_preview(vault, path)
            if not seen and not is_late:
                seen = previews.preview(vault, path)
                is_late = time.monotonic() > deadline
            if seen and not seen.has_credentials:
                scores[path] = _bearing(item.text, labels[path], seen.terms.split(), seen.language)
    bearing = sorted(filter(scores.get, scores), key=lambda path: -scores[path])
    if not bearing:
        return
    with Session(vault, "builder").notes() as notes:
        taken_back = previews.taken_back(notes.index)
    read = 0
    for path in bearing:
        with suppress(NotFound, FileNotFoundError):  # moved, or a link to a file elsewhere
            if previews.hash_of(vault, path) not in taken_back and not previews.has_credentials(vault, path):
                extract_attachment(vault, path)
                read += 1
        if read == MOST_ATTACHMENTS:
            return


def _answer_from_attachment(vault: Vault, item: Item) -> Answer | None:
    """What the reader finds in any other note may be the very answer that the owner has complained of."""
    with Index(vault) as index:
        recent = set(index.having(SOURCE_HASH)).intersection(index.changed_since(_filed_at(item)))
    answer = proof.read_answer(vault, item) if recent else None  # it takes a second to load the models
    return answer if answer and _is_newly_read(vault, answer.citations[0].path, item) else None


def _passage_from_attachment(vault: Vault, item: Item) -> Citation | None:
    """Give the closest passage, if it is from a file that was read since the complaint and bears on the question."""
    with Session(vault, "builder").notes() as notes:
        best = next(iter(closest_passages(notes, item.text)), None)
        if not best or not _is_newly_read(vault, best.path, item):
            return None
        note = notes.read(best.path)
    language = language_of_text(note.text)
    terms = analyzer(language).terms(f"{best.heading} {best.quote}").split()
    return best if _bearing(item.text, stem(best.path), terms, language) else None


def _is_icon(file: Path) -> bool:
    """Whether a file is a tiny picture, whose raw note would hold a stray letter at most."""
    if formats.format_of(file.name) != formats.IMAGE:
        return False
    from PIL import Image

    try:
        with Image.open(file) as image:
            return max(image.size) <= LARGEST_ICON
    except (OSError, ValueError, Image.DecompressionBombError):
        return False  # its raw note will say what is wrong with it


def _labels(notes: Gate, question: str, paths: Sequence[str]) -> dict[str, str]:
    """Label each file with its name, and with those of the notes on the subject that link to it."""
    labels = {path: stem(path) for path in paths}
    for match in notes.search(question, 5) if paths else ():
        for path in labels.keys() & notes.index.links(match.hit.path).resolved:
            labels[path] += f" {stem(match.hit.path)}"
    return labels


def _worth_a_look(vault: Vault, question: str, labels: Mapping[str, str]) -> list[str]:
    """Choose every document, and the pictures and recordings that a name or link suggests, since those are slow."""
    language = language_of_text(question)
    asked, terms = _subject_of(question, language), analyzer(language).terms
    likely = [path for path, label in labels.items() if label != stem(path) or asked & set(terms(label).split())]
    documents = [path for path in labels if path.lower().endswith(formats.DOCUMENTS)]
    return [path for path in dict.fromkeys([*likely, *documents]) if not _is_icon(vault.root / path)]


def _subject_of(question: str, language: str) -> set[str]:
    return set(terms_of(question, [language])) - set(analyzer(language).terms(" ".join(FRAMING_WORDS)).split())


def _bearing(question: str, label: str, terms: Sequence[str], language: str) -> int:
    """Count the question's terms that the label and one passage have together. Half or fewer count as 0."""
    asked = _subject_of(question, language)
    named = asked.intersection(analyzer(language).terms(label).split())
    passages = (terms[at : at + PASSAGE_TERMS] for at in range(0, len(terms), PASSAGE_TERMS // 2))
    most = max((len(named | asked.intersection(passage)) for passage in passages), default=0)
    return most if 2 * most > len(asked) or most >= MOST_TERMS_NEEDED else 0


def _is_newly_read(vault: Vault, path: str, item: Item) -> bool:
    """Tell whether a note is the text of a file, made since the complaint was filed."""
    note = note_at(vault.root, path)
    return bool(note and note.get(SOURCE_HASH)) and (vault.root / path).stat().st_mtime >= _filed_at(item)


def _filed_at(item: Item) -> float:
    created = moment(item.note.get("created"))
    return created.timestamp() if created else 0


def _may_research(vault: Vault, item: Item) -> bool:
    """Whether the question may go to the web. A model's words may not, since they could carry what it has read."""
    is_owners = not wholly_by_loom(item.note) and not any(find_mentions(item.text))
    is_allowed = BuilderSettings.of(vault.settings).builder_allow_research
    return is_allowed and is_owners and not item.note.get("researched")


def _research_question(vault: Vault, item: Item) -> None:
    from loom.features.wiki import research
    from loom.features.wiki.web_search import FoundSources, find_sources

    found = FoundSources(item.note.get_list("urls"), [])
    try:
        research.cluster_for(vault, item.text)
        if not found.addresses:
            found = FoundSources(find_sources(vault, item.text, lambda line: None, item.id).addresses, [])
            Complaints(vault).queue.update(item, {"urls": found.addresses or None})
        research.work_up(vault, item.text, found, lambda line: None)
    except (RunFailed, Refused, UsageError):
        return  # the owner is asked instead
