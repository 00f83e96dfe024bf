"""Save where a discussion stands, so that it can be taken up again. All of it is a model's words, never evidence."""

import json
from collections.abc import Sequence
from typing import Annotated

from pydantic import Field

from loom.agent import budget
from loom.agent.session import Session
from loom.agent.skill import shipped_skill
from loom.agent.tool import Arguments, Result, tool
from loom.changes import journal
from loom.changes.evidence import Quote, cite_all
from loom.changes.record import Change
from loom.core.errors import ModelUnavailable, NotFound, RunFailed, UsageError
from loom.features.ask.tools import FOR_READING
from loom.features.ingest.places import cluster_folder
from loom.features.wiki.clusters import CHECKPOINTS, Cluster
from loom.features.wiki.pages import LONGEST_NAME, SOURCES, Pages
from loom.index import selection
from loom.operation.conversation import ANSWERED, Exchange
from loom.operation.request import TERMINAL
from loom.privacy.gate import Gate
from loom.privacy.judge import SAID_IN
from loom.vault.authorship import CHECKPOINT
from loom.vault.links import wikilink
from loom.vault.names import fold, is_under, one_line, safe_name, stem
from loom.vault.vault import Vault
from loom.work import transcripts

MOST_TURNS = 40
STAMP_LENGTH = len("2026-01-31 0900")
Lines = Annotated[tuple[Annotated[str, Field(pattern=r"\S", max_length=1000)], ...], Field(max_length=MOST_TURNS)]


class Lesson(Arguments):
    concept: str = Field(
        pattern=r"\w", max_length=LONGEST_NAME, description="The title of the note that it belongs in."
    )
    text: str = Field(pattern=r"\S", max_length=1500)
    evidence: list[Quote] = Field([], max_length=6, description="With none, it is labelled as having no source.")


@tool()
def save_checkpoint(
    session: Session,
    title: Annotated[str, Field(pattern=r"\w", max_length=LONGEST_NAME)],
    state: Annotated[str, Field(pattern=r"\S", max_length=20_000, description="Where the discussion stands.")],
    restart: Annotated[str, Field(pattern=r"\S", max_length=4000, description="A prompt to start again from.")],
    open_threads: Lines = (),
    decisions: Lines = (),
    notes_used: Annotated[tuple[str, ...], Field(max_length=100, description="Paths of the notes drawn on.")] = (),
    knowledge: Annotated[tuple[Lesson, ...], Field(max_length=10, description="What is worth keeping for good.")] = (),
    cluster: Annotated[str, Field(description="The wiki cluster that the knowledge goes to.")] = "",
) -> Result:
    """Save a discussion as a note to come back to, and lift what was learnt into the wiki."""
    vault = session.vault
    with vault.lock("wiki"), session.notes() as notes:
        pages = Pages(notes, Cluster(cluster_folder(vault, cluster)))
        name = f"{vault.now():%Y-%m-%d %H%M} {safe_name(title, LONGEST_NAME)}"
        # Through these it turns private when a note that it draws on does, or the transcript of the discussion.
        read = [*map(notes.find, notes_used), *session.versions, *sorted(session.caller.read)]
        said_in = [each for each in read if is_under(each, vault.layout["chats"])]
        used = [each for each in dict.fromkeys(read) if each not in said_in]
        properties = {"kind": CHECKPOINT, "date": vault.now().date(), SAID_IN: said_in or None}
        path = pages.create(f"{_folder(vault)}/{name}.md", properties)
        pages.add(path, "State", [pages.plain(state)])
        for heading, lines in (("Open threads", open_threads), ("Decisions", decisions)):
            pages.add(path, heading, [f"- {one_line(pages.plain(line), 1000)}" for line in lines])
        pages.add(path, "Restart from", [f"*Prompt:* {pages.plain(restart)}"])
        lifted = [_lift(notes, pages, lesson, path) for lesson in knowledge]
        pages.add_links(path, "Lifted into the wiki", [each for each in lifted if not pages.is_withheld(each)])
        pages.add_links(path, SOURCES, used)
        change = Change(session.actor, f"Checkpoint: {title}", pages.edits, evidence=pages.evidence, sources=read)
        record = journal.commit(vault, change)
    session.outcome = record.paths[0]
    with session.notes() as notes:
        return {"path": path, "change": record.id, "paths": list(filter(notes.shows, record.paths))}


