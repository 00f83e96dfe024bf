"""`loom capture`."""

from loom.cli.call import Call
from loom.cli.terminal import note_link
from loom.core.errors import UsageError
from loom.core.result import dim
from loom.features.capture import save as saving
from loom.features.capture.rescue import keeping


def capture(call: Call) -> None:
    call.add("text", nargs="*", help="with none, what is piped in")
    call.add("--asked", metavar="ID", help="save the text that Loom took for this question")
    args = call.parse()
    if args.asked is None:
        save(call, call.text(args.text))
    elif args.text:
        raise UsageError("Give either a text or --asked ID, and not both.")
    else:
        save_asked(call, args.asked)


def save(call: Call, text: str) -> None:
    with keeping(text, read_only=call.args.read_only):
        vault = call.vault
    _report(call, saving.capture(vault, text))


def save_asked(call: Call, id: str) -> None:
    from loom.features.builder.mistaken import keep_asked

    kept = keep_asked(call.vault, [id])
    _report(call, kept.captured, f"Gap {kept.withdrawn} is withdrawn." if kept.withdrawn else "")


def _report(call: Call, captured: saving.Captured, remark: str = "") -> None:
    remarks = [remark, "A title and links are queued." if captured.queued else ""]
    shown = f"Captured in {note_link(call.vault, captured.path)}"
    if any(remarks):
        shown += "." + dim(f" {' '.join(filter(None, remarks))}")
    call.report({"action": "captured", **captured._asdict()}, shown)
