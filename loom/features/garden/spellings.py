"""Which spelling of each tag and property name a vault should keep."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable

from loom.features.garden.frontmatter import PLURALS
from loom.vault.authorship import ORIGINAL, SOURCE_HASH, WRITTEN_BY_LOOM
from loom.vault.names import fold

# Renaming one of these would change what Loom or a plugin makes of the note.
MEANINGFUL = ("loom", *WRITTEN_BY_LOOM, ORIGINAL, SOURCE_HASH)
COLOUR = re.compile(r"[0-9a-f]{3}|[0-9a-f]{6}|[0-9a-f]{8}", re.IGNORECASE)
SHORTEST_SINGULAR = 4


def tag_renames(tags_by_note: Iterable[Iterable[str]], *, plurals: bool = False) -> dict[str, str]:
    """Each level of a nested tag is settled on its own, so that `Work/a` and `work/b` end up under one parent."""

    def key_of(part: str) -> str:
        key = _key(part)
        return key.removesuffix("s") if plurals and len(key) > SHORTEST_SINGULAR and not key.endswith("ss") else key

    def levels(tag: str) -> list[tuple[tuple[str, ...], str]]:
        parts = tag.split("/")
        return [(tuple(map(key_of, parts[:depth])), part) for depth, part in enumerate(parts, 1)]

    votes: dict[tuple[str, ...], Counter[str]] = defaultdict(Counter)
    seen = set()
    for tags in tags_by_note:
        seen.update(named := [tag for tag in tags if not (COLOUR.fullmatch(tag) and re.search(r"\d|(.)\1\1", tag))])
        for level, part in {each for tag in named for each in levels(tag)}:
            votes[level][part] += 1
    settled = {tag: "/".join(_winner(votes[level]) for level, _ in levels(tag)) for tag in sorted(seen)}
    return {tag: kept for tag, kept in settled.items() if tag != kept}


def key_renames(keys_by_note: Iterable[Iterable[str]]) -> dict[str, str]:
    votes: dict[str, Counter[str]] = defaultdict(Counter)
    for keys in keys_by_note:
        for key in set(keys):
            votes[_key(key)][key] += 1
    fixed = {_key(name): kept for singular, kept in PLURALS.items() for name in (singular, kept)}
    left = {key for key in votes if key in map(_key, MEANINGFUL) or "plugin" in key}
    settled = {
        name: fixed.get(key) or _winner(votes[key]) for key in sorted(votes.keys() - left) for name in votes[key]
    }
    return {name: kept for name, kept in settled.items() if name != kept}


def needed_by(queries: str, *, ignores_case: bool) -> Callable[[str, str], bool]:
    """Whether a base or a query would stop finding notes if one spelling became the other."""

    def is_needed(old: str, new: str) -> bool:
        if fold(old) in PLURALS or (ignores_case and fold(old) == fold(new)):
            return False
        return bool(re.search(rf"(?<![\w-]){re.escape(old)}(?![\w-])", queries, re.IGNORECASE if ignores_case else 0))

    return is_needed


def _key(name: str) -> str:
    return re.sub(r"(?<=[^\W_])[ _-](?=[^\W\d_])|(?<=[^\W\d_])[ _-](?=\d)", "", fold(name))  # v1-2 is not v12


def _winner(votes: Counter[str]) -> str:
    return min(votes, key=lambda name: (-votes[name], name != name.lower(), "-" not in name, name))
