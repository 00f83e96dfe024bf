"""`loom retrieve`, and how an answer is shown."""

import shlex
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from loom.agent import budget
from loom.changes.citation import Citation
from loom.cli.call import Call
from loom.core.result import bold, dim
from loom.features.ask import retrieve as recall
from loom.features.ask.answer import Answer
from loom.index.index import Index
from loom.operation.conversation import ANSWERED, GAP
from loom.operation.display import pdf_page, place, printable
from loom.operation.request import Progress
from loom.privacy.gate import Gate
from loom.vault.names import one_line
from loom.vault.private_folders import missing_folder_notice
from loom.vault.vault import Vault


def retrieve(call: Call) -> None:
    call.add("question", nargs="*", help="with none, what is piped in")
    call.add("--queue", action="store_true", help="leave it to the retrieve worker, which also waits out a gap")
    question = call.text(call.parse().question)
    if not call.args.queue:
        return ask(call, question)
    from loom.features.ask.questions import Questions

    item = Questions(call.vault).add(question, "terminal")
    return call.report({"id": item.id, "path": item.path}, f"Queued as {item.id}. `loom status` shows the answer.")


def ask(call: Call, question: str, *, is_guess: bool = False) -> None:
    """With `is_guess` the text may have been a thought, so the output says how to save it."""
    question = question.strip()
    with spinner(call) as progress:
        answer = recall.retrieve(call.vault, question, progress=progress)
    if answer.notice:
        call.warn(answer.notice)
    parts = [headline(answer), sources(call.vault, answer)]
    if not call.as_json:
        parts.append(next_step(call.vault, question, answer, 'loom complain "your question"', "loom builder"))
    citations = [_as_json(call.vault, cited) for cited in answer.citations]
    result = {"action": "recalled", **answer.as_json(), "citations": citations}
    if is_guess:
        vault = ["--vault", call.args.vault] if call.args.vault else []
        how_to_save = shlex.join(["loom", *vault, "capture", "--asked", answer.id])
        result |= {"saved": False, "save_with": how_to_save}
        parts.append(not_saved(how_to_save))
    call.report(result, "\n\n".join(filter(None, parts)))


def not_saved(how_to_save: str) -> str:
    return dim(f"Taken as a question, so nothing was saved. To keep it as a thought: {how_to_save}")


def _as_json(vault: Vault, cited: Citation) -> dict[str, object]:
    fields = cited._replace(pdf_page=pdf_page(vault, cited.path, cited.heading))._asdict()
    return {name: value for name, value in fields.items() if value or name != "pdf_page"}


@contextmanager
def spinner(call: Call) -> Iterator[Progress | None]:
    if not budget.has_model(call.vault) or not sys.stderr.isatty():
        call.busy("Searching your notes")
        try:
            yield None
        finally:
            call.idle()
        return
    from rich.console import Console
    from rich.text import Text

    with Console(stderr=True).status("Searching your notes") as status:
        yield lambda line: status.update(Text(printable(one_line(call.redact(line), 70), sys.stderr)))


def headline(answer: Answer) -> str:
    return f"{bold('Answer')}\n{answer.answer}" if answer.status == ANSWERED else bold(answer.answer)


def sources(vault: Vault, answer: Answer) -> str:
    entries = []
    for number, cited in enumerate(answer.citations, 1):
        where = place(vault, cited.path, cited.heading, cited.line) + (
            dim(" (written by Loom)") if cited.by_loom else ""
        )
        lines = [line for line in cited.quote.splitlines() if line.strip()] or [dim("(the note is empty)")]
        entries.append("\n".join([f"[{number}] {where}", *(f"    > {line}" for line in lines)]))
    return "\n\n".join(entries)


def next_step(vault: Vault, question: str, answer: Answer, how_to_file: str, how_to_build: str) -> str:
    if answer.status == ANSWERED or missing_folder_notice(vault):
        return ""
    if answer.status != GAP:
        return "" if vault.settings.read_only else dim(f"Not what you needed? File a gap: {how_to_file}")
    with Index(vault) as index:
        has_private = not all(Gate(index).shows(match.hit.path) for match in index.search(question, 3, private=True))
    filed = f"Gap {answer.complaint} is filed. `{how_to_build}` works on it." if answer.complaint else ""
    private = "Private notes were left out, and `loom search` finds some that match." if has_private else ""
    return f"{filed} {private}".strip()
