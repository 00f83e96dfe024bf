"""Bring a vault from format 1 to 2: take Loom's files out of the folders of the owner's that it had moved into.

Vault.md is written last, and each step can be repeated, so the next run goes on where a crash left off.
"""

import os
import re
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from loom.core.errors import Refused
from loom.vault import files, folder_owners
from loom.vault.layout import UNDER_OPS, Layout
from loom.vault.names import has_text, id_in, is_note

WRITTEN_PATH = re.compile(rb"(?<=\[\[)[^\]|#\r\n]+|(?<=^- )[\w][^\[\r\n]*", re.MULTILINE)  # in a link, or in a list


class Parting(NamedTuple):
    name: str
    old: str
    new: str
    paths: list[str]  # Loom's files in the old folder


def partings(layout: Layout) -> list[Parting]:
    """The bookkeeping folders that hold both Loom's files and the owner's."""
    naming, found = layout.naming(), []
    for name in UNDER_OPS:
        entry = next(iter(naming.spellings(name, name)), None)
        if entry and name not in layout.given:
            old = f"{naming.ops}/{entry}"
            looms, owners = folder_owners.split(name, layout.root / old, is_spelt_right=entry == name)
            # A stray file that is no note does not show a folder under Loom's own name to be the owner's.
            if looms and (any(map(has_text, owners)) or (owners and entry != name)):
                found.append(Parting(name, old, f"{naming.ops}/{naming.way_out(name)}", looms))
    return found


def part_from_owner(layout: Layout, is_private: Callable[[str], bool]) -> None:
    found = partings(layout)
    moves = {f"{each.old}/{path}": f"{each.new}/{path}" for each in found for path in each.paths}
    for each in found:
        if is_private(f"{each.old}/") and not is_private(f"{each.new}/"):
            raise Refused(
                f"{each.old} is private and has notes of your own, so Loom's files there must move to {each.new}. "
                "Make that folder and add it to LOOM_PRIVATE."
            )
    for each in found:
        _mend_views(layout, each)
    if moves:
        _mend_paths(layout, moves)
    for old, new in moves.items():
        files.move(layout.root / old, files.free_name(layout.root / new))
        with suppress(OSError):  # it stops at the first folder that is not empty
            os.removedirs((layout.root / old).parent)


def _mend_views(layout: Layout, parting: Parting) -> None:
    old, new = (f'inFolder("{folder}'.encode() for folder in (parting.old, parting.new))
    for view in ("Complaints", "Proposals", "Tasks"):
        file = layout.root / layout["ops"] / f"{view}.base"
        if (text := files.read(file)) and b"file.inFolder(" in text and b"name: Failed" in text:  # not the owner's own
            files.write(file, text.replace(old + b'"', new + b'"').replace(old + b"/", new + b"/"), text)


def _mend_paths(layout: Layout, moves: dict[str, str]) -> None:
    """Rewrite the moved paths in Loom's own notes, which link to records and can be private with a transcript."""
    spellings = moves | {old[:-3]: new[:-3] for old, new in moves.items() if is_note(old)}
    moved = {old.encode(): new.encode() for old, new in spellings.items()}
    for folder in [layout.root / layout[name] for name in ("memory", "builder_inbox", "ops")]:
        for file in [folder / path for path in folder_owners.paths_in(folder) if id_in(path)]:
            if not folder_owners.starts_like(file, "^(id|said-in):"):
                continue
            text = files.read_note(file, files.MAX_RECORD_BYTES)
            files.write(file, WRITTEN_PATH.sub(lambda found: moved.get(found[0], found[0]), text), text)
