"""`loom send`."""

from loom.cli.call import Call
from loom.core.caller import Caller
from loom.features.loop.sending import propose_send
from loom.features.memory.entities.queries import Entities
from loom.index.index import Index
from loom.privacy.gate import Gate
from loom.work.payloads import payload_in
from loom.work.proposals import shown_in


def send(call: Call) -> None:
    call.add("to", help="a name, or an address such as ann@example.org, slack:U012AB3CD or owner/repo#12")
    call.add("text", nargs="*", help="the message, unless it is piped in")
    call.add("--via", metavar="PLATFORM", default="", help="the platform to send through")
    call.add("--subject", default="", help="for mail; if not given, the start of the text")
    args = call.parse()
    text = call.text(args.text)
    with Index(call.vault) as index:
        item = propose_send(Entities(Gate(index, Caller.terminal())), args.to, text, via=args.via, subject=args.subject)
    call.report(
        {"id": item.id, "path": item.path, "payload": payload_in(item.note).values},
        f"{shown_in(item)}\n\nNothing is sent yet. `loom approve {item.id}` sends it.",
    )
