"""What was used, and what is used together."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import datetime
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple

from loom.bus import events
from loom.core.errors import LoomError, NotFound
from loom.features.memory import formulas
from loom.features.memory.insights.insight import insights_folder
from loom.features.memory.usage_cache import USED, query
from loom.index.database import marks
from loom.index.index import Index, no_such_note
from loom.privacy.gate import Gate
from loom.privacy.judge import Judge
from loom.privacy.standing import PRIVATE
from loom.vault import files
from loom.vault.names import fold, id_in, is_under, stem
from loom.vault.note import Note
from loom.vault.private_folders import outside_shelter, with_its_shelter
from loom.vault.vault import Vault

MERGED = "merged"  # the property that lists the ids whose history an insight has taken over
STRONG, FADED = 1.0, 0.01
NEIGHBOURS = """
SELECT key, path, repeats, last FROM connections JOIN items ON id = {theirs}
WHERE {ours} IN (SELECT id FROM items WHERE key IN ({keys})) AND key IS NOT NULL
"""


class Connection(NamedTuple):
    path: str
    strength: float  # as it is now
    repeats: int
    last: float

    @property
    def title(self) -> str:
        return title_of(self.path)

    def as_json(self) -> dict[str, Any]:
        numbers = {"strength": round(self.strength, 6), "stability": round(formulas.stability(self.repeats), 6)}
        return {"path": self.path, "title": self.title, **numbers, "repeats": self.repeats, "last": stamp(self.last)}


def title_of(path: str) -> str:
    return stem(path).removesuffix(f" ~{id_in(path)}")


def stamp(moment: float) -> str:
    return datetime.fromtimestamp(moment).astimezone().isoformat(timespec="seconds")


def record_use(vault: Vault, actor: str, paths: Iterable[str]) -> None:
    """Never fails the read that it records."""
    with suppress(LoomError, OSError):
        if used := list(dict.fromkeys(paths)):
            ids = {path: ids[0] for path in used if not id_in(path) and (ids := _ids_of(vault, path))}
            details = {"paths": used, "ids": ids} if ids else {"paths": used}
            with Judge(vault) as judge:
                is_private = any(judge.file(path) is PRIVATE for path in used)
            events.record(vault, actor, USED, private=is_private, **details)


def _ids_of(vault: Vault, path: str) -> list[str]:
    """An insight's own id, then any others that it has had."""
    if not is_under(outside_shelter(vault, path), insights_folder(vault)):
        return []
    note = Note(path, files.read(vault.root / path) or b"")
    return [fold(id) for id in (id_in(path), note.get("id"), *note.get_list(MERGED)) if id]


class Places:
    """Where the items of the log are now. One that is gone has no place."""

    def __init__(self, index: Index) -> None:
        self._index = index

    def of(self, key: str, last_path: str) -> str | None:
        for path in with_its_shelter(self._index.vault, last_path):
            if self._index.is_searched(path):
                return path
        return self._by_id.get(key) if key != last_path else None

    @cached_property
    def _by_id(self) -> dict[str, str]:
        found = self._index.properties_under(insights_folder(self._index.vault), ("id", MERGED))
        listed = {id: path for key in (MERGED, "id") for path, values in found.items() for id in values.get(key, ())}
        return listed | {id: path for path in found if (id := id_in(path))}


def item_meant(notes: Gate, name: str) -> str:
    """The path of a note that is given by its name or path, or of an insight by its id."""
    with suppress(NotFound):
        return notes.index.find(name) if notes.caller.sees_private else notes.find(name)
    from loom.features.memory.insights.queries import Insights

    with suppress(NotFound):
        return Insights(notes).note(name).path
    raise no_such_note(name.strip())


def related(notes: Gate, path: str, limit: int = 10, min_strength: float = 0.0) -> list[Connection]:
    """Strongest first."""
    vault, index = notes.vault, notes.index
    id, home, now, places = id_in(path), outside_shelter(vault, path), vault.now(), Places(index)
    # Reading the note would cost more than all the rest, and its name mostly says enough.
    keys = [home, id] if id and path not in index.having(MERGED) else [home, *_ids_of(vault, path)]
    sides = [NEIGHBOURS.format(ours=a, theirs=b, keys=marks(keys)) for a, b in (("one", "other"), ("other", "one"))]
    rows = query(vault, " UNION ALL ".join(sides), keys * 2)
    weighed = [(-formulas.strength(repeats, last, now), at, key, repeats, last) for key, at, repeats, last in rows]

    def connections() -> Iterator[Connection]:
        seen = {path, None}
        for negated, last_path, key, repeats, last in sorted(weighed):
            if round(-negated, 6) < min_strength:
                return
            if (other := places.of(key, last_path)) and other not in seen and notes.shows(other):
                seen.add(other)
                yield Connection(other, -negated, repeats, last)

    return list(islice(connections(), limit))


def statistics(notes: Gate, limit: int = 5) -> dict[str, Any]:
    """Of the items that still exist and may be shown."""
    notes.require_open()
    vault, now, places = notes.vault, notes.vault.now(), Places(notes.index)
    used = query(vault, "SELECT id, key, path, sum(times) FROM items JOIN uses ON item = id WHERE key > '' GROUP BY id")
    paths = {id: at for id, key, path, _ in used if (at := places.of(key, path)) and notes.shows(at)}
    pairs: dict[tuple[str, str], float] = defaultdict(float)
    for one, other, repeats, last in query(vault, "SELECT * FROM connections"):
        if (first := paths.get(one)) and (second := paths.get(other)) and first != second:
            pair = (first, second) if first < second else (second, first)
            pairs[pair] = max(pairs[pair], formulas.strength(repeats, last, now))
    strongest = sorted(pairs, key=lambda pair: (-pairs[pair], pair))[:limit]
    return {
        "items": len(set(paths.values())),
        "uses": sum(times for id, _, _, times in used if id in paths),
        "connections": len(pairs),
        "strong": sum(each >= STRONG for each in pairs.values()),
        "faded": sum(each < FADED for each in pairs.values()),
        "average_strength": round(sum(pairs.values()) / (len(pairs) or 1), 6),
        "strongest": [{"paths": list(pair), "strength": round(pairs[pair], 6)} for pair in strongest],
    }
