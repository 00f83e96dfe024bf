"""The calendars that the settings name."""

import os
import re
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from loom.connectors.oauth_store import is_signed_in
from loom.settings.calendar import FEED
from loom.settings.values import path
from loom.vault.names import id_for
from loom.vault.vault import Vault


class Source(NamedTuple):
    key: str
    name: str  # safe to show, which a feed's address is not
    address: str = ""
    file: Path | None = None
    is_private: bool = False

    @property
    def is_google(self) -> bool:
        return not (self.address or self.file)

    @property
    def stamp(self) -> str:
        """It changes with a local file."""
        try:
            found = self.file and self.file.stat()
        except (OSError, ValueError):
            return "missing"
        return f"{found.st_ino} {found.st_size} {found.st_mtime_ns} {found.st_ctime_ns}" if found else ""


def sources(vault: Vault) -> list[Source]:
    listed = [_source(vault, number, place) for number, place in enumerate(vault.settings.calendar_ics, 1)]
    return [*listed, *([google(vault)] if is_signed_in("gcal") else [])]


def google(vault: Vault) -> Source:
    return Source(id_for("gcal", *vault.settings.gcal_calendars), "Google Calendar")


def _source(vault: Vault, number: int, place: str) -> Source:
    if feed := FEED.fullmatch(place):
        host = re.split(r"[/?#]", feed[1])[0].rpartition("@")[2].partition(":")[0]
        return Source(id_for("feed", place), f"Feed {number} ({host})", place)
    named = path(unquote(place.removeprefix("file://")) if place.startswith("file://") else place)
    is_here = os.path.exists(named) and not os.path.exists(vault.root / named)
    file = Path(os.path.abspath(named if is_here else vault.root / named))
    inside = [vault.relative(each) for each in (file, Path(os.path.realpath(file))) if each.is_relative_to(vault.root)]
    is_private = any(map(vault.in_private_folder, inside))
    # What is no file may be a mistyped address, so its name is not shown.
    is_shown = not is_private and (file.suffix.lower() == ".ics" or os.path.exists(file))
    return Source(id_for("file", str(file)), file.name if is_shown else f"File {number}", "", file, is_private)
