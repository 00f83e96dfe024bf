"""What Loom adds to a prompt: the profile and projects notes, and the plugin's hint.

A host runs `hint` on each prompt, even while it is switched off, so the index is imported only where it is used.
"""

import json
import sys
from contextlib import suppress
from typing import TYPE_CHECKING, Annotated, Any

from loom.core.errors import UsageError, explain
from loom.core.parameters import Arg, Words
from loom.core.result import Result
from loom.features.memory import MemorySettings
from loom.operation.request import Request
from loom.operation.terminal import MAX_PIPED_BYTES, Terminal

if TYPE_CHECKING:
    from loom.vault.vault import Vault

NO_HINT = {"hint": "", "topic": "", "paths": []}


def context(request: Request) -> Result:
    """Show the profile and projects notes as an agent gets them.

    They are background on the owner for a conversation, and empty unless the owner has switched them on.
    """
    if request.caller.is_model and not request.settings.memory_notes:
        return Result({"on": False, "notes": [], "text": ""})
    given = context_of(request.vault)
    lines = [given["text"] or f"There is nothing to give. Write Profile.md or Projects.md in {given['folder']}/."]
    for note in given["notes"]:
        if note["given"] < note["length"]:
            lines.append(f"\n({note['path']} is cut to {note['given']:,} of its {note['length']:,} characters.)")
    if not given["on"]:
        lines.append("\n(No agent is given this until you set LOOM_MEMORY_NOTES=1.)")
    return Result(given, lines)


def context_of(vault: "Vault") -> dict[str, Any]:
    """Read the two notes as a model may see them, whoever asks."""
    from loom.agent.memory_notes import as_prompt, memory_notes
    from loom.privacy.gate import Gate

    with Gate(vault) as notes:
        given = memory_notes(notes)
    return {
        "on": vault.settings.memory_notes,
        "budget": vault.settings.memory_notes_budget,
        "folder": vault.layout["memory"],
        "notes": [{"path": each.path, "length": each.length, "given": len(each.text)} for each in given],
        "text": as_prompt(given),
    }


def hint(
    terminal: Terminal,
    prompt: Annotated[str | None, Words("A prompt to try. With none, the hook's JSON is read from stdin.")] = None,
    *,
    quiet: Annotated[bool, Arg("Do not say why there is no hint.")] = False,
) -> Result:
    """The plugin's hook: the last topic, and titles that match a prompt."""
    terminal.warns_of_settings = False
    try:
        if not MemorySettings.of(terminal.settings).context_hint:
            return Result({"on": False, **NO_HINT}, "")
        from loom.features.memory.hint import hint_for

        made = hint_for(terminal.vault, _hooks_prompt() if prompt is None else prompt)
    except Exception as error:  # a hook that fails can block the owner's prompt
        if not quiet:
            terminal.warn(explain(error))
        return Result({**NO_HINT, "error": explain(error)}, "")
    return Result({"on": True, "hint": made.text, "topic": made.topic, "paths": made.paths}, made.text)


def _hooks_prompt() -> str:
    data = b"" if sys.stdin is None or sys.stdin.isatty() else sys.stdin.buffer.read(MAX_PIPED_BYTES)
    with suppress(ValueError, LookupError, TypeError):
        if isinstance(prompt := json.loads(data)["prompt"], str):
            return prompt
    raise UsageError('Give a prompt after the command, or up to 4 MB of JSON on stdin: {"prompt": "…"}.')
