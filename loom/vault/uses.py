"""The files that a note uses in any way: by a link, in HTML, in a comment, in a property or as a bare name."""

import re
from html import unescape
from urllib.parse import unquote

from loom.vault.names import fold

ENDING = re.compile(r"\.(?!md\b)(?=\d?[a-z])[a-z\d]{2,8}\b", re.IGNORECASE)
LONGEST_PATH = 300


def uses_in(text: str) -> set[str]:
    """Each stretch of text that ends like a file's name, folded. Names hold spaces, so their start is not known."""
    found = set()
    for ending in ENDING.finditer(text):
        before = text[max(0, ending.start() - LONGEST_PATH) : ending.end()].rpartition("\n")[2]
        if not re.search(r"https?://\S*$", before):
            found.add(fold(_unescaped(before)))
    return found


def key_of(name: str) -> str:
    """What a file's path and each use of it end in."""
    return re.split(r"[^\w]", (name := fold(name))[: name.rfind(".")][-40:])[-1] + name[name.rfind(".") :]


def names_file(use: str, path: str) -> bool:
    name = fold(path.rpartition("/")[2])
    return use.endswith(name) and not use[: -len(name)][-1:].isalnum()


def _unescaped(text: str) -> str:
    return re.sub(r"\\(?=[\W_])", "", unescape(unquote(text))).encode(errors="replace").decode()
