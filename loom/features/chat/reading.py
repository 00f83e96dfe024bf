"""The queued jobs that read the files and links of a message."""

import re

from loom.bus.item import Item
from loom.convert import formats
from loom.core.caller import Caller
from loom.features.ask.questions import Questions
from loom.features.capture.intent import is_question
from loom.features.capture.save import save_in_inbox
from loom.features.chat import keeping
from loom.features.chat.received import staged_for
from loom.features.dayplan.jobs import DUMP
from loom.features.ingest.filing import Filed
from loom.features.ingest.ingest import ingest_bytes
from loom.features.wiki.fetching import fetch_all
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
from loom.work.tasks import add_task, reported
from loom.work.worker import Outcome

MOST_PROBLEMS_TOLD = 3
PLAN = re.compile(r"/plan(?:@\w+)?(?:\s+|$)", re.IGNORECASE)


def read_files(vault: Vault, item: Item) -> Outcome:
    """However many files came together, they and their caption are one capture."""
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
    to_plan = PLAN.match(caption) if vault.settings.dayplan and not item.note.get("forward") else None
    caption = caption[to_plan.end() :] if to_plan else caption
    is_asked = not to_plan and is_question(caption) and not item.note.get("forward")
    words = keeping.as_forward(vault, caption) if item.note.get("forward") else "" if is_asked else caption
    kept = [each for each in sent if each.source]
    if kept or words:
        note = Note.from_text(
            "", compose({"via": "files"}, "\n\n".join(filter(None, [words, *map(_shown, kept)])) + "\n")
        )
        note = note.with_property("loom", "private") if is_private else note
        title = "Private note" if is_private else words or stem(kept[0].source or "")
        path = save_in_inbox(vault, title, note.data, "Capture", key).path
        if to_plan and not is_private:
            properties = {"dump": [path], "reply_to": outbox.reply_to(item)}
            add_task(vault, DUMP, "Add a dump to the plan", properties, id=id_for(DUMP, key))
    if is_asked and kept:
        Questions(vault).add(caption, outbox.reply_to(item), id=id_for(key))
    outcome = _report(vault, item, sent, problems)
    for file, _ in staged:
        file.unlink(missing_ok=True)
    return outcome


def read_links(vault: Vault, item: Item) -> Outcome:
    fetched = fetch_all(vault, item.note.get_list("urls"), "", outbox.progress_for(vault, item))
    problems = [filed.problem for filed in fetched.values() if filed.problem]
    return _report(vault, item, list(fetched.values()), problems)


def _shown(filed: Filed) -> str:
    source = filed.source or ""
    is_picture = formats.format_of(source) == formats.IMAGE
    return f"{'!' * is_picture}{wikilink(source)}" + (f" ({wikilink(filed.note, 'text')})" if filed.note else "")


def _report(vault: Vault, item: Item, sent: list[Filed], problems: list[str]) -> Outcome:
    """A file that is a copy of a private one goes unnamed."""
    with Gate(vault, Caller.remote_owner()) as gate:
        notes = [filed.note for filed in sent if filed.note and gate.shows(filed.note)]
    named = list(map(wikilink, notes))
    lines = [f"Saved {', '.join(named)}." if named else "Saved." if any(filed.source for filed in sent) else ""]
    lines += problems[:MOST_PROBLEMS_TOLD]
    lines += [f"{len(problems) - MOST_PROBLEMS_TOLD} more had problems."] * (len(problems) > MOST_PROBLEMS_TOLD)
    return reported(vault, item, "\n".join(filter(None, lines)) or "Nothing was left to read.", notes)
