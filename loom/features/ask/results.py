"""Word an answer for a person: in full where there is room, and with shorter quotes on a phone."""

from collections.abc import Iterator

from loom.changes.citation import Citation, note_and_heading
from loom.core.result import Result, bold, code, command, dim, markdown, note_link, prose, strong
from loom.features.ask.answer import Answer
from loom.ondevice.catalogue import has_reader
from loom.operation.conversation import ANSWERED, GAP, PASSAGES
from loom.operation.display import pdf_page, place
from loom.operation.request import PAGE, Request
from loom.privacy.gate import Gate
from loom.query.cited import CitedQuery
from loom.vault.links import excerpt
from loom.vault.names import one_line
from loom.vault.private_folders import missing_folder_notice
from loom.vault.vault import Vault
from loom.work import chats
from loom.work.complaints import Complaints

MOST_SHORT_PASSAGES = 3
LONGEST_SHORT_QUOTE = 400


def result_of(request: Request, question: str, answer: Answer) -> Result:
    """Report an answer. A chat or the page that has met a gap also gets the answer once that is closed."""
    is_short = request.most_listed is not None
    if is_short and answer.status == PASSAGES:
        answer = answer._replace(citations=answer.citations[:MOST_SHORT_PASSAGES])
    request.caller.read.update(cited.path for cited in answer.citations)
    request.caller.read.update(answer.sources)
    citations = [_as_json(request, cited) for cited in answer.citations]
    data = {"action": "recalled", **answer.as_json(), "citations": citations}
    if answer.sentence and request.reply_to == PAGE:
        data["sentence"] = list(answer.sentence)
    if answer.complaint and chats.is_conversation(request.reply_to):
        wait_for_gap(request, answer.complaint)
        return Result(data, f"{answer.answer} Loom has noted the gap, and will send the answer once it is closed.")
    if answer.notice:
        request.warn(answer.notice)
    if is_short:
        figures = [f"{query.summary}. {_how_to_open(query)}".strip() for query in answer.queries]
        return Result(data, "\n\n".join([_worded(answer), *map(_short_source, answer.citations), *figures]))
    return Result(data, lambda: "\n\n".join(filter(None, _in_full(request, question, answer))))


def _worded(answer: Answer) -> str:
    if not answer.sentence:
        return prose(answer.answer)
    before, words, after = answer.sentence
    return f"{before}{strong(words)}{after}"


def _as_json(request: Request, cited: Citation) -> dict[str, object]:
    fields = cited._replace(pdf_page=pdf_page(request.vault, cited.path, cited.heading))._asdict()
    if not (fields["pdf_page"] or request.is_tool_call):  # a tool's result always has the same fields
        del fields["pdf_page"]
    return fields


def wait_for_gap(request: Request, complaint: str) -> None:
    from loom.features.ask.questions import Questions

    question = Complaints(request.vault).queue.find(complaint).text
    Questions(request.vault).add(question, request.reply_to, id=request.id_for("asked"), gap=complaint)


def _short_source(cited: Citation) -> str:
    source = markdown(f"“{excerpt(cited.quote, LONGEST_SHORT_QUOTE)}”\n— {note_and_heading(cited)}")
    return f"{source} (written by Loom)" if cited.by_loom else source


def _in_full(request: Request, question: str, answer: Answer) -> Iterator[str]:
    yield f"{bold('Answer')}\n{_worded(answer)}" if answer.status == ANSWERED else bold(answer.answer)
    for number, cited in enumerate(answer.citations, 1):
        yield f"[{number}] {_source(request.vault, cited)}"
    for number, query in enumerate(answer.queries, len(answer.citations) + 1):
        rows = [
            f"    {note_link(row.path)}{dim(f':{row.line}')}  {one_line(row.text, 100)}" for row in query.first_rows
        ]
        more = [f"    {dim(_how_to_open(query))}"] if len(query.rests_on) > len(rows) else []
        yield "\n".join([f"[{number}] {bold(query.summary)}", *rows, *more])
    if (
        answer.status == PASSAGES
        and request.caller.sees_private
        and not (answer.notice or has_reader(request.settings))
    ):
        yield dim("No model read them. `loom models get` fetches one that picks out the answer, on this machine.")
    if (answer.status != ANSWERED or answer.sentence) and not missing_folder_notice(request.vault):
        yield _after_a_gap(request, question, answer) if answer.status == GAP else _how_to_file_a_gap(request)


def _how_to_open(query: CitedQuery) -> str:
    return f"{command('rows', code(query.id))} lists them." if query.rests_on else ""


def _source(vault: Vault, cited: Citation) -> str:
    where = place(vault, cited.path, cited.heading, cited.line)
    if cited.by_loom:
        where += dim(" (written by Loom)")
    lines = [line for line in cited.quote.splitlines() if line.strip()] or [dim("(the note is empty)")]
    return "\n".join([where, *(f"    > {line}" for line in lines)])


def _how_to_file_a_gap(request: Request) -> str:
    if request.settings.read_only:
        return ""
    how = "/gap" if request.conversation else 'loom complain "your question"'
    return dim(f"Not what you needed? File a gap: {how}")


def _after_a_gap(request: Request, question: str, answer: Answer) -> str:
    said = []
    if answer.complaint:
        said.append(f"Gap {answer.complaint} is filed. {command('builder', chat='/build')} works on it.")
    if request.caller.sees_private and _private_notes_match(request, question):
        said.append(f"Private notes were left out, and {command('search')} finds some that match.")
    return " ".join(said)


def _private_notes_match(request: Request, question: str) -> bool:
    with request.notes() as notes:
        for_models = Gate(notes.index)
        return not all(for_models.shows(match.hit.path) for match in notes.search(question, 3))
