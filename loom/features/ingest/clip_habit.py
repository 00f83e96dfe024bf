"""Find where and how the owner keeps clipped pages already, so that Loom's clips look like theirs."""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from datetime import date
from typing import Any, NamedTuple

from loom.features.ingest.fetching import ADDRESS_KEYS
from loom.privacy.gate import Gate
from loom.vault.authorship import SOURCE_HASH, wholly_by_loom
from loom.vault.note import Note
from loom.vault.properties import ENTRY

CLIPPING = re.compile(r"\b(?:web ?)?clip(?:s|ped|pings?)\b|\bread[ -]?(?:it[ -]?)?later\b", re.IGNORECASE)
AUTHOR_KEYS = ("author", "authors", "by", "creator")
PUBLISHED_KEYS = ("published", "date-published", "date_published", "publish_date", "pubdate")
CLIPPED_KEYS = ("created", "clipped", "saved", "added", "date-clipped", "date_saved")
LABEL_KEYS = ("tags", "categories", "category", "type")
OTHER_THINGS = ("isbn", "rating", "cover", "citekey")  # books and films have addresses and authors too
MOST_FOLDERS, MOST_READ, FEWEST_NOTES, ARTICLE_CHARACTERS = 12, 20, 3, 1000


class Habit(NamedTuple):
    folder: str
    examples: Sequence[Note]

    def spelt(self, facts: Mapping[str, Any], today: date, link: Callable[[str], str]) -> dict[str, object]:
        """Spell a raw note's properties as the owner's clippings do. `link` makes an author's name into a link."""
        author, published, clipped = map(self._commonest, (AUTHOR_KEYS, PUBLISHED_KEYS, CLIPPED_KEYS))
        # Alone, `date` may be the day of clipping.
        published = published or ("published" if self._commonest(["date"]) and not clipped else "date")
        authors = [link(name) if self._is_linked(author) else name for name in facts["author"] or ()]
        is_one = len(authors) == 1 and self._mostly(author, lambda value: isinstance(value, str))
        addresses = (key for note in self.examples for key in ADDRESS_KEYS if _is_address(note.get(key)))
        values: dict[str, object] = {
            "title": facts["title"],
            Counter(addresses).most_common(1)[0][0]: facts["url"],
            author or "author": authors[0] if is_one else authors,
            published: self._day(published, facts["date"]),
            clipped: clipped and self._day(clipped, today),
            "doi": facts["doi"],
            **self._labels(),
        }
        spelt = {entry[1].lower(): entry[1] for note in self.examples for entry in _entries(note)}
        order = [*spelt, *values]
        return {spelt.get(key, key): values[key] for key in sorted(values, key=order.index) if values[key]}

    def _commonest(self, keys: Sequence[str]) -> str:
        having = (key for note in self.examples for key in keys if key in note.front.values)
        return next((key for key, _ in Counter(having).most_common(1)), "")

    def _mostly(self, key: str, test: Callable[[object], bool]) -> bool:
        values = [note.front.values[key] for note in self.examples if note.get(key)]
        return 2 * sum(map(test, values)) > len(values)

    def _is_linked(self, key: str) -> bool:
        return self._mostly(key, lambda value: "[[" in str(value))

    def _day(self, key: str, day: date | str | None) -> object:
        return f"[[{day}]]" if isinstance(day, date) and self._is_linked(key) else day

    def _labels(self) -> Mapping[str, object]:
        """Find the tags and categories that mark a clipping. Those that tell of its subject are left out."""
        labels: dict[str, object] = {}
        for key in LABEL_KEYS:
            counts = Counter(value for note in self.examples for value in dict.fromkeys(note.get_list(key)))
            has_many = len(self.examples) >= FEWEST_NOTES
            shared = [
                value
                for value, count in counts.items()
                if (CLIPPING.search(value) and 2 * count >= len(self.examples))
                or (has_many and count == len(self.examples))
            ]
            is_one = len(shared) == 1 and self._mostly(key, lambda value: isinstance(value, str))
            labels[key] = shared[0] if is_one else shared
        return labels


def habit_of(notes: Gate) -> Habit | None:
    index = notes.index
    raw = set(index.having(SOURCE_HASH))
    by_folder = defaultdict(list)
    for path in sorted({path for key in ADDRESS_KEYS for path in index.having(key)} - raw):
        by_folder[_shelf(path)].append(path)
    by_folder.pop("", None)
    if not by_folder:
        return None
    versions = index.versions()
    sizes = Counter(_shelf(path) for path in versions if path not in raw)
    likeliest = sorted(by_folder, key=lambda folder: (not CLIPPING.search(folder), -len(by_folder[folder])))
    for folder in [each for each in likeliest if notes.shows_place(f"{each}/")][:MOST_FOLDERS]:
        newest = sorted(by_folder[folder], key=lambda path: -versions.get(path, ("", 0))[1])[:MOST_READ]
        examples = [note for note in filter(None, map(notes.read_if_shown, newest)) if _is_example(notes, note)]
        is_mostly_pages = 2 * len(by_folder[folder]) >= sizes[folder]
        are_articles = len(examples) >= FEWEST_NOTES and 2 * sum(map(_is_article, examples)) > len(examples)
        are_clippings = is_mostly_pages and (are_articles or any(map(_is_labelled, examples)))
        if examples and (CLIPPING.search(folder) or are_clippings):
            return Habit(folder, examples)
    return None


def _shelf(path: str) -> str:
    """Give a note's folder. The folders within `Clippings`, by site or by year, count as that one."""
    parts = posixpath.dirname(path).split("/")
    return "/".join(next((parts[: at + 1] for at, part in enumerate(parts) if CLIPPING.search(part)), parts))


def _is_address(value: str) -> bool:
    return value.startswith(("http://", "https://"))


def _is_example(notes: Gate, note: Note) -> bool:
    is_looms = wholly_by_loom(note) or any(notes.vault.layout.holds(name, note.path) for name in ("drop", "wiki"))
    has_address = any(_is_address(note.get(key)) for key in ADDRESS_KEYS)
    return has_address and not is_looms and not notes.withheld_spans(note.text[: note.front.end], note.path)


def _is_labelled(note: Note) -> bool:
    return any(CLIPPING.search(value) for key in LABEL_KEYS for value in note.get_list(key))


def _is_article(note: Note) -> bool:
    keys = note.front.values.keys()
    has_long_text = bool(keys & {*AUTHOR_KEYS}) and len(note.body) >= ARTICLE_CHARACTERS
    return not keys & {*OTHER_THINGS} and (has_long_text or bool(keys & {*PUBLISHED_KEYS, "clipped"}))


def _entries(note: Note) -> list[re.Match[str]]:
    return list(ENTRY.finditer(note.text, note.front.start, note.front.end))
