"""The indexed properties of the notes outside one folder, which may hold far more notes than all the rest."""

from collections.abc import Sequence

from loom.index.database import marks
from loom.index.index import Index


def properties_outside(index: Index, folder: str, keys: Sequence[str]) -> dict[str, dict[str, list[str]]]:
    """Every such note that is searched, with its folded values under those keys."""
    select = (
        f"SELECT path, key, value FROM files LEFT JOIN properties ON file = id AND +key IN ({marks(keys)}) "
        "WHERE (path < ? OR path >= ?) AND language IS NOT NULL"
    )
    found: dict[str, dict[str, list[str]]] = {}
    bounds = (f"{folder}/", f"{folder}0")  # `0` sorts just after `/`
    for path, key, value in index._healing(lambda: index._database.execute(select, (*keys, *bounds)).fetchall()):
        values = found.setdefault(path, {})
        if value:
            values.setdefault(key, []).append(value)
    return found
