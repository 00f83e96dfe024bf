"""Add what is in a messy dump to the plan, and check in once later that day. The dump is saved before it is read."""

import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import nullcontext, suppress
from datetime import date, datetime, time, timedelta
from typing import Any, NamedTuple

from loom.agent import budget
from loom.bus.item import Item, moment
from loom.core.caller import Caller
from loom.core.errors import ModelUnavailable, NotFound, RunFailed, UsageError
from loom.core.wording import plural
from loom.features.capture.save import MAX_CAPTURE_LENGTH, rescuing, save_in_inbox
from loom.features.dayplan import DayplanSettings
from loom.features.dayplan.dump_parser import DumpItem, items_in, readable
from loom.features.dayplan.plan_note import lines_in, read_plan
from loom.features.dayplan.planner import APPOINTED, DUMPED, Planned, plan_day
from loom.features.dayplan.summary import MOST_IN_CHAT, listed, summarise
from loom.index.index import Index
from loom.privacy.gate import WITHHELD, Gate
from loom.privacy.judge import SAID_IN, VIA
from loom.privacy.origins import as_origins
from loom.vault.authorship import SOURCE_HASH, WRITTEN_BY_LOOM, inert
from loom.vault.links import wikilink
from loom.vault.markdown import literal
from loom.vault.names import fold, id_for, one_line, stem
from loom.vault.note import Note, targets_in
from loom.vault.private_folders import require_private_folders
from loom.vault.properties import compose
from loom.vault.vault import Vault
from loom.when import DAY_MINUTES
from loom.when.plan_lines import not_before, read_item
from loom.when.schedule_times import Once
from loom.work import outbox
from loom.work.day_sources import EVENT, USUAL_MINUTES, Wish, key_for, linked_notes
from loom.work.schedules import Schedules
from loom.work.worker import Outcome

WEB_ADDRESS = re.compile(r"https?://[^\s<>\"“”]+(?<![.,;:!?'’)\]])", re.IGNORECASE)
MOST_LINKS, MOST_ITEMS, MOST_CHARACTERS, MOST_OF_A_PAGE = 5, 40, 20_000, 4000
TITLE = "Plan dump"
CHECK_IN = "dayplan-check-in"
SOONEST = timedelta(hours=2)


class Absorbed(NamedTuple):
    planned: Planned
    added: list[tuple[date, str]]
    problems: list[str]
    check_in: datetime | None

    def as_json(self) -> dict[str, Any]:
        added = [{"date": day.isoformat(), "title": title} for day, title in self.added]
        when = self.check_in and self.check_in.isoformat(timespec="minutes")
        return {"added": added, "problems": self.problems, "check_in": when}

    def as_lines(self) -> list[str]:
        later = [f"For {day:%a %-d %b}: {title}" for day, title in self.added if day != self.planned.day]
        count = f"Added {plural(len(self.added), 'item')}." if self.added else "Nothing new to add."
        return [
            count + (f" Loom checks back in at {self.check_in:%H:%M}." if self.check_in else ""),
            *later,
            *self.problems,
        ]


def save_dump(vault: Vault, caller: Caller, text: str, *, key: str = "") -> str:
    if len(text) > MAX_CAPTURE_LENGTH:
        raise UsageError(f"A dump can have {MAX_CAPTURE_LENGTH:,} characters at most. Send a part of it.")
    text = vault.redact(text)
    if caller.is_model:
        text = compose({**WRITTEN_BY_LOOM, SAID_IN: as_origins(vault, sorted(caller.read)) or None}, inert(text))
    with nullcontext() if key or caller.is_model else rescuing(text, read_only=vault.settings.read_only):
        data = (text if text.endswith("\n") else f"{text}\n").encode()
        return save_in_inbox(vault, TITLE, data, "Capture", key, by_model=caller.is_model).path


def absorb(vault: Vault, paths: Sequence[str], reply_to: str, *, reaches_out: bool = True) -> Absorbed:
    """Add the items of a dump's notes to the plan.

    Unless it `reaches_out`, no link is fetched and no model is asked.
    """
    vault.require_home()
    require_private_folders(vault)
    now, problems = vault.now().astimezone(), list[str]()
    own = _texts(vault, paths, problems)
    pages = _pages(vault, own, problems) if reaches_out else {}
    found = _found(vault, own, pages, problems, asks_model=reaches_out and budget.has_model(vault))
    if len(found) > MOST_ITEMS:
        problems.append(f"Only the first {MOST_ITEMS} of {len(found)} items were taken. The rest stay in the dump.")
    wishes: dict[date, dict[str, tuple[str, Wish]]] = defaultdict(dict, {now.date(): {}})
    with Gate(vault, Caller.remote_owner()) as notes:
        for each in found[:MOST_ITEMS]:
            day, title, wish = _wish(each, pages, now)
            linked = linked_notes(notes, each.words, each.source)
            wishes[day][wish.key] = title, wish._replace(text=wish.text + linked)
    added, plans = [], []
    for day, wanted in sorted(wishes.items()):
        before = read_plan(vault, day)
        plans.append(plan_day(vault, day, [wish for _, wish in wanted.values()]))
        new = {line.key for line in lines_in(plans[-1].note)} - {
            line.key for line in (lines_in(before) if before else ())
        }
        added += [(day, title) for key, (title, _) in wanted.items() if key in new]
    return Absorbed(plans[0], added, problems, _schedule_check_in(vault, reply_to) if wishes[now.date()] else None)


