"""Record which notes a model had read when it wrote something, so that it turns private with any of them."""

from collections.abc import Iterable

from loom.privacy.judge import SAID_IN
from loom.vault.authorship import callout, wholly_by_loom
from loom.vault.links import find_links, wikilink
from loom.vault.names import is_under
from loom.vault.note import Note
from loom.vault.private_folders import outside_shelter
from loom.vault.vault import Vault


def lasting_link(vault: Vault, path: str) -> str:
    """A link that leads to a note both in the shelter and after it has come back."""
    return wikilink(outside_shelter(vault, path))


def as_origins(vault: Vault, paths: Iterable[str]) -> list[str]:
    """The values for `said-in`. A transcript is not linked: it may go to the trash, and a daily note has its name."""
    chats = vault.layout["chats"]
    return [path if is_under(path, chats) else lasting_link(vault, path) for path in dict.fromkeys(paths)]


def origins_of(note: Note) -> list[str]:
    """The notes in its `said-in`, by their paths or as its links spell them."""
    return [next((link.target for link in find_links(each)), each) for each in note.get_list(SAID_IN)]


def with_origins(vault: Vault, note: Note, read: Iterable[str]) -> Note:
    """Add notes to the `said-in` of a note that is all Loom's, so it turns private with them.

    The owner's is left alone.
    """
    known = note.get_list(SAID_IN)
    new = [each for each in as_origins(vault, sorted(set(read) - {note.path})) if each not in known]
    return note.with_property(SAID_IN, [*known, *new]) if new and wholly_by_loom(note) else note


def callout_after_reading(title: str, text: str, read: Iterable[str]) -> str:
    """A model's words in the owner's note, which turn private with any of these."""
    links = ", ".join(map(wikilink, sorted(read)))
    return callout(title, text) + (f"> %%after reading {links}%%\n" if links else "")
