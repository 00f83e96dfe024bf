"""The ways in which an owner makes a note private, and a search for what is left of it."""

import json
from contextlib import suppress

import pytest

from loom.agent.session import Session
from loom.agent.tool import for_hosts
from loom.core.errors import LoomError
from loom.index.index import Index
from loom.vault.edit import PACKED, unpack
from loom.vault.note import Note
from tests.support.clock import Clock

WAYS = ("mark", "tag", "move", "rename", "mark and delete")
every_way = pytest.mark.parametrize("way", [*WAYS, "delete"])


def make_private(box, path, way):
    """Returns what makes the note public again, as it was."""
    with Index(box.vault()):  # a worker has seen it where it was
        pass
    before, name = box.read(path), path.rpartition("/")[2]
    moves = {"move": f"private/{name}", "rename": f"private/Other name.{name.rpartition('.')[2]}"}
    now = f".trash/{name}" if "delete" in way else moves.get(way)
    if "mark" in way:
        box.write(path, "---\nloom: private\n" + (before[4:] if before.startswith("---\n") else f"---\n{before}"))
    elif way == "tag":
        box.write(path, f"{before}\n#private\n")
    if now:
        (box.root / now).parent.mkdir(exist_ok=True)
        (box.root / path).rename(box.root / now)

    def make_public():
        if now:
            (box.root / now).rename(box.root / path)
        box.write(path, before)

    return make_public


class Hidden:
    """A note that was made private between two ticks."""

    def __init__(self, box, path, way, clock=None):
        self.box, self.path, self.clock = box, path, clock or Clock(box)
        # A public note that was deleted is only in doubt: what rests on it is withheld, and stays where it is.
        self.is_known_private = way != "delete"
        self.clock.tick("tasks")
        self._make_public = make_private(box, path, way)
        self.clock.tick("tasks")

    def require_gone(self, *words, told=(), but=()):
        """From what was `told`, and from every file outside a private folder but the note itself and those given."""
        assert not _has_any(said := json.dumps(told, default=str), words), said
        itself = (self.path, f".trash/{self.path.rpartition('/')[2]}")
        found = set(files_showing(self.box, *words)) - {*itself, *but}
        assert not (found and self.is_known_private), found

    def restore(self):
        self._make_public()
        self.clock.tick("tasks")
        self.clock.tick("tasks")  # a page is redrawn by one, and comes back with the next
        assert not (sheltered := self.box.notes_in("ops/private/withheld")), sheltered


def files_showing(box, *words):
    """The files outside private folders that have one of the words in their path, their text or their packed edits."""
    found = []
    for path, data in box.snapshot().items():
        texts = [path, data.decode(errors="replace")]
        if PACKED.search(texts[1]):
            texts += [repr(edit) for edit in unpack(Note(path, data))]
        if "/private/" not in f"/{path}" and _has_any(" ".join(texts), words):
            found.append(path)
    return sorted(found)


def tools_showing(vault, words, **arguments):
    """The tools whose result has one of the words. Each that only reads is called bare, or with the arguments given."""
    found = []
    for tool in for_hosts(vault.settings).values():
        if tool.read_only and not tool.open_world:
            with suppress(LoomError):
                result = tool.call(Session(vault, "host", hosted=True), arguments.get(tool.name, {}))
                found += [tool.name] if _has_any(json.dumps(result, default=str), words) else []
    return found


def _has_any(text, words):
    return any(word.lower() in text.lower() for word in words)
