"""`loom why`."""

from loom.cli.call import Call
from loom.cli.terminal import note_link
from loom.core.caller import Caller
from loom.core.result import bold, dim
from loom.features.garden.why import why as trace
from loom.index.index import Index
from loom.privacy.gate import Gate
from loom.vault.names import one_line


def why(call: Call) -> None:
    call.add("note", help="a path, a name or a [[link]]")
    name = call.parse().note
    with Index(call.vault) as index:
        found = trace(Gate(index, Caller.terminal()), index.find(name))
    lines = [f"Its text was read from {note_link(call.vault, found['original'])}"] if found["original"] else []
    lines += [f"That came from {found['url']}"] if found["url"] else []
    for title, key in (("It rests on", "rests_on"), ("Resting on it", "supports")):
        lines += [bold(title), *([] if found[key] else [dim("  nothing")])]
        for each in found[key]:
            state = bold(" stale: the source no longer says this") if each["stale"] else ""
            lines += [f"  {note_link(call.vault, each['path'])}{state}", dim(f"    > {one_line(each['quote'], 160)}")]
    call.report(found, "\n".join(lines))
