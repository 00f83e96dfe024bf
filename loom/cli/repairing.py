"""`loom complain`, `loom answer` and `loom check`."""

from loom.cli.call import Call
from loom.cli.terminal import note_link
from loom.core.errors import UsageError
from loom.core.result import bold, dim
from loom.core.wording import plural
from loom.features.builder import proof
from loom.features.builder.replies import Replies, question_in
from loom.features.capture.rescue import keeping
from loom.index.index import Index
from loom.vault.names import one_line
from loom.work.complaints import KINDS, WAITING, Complaints


def complain(call: Call) -> None:
    call.add("text", nargs="*", help="the question that went unanswered, or what is wrong")
    call.add("--kind", type=str.lower, choices=KINDS, default="gap")
    call.add("--target", metavar="NOTE", default="", help="the note that it is about")
    args = call.parse()
    file_complaint(call, call.text(args.text), args.kind, args.target)


def file_complaint(call: Call, text: str, kind: str = "gap", target: str = "") -> None:
    with keeping(text, read_only=call.args.read_only):
        item = Complaints(call.vault).file_for_owner(text, kind, target)
    count = item.number("count", 1)
    what = f"Filed {kind} {item.id}" if count == 1 else f"{item.id} is open already, and now counts {count}"
    call.report({"id": item.id, "path": item.path, "count": count}, f"{what}: {note_link(call.vault, item.path)}")


def answer(call: Call) -> None:
    call.add("id", nargs="?", help="with none, list the questions that wait for you")
    call.add("text", nargs="*", help="your reply; with none, what is piped in")
    call.add("--skip", action="store_true", help="close the question with no reply")
    args = call.parse()
    if args.skip and (args.text or not args.id):
        raise UsageError("Skip one question at a time, with no reply: loom answer ID --skip")
    if args.id and len(args.id.split()) > 1:
        raise UsageError('The id comes first: loom answer ID "your words". `loom answer` lists the questions.')
    if args.id:
        reply(call, args.id, None if args.skip else call.text(args.text))
    else:
        list_questions(call)


def reply(call: Call, id: str, text: str | None) -> None:
    with keeping(text or "", read_only=call.args.read_only):
        item, path = Replies(Complaints(call.vault)).answer(id, text)
    stored = f"Your reply is in {note_link(call.vault, path or item.path)}." if text else "Skipped."
    call.report({"id": item.id, "path": path}, f"{stored} The builder closes {item.id} on its next run.")


def list_questions(call: Call) -> None:
    waiting = Complaints(call.vault).queue.items(WAITING)
    lines = [f"{bold(note_link(call.vault, item.path, label=item.id))}  {question_in(item)}" for item in waiting]
    call.report(
        {"questions": [{"id": item.id, "question": question_in(item), "path": item.path} for item in waiting]},
        "\n".join([*lines, dim('Reply with: loom answer ID "your words"')]) if lines else "No question waits for you.",
    )


def check(call: Call) -> int:
    call.parse()
    repaired = proof.repaired_questions(call.vault)
    with Index(call.vault) as index:
        failing = [each for each in repaired if not each.holds_in(index)]
    found = f"{len(repaired) - len(failing)} of {plural(len(repaired), 'repaired question')} still found."
    lines = [found if repaired else "No question has been repaired yet."]
    lines += [
        f"{bold(each.id)}  {one_line(each.question)}: no longer finds {', '.join(each.notes)}" for each in failing
    ]
    call.report({"checked": len(repaired), "failing": [each._asdict() for each in failing]}, "\n".join(lines))
    return 1 if failing else 0
