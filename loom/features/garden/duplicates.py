"""Find notes that say nearly the same. Only those that share one of their smallest hashes are compared."""

import heapq
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple
from zlib import crc32

from loom.features.garden.references import queries_in
from loom.features.garden.remembered import each_remembered
from loom.index.terms import UNSPACED
from loom.vault.names import digest, fold
from loom.vault.note import Note
from loom.vault.vault import Vault

ALIKE = 0.8  # the share of three-word runs that two notes have in common
FEWEST_WORDS = 12
BOILERPLATE_FROM = 6  # a line that stands in this many different notes is a form, not content
SKETCH, KEYS, MOST_COMPARED = 32, 6, 12
WORD = re.compile(rf"[{UNSPACED}]|[^\W_{UNSPACED}]+")


class Duplicates(NamedTuple):
    paths: list[str]
    similarity: float  # 1 only if the text is the same


def duplicates_among(vault: Vault, notes: Iterable[Note], templates: Iterable[Note]) -> Iterator[Duplicates]:
    same_text = defaultdict(list)
    queries = {}  # notes that ask for different things show different things, however alike their text is
    for note in notes:
        same_text[_lines(note)].append(note.path)
        queries[note.path] = "".join(queries_in(note)).split()
    counts = Counter(line for lines in same_text for line in set(lines))
    forms = {line for note in templates for line in _lines(note)}
    forms.update(line for line, count in counts.items() if count >= BOILERPLATE_FROM)
    texts, paths = list(same_text), list(same_text.values())

    def content(number: int) -> str:
        return " ".join(line for line in texts[number] if line not in forms)

    @lru_cache(maxsize=256)
    def runs(number: int) -> frozenset[int]:
        return _runs(content(number))

    keyed = ((digest(content(number).encode(errors="replace")), number) for number in range(len(texts)))
    smallest_runs = each_remembered(vault, "sketches", keyed, lambda number: heapq.nsmallest(SKETCH, runs(number)))
    groups: dict[int, Duplicates] = {}  # by the first text in each, which the others are compared with
    sketches: dict[int, set[int]] = {}
    holders: dict[int, list[int]] = defaultdict(list)
    for number, smallest in enumerate(smallest_runs):
        if not smallest:
            continue
        sketch = set(smallest)
        met = {other for key in smallest[:KEYS] for other in holders[key][-MOST_COMPARED:]}
        alike = (other for other in met if len(sketch & sketches[other]) * 2 >= len(sketch))
        close = (other for other in alike if queries[paths[other][0]] == queries[paths[number][0]])
        share, first = max(((_share(runs(number), runs(other)), other) for other in close), default=(0.0, 0))
        if share >= ALIKE:
            least = min(groups[first].similarity, round(share, 2), 0.99)
            groups[first] = Duplicates(groups[first].paths + paths[number], least)
        else:
            groups[number], sketches[number] = Duplicates(paths[number], 1), sketch
            for key in smallest[:KEYS]:
                holders[key].append(number)
    return (Duplicates(sorted(group.paths), group.similarity) for group in groups.values() if len(group.paths) > 1)


def _lines(note: Note) -> tuple[str, ...]:
    return tuple(filter(None, map(str.strip, note.text.split("\n"))))


def _runs(text: str) -> frozenset[int]:
    # Unlike a string's, the hash of a tuple of numbers is the same in every process.
    words = [crc32(word.encode()) for word in WORD.findall(fold(text))]
    return frozenset(map(hash, zip(words, words[1:], words[2:], strict=False)) if len(words) >= FEWEST_WORDS else ())


def _share(one: frozenset[int], other: frozenset[int]) -> float:
    return len(one & other) / len(one | other)
