"""Work out what "undo" means: all that the owner's last message did, and never what a worker has done since."""

import json
from collections.abc import Callable, Sequence
from functools import partial

from loom.changes import record as records
from loom.changes.undo import can_be_undone, newest_standing
from loom.core.errors import LoomError
from loom.core.result import Result
from loom.features.capture.clipping import changes_after
from loom.features.conversation.thread import Message, Thread
from loom.features.review.ops import undo_settled
from loom.operation.request import Request
from loom.vault.vault import Vault
from loom.work import decisions, slash

ON_THEIR_WORD = ("owner", "model")  # the actors of the changes that the owner asks for


def undo(request: Request, thread: Thread) -> Result:
    decisions.require_owner(request)
    changes, commands = json.loads(request.settled("undo", lambda: json.dumps(_meant(request.vault, thread.turns))))
    thread.turns = [each._replace(reverses=None) if each.reverses == commands else each for each in thread.turns]
    results = [_tried(partial(slash.run, request, *slash.find(line))) for line in commands if line]
    results += [_tried(partial(undo_settled, request, id)) for id in reversed(changes)]
    if not results:
        return Result({}, "Your last message did nothing that Loom can take back. Say it again for the one before.")
    return Result(results[0].json(), [each.text() for each in results], failed=any(each.failed for each in results))


def _tried(take_back: Callable[[], Result | None]) -> Result:
    """Report one that fails beside the others, which are taken back all the same."""
    try:
        return take_back() or Result({}, "")
    except LoomError as error:
        return Result({"error": str(error), "code": error.code}, f"One thing was not undone: {error}", failed=True)


def _meant(vault: Vault, turns: Sequence[Message]) -> tuple[list[str], list[str]]:
    """Give the changes to take back, and the commands that reverse what is no change, such as a reminder."""
    said = next((each for each in reversed(turns) if each.reverses or _standing(vault, each)), None)
    standing = filter(can_be_undone, records.newest_first(vault))
    newest = next((each for each in standing if each.note.get("actor") in ON_THEIR_WORD), None) if turns else None
    if not said:
        return _with_clips(vault, [(newest or newest_standing(vault)).id]), []
    if newest and newest.id not in said.changes and newest.made_at > said.at:  # by a command, or at another door
        return _with_clips(vault, [newest.id]), []
    return _with_clips(vault, _standing(vault, said)), said.reverses or []


def _with_clips(vault: Vault, ids: Sequence[str]) -> list[str]:
    """Follow each capture with the changes that made its links into notes."""
    return [each for id in ids for each in (id, *changes_after(vault, id))]


def _standing(vault: Vault, said: Message) -> list[str]:
    return [id for id in said.changes if (record := records.lookup(vault, id)) and can_be_undone(record)]
