"""Find a file that the owner asks for. One that is private, hidden or outside the vault is as if it were not there."""

from collections.abc import Callable
from functools import partial

from loom.core.caller import Caller
from loom.core.errors import NotFound, UsageError
from loom.features.garden import pages as garden
from loom.features.garden.survey import Survey
from loom.features.overview.pages import home_content
from loom.features.overview.story import logbook_content
from loom.privacy.gate import Gate
from loom.vault.names import fold, has_text, is_note, name_key, one_line, stem
from loom.vault.note import Note, note_at
from loom.vault.vault import Vault

MOST_CHOICES = 8


def candidates(notes: Gate, name: str) -> list[str]:
    """Find the files that a name may mean: by path or name, or else by the words of a name."""
    name, index = name.strip().strip("\"“”'").removeprefix("[[").removesuffix("]]"), notes.index
    wanted, every = fold(name), index.files()
    words, pages = wanted.split(), _pages(notes)
    notes.require_open()
    for found in (
        (path for path in every if fold(path) in (wanted, f"{wanted}.md")),
        (path for path in every if wanted in (name_key(path), fold(stem(path)), fold(path.rpartition("/")[2]))),
        (path for path in every if words and all(word in fold(path.rpartition("/")[2]) for word in words)),
    ):
        if shown := [path for path in found if notes.lets_out(path) or path in pages]:
            # An original and the note that holds its text share a name, and the original is what is meant.
            originals = {fold(stem(path)) for path in shown if not is_note(path)}
            raw = set(index.having("source-hash")) if originals else set()
            return [path for path in shown if not (path in raw and fold(stem(path)) in originals)][:MOST_CHOICES]
    return []


def contents(vault: Vault, path: str, most_bytes: int) -> tuple[str, bytes]:
    """Give a file's name and bytes. A note goes without its links to private notes, and no file with a secret."""
    with Gate(vault, Caller.remote_owner()) as notes:
        if draw := _pages(notes).get(path):
            return path.rpartition("/")[2], notes.masked(draw(), path).encode()
        if notes.index.resolve(path) != path or not notes.lets_out(path):
            raise no_such_file(path.rpartition("/")[2] if not (vault.root / path).exists() else "that")
        name, size = path.rpartition("/")[2], (vault.root / path).stat().st_size
        if not 0 < size <= most_bytes:
            raise UsageError(
                f"{name} is too big: this chat takes {most_bytes // 10**6} MB." if size else f"{name} is empty."
            )
        data = (vault.root / path).read_bytes()
        if has_text(path) and notes.withheld_spans(text := Note(path, data).text, path):
            return name, notes.masked(text, path).encode()
    if vault.redact(text := data.decode(errors="replace")) != text:
        raise UsageError(f"{name} holds one of Loom's secrets, so it is not sent.")
    return name, data


def no_such_file(name: str) -> NotFound:
    return NotFound(f"Your vault has no file “{one_line(name)}” that may be sent. /search finds notes by their words.")


def _pages(notes: Gate) -> dict[str, Callable[[], str]]:
    """Say how to draw each of Loom's pages afresh, since its file may be from before a note was made private."""
    vault = notes.vault

    def garden_page(name: str) -> str:
        return garden.CONTENTS[name](Survey(notes.index))

    drawn: dict[str, Callable[[], str]] = {
        vault.layout["home_note"]: partial(home_content, notes),
        vault.layout["logbook"]: partial(logbook_content, notes),
        **{garden.page_path(vault, name): partial(garden_page, name) for name in garden.CONTENTS},
    }
    there = filter(None, (note_at(vault.root, path) for path in drawn))
    return {note.path: drawn[note.path] for note in there if note.get("loom") == "page" and notes.shows_note(note)}
