"""Lay out a day, and add to its plan. A chat's request is queued, since a link or a model may take minutes."""

import os
import re
from collections.abc import Iterator, Sequence
from datetime import date
from typing import Annotated

from loom.core.caller import Caller
from loom.core.errors import NotFound, UsageError
from loom.core.finding import OK, WARN, Finding
from loom.core.parameters import Arg, Day, Words
from loom.core.result import Result, dim
from loom.features.dayplan import tasks
from loom.features.dayplan.dump import absorb, save_dump
from loom.features.dayplan.planner import FAILING, gather, plan_day
from loom.features.dayplan.summary import summarise
from loom.operation.request import TERMINAL, Request
from loom.operation.terminal import Terminal
from loom.privacy.gate import Gate
from loom.vault.vault import Vault
from loom.when import forms
from loom.work import chats
from loom.work.tasks import add_task

LIKE_A_FILE = re.compile(r"[^\s:]+\.(?:md|txt|pdf|png|jpe?g|heic|m4a|mp3|ogg|wav)", re.IGNORECASE)


def lay_out_day(
    request: Request, *, date: Annotated[str, Day("Such as 2027-06-12 or tomorrow. With none, today.")] = ""
) -> Result:
    """Lay out the rest of a day.

    The plan comes from the owner's calendar, tasks and the like. What they have ticked, written or moved stays.
    """
    return _laid_out(request, _day_named(request, date))


def lay_out_day_in_words(request: Request, day: Annotated[str, Words()] = "") -> Result:
    """Lay out the rest of the day."""
    if request.can_wait:
        return _laid_out(request, _day_named(request, day))
    properties = {"day": _day_named(request, day), "reply_to": request.reply_to}
    task = add_task(request.vault, tasks.ASKED, "Plan the day", properties, id=request.id_for(tasks.ASKED))
    return Result({"id": task.id}, "Loom is laying out the day.")


def add_dump(
    terminal: Terminal,
    dump: Annotated[
        Sequence[str], Arg("Words, files and links. - is what is piped in.", shown_as="TEXT|FILE|LINK")
    ] = (),
) -> Result:
    """Add a messy dump of words, files and links to the day plan."""
    from loom.features.ingest.sources import ingest_paths

    files = [each for each in dump if os.path.isfile(each)]
    words = [each for each in dump if each not in files and each != "-"]
    if words and all(map(LIKE_A_FILE.fullmatch, words)):
        raise NotFound(f"There is no file {words[0]}. Check that path.")
    texts = []
    if words:
        each_is_an_item = all(" " in each or "://" in each for each in words)
        texts.append(terminal.text_of("\n".join(words) if each_is_an_item else " ".join(words)))
    if "-" in dump or not dump:
        texts.append(terminal.piped())
    text = "\n".join(texts)
    if not text.strip() and not files:
        raise UsageError('There is nothing to plan. Try: loom loop plan "dentist at 3pm. Write the report, 2h"')
    saved = [save_dump(terminal.vault, terminal.caller, text)] if text.strip() else []
    filed = ingest_paths(terminal.vault, files) if files else []
    saved += [each.note for each in filed if each.note]
    return _absorbed(terminal, saved, [each.problem for each in filed if each.problem])


def add_dump_in_words(request: Request, text: Annotated[str, Words()] = "") -> Result:
    """Add a messy dump to the plan. Alone, it takes what you just sent."""
    vault, key = request.vault, f"plan {request.key}" if request.key else ""
    saved = [save_dump(vault, request.caller, text, key=key)] if text else []
    request.kept_in += saved
    if request.caller.sees_private:
        if not (paths := saved or tasks.last_capture(vault, vault.now())):
            raise UsageError(tasks.NOTHING_SENT)
        return _absorbed(request, paths)
    task = tasks.queue_dump(vault, saved, request.reply_to, request.key)
    return Result(
        {"id": task.id},
        "Saved. Loom is adding it to the plan." if text else "Loom is planning from what you just sent.",
    )


def add_items(
    request: Request,
    text: Annotated[str, Arg("One item a line, with any time and length: `Dentist at 3pm for 45 min`.")],
) -> Result:
    """Add things to do to the owner's day plan. Loom checks back in with them later that day."""
    if not text.strip():
        raise UsageError("There is nothing to add. Give one item a line.")
    vault, reply_to = request.vault, request.reply_to if chats.is_chat(request.reply_to) else chats.HOME
    absorbed = absorb(vault, [save_dump(vault, request.caller, text)], reply_to, reaches_out=False)
    return Result(summarise(vault, request.caller, absorbed.planned).as_json() | absorbed.as_json())


def check(vault: Vault) -> Iterator[Finding]:
    with Gate(vault, Caller.remote_owner()) as notes:
        states = gather(notes, vault.now().date()).states
    yield Finding(OK, f"Sources: {', '.join(f'{name} {state}' for name, (state, _) in states.items())}.")
    yield from (Finding(WARN, f"{name}: {why}") for name, (state, why) in states.items() if state == FAILING)


def _day_named(request: Request, words: str) -> date:
    return forms.day(words or "today", request.said_at, lean="future")


def _laid_out(request: Request, day: date) -> Result:
    summary = summarise(request.vault, request.caller, plan_day(request.vault, day))
    data = summary.as_json()
    return Result(data, [summary.as_text(), dim(data["path"] or "")])


def _absorbed(request: Request, paths: list[str], problems: Sequence[str] = ()) -> Result:
    """Plan from a dump while the owner waits. The check-in goes to their chat, if they have one."""
    vault = request.vault
    absorbed = absorb(vault, paths, chats.HOME if chats.resolved(vault.settings, chats.HOME) else TERMINAL)
    absorbed.problems.extend(problems)
    summary = summarise(vault, request.caller, absorbed.planned)
    lines = [*absorbed.as_lines(), "", summary.as_text(), dim(summary.planned.note.path)]
    return Result(summary.as_json() | absorbed.as_json() | {"dump": paths}, lines)
