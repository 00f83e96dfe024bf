"""Signals that need no connector: files in the signals folder, and recent insights."""

import math
import time
from collections.abc import Callable, Collection
from contextlib import suppress
from functools import cache
from pathlib import Path

from loom.bus.queue import DONE
from loom.changes import disk
from loom.core.errors import UsageError, explain
from loom.features.ingest.drop import UNFINISHED
from loom.features.loop import signals
from loom.features.loop.cards import Cards
from loom.features.loop.cards.card import Card
from loom.features.loop.ledger import signals_folder
from loom.features.loop.platforms import ACCOUNTS
from loom.features.loop.platforms.platform import Signal
from loom.features.loop.shapes import INSIGHT, bare, checked
from loom.privacy.judge import Judge
from loom.privacy.standing import PRIVATE
from loom.vault import files
from loom.vault.names import is_note
from loom.vault.vault import Vault

QUIET_SECONDS = 1
RECENT_DAYS, MOST_INSIGHTS = 2, 50


def take_dropped(vault: Vault, problems: list[str], typing_seconds: float | None = None) -> float:
    """Returns the seconds until a file that is still arriving may be whole.

    Without `typing_seconds`, the owner has asked for it now, and whatever can be read is taken.
    """
    folder, wait = signals_folder(vault), math.inf
    for name in sorted(files.names_in(folder)):
        file = folder / name
        if name[0] == "." or name.lower().endswith(UNFINISHED) or file.is_symlink() or not file.is_file():
            continue
        with suppress(FileNotFoundError), vault.lock("dropped signals"):
            quiet = max(QUIET_SECONDS, (typing_seconds or 0) * is_note(name))
            if (age := abs(time.time() - file.stat().st_mtime)) < quiet and typing_seconds is not None:
                wait = min(wait, quiet - age + 0.05)
            elif file.stat().st_size:  # an empty one has yet to be written
                problems += _take(vault, file)
    return wait


def _take(vault: Vault, file: Path) -> list[str]:
    from loom.features.loop.signal_files import MOST_BYTES

    path = vault.relative(file)
    try:
        with Judge(vault) as judge:
            is_private = is_note(path) and judge.file(path) is PRIVATE
        if is_private:
            return [f"A note in {vault.layout['signals']} is private, so it is no signal. Move it."]
        with file.open("rb") as stream:
            signals.inject(vault, stream.read(MOST_BYTES + 1), file.name)
    except PermissionError as error:
        return [explain(error)]
    except UsageError as error:
        target = files.free_name(file.parent / "failed" / file.name)
        files.move(file, target)
        files.create(
            files.free_name(target.with_name(f"{target.name[:60]} (why).md")), vault.redact(f"{error}\n").encode()
        )
        return [f"{error} It is now in {vault.relative(target.parent)}."]
    disk.trash(vault, path)
    return []


def recent_insights(vault: Vault, connected: Collection[str]) -> list[Signal]:
    """Those of each channel that has no connector. One that came from a card would only make another."""
    from loom.features.memory.insights.insight import insights_folder
    from loom.features.memory.insights.queries import Insights
    from loom.index.index import Index
    from loom.privacy.gate import Gate

    if not (vault.root / insights_folder(vault)).is_dir():
        return []
    channels = [name for each in ACCOUNTS if each.name not in connected for name in (each.name, *each.aliases)]
    found, today = [], vault.now().date()
    finished = cache(lambda: Cards(vault).all(DONE))
    with Index(vault) as index:
        insights = Insights(Gate(index))
        for channel in channels:
            for each in insights.select(limit=MOST_INSIGHTS, channel=channel, days=RECENT_DAYS, as_of=today):
                people = (name.strip("[]").rpartition("|")[2].rpartition("/")[2] for name in each.people)
                payload = {"id": each.id, "title": each.title, "text": each.description, "from": next(people, None)}
                payload |= {"kind": each.type, "urgency": each.urgency, "path": each.path}
                if not (each.by_loom and _is_from_a_card(each.source, finished)):
                    found.append(checked({"source": channel, "type": INSIGHT, "payload": payload}))
    return found


def _is_from_a_card(source: str, finished: Callable[[], list[Card]]) -> bool:
    """What was learned from a card names the card, or its message, as its source."""
    if not source or source.startswith("card "):
        return bool(source)
    places = (str(card.facts.get(field, "")) for card in finished() for field in ("url", "message_id"))
    return any(bare(place).startswith(bare(source)) for place in places)
