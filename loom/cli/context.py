"""What Loom adds to a prompt: the profile and projects notes, and the plugin's hint."""

import json
import sys
from contextlib import suppress

from loom.cli.call import Call
from loom.core.errors import UsageError, explain
from loom.operation.terminal import MAX_PIPED_BYTES


def context(call: Call) -> None:
    from loom.features.memory.context import context_of

    call.parse()
    given = context_of(call.vault)
    lines = [given["text"] or f"There is nothing to give. Write Profile.md or Projects.md in {given['folder']}/."]
    for note in given["notes"]:
        if note["given"] < note["length"]:
            lines.append(f"\n({note['path']} is cut to {note['given']:,} of its {note['length']:,} characters.)")
    if not given["on"]:
        lines.append("\n(No agent is given this until you set LOOM_MEMORY_NOTES=1.)")
    call.report(given, "\n".join(lines))


def hint(call: Call) -> None:
    """It always succeeds: a hook that exits with 2 blocks the owner's prompt."""
    call.add("prompt", nargs="*", help="a prompt to try; with none, the hook's JSON is read from stdin")
    call.add("--quiet", action="store_true", help="do not say why there is no hint")
    call.warns_of_settings = False
    try:
        words = call.parse().prompt
        if not call.settings.context_hint:
            return call.report({"on": False, "hint": "", "topic": "", "paths": []}, "")
        from loom.features.memory.hint import hint_for

        made = hint_for(call.vault, call.text(words) if words else _hooks_prompt())
        call.report({"on": True, "hint": made.text, "topic": made.topic, "paths": made.paths}, made.text)
    except Exception as error:
        with suppress(OSError):
            if "--quiet" not in call.arguments:
                call.warn(explain(error))
            if not call.has_reported:
                call.report({"hint": "", "topic": "", "paths": [], "error": explain(error)}, "")


def _hooks_prompt() -> str:
    data = b"" if sys.stdin is None or sys.stdin.isatty() else sys.stdin.buffer.read(MAX_PIPED_BYTES)
    with suppress(ValueError, LookupError, TypeError):
        if isinstance(prompt := json.loads(data)["prompt"], str):
            return prompt
    raise UsageError('Give a prompt after the command, or up to 4 MB of JSON on stdin: {"prompt": "…"}.')
