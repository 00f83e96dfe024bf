"""Make ids, and file names that are safe on every device that a vault syncs to."""

import os
import re
import unicodedata
from hashlib import blake2b

from loom.core.patterns import compiled_on_use

ID_LETTERS = "abcdefghjkmnpqrstvwxyz"
ID_CHARACTERS = "0123456789" + ID_LETTERS
SHORTEST_ID_PREFIX = 4
ID_IN_NAME = compiled_on_use(r" ~([a-z][0-9a-z]{9})\.md$")
ID = compiled_on_use(rf"[{ID_LETTERS}][{ID_CHARACTERS}]{{9}}")
ID_IN_COPY = compiled_on_use(rf"~({ID.pattern})(?![0-9a-z])")
# What sync tools and file managers add to the name of a copy. Few commands need it, so it is not compiled here.
COPY_MARKS = r"^Copy of |(?: \d+| ?\(\d+\)| (?:- )?[Cc]opy|-[A-Z0-9][A-Z0-9-]*)$"
SYNC_CONFLICT = compiled_on_use(
    r"\.sync-conflict-\d{8}-\d{6}|\([^()]*(conflicted copy|case conflict|encoding conflict"
    r"|in konflikt stehende kopie|copie en conflit|copia en conflicto|copia in conflitto)[^()]*\)",
    re.IGNORECASE,
)


def digest(data: bytes) -> str:
    return blake2b(data, digest_size=8).hexdigest()


def new_id() -> str:
    return id_for(os.urandom(16).hex())


def id_for(*key: object) -> str:
    """Make an id from a key. The same key always gives the same id, which is how a repeated effect is recognised."""
    first, *rest = blake2b(repr(key).encode(), digest_size=10).digest()
    return ID_LETTERS[first % len(ID_LETTERS)] + "".join(ID_CHARACTERS[byte % 32] for byte in rest)


def fold(name: str) -> str:
    """The form in which names compare: Obsidian ignores case, and Apple devices decompose accents."""
    return name.lower() if name.isascii() else unicodedata.normalize("NFC", name).casefold()


def name_key(path: str) -> str:
    """Give a file's folded name without `.md`, which every link to it has too."""
    return fold(path.rpartition("/")[2]).removesuffix(".md")


def stem(path: str) -> str:
    name = path.rpartition("/")[2]
    return name.rpartition(".")[0] or name


def is_note(path: str) -> bool:
    return path[-3:].lower() == ".md"


def is_canvas(path: str) -> bool:
    return path[-7:].lower() == ".canvas"


def is_base(path: str) -> bool:
    return path[-5:].lower() == ".base"


def has_text(path: str) -> bool:
    return is_note(path) or is_canvas(path)


def is_under(path: str, folder: str) -> bool:
    return f"{fold(path)}/".startswith(f"{fold(folder)}/")


def one_line(text: str, limit: int = 80) -> str:
    line = " ".join(text.split())
    return line if len(line) <= limit else f"{line[: limit - 1].rsplit(' ', 1)[0]}…"


def safe_name(text: str, limit: int = 50) -> str:
    """The start of a text as part of a file name, without what Windows, Android or a wikilink would choke on."""
    start = unicodedata.normalize("NFC", text.lstrip()[: limit * 4]).replace("'", "").replace("’", "")
    kept = "".join(char if unicodedata.category(char)[0] in "LMN" or char == "-" else " " for char in start)
    name = one_line(kept, limit).rstrip("…").strip("- ")
    return name.encode()[:150].decode(errors="ignore").strip() or "Note"


def name_with_id(title: str, id: str) -> str:
    return f"{safe_name(title)} ~{id}.md"


def id_in(name: str) -> str | None:
    found = ID_IN_NAME.search(name)
    return found[1] if found else None


def id_anywhere_in(name: str) -> str | None:
    """The id, also in the name of a copy, such as `Title ~id 2.md`."""
    return id_in(name) or next(reversed(ID_IN_COPY.findall(name)), None)