def check_in(vault: Vault, item: Item) -> Outcome:
    today, schedules = vault.now().astimezone().date(), Schedules(vault)
    day = (moment(item.note.get("due")) or vault.now()).date()
    if DayplanSettings.of(vault.settings).dayplan and day == today and (note := read_plan(vault, day)):
        summary = summarise(vault, Caller.remote_owner(), Planned(day, note, {}))
        if left := [line for line in [*summary.blocks, *summary.unfit] if line.is_open and line.key[:1] != EVENT]:
            text = "\n".join(["Checking in. Still unticked today:", *map(literal, listed(left, MOST_IN_CHAT))])
            outbox.deliver(
                vault, outbox.reply_to(item), text, f"{item.id} check-in", summary.sources, {"unprompted": True}
            )
    with vault.lock("schedules"), suppress(NotFound):
        schedules.remove(schedules.find(id_for(CHECK_IN, day)))
    return Outcome()


def _schedule_check_in(vault: Vault, reply_to: str) -> datetime | None:
    """Schedule the check-in, unless the day would be over by then. Several dumps share one."""
    now, schedules = vault.now().astimezone(), Schedules(vault)
    usual = DayplanSettings.of(vault.settings).dayplan_check_in
    if usual is None:
        return None
    at = max(datetime.combine(now.date(), time(*divmod(usual, 60))).astimezone(), now + SOONEST).astimezone()
    id = id_for(CHECK_IN, now.date())
    with vault.lock("schedules"):
        with suppress(NotFound):
            existing = schedules.find(id)
            slot = None if existing.problem else existing.next(now)
            return slot.at.astimezone() if slot else None
        if at.date() != now.date():
            return None
        schedules.add(Once(at).when, "Check in on the plan", {"kind": CHECK_IN, "reply_to": reply_to}, id)
    return at


def _texts(vault: Vault, paths: Sequence[str], problems: list[str]) -> dict[str, str]:
    texts, left, queue = {}, MOST_CHARACTERS, list(paths)
    with Index(vault) as index:
        notes = Gate(index)
        for path in queue:
            if not (note := notes.read_if_shown(path)):
                problems.append("A private note is not planned from, since the plan goes to your chat.")
                continue
            text = readable(Note.from_text(path, notes.masked(note.text, path)))
            if note.get(VIA) == "files":  # a caption, and links to the text of what was sent with it
                linked = filter(None, (index.resolve(target, path) for target in targets_in(note)))
                queue += [each for each in linked if index.has_property(each, [SOURCE_HASH]) and each not in queue]
                text = re.sub(r"^(?:!?\[.*[\])]|/plan\b)", "", text, flags=re.MULTILINE)
            if len(text) > left:
                problems.append(f"Only the first {MOST_CHARACTERS:,} characters were read. The rest stay in the dump.")
            texts[path], left = text[:left], max(0, left - len(text))
    return {path: text for path, text in texts.items() if text.strip()}


def _pages(vault: Vault, own: dict[str, str], problems: list[str]) -> dict[str, Note]:
    """Fetch the pages that a dump links to, by address. Links in a file are not followed, only typed ones."""
    with Index(vault) as index:
        typed = " ".join(text for path, text in own.items() if not index.has_property(path, [SOURCE_HASH]))
    if not (addresses := list(dict.fromkeys(WEB_ADDRESS.findall(typed)))):
        return {}
    from loom.features.wiki.web_sources import fetch_all

    fetched = fetch_all(vault, addresses[:MOST_LINKS], "", lambda line: None)
    problems += [filed.problem for filed in fetched.values() if filed.problem]
    if len(addresses) > MOST_LINKS:
        problems.append(f"Only the first {MOST_LINKS} links were read.")
    with Index(vault) as index:
        notes = Gate(index)
        return {url: note for url, filed in fetched.items() if filed.note and (note := notes.read_if_shown(filed.note))}


def _found(
    vault: Vault, own: dict[str, str], pages: dict[str, Note], problems: list[str], *, asks_model: bool
) -> list[DumpItem]:
    if asks_model and own:
        from loom.features.dayplan.dump_model import by_model

        try:
            return by_model(vault, own, {page.path: readable(page)[:MOST_OF_A_PAGE] for page in pages.values()})
        except (ModelUnavailable, RunFailed) as error:
            problems.append(f"It was read line by line, with no model. {error}")
    return [each for path, text in own.items() for each in items_in(text, path) if each.words != WITHHELD]


def _wish(found: DumpItem, pages: dict[str, Note], now: datetime) -> tuple[date, str, Wish]:
    addresses = WEB_ADDRESS.findall(found.words)
    said = read_item(WEB_ADDRESS.sub(" ", found.words), now)
    title = one_line(found.title or said.text or ("Read" if addresses else found.words), 200)
    title, links = title[:1].upper() + title[1:], []
    for address in addresses:
        page = pages.get(address)
        links.append(wikilink(page.path, page.get("title") or stem(page.path)) if page else literal(address))
    # The link to the dump is what withholds the line once that is made private.
    text = " ".join([literal(title), *links, f"({wikilink(found.source, 'dump')})"])
    minutes = max(1, min(said.minutes or found.minutes or USUAL_MINUTES, DAY_MINUTES - (said.at or 0)))
    key = key_for(DUMPED if said.at is None else APPOINTED, fold(title), addresses, said.at)
    return said.day, " ".join([title, *addresses]), Wish(key, inert(text), minutes, said.at, not_before(title))
