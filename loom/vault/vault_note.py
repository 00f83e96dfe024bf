"""Read Vault.md, which holds the vault's format, its home machine, and the names that Loom took for its folders.

No one sign shows that this machine is the home. A Mac takes its host name from the network, two machines can share
one, and a state folder can be lost or synced. So the host name, an id in the state folder and the system's own id are
compared, and two must agree.
"""

import os
import re
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path

from loom.vault import files
from loom.vault.names import digest, fold, new_id

FORMAT = 2
NAME = "Vault.md"
TEXT = """\
Loom keeps this note. `format` is the version of the layout of Loom's own notes, and `home` is the one machine that \
runs the workers. To move home, stop Loom there, let sync finish, and run `loom home --here` on the new machine. \
With Obsidian Sync, first turn on "Sync all other types" on both, or the files that are not Markdown stay behind.
"""
Facts = dict[str, str]

HOME, HOME_ID, HOME_SYSTEM = "home", "home-id", "home-system"


def facts_in(file: Path) -> Facts:
    """The properties, or none if there is no such note. Every command reads them, so no YAML parser is loaded."""
    text = (files.read(file) or b"").decode("utf-8-sig", errors="replace")
    lines = text.lstrip().removeprefix("---").partition("\n---")[0] if text.lstrip().startswith("---") else ""
    return dict(re.findall(r"""^([a-z-]+):[ \t]*["']?([^\r\n]+?)["']?[ \t\r]*$""", lines, re.MULTILINE))


def format_of(facts: Facts) -> int:
    """The vault's format, or 0 for a note that is not Loom's."""
    version = facts.get("format", "")
    return int(version) if version.isdecimal() else 0


class Machine:
    def __init__(self, given_name: str, state_folder: Path) -> None:
        """Describe this machine. If it is given a name, that alone decides whether it is the home."""
        self._is_named = bool(given_name)
        self.name = given_name or os.uname().nodename.partition(".")[0]
        self._id_file = state_folder / "machine-id"

    def is_home(self, facts: Facts) -> bool:
        has_name = fold(facts.get(HOME, self.name)) == fold(self.name)
        if self._is_named or HOME not in facts or HOME_ID not in facts:
            return has_name
        id = self._stored_id()
        if facts.get(HOME_SYSTEM) and system_id():
            has_id, has_system = id == facts[HOME_ID], system_id() == facts[HOME_SYSTEM]
            return (has_id or has_system) if has_name else (has_id and has_system)
        return id == facts[HOME_ID] or (has_name and not id)

    def claim(self, id: str = "") -> dict[str, str | None]:
        """The properties that make this machine the home, under a new id if none is given. Then call `keep`."""
        if self._is_named:
            return {HOME: self.name, HOME_ID: None, HOME_SYSTEM: None}
        return {HOME: self.name, HOME_ID: id or new_id(), HOME_SYSTEM: system_id() or None}

    def should_renew(self, facts: Facts) -> bool:
        """Whether home has been renamed, has lost its state folder, or has no id in the note yet."""
        if self._is_named:
            return HOME not in facts
        return facts.get(HOME) != self.name or facts.get(HOME_ID) != self._stored_id()

    def keep(self, facts: Facts) -> None:
        if not self._is_named and HOME_ID in facts:
            files.private_folder(self._id_file.parent)
            files.write(self._id_file, facts[HOME_ID].encode(), files.read(self._id_file), 0o600)

    def _stored_id(self) -> str:
        return (files.read(self._id_file) or b"").decode(errors="replace").strip()


@cache
def system_id() -> str:
    """A digest of the id that the operating system has for this machine, if it has one. The id itself stays here."""
    found = b""
    with suppress(OSError, AttributeError):
        found = _host_uuid() if sys.platform == "darwin" else Path("/etc/machine-id").read_bytes().strip()
    return f"s{digest(b'loom ' + found)}" if found else ""  # the letter keeps YAML from reading a number


def _host_uuid() -> bytes:
    import ctypes

    uuid, one_second = ctypes.create_string_buffer(16), (ctypes.c_long * 2)(1, 0)
    return uuid.raw if ctypes.CDLL(None).gethostuuid(uuid, one_second) == 0 else b""
