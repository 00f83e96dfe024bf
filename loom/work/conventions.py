"""The vault's own conventions, for agents that write in it. Private notes and Loom's own text have no say."""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from loom.privacy.gate import Gate
from loom.vault import markdown
from loom.vault.authorship import LOOM_WROTE, SOURCE_HASH, loom_spans, wholly_by_loom
from loom.vault.links import find_links
from loom.vault.names import fold, is_under, stem
from loom.vault.note import Note
from loom.vault.properties import ENTRY, as_list
from loom.vault.tags import listed_tags, typed_tags
from loom.vault.vault import Vault

MOST_READ, MOST_LISTED, LONGEST_NAME = 400, 15, 60
KINDS = {
    "checkbox": r"true|false",
    "date": r"\d{4}-\d\d-\d\d",
    "datetime": r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d.*",
    "number": r"-?\d+(\.\d+)?",
    "link": r"\[\[.+\]\]",
}
DATE_FORMATS = {
    "YYYY-MM-DD": r"\d{4}-\d\d-\d\d",
    "YYYY/MM/DD": r"\d{4}/\d\d/\d\d",
    "DD.MM.YYYY": r"\d\d\.\d\d\.\d{4}",
    "DD/MM/YYYY": r"(1[3-9]|[23]\d)/\d\d/\d{4}",
    "MM/DD/YYYY": r"\d\d/(1[3-9]|[23]\d)/\d{4}",
    "YYYYMMDD": r"(19|20)\d\d[01]\d[0-3]\d$",
    "YYYYMMDDHHmm": r"(19|20)\d\d[01]\d[0-3]\d{5}",
}


class Templates:
    """Tells which notes are templates, by Obsidian's and Templater's settings, or by a folder's name."""

    def __init__(self, vault: Vault) -> None:
        read = vault.obsidian().read
        named = (read("templates").get("folder"), read("plugins/templater-obsidian/data").get("templates_folder"))
        self._folders = [folder.strip("/") for folder in as_list(list(named))]
        self._daily = fold(str(read("daily-notes").get("template"))).removesuffix(".md")

    def __contains__(self, path: str) -> bool:
        by_name = re.search(r"(?:^|/)[\W\d_]*templates?/", path, re.IGNORECASE)
        is_daily = fold(path).removesuffix(".md") == self._daily
        return bool(by_name) or is_daily or any(is_under(path, folder) for folder in self._folders)


def conventions_of(notes: Gate) -> dict[str, Any]:
    """Describe the vault's conventions. A large one is judged from an even sample, whose size is `sampled`."""
    vault, templates = notes.vault, Templates(notes.vault)
    public = notes.listed()
    paths = [path for path in public if path not in templates]
    sample = list(_owners_notes(notes, paths[:: len(paths) // MOST_READ + 1]))
    app, daily = vault.obsidian().app, vault.obsidian().read("daily-notes")
    folders = Counter("/".join(posixpath.dirname(path).split("/")[:2]) or "/" for path in paths)
    # A folder's name can tell as much as a note's, so it needs a note that may be shown.
    seen = (name for name, _ in folders.most_common(MOST_LISTED * 2) if _has_public_note(notes, paths, name))
    return {
        "notes": len(paths),
        "sampled": len(sample),
        "links": {"syntax": _link_syntax(sample, app), "paths": app.get("newLinkFormat", "shortest")},
        "folders": {name: folders[name] for name in list(seen)[:MOST_LISTED]},
        "new_notes_in": _public(notes, app.get("newFileLocation") == "folder" and app.get("newFileFolderPath")),
        "attachments_in": _public(notes, app.get("attachmentFolderPath")),
        "daily_notes_in": _public(notes, daily.get("folder")),
        "properties": _properties(sample),
        **_tags(sample),
        "date_format": _date_format(sample) or str(daily.get("format") or "YYYY-MM-DD"),
        "templates": list(filter(notes.shows, [path for path in public if path in templates][:MOST_LISTED])),
    }


def _owners_notes(notes: Gate, paths: list[str]) -> Iterator[Note]:
    for path in paths:
        with suppress(OSError):
            note = notes.index.read_if_present(path)
            if note and not (wholly_by_loom(note) or note.get(SOURCE_HASH)) and notes.shows_note(note):
                yield note


def _has_public_note(notes: Gate, paths: list[str], folder: str) -> bool:
    return folder == "/" or any(notes.shows(path) for path in paths if path.startswith(f"{folder}/"))


def _public(notes: Gate, folder: object) -> str | None:
    return folder if isinstance(folder, str) and folder and notes.shows_place(f"{folder}/") else None


def _link_syntax(sample: list[Note], app: dict[str, Any]) -> str:
    if "useMarkdownLinks" in app:
        return "markdown" if app["useMarkdownLinks"] else "wikilink"
    texts = (markdown.prose(note.body) for note in sample)
    is_wiki = Counter(text.startswith("[[", link.start) for text in texts for link in find_links(text))
    return "markdown" if is_wiki[False] > is_wiki[True] else "wikilink"


def _properties(sample: list[Note]) -> list[dict[str, Any]]:
    spellings: dict[str, Counter[str]] = defaultdict(Counter)
    kinds: dict[str, Counter[str]] = defaultdict(Counter)
    for note in sample:
        for entry in ENTRY.finditer(note.text, note.front.start, note.front.end):
            if len(key := entry[1].lower()) <= LONGEST_NAME and "[" not in key and key != LOOM_WROTE:
                spellings[key][entry[1]] += 1
                kinds[key].update([_kind(value)] if (value := note.front.values.get(key)) else [])
    common = Counter({key: names.total() for key, names in spellings.items()}).most_common(MOST_LISTED)
    return [
        {"name": _commonest(spellings[key]), "kind": _commonest(kinds[key]) or "text", "notes": count}
        for key, count in common
        if count > 1 or len(sample) == 1
    ]


def _kind(value: object) -> str:
    if isinstance(value, list):
        return "list of links" if _kind(value[0]) == "link" else "list"
    return next((kind for kind, form in KINDS.items() if re.fullmatch(form, str(value), re.IGNORECASE)), "text")


def _tags(sample: list[Note]) -> dict[str, Any]:
    counts: Counter[str] = Counter()
    places: Counter[str] = Counter()
    for note in sample:
        listed, typed = listed_tags(note), list(typed_tags(note))
        by_loom = loom_spans(note) if typed else []
        own = [tag.name for tag in typed if not any(start <= tag.start < end for start, end in by_loom)]
        counts.update(tag for tag in dict.fromkeys([*listed, *own]) if len(tag) <= LONGEST_NAME)
        if listed:
            places["properties"] += 1
        if own:
            places["text"] += 1
    return {"tags": dict(counts.most_common(MOST_LISTED)), "tags_in": _commonest(places)}


def _date_format(sample: list[Note]) -> str | None:
    texts = (text for note in sample for text in (stem(note.path), *map(note.get, note.front.values)))
    dated = [text for text in texts if text[:2].isdecimal()]
    return _commonest(Counter(name for text in dated for name, form in DATE_FORMATS.items() if re.match(form, text)))


def _commonest(counts: Counter[str]) -> str | None:
    return counts.most_common(1)[0][0] if counts else None
