"""Loom, a second brain in an Obsidian vault. The names in `__all__` are public; every other module is internal."""

import os
from typing import TYPE_CHECKING

from loom.core import __version__
from loom.core.errors import LoomError

if TYPE_CHECKING:
    from loom.doors.api import OpenVault

__all__ = ["LoomError", "__version__", "open_vault"]


def open_vault(path: str | os.PathLike[str] | None = None, *, read_only: bool = False) -> "OpenVault":
    """Open a vault with the user's settings. With no path, it is the one that the settings name."""
    from loom.doors.api import OpenVault

    return OpenVault(path, read_only=read_only)
