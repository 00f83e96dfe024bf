"""Show what Loom has written, remember it, and keep it in a note when the owner says so."""

import re
from typing import TYPE_CHECKING, Any

from loom.changes import citation
from loom.changes.citation import Citation
from loom.core.errors import NotFound, UsageError
from loom.core.result import Result, command, dim, note_link, prose
from loom.features.ask import results
from loom.features.ask.answer import DRAFT, Answer
from loom.features.capture.ops import save
from loom.features.capture.save import save_in_inbox
from loom.features.conversation.step import Step
from loom.features.conversation.thread import DRAFTED
from loom.features.hands import ops as hands
from loom.features.hands import targets
from loom.features.hands.writing import Intended, write
from loom.operation.conversation import ANSWERED, GAP, PASSAGES
from loom.operation.request import Request
from loom.privacy.gate import Gate
from loom.vault.authorship import WRITTEN_BY_LOOM, inert
from loom.vault.edit import Edit
from loom.vault.links import wikilink
from loom.vault.names import one_line, stem
from loom.vault.note import Note
from loom.vault.properties import compose

if TYPE_CHECKING:
    from loom.features.conversation.doing import Doing

Written = dict[str, Any]
OUTCOMES = {ANSWERED: "answered", DRAFT: DRAFTED, PASSAGES: "showed passages", GAP: "the notes lack it"}
NUMBERS = re.compile(r"(?:[ \t]*(?<!\[)\[\d\d?(?:, ?\d\d?)*\](?![\](]))+")
MOST_NAMED = 12


def as_stored(answer: Answer, question: str, earlier: Written | None) -> Written | None:
    if answer.status not in (ANSWERED, DRAFT):
        return None
    return {
        "asked": f"{earlier['asked']}\n{question}" if earlier else question,
        "title": answer.title or one_line(question, 60).rstrip("?"),
        "text": answer.in_markdown,
        "citations": [{"path": each.path, "quote": each.quote} for each in answer.citations],
        "queries": [each.sql for each in answer.queries],
        "looked_up": dict(answer.looked_up),
        "drawn_on": list(answer.drawn_on),
        "sources": _sources(answer),
    }


def as_general(question: str, text: str) -> Written | None:
    return as_stored(Answer(DRAFT, text), question, None)


def if_public(notes: Gate, written: Written | None) -> Written | None:
    """Give a stored text only while a model could write it again: a note behind it may have been made private."""
    from loom.changes.evidence import Quote, cite_each

    if not written or not all(map(notes.shows, written["sources"])) or not notes.shows_message(written["text"]):
        return None
    _, faults = cite_each(notes, [Quote(**each) for each in written["citations"]], as_evidence=False)
    return None if faults else written


def result_of(request: Request, question: str, answer: Answer) -> Result:
    if answer.status != DRAFT:
        return results.result_of(request, question, answer)
    sources = _sources(answer)
    request.caller.read.update(sources)
    if answer.notice:
        request.warn(answer.notice)
    named = ", ".join(note_link(path) for path in sources[:MOST_NAMED])
    more = f" and {len(sources) - MOST_NAMED} more" if sources[MOST_NAMED:] else ""
    label = f"Written by Loom, from {named}{more}." if sources else "Written by Loom, and not from your notes."
    text = NUMBERS.sub("", answer.answer)
    data = {"action": "drafted", **answer.as_json(), "answer": text, "title": answer.title, "saved": False}
    return Result(data, f"{prose(text)}\n\n{label} {dim('It is not saved or sent. Say “save that” to keep it.')}")


def keep(doing: "Doing", step: Step) -> Result:
    """Put the last draft or answer into a note, marked as Loom's. With neither, keep the last question."""
    request, last = doing.request, doing.thread.last
    if not doing.written or (last and not step.note and last.did[-1]["outcome"] in (OUTCOMES[GAP], OUTCOMES[PASSAGES])):
        if step.note or not request.conversation:
            raise UsageError("Loom has written nothing that it could keep.")
        return save(request)
    with Gate(request.vault) as notes:
        if not (written := if_public(notes, doing.written)):
            raise NotFound("A note behind that text has changed or turned private since. Ask for it again.")
        text = _with_links(written)
        is_new = step.new and not step.under and not _is_there(request, notes, step.note)
    whole = compose(WRITTEN_BY_LOOM, inert(request.vault.redact(text)))
    if step.note:
        with doing.as_model(written["sources"]):
            if is_new:
                return write(request, lambda notes: _as_new_note(request, notes, step.note, whole))
            return hands.add(request, text, to=step.note, under=step.under, new=step.new)
    kept = save_in_inbox(request.vault, written["title"], whole.encode(), "Keep", request.id_for("keep"), by_model=True)
    request.kept_in.append(kept.path)
    said = f"Saved in {note_link(kept.path)}, marked as Loom's. {dim(command('undo') + ' takes it back.')}"
    return Result({"path": kept.path, "change": kept.change}, said)


def _is_there(request: Request, notes: Gate, name: str) -> bool:
    try:
        return bool(targets.day_meant(request, name) or targets.find_note(notes, name, "to", exactly=True))
    except NotFound:
        return False


def _as_new_note(request: Request, notes: Gate, name: str, text: str) -> Intended:
    path = targets.new_note(request, notes, name).path
    said = f"Saved in {note_link(path)}, marked as Loom's."
    return Intended(Edit(path, None, Note.from_text(path, text).data), f"Keep: {stem(path)}", said)


def _sources(answer: Answer) -> list[str]:
    return list(dict.fromkeys([*(each.path for each in answer.citations), *answer.sources]))


def _with_links(written: Written) -> str:
    """Turn the numbers of citations into links, and add the quotes, by which the text follows its sources."""
    quotes = [Citation(each["path"], "", 0, each["quote"]) for each in written["citations"]]
    linked: list[str] = []

    def links(found: re.Match[str]) -> str:
        numbers = (int(each) for each in re.findall(r"\d+", found[0]))
        paths = list(dict.fromkeys(quotes[number - 1].path for number in numbers if 1 <= number <= len(quotes)))
        if not paths or paths == linked:
            return ""
        linked[:] = paths
        return f" ({', '.join(wikilink(path, stem(path)) for path in paths)})"

    unquoted = [path for path in written["sources"] if all(path != each.path for each in quotes)]
    others = f"sources: {', '.join(map(wikilink, unquoted))}" if unquoted else ""
    parts = [NUMBERS.sub(links, written["text"]), citation.as_markdown(quotes).rstrip(), others]
    return "\n\n".join(filter(None, parts)) + "\n"
