"""`loom checkpoint`, and `/checkpoint` in the REPL."""

from collections.abc import Sequence

from loom.agent.session import Session
from loom.changes.citation import Citation
from loom.cli.asking import spinner
from loom.cli.call import Call
from loom.cli.terminal import note_link
from loom.core.caller import Caller
from loom.core.result import bold
from loom.features.ask.history import turns_on
from loom.features.wiki import checkpoints
from loom.operation.conversation import ANSWERED, Exchange
from loom.operation.request import TERMINAL


def checkpoint(call: Call) -> None:
    call.add("title", nargs="*", help="for the new one, or words from the title of the one to resume")
    call.add("--resume", action="store_true", help="show one instead; in the REPL, also go on from it")
    args = call.parse()
    if args.resume:
        resume(call, " ".join(args.title))
    else:
        save(call, turns_on(call.vault, TERMINAL), " ".join(args.title))


def save(call: Call, turns: Sequence[Exchange], title: str) -> None:
    session = Session(call.vault, "checkpoint")
    with spinner(call) as progress:
        session.progress = progress or session.progress
        path, notice = checkpoints.checkpoint(session, turns, title)
    if notice:
        call.warn(notice)
    call.report({"path": path}, f"Saved in {note_link(call.vault, path)}")


def resume(call: Call, name: str) -> Exchange:
    """Returns it as a turn that the next question can follow on from."""
    session = Session(call.vault, "checkpoint", caller=Caller.terminal())
    found = checkpoints.resume_checkpoint.call(session, {"name": name})
    call.report(found, f"{bold(note_link(call.vault, found['path']))}\n{found['text']}")
    return Exchange("Where did we stop?", found["text"], ANSWERED, [Citation(found["path"], "", 1, "")])
