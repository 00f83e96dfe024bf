"""A note that Loom keeps up to date. Whatever the owner types in it survives, below Loom's part."""

import re
from collections.abc import Iterator
from itertools import product
from zlib import crc32

from loom.core.errors import Refused
from loom.vault import files
from loom.vault.boxes import box_in, plainly_spaced
from loom.vault.links import LINK
from loom.vault.note import Note, note_at
from loom.vault.properties import Splice
from loom.vault.vault import Vault

HEADER = "---\nloom: page\n---\n"
# It lists a checksum for each line that Loom wrote, which is how the owner's own lines are told apart.
END = re.compile(r"^%%Loom rewrites what is above this line\. ?([0-9a-f ]*)%%[ \t]*\r?\n?", re.MULTILINE)
# Plugins add to the line of a box that is ticked, such as the date, so Loom's boxes are known by their hidden id.
HIDDEN_ID = re.compile(r"%%\s*(\w+)\s*%%")
LINE = re.compile(r"[^\r\n]+")


def ticked_for_undo(page: Note) -> list[str]:
    """List the changes whose Undo box is ticked."""
    lines = END.split(page.text)[0].splitlines()
    return [id for line in lines if (box := box_in(line)) and box.is_ticked and (id := _undone_by(line))]


def typed_lines(page: Note) -> list[str]:
    """List the owner's lines within Loom's part."""
    if not (end := END.search(page.text, page.front.body_start)):
        return []
    known, lines = set(end[1].split()), page.text[page.front.body_start : end.start()].splitlines()
    return [line for line in lines if line.strip() and known.isdisjoint(_checksums(line)) and not _undone_by(line)]


def looms_lines(page: Note) -> list[tuple[int, int]]:
    """Find the lines that Loom wrote. A note that is no page has none."""
    if page.get("loom").lower() != "page" or not (end := END.search(page.text, page.front.body_start)):
        return []
    typed, lines = set(typed_lines(page)), LINE.finditer(page.text, page.front.body_start, end.start())
    return [line.span() for line in lines if line[0] not in typed]


def read_page(vault: Vault, path: str) -> Note | None:
    note = note_at(vault.root, path)
    if note and note.text.strip() and note.get("loom").lower() != "page":
        other = ", or see LOOM_HOME_NOTE" if path == vault.layout["home_note"] else ""
        raise Refused(f"{path} is a note of your own, so Loom keeps no page there. Rename it{other}.")
    return note


def write_page(
    vault: Vault, path: str, before: Note | None, content: str, under: tuple[str, list[str]] = ("", [])
) -> bool:
    """Rewrite Loom's part, and return whether it changed. Raises `Conflict` if the note is no longer `before`.

    The owner's lines go below that part, but for those that are to stay `under` one of Loom's.
    """
    content = vault.redact(content).strip()
    sums = " ".join(dict.fromkeys(_checksum(line) for line in content.splitlines() if line.strip()))
    ours = f"{content}\n\n%%Loom rewrites what is above this line. {sums}%%\n"
    note = before if before and before.text.strip() else Note.from_text(path, HEADER)
    start = note.front.body_start
    end = END.search(note.text, start)
    typed, (anchor, staying) = typed_lines(note), under
    ours = ours.replace(anchor, "\n".join([anchor, *(line for line in typed if line in staying)]), 1)
    ours += "".join(f"{line}\n" for line in typed if line not in staying)
    if not end or note.text[start : end.end()].splitlines() != ours.splitlines():
        note = note.spliced(Splice(start, end.end() if end else start, ours))
        files.write(vault.root / path, note.data, before.data if before else None)
        return True
    return False


def _undone_by(line: str) -> str:
    """Give the id of the change, if the line is an Undo box."""
    box = box_in(line)
    return "".join(HIDDEN_ID.findall(line)[-1:]) if box and box.says("Undo") else ""


def _checksums(line: str) -> Iterator[str]:
    """Give the checksum of the line, and of each line that a formatter may have made it from."""
    yield _checksum(line)
    yield _checksum(line := plainly_spaced(line))
    if heading := re.fullmatch(r"#{1,6} (.+?)(?: #+)?", line):
        for title, level in product((heading[1], heading[1].capitalize(), heading[1].title()), range(1, 4)):
            yield _checksum(f"{'#' * level} {title}")


def _checksum(line: str) -> str:
    plain = re.sub(r"^[*+] ", "- ", line.strip())  # formatters change the bullets
    # Obsidian rewrites the link when a note is renamed, which does not make the line the owner's.
    if re.search(r"\w", unlinked := LINK.sub("[[]]", plain)):
        plain = unlinked
    return f"{crc32(plain.encode()):08x}"
