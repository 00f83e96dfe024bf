"""The calendars that the settings name."""

import os
import re
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from loom.core.caller import Caller
from loom.core.settings.values import path
from loom.features.accounts import GoogleSettings
from loom.features.calendar import FEED, CalendarSettings
from loom.features.loop import LoopSettings
from loom.net.token_store import is_signed_in
from loom.privacy.gate import Gate
from loom.vault.names import id_for
from loom.vault.vault import Vault


class Source(NamedTuple):
    key: str
    name: str  # safe to show, which a feed's address is not, nor the name of a file in the vault
    address: str = ""
    file: Path | None = None
    path: str = ""  # of a file in the vault
    is_private: bool = False  # known only to `seen_by`
    own_address: str = ""  # by which the owner is known among the guests

    @property
    def is_google(self) -> bool:
        return not (self.address or self.file)

    @property
    def stamp(self) -> str:
        """A value that changes whenever a local file does, or the owner's address."""
        try:
            found = self.file and self.file.stat()
        except (OSError, ValueError):
            return "missing"
        of_file = f"{found.st_ino} {found.st_size} {found.st_mtime_ns} {found.st_ctime_ns}" if found else ""
        return of_file + self.own_address


def sources(vault: Vault) -> list[Source]:
    places = CalendarSettings.of(vault.settings).calendar_ics
    own = LoopSettings.of(vault.settings).mail_address
    listed = [_source(vault, number, place)._replace(own_address=own) for number, place in enumerate(places, 1)]
    return [*listed, *([google(vault)] if is_signed_in("gcal") else [])]


def seen_by(vault: Vault, caller: Caller) -> list[Source]:
    """List the sources, judging each file of the vault as it is now. The public ones count as read."""
    listed = sources(vault)
    if not any(source.path for source in listed):
        return listed
    with Gate(vault, Caller.remote_owner()) as notes:
        private = {source.key for source in listed if source.path and not notes.shows(source.path)}
    caller.read.update(source.path for source in listed if source.path and source.key not in private)
    return [source._replace(is_private=True) if source.key in private else _named(source) for source in listed]


def _named(source: Source) -> Source:
    return source._replace(name=source.path.rpartition("/")[2] or source.name)


def google(vault: Vault) -> Source:
    return Source(id_for("gcal", *GoogleSettings.of(vault.settings).gcal_calendars), "Google Calendar")


def _source(vault: Vault, number: int, place: str) -> Source:
    if feed := re.fullmatch(FEED, place):
        host = re.split(r"[/?#]", feed[1])[0].rpartition("@")[2].partition(":")[0]
        return Source(id_for("feed", place), f"Feed {number} ({host})", place)
    named = path(unquote(place.removeprefix("file://")) if place.startswith("file://") else place)
    is_here = os.path.exists(named) and not os.path.exists(vault.root / named)
    file = Path(os.path.abspath(named if is_here else vault.root / named))
    inside = [vault.relative(each) for each in (file, Path(os.path.realpath(file))) if each.is_relative_to(vault.root)]
    # What is no file may be a mistyped address, so its name is not shown.
    is_file = file.suffix.lower() == ".ics" or os.path.exists(file)
    name = file.name if is_file and not inside else f"File {number}"
    return Source(id_for("file", str(file)), name, "", file, next(iter(inside), ""))
