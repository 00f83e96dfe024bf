"""Describe one file's part in a change, show it as a diff, and pack it for a record."""

import base64
import hashlib
import json
import re
import zlib
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from loom.core.errors import Refused
from loom.vault.layout import TRASH
from loom.vault.names import has_text
from loom.vault.note import Note

PACKED = re.compile(r"^%%edits:([A-Za-z0-9+/=]+)%%[ \t\r]*$", re.MULTILINE)
# Stands for an attachment's bytes, which stay in the file itself: in the vault, or in .trash/.
STAND_IN = re.compile(rb"\0sha256 [0-9a-f]{64} (\d+)")
CONTEXT_LINES = 2


class Edit(NamedTuple):
    path: str
    before: bytes | None  # None: the note is new
    after: bytes | None  # None: the note goes to .trash/
    origin: str = ""  # makes it a rename, of whatever the file there holds; both sides are then None

    @classmethod
    def rename(cls, origin: str, path: str) -> "Edit":
        return cls(path, None, None, origin)

    @property
    def paths(self) -> list[str]:
        return [self.origin, self.path] if self.origin and not self.is_restore else [self.path]

    @property
    def is_restore(self) -> bool:
        return self.origin.startswith(f"{TRASH}/")

    @property
    def is_rename(self) -> bool:
        """Whether it gives a file another path, with neither of the two in the trash."""
        return bool(self.origin) and not self.is_restore and not self.path.startswith(f"{TRASH}/")

    @property
    def stands_in(self) -> bool:
        return any(data and STAND_IN.fullmatch(data) for data in (self.before, self.after))


def stand_in_for(file: Path) -> bytes | None:
    try:
        with file.open("rb") as stream:
            return stand_in(hashlib.file_digest(stream, "sha256").hexdigest(), stream.tell())
    except (FileNotFoundError, NotADirectoryError):
        return None


def stand_in(digest: str, size: int) -> bytes:
    return f"\0sha256 {digest} {size}".encode()


def lightened(edit: Edit) -> Edit:
    """Drop from an edit the bytes of an attachment that it makes or trashes."""
    if has_text(edit.path) or edit.stands_in or None not in (edit.before, edit.after):
        return edit
    sides = (data and stand_in(hashlib.sha256(data).hexdigest(), len(data)) for data in (edit.before, edit.after))
    return Edit(edit.path, next(sides), next(sides), edit.origin)


def diff(edits: Iterable[Edit]) -> str:
    lines: list[str] = []
    for path, before, after, origin in edits:
        if origin:
            lines += [f"--- {origin}", f"+++ {path}", "(moved)"]
            continue
        lines += [f"--- {'(new)' if before is None else path}", f"+++ {'(trash)' if after is None else path}"]
        sizes = [_size(data) for data in (before, after) if data and b"\0" in data and not has_text(path)]
        lines += [f"(a file of {sizes[-1]:,} bytes)"] if sizes else _hunks(_lines(path, before), _lines(path, after))
    return "".join(f"{line}\n" for line in lines)


def renames_first(edits: Iterable[Edit]) -> list[Edit]:
    """Order edits for reading. A rename is made last, after the links to it, but it is what the change is about."""
    return sorted(edits, key=lambda edit: not edit.origin)


def _size(data: bytes) -> int:
    return int(found[1]) if (found := STAND_IN.fullmatch(data)) else len(data)


def _hunks(before: list[str], after: list[str]) -> list[str]:
    if not before:  # a capture, which is too frequent to pay for importing difflib
        return [f"@@ -0,0 +1,{len(after)} @@", *(f"+{line}" for line in after)] if after else []
    from loom.vault.line_matcher import LineMatcher

    lines = []
    # A pending proposal is compared with a fresh diff, so this must go on giving what `difflib.unified_diff` does.
    for group in LineMatcher(before, after, skip_common_lines=True).get_grouped_opcodes(CONTEXT_LINES):
        (_, old_start, _, new_start, _), (_, _, old_end, _, new_end) = group[0], group[-1]
        lines.append(f"@@ -{_range(old_start, old_end)} +{_range(new_start, new_end)} @@")
        for tag, old_start, old_end, new_start, new_end in group:
            if tag == "equal":
                lines += [f" {line}" for line in before[old_start:old_end]]
            else:
                lines += [f"-{line}" for line in before[old_start:old_end]]
                lines += [f"+{line}" for line in after[new_start:new_end]]
    return lines


def _range(start: int, end: int) -> str:
    """Write a range of lines as a unified diff does: an empty one is named by the line before it."""
    if start == end:
        return f"{start},0"
    return str(end) if end == start + 1 else f"{start + 1},{end - start}"


def _lines(path: str, data: bytes | None) -> list[str]:
    return Note(path, data).text.splitlines() if data else []


def pack(edits: Iterable[Edit]) -> str:
    """Pack edits byte for byte into a comment, which Obsidian hides and a change of line ends cannot harm."""
    rows = [
        [path, *(None if data is None else data.decode("latin-1") for data in (before, after)), *filter(None, [origin])]
        for path, before, after, origin in edits
    ]
    return f"%%edits:{base64.b64encode(zlib.compress(json.dumps(rows).encode())).decode()}%%\n"


def unpack(note: Note) -> list[Edit]:
    try:
        rows = json.loads(zlib.decompress(base64.b64decode(PACKED.findall(note.text)[-1])))
        return [Edit(path, _bytes(before), _bytes(after), *origin) for path, before, after, *origin in rows]
    except (IndexError, ValueError, TypeError, AttributeError, zlib.error):
        raise Refused(f"The %%edits%% line in {note.path} is missing or damaged. Edit the notes by hand.") from None


def _bytes(text: str | None) -> bytes | None:
    return None if text is None else text.encode("latin-1")
