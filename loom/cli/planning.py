"""`loom dayplan` and `loom loop plan`."""

import os
import re

from loom.cli.call import Call
from loom.core.caller import Caller
from loom.core.errors import NotFound, UsageError
from loom.core.result import dim
from loom.features.dayplan.planner import plan_day
from loom.features.dayplan.summary import summarise
from loom.operation.request import TERMINAL
from loom.when import forms
from loom.work import chats

LIKE_A_FILE = re.compile(r"[^\s:]+\.(?:md|txt|pdf|png|jpe?g|heic|m4a|mp3|ogg|wav)", re.IGNORECASE)


def dayplan(call: Call) -> None:
    call.add("--date", default="", help="such as 2027-06-12 or tomorrow; without it, today")
    words = call.parse().date
    call.settings.require("dayplan")
    vault, day = call.vault, forms.day(words or "today", call.vault.now(), lean="future")
    summary = summarise(vault, Caller.terminal(), plan_day(vault, day))
    call.report(summary.as_json(), f"{summary.as_text()}\n{dim(summary.planned.note.path)}")


def plan(call: Call) -> None:
    from loom.features.dayplan.dump import absorb, save_dump
    from loom.features.ingest.ingest import ingest_paths

    call.add("dump", nargs="*", metavar="TEXT|FILE|LINK", help="words, files and links; - is what is piped in")
    given = call.parse().dump
    call.settings.require("dayplan")
    files = [each for each in given if os.path.isfile(each)]
    words = [each for each in given if each not in files and each != "-"]
    if words and all(map(LIKE_A_FILE.fullmatch, words)):
        raise NotFound(f"There is no file {words[0]}. Check that path.")
    lines = ["\n".join(words)] if words[1:] and all(" " in each or "://" in each for each in words) else words
    text = "\n".join([call.text(lines)] * bool(words) + ([call.text([])] if "-" in given or not given else []))
    if not text.strip() and not files:
        raise UsageError('There is nothing to plan. Try: loom loop plan "dentist at 3pm. Write the report, 2h"')
    vault = call.vault
    saved = [save_dump(vault, Caller.terminal(), text)] if text.strip() else []
    filed = ingest_paths(vault, files) if files else []
    saved += [each.note for each in filed if each.note]
    absorbed = absorb(vault, saved, chats.HOME if chats.resolved(vault.settings, chats.HOME) else TERMINAL)
    absorbed.problems.extend(each.problem for each in filed if each.problem)
    summary = summarise(vault, Caller.terminal(), absorbed.planned)
    shown = [*absorbed.as_lines(), "", summary.as_text(), dim(summary.planned.note.path)]
    call.report(summary.as_json() | absorbed.as_json() | {"dump": saved}, "\n".join(shown))
