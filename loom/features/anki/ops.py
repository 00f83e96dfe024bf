"""Count, make, push and export flashcards."""

from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from loom.agent import budget
from loom.core.caller import Caller
from loom.core.errors import Unavailable
from loom.core.finding import OK, WARN, Finding
from loom.core.parameters import Arg, Words
from loom.core.result import Result, command
from loom.features.anki import overview, sync
from loom.features.anki.tasks import follow_sources, queue_cards
from loom.operation.request import Request
from loom.vault.vault import Vault

OPEN = "Anki is open."


def status(request: Request, *, topic: Annotated[str, Arg("Empty for every topic.", not_typed=True)] = "") -> Result:
    """Count the flashcards, and say whether Anki is open.

    It also lists a topic's questions, and the stale cards to correct.
    """
    found = overview.status(request.vault, request.caller)
    if request.is_tool_call:
        found |= overview.listed(request.vault, request.caller, topic)
    lines = [overview.counted(found)]
    if request.caller.sees_private:  # a deck's name may turn private with its note
        lines += [f"{number:>6}  {deck}" for deck, number in found["decks"].items()]
        if found["private"]:
            lines.append(f"Private, and so kept back: {found['private']}. Any that were sent before are still in Anki.")
        lines += found["problems"]
    return Result(found, [*lines, found["trouble"] or OPEN])


def generate(
    request: Request,
    topic: Annotated[str, Words()],
    *,
    deck: Annotated[str, Arg("The deck for them.")] = "",
    push: Annotated[bool, Arg("Hold them in the vault until you push.")] = True,
) -> Result:
    """Have a model write flashcards on a topic from your notes, and push them."""
    vault = request.vault
    if not request.can_wait:
        task = queue_cards(vault, topic, reply_to=request.reply_to, key=request.key)
        waits = "" if budget.has_model(vault) else " They need a model, and wait until there is one."
        return Result({"id": task.id}, f"The cards are queued, and Loom will report here.{waits}")
    from loom.features.anki import author

    written = author.generate(vault, topic, deck, request.progress, hold=not push)
    pushed, trouble, lines = None, None, [author.described(written, ", ".join(written.paths))]
    if written.paths and not push:
        lines.append(f"They are held until {command('anki --push')}.")
    elif written.paths:
        try:
            pushed = sync.push(vault)
            lines += [pushed.as_text(), *pushed.warnings]
        except Unavailable as error:
            trouble = str(error)
            to_export = command("anki --export", "FILE.apkg")
            lines.append(f"The cards wait in the vault. {error} Or write a file with {to_export}.")
    return Result({**asdict(written), "pushed": pushed and asdict(pushed), "trouble": trouble}, lines)


def push(request: Request) -> Result:
    """Send new and changed flashcards to Anki now, and sync it.

    Otherwise Loom's schedule does so. Cards that the owner holds back go only when the owner pushes.
    """
    by_owner = not request.caller.is_model
    if by_owner:
        follow_sources(request.vault)
    pushed = sync.push(request.vault, held_too=by_owner)
    return Result(asdict(pushed), [pushed.as_text(), *pushed.warnings])


def export(
    request: Request, file: Path, *, all: Annotated[bool, Arg("The pushed cards too, for another collection.")] = False
) -> Result:
    """Write the cards that Anki lacks to an .apkg file."""
    done = overview.export(request.vault, file, sent_too=all)
    lines = [f"Cards written to {done['file']}: {done['cards']}. In Anki, choose File, Import."]
    if done["left_out"]:
        lines.append(f"Left out as private, stale or deleted in Anki: {done['left_out']}.")
    if done["already_sent"] and all:
        lines.append(f"Already pushed: {done['already_sent']}. Importing into that same collection would double them.")
    elif done["already_sent"]:
        lines.append(f"Already pushed, and so left out: {done['already_sent']}. --all puts them in.")
    if done["held"]:
        lines.append(f"Loom will not push these by itself. After the import, {command('anki --push')} links them up.")
    return Result(done, lines)


def check(vault: Vault) -> Iterator[Finding]:
    found = overview.status(vault, Caller.terminal())
    yield Finding(WARN, found["trouble"]) if found["trouble"] else Finding(OK, OPEN)
    yield Finding(OK, overview.counted(found))
    if found["stale"]:
        yield Finding(WARN, "Some cards rest on words that their notes no longer have. Look for ==stale== in them.")
    yield from (Finding(WARN, problem) for problem in found["problems"])
