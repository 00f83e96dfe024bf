"""Keep Loom.md, the logbook and the Bases views current, and act on the boxes that are ticked in Loom.md."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import timedelta
from itertools import islice
from typing import Any

from loom.agent import budget
from loom.bus import events
from loom.bus.item import Item
from loom.bus.queue import FAILED, WORKING
from loom.changes import record as records
from loom.changes.undo import can_be_undone, undo
from loom.core.caller import Caller
from loom.core.errors import Conflict, LoomError, explain
from loom.features.builder.rounds import question_in
from loom.features.obsidian.home_requests import HOW_TO_ASK, typed_requests
from loom.features.overview.answers import latest_answers
from loom.features.overview.status import queues
from loom.features.overview.story import logbook_content
from loom.features.overview.today import today_lines
from loom.index.database import saved_mark
from loom.operation.request import VAULT
from loom.privacy.gate import Gate
from loom.vault import files
from loom.vault.links import wikilink
from loom.vault.markdown import literal
from loom.vault.names import digest, one_line
from loom.vault.note import Note
from loom.vault.private_folders import missing_folder_notice
from loom.vault.quiet import quieted
from loom.vault.vault import Vault
from loom.work import outbox, sweep
from loom.work.complaints import TODO, WAITING, Complaints, kind_of
from loom.work.page import read_page, ticked_for_undo, typed_lines, write_page
from loom.work.proposals import Proposals, is_action, keeper_of
from loom.work.schedules import Schedules
from loom.work.tasks import task_queue
from loom.work.worker import Chore, Worker

MOST_LINES = 10
MOST_UNDO_BOXES = 3  # each is an open task to the Tasks plugin and to Dataview


def steps(vault: Vault) -> list[Chore]:
    return [Pages(vault).refresh]


class Pages:
    def __init__(self, vault: Vault) -> None:
        self.vault = vault
        self._memo = vault.cache_folder / "pages-drawn"  # so that a single tick, too, need not judge them afresh
        self._shown = files.read(self._memo)
        self._problems: list[str] = []

    def refresh(self, worker: Worker) -> None:
        if (facts := self._facts()) != self._shown:
            self._problems = []
            with self.vault.lock("pages"), suppress(Conflict, FileExistsError):  # edited just now; next pass
                for write in (self._write_home, self._write_logbook, self._write_bases):
                    try:
                        write(worker)
                    except Conflict:
                        raise
                    except (LoomError, PermissionError) as error:
                        self._problems.append(explain(error))
                self._shown = facts
                with suppress(OSError):
                    files.private_folder(self._memo.parent)
                    self._memo.write_bytes(b"" if self._problems else facts)
        for problem in self._problems:
            worker.notice(problem)

    def _write_home(self, worker: Worker) -> None:
        path = self.vault.layout["home_note"]
        page = self._read(path, worker)
        for id in ticked_for_undo(page) if page else ():
            try:
                if not records.find(self.vault, id).note.get("undone"):
                    undo(self.vault, id)
            except LoomError as error:
                outbox.deliver(self.vault, VAULT, f"Change {id} was not undone. {error}", f"undo {id} {error}")
        with Gate(self.vault, Caller.remote_owner()) as gate:
            waiting = [line["words"] for line in typed_requests(page)] if page else []
            write_page(self.vault, path, page, home_content(gate), (HOW_TO_ASK, waiting))

    def _write_logbook(self, worker: Worker) -> None:
        path = self.vault.layout["logbook"]
        with Gate(self.vault, Caller.remote_owner()) as gate:
            write_page(self.vault, path, self._read(path, worker), quieted(logbook_content(gate)))

    def _write_bases(self, worker: Worker) -> None:
        _create_missing_bases(self.vault)

    def _read(self, path: str, worker: Worker) -> Note | None:
        page = read_page(self.vault, path)
        if page and typed_lines(page) and not worker.has_rested(path):
            raise Conflict(f"{path} is being typed in.")  # moving the line now would pull it from under the cursor
        return page

    def _facts(self) -> bytes:
        """Make a cheap digest of all that the pages depend on, so that an idle worker does not keep building them."""
        vault = self.vault
        paths = [*(vault.layout[name] for name in ("event_log", "home_note", "logbook")), *_base_paths(vault).values()]
        there = (vault.root / path for path in paths if (vault.root / path).exists())
        stamps = [(facts.st_mtime_ns, facts.st_size) for file in there if (facts := file.stat())]
        items = [queue.entries(*queue.open_states, FAILED) for queue in queues(vault).values()]
        privacy = sweep.last_state(vault), missing_folder_notice(vault)
        seen = stamps, items, Schedules(vault).entries(), privacy, sorted(vault.settings.given.items())
        return digest(ascii((seen, vault.now().date(), saved_mark(vault))).encode()).encode()


def home_content(gate: Gate) -> str:
    vault = gate.vault
    complaints = Complaints(vault).queue
    gaps = sorted(complaints.items(TODO, WORKING), key=lambda item: (-item.number("count", 1), item.id))
    parts = {
        "Ask": f"{HOW_TO_ASK}\n",
        "Latest answers": latest_answers(gate),
        "Today": _listed(today_lines(gate), 2 * MOST_LINES, "`loom todo`"),
        "Needs you": _needs(gate) or "Nothing.",
        "Recent changes": "\n".join(_changes(gate)),
        "Open gaps": _listed(f"{_linked(gate, item, item.text)}: {kind_of(item)}{_times(item)}" for item in gaps),
        "Spending": _spending(vault),
        "More": " · ".join(wikilink(path) for path in [vault.layout["logbook"], *_base_paths(vault).values()]),
    }
    return "\n\n".join(f"## {title}\n{text}" for title, text in parts.items() if text)


def _needs(gate: Gate) -> str:
    """List what needs the owner. Each kind has its own share of the lines, so that a flood of one hides no other."""
    vault = gate.vault
    pending, views = _in_order(Proposals(vault).pending()), _base_paths(vault)
    proposals = (f"Approve or dismiss: {_linked(gate, item, item.title)}" for item in pending if not keeper_of(item))
    waiting = sorted(_in_order(Complaints(vault).queue.items(WAITING)), key=lambda item: -item.number("count", 1))
    questions = (f"Answer: {_linked(gate, item, question_in(item))}{_times(item)}" for item in waiting)
    cards = sorted(filter(keeper_of, reversed(pending)), key=lambda card: (not is_action(card), -_confidence(card)))
    decisions = (
        f"{'Ready to go out' if is_action(card) else 'Decide'}: {_linked(gate, card, card.title)}" for card in cards
    )
    lists = (
        _listed(_troubles(gate), MOST_LINES, "`loom doctor`"),
        _listed(proposals, MOST_LINES, wikilink(views["Proposals"], "Proposals")),
        _listed(questions, MOST_LINES, wikilink(views["Complaints"], "Complaints")),
        _listed(decisions, MOST_LINES, f"{wikilink(views['Proposals'], 'Proposals')} or `loom loop web`"),
    )
    return "\n".join(filter(None, lists))


def _confidence(card: Item) -> float:
    try:
        return float(card.note.get("confidence"))
    except ValueError:
        return 0


def _troubles(gate: Gate) -> Iterator[str]:
    vault = gate.vault
    if notice := missing_folder_notice(vault):
        yield notice
    for schedule in Schedules(vault).all():
        if schedule.problem and not schedule.paused:
            why = literal(schedule.problem.replace("`", "")) if gate.shows_item(schedule.item.note) else ""
            yield f"{_linked(gate, schedule.item, schedule.item.title)} never fires. {why}"
    for name, queue in queues(vault).items():
        if failed := queue.count(FAILED):
            yield f"{failed} failed in {name}. `loom queue {name}` says why."


def _changes(gate: Gate) -> Iterator[str]:
    for record in islice(filter(can_be_undone, islice(records.newest_first(gate.vault), 100)), MOST_UNDO_BOXES):
        time = record.note.get("created")[:16].replace("T", " ")
        if gate.shows_item(record.note):
            yield f"- [ ] Undo “{literal(record.summary)}” ({wikilink(record.note.path, time)}) %%{record.id}%%"
        else:
            yield f"- [ ] Undo a private change ({time}, `loom diff {record.id}`) %%{record.id}%%"


def _spending(vault: Vault) -> str:
    if not budget.has_model(vault):
        return "Loom has no model of its own, so it spends nothing."
    days: dict[str, float] = {}
    if newest := next(events.newest_first(vault), None):
        since = events.time_of(newest).replace(hour=0, minute=0, second=0, microsecond=0) - timedelta(days=6)
        for run in events.newest_first(vault, since=since, type=budget.RUN_EVENT):
            day = f"{events.time_of(run):%Y-%m-%d}"
            days[day] = days.get(day, 0) + (run["cost_usd"] if isinstance(run.get("cost_usd"), int | float) else 0)
    lines = [f"- {day}: \\${cost:.2f}" for day, cost in days.items()]
    return "\n".join([f"The budget is \\${vault.settings.daily_budget:.2f} a day.", *lines])


def _in_order(items: list[Item]) -> list[Item]:
    return sorted(items, key=lambda item: (item.note.get("created"), item.id))


def _linked(gate: Gate, item: Item, label: str) -> str:
    if not gate.shows_item(item.note):
        return f"a private item, {item.id}"  # even its file's name would tell
    return wikilink(item.path, re.sub(r"[<>`]|%(?=%)", "", one_line(label, 120)))


def _times(item: Item) -> str:
    return f" (asked {count} times)" if (count := item.number("count", 1)) > 1 else ""


def _listed(lines: Iterable[str], most: int = 2 * MOST_LINES, rest_in: str = "") -> str:
    every = list(lines)
    more = [f"and {len(every) - most:,} more{rest_in and f': see {rest_in}'}"] if len(every) > most else []
    return "\n".join(f"- {line}" for line in [*every[:most], *more])


def _base_paths(vault: Vault) -> dict[str, str]:
    return {name: f"{vault.layout['ops']}/{name}.base" for name in ("Complaints", "Proposals", "Tasks")}


def _create_missing_bases(vault: Vault) -> None:
    for name, path in _base_paths(vault).items():
        if not (vault.root / path).exists():
            import yaml

            with suppress(FileExistsError):
                text = yaml.safe_dump(_base(vault, name), sort_keys=False, allow_unicode=True, width=1000)
                files.create(vault.root / path, text.encode())


def _base(vault: Vault, name: str) -> dict[str, Any]:
    folder, columns, views = {
        "Complaints": (
            vault.layout["builder_inbox"],
            ["kind", "count", "target", "outcome"],
            {"Waiting for you": ["waiting"], "Open": ["todo", "working"], "Closed": ["done"], "Failed": ["failed"]},
        ),
        "Proposals": (
            vault.layout["proposals"],
            ["type", "title", "paths"],
            {"Waiting for you": ["pending"], "Decided": ["approved", "done", "dismissed"], "Failed": ["failed"]},
        ),
        "Tasks": (
            task_queue(vault).folder,
            ["kind", "due", "attempts"],
            {"Open": ["todo", "working"], "Done": ["done"], "Failed": ["failed"]},
        ),
    }[name]
    order = ["file.name", *(f"note.{column}" for column in columns), "file.mtime"]
    return {
        "filters": {"and": [_in_folder(folder)]},
        "views": [
            {"type": "table", "name": title, "filters": {"or": [_in_folder(f"{folder}/{state}") for state in states]}}
            | {"order": list(order)}
            for title, states in views.items()
        ],
    }


def _in_folder(folder: str) -> str:
    return f"file.inFolder({json.dumps(folder, ensure_ascii=False)})"
