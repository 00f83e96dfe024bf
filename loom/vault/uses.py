"""Find the files that a note uses in any way: by a link, in HTML, in a comment, in a property or as a bare name."""

import re
from urllib.parse import unquote

from loom.core.patterns import compiled_on_use
from loom.vault.names import fold

# One letter is no ending in "e.g.", and figures are one only where they close a link.
ENDING = compiled_on_use(r"\.(?!md\b)(?:(?=\d?[a-z])[a-z\d]{2,20}\b|[a-z]\b(?!\.)|\d\w*+(?=\]\]|[|)]))", re.IGNORECASE)
IN_WEB_ADDRESS = compiled_on_use(r"""https?://[^\s\[\]|<>"]*$""")
LONGEST_PATH = 300


def uses_in(text: str) -> set[str]:
    """Each stretch of text that ends like a file's name, folded. Names hold spaces, so their start is not known."""
    found = set()
    for ending in ENDING.finditer(text):
        before = text[max(0, ending.start() - LONGEST_PATH) : ending.end()].rpartition("\n")[2]
        if not IN_WEB_ADDRESS.search(before):
            found.add(fold(_unescaped(before)))
    return found


def key_of(name: str) -> str:
    """Give the last word of a file's name and its extension, in which each use of the file ends too."""
    return re.split(r"[^\w]", (name := fold(name))[: name.rfind(".")][-40:])[-1] + name[name.rfind(".") :]


def names_file(use: str, path: str) -> bool:
    name = fold(path.rpartition("/")[2])
    return use.endswith(name) and not use[: -len(name)][-1:].isalnum()


def _unescaped(text: str) -> str:
    from html import unescape  # its table of entities is slow to import

    return re.sub(r"\\(?=[\W_])", "", unescape(unquote(text))).encode(errors="replace").decode()