@tool(read_only=True)
def resume_checkpoint(
    session: Session, name: Annotated[str, Field(description="Words from its title. Empty: the latest.")] = ""
) -> Result:
    """Reload a checkpoint: the state of a discussion, its open threads and decisions, and a prompt to restart from."""
    with session.notes() as notes:
        notes.require_open()
        saved = [path for path in notes.index.select(_folder(session.vault), selection.SEARCHED) if notes.shows(path)]
        # A name gives the time to the minute only.
        saved.sort(key=lambda path: (stem(path)[:STAMP_LENGTH], (session.vault.root / path).stat().st_mtime_ns))
        words = fold(stem(name) if name in saved else name).split()
        matching = [path for path in saved if all(word in fold(stem(path)) for word in words)]
        if not matching:
            there = f"The latest are: {'; '.join(map(stem, saved[:-6:-1]))}." if saved else "Save one first."
            raise NotFound(f"There is no checkpoint{f' {name!r}' if name else ''}. {there}")
        note = notes.read(matching[-1])
        text = notes.masked(note.text, note.path, note.front.body_start).strip()
    return {"path": note.path, "text": text, "earlier": matching[-2:-7:-1]}


def checkpoint(session: Session, turns: Sequence[Exchange], title: str = "") -> tuple[str, str | None]:
    """Save a conversation with Loom. Returns the note's path, and why no model summed it up if one should have."""
    from loom.features.ask.history import shown_turns

    session.vault.require_home()
    with session.notes() as notes:
        notes.require_open()
        shown = shown_turns(notes, turns[-MOST_TURNS:])
    if not shown:
        raise UsageError("There is no discussion to save yet. Ask something first.")
    session.versions |= {path: "" for turn in shown for path in turn["notes"]}
    asked = {turn["question"] for turn in shown}
    session.caller.read.update(said.path for said in transcripts.said(session.vault, TERMINAL) if said.text in asked)
    notice = None
    if budget.has_model(session.vault):
        from loom.agent import runner

        try:
            prompt = json.dumps({"title": title, "discussion": shown}, ensure_ascii=False)
            runner.run(session, shipped_skill("checkpoint"), [*FOR_READING, save_checkpoint, resume_checkpoint], prompt)
        except (ModelUnavailable, RunFailed) as error:
            notice = f"{error} The discussion is saved as it was."
    if not isinstance(session.outcome, str):
        save_checkpoint.call(session, _as_it_was(shown, title))
    return str(session.outcome), notice


def _as_it_was(shown: Sequence[Result], title: str) -> Result:
    last = one_line(shown[-1]["question"], 1000)
    exchanges = (f"**{one_line(turn['question'], 200)}** {one_line(turn['answer'], 250)}" for turn in shown)
    return {
        "title": safe_name(title or shown[0]["question"]),
        "state": "\n\n".join(exchanges),
        "open_threads": [one_line(turn["question"], 1000) for turn in shown if turn["status"] != ANSWERED],
        "restart": f"Go on from my last question: {last}",
    }


def _lift(notes: Gate, pages: Pages, lesson: Lesson, checkpoint: str) -> str:
    path = pages.concept(lesson.concept)
    if lesson.evidence:
        block = pages.sourced(lesson.text, cite_all(notes, lesson.evidence, as_evidence=True), lesson.concept)
    else:
        block = f"{pages.plain(lesson.text)} *(From a discussion. No source confirms it.)*"
    if pages.is_withheld(path):  # so that the checkpoint has it meanwhile
        pages.add(checkpoint, "Learnt", [block])
    if pages.may_add_to(path):
        pages.add(path, "From discussions", [block])
        pages.add_links(path, SOURCES, [checkpoint])
        # One of another cluster is in that one's hub.
        if is_under(path, pages.cluster.folder) and not pages.is_withheld(path):
            pages.add_links(pages.cluster.hub, "Concepts", [path])
    else:
        pages.add(checkpoint, "On your notes", [f"**{wikilink(path)}**", block])
    return path


def _folder(vault: Vault) -> str:
    return vault.layout.existing_case(f"{vault.layout['wiki']}/{CHECKPOINTS}")
