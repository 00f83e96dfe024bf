"""Narrow a whole vault down to the notes that the gate has to read, for a request that looks at all of them.

Most notes are public by their place and marks, and name only other such notes. Whatever is not that plain is a suspect.
"""

import os
import re
from collections.abc import Iterator
from typing import NamedTuple

from loom.index.database import RESTS_ON
from loom.index.index import IndexedFile
from loom.privacy import traces
from loom.privacy.judge import DERIVING, Judge
from loom.vault.layout import TRASH
from loom.vault.names import has_text, id_in, name_key
from loom.vault.uses import key_of

NUMBERED = re.compile(r" \d+(?=\.[^.]+$)")  # as the trash renames a second file of one name


class Screening(NamedTuple):
    closed: set[str]  # withheld for certain
    suspects: set[str]  # they may be withheld, or have a part that is


def screen(judge: Judge) -> Screening:
    index, files = judge.index, judge.index.every_file()
    closed = {file.path for file in files if file.is_marked_private or judge.vault.in_private_folder(file.path)}
    departures = index.departures()
    unusual = {path for key in DERIVING for path in index.having(key)}
    unusual.update(each.went_to for each in departures if each.went_to)
    unusual.update(file.path for file in files if not file.is_searched and has_text(file.path))
    unusual.update(_attachments(judge, files, closed | unusual))
    names = {*map(name_key, closed), *map(name_key, unusual), *(name_key(each.path) for each in departures)}
    copies = (
        {file.path for file in files if not names.isdisjoint(traces.names_of_originals(file.path))} if names else set()
    )
    unusual |= copies
    names.update(map(name_key, copies), _names_outside_the_index(judge))
    names.update(name_key(alias) for alias, path in index.aliases() if path in closed or path in unusual)
    mentioned, folders = index.mentioned()
    mentioning = index.mentioning(
        (name for name in mentioned if name in names or name == RESTS_ON or id_in(f"{name}.md")),
        (
            each
            for each in folders
            if judge.vault.in_private_folder(f"{each}/") or judge.vault.layout.is_bookkeeping(each)
        ),
    )
    return Screening(closed, (unusual | mentioning) - closed)


def _attachments(judge: Judge, files: list[IndexedFile], users: set[str]) -> list[str]:
    """List the files that may be used by one of these notes, or by one that has gone."""
    attachments = [file.path for file in files if not has_text(file.path)]
    if not attachments:
        return []
    keys = {key for path, key in judge.index.uses() if path in users or traces.may_be_copy(path)}
    keys.update(judge.index.former_use_keys(), judge.trashed_uses)
    return [path for path in attachments if key_of(path) in keys]


def _names_outside_the_index(judge: Judge) -> Iterator[str]:
    vault = judge.vault
    yield from map(name_key, [*vault.private_folders, *vault.layout.bookkeeping()])
    yield from judge.bookkeeping.names_of_tasks()
    for _, _, names in os.walk(vault.root / TRASH):
        yield from (name_key(each) for name in names for each in (name, NUMBERED.sub("", name)))
