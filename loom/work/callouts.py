"""Put away Loom's callouts that show a private note, where they stand among the owner's words in memory or the wiki.

Such a note cannot go to the shelter whole. The callout moves to a private folder and leaves an embed, so it still
shows in Obsidian. It comes back once it is public again.
"""

import re
from collections.abc import Iterator

from loom.changes import journal
from loom.index.index import Index
from loom.privacy.judge import Judge
from loom.privacy.standing import PRIVATE, PUBLIC, Standing, strictest
from loom.vault import files, markdown
from loom.vault.authorship import SOURCE_HASH
from loom.vault.names import id_for, is_note, is_under
from loom.vault.note import Note, note_at
from loom.vault.private_folders import CALLOUTS
from loom.vault.properties import Splice
from loom.vault.vault import Vault

CALLOUT = re.compile(r"^([ \t]*)>[ \t]*\[!loom\][^\r\n]*(?:\r?\n[ \t]*>[^\r\n]*)*", re.MULTILINE | re.IGNORECASE)
EMBED = re.compile(rf"[ \t]*> \[!loom\] Private\r?\n[ \t]*> !\[\[[^\[\]\n]*{CALLOUTS}/(\w+)\]\]")


def holders(index: Index) -> list[str]:
    """List the notes of memory and the wiki that have words of Loom's, and that the shelter does not take."""
    folders = [index.vault.layout[name] for name in ("memory", "wiki")]
    mixed = set(index.with_looms_text()).difference(index.having("written-by", "loom"), index.having(SOURCE_HASH))
    return sorted(path for path in mixed if is_note(path) and any(is_under(path, folder) for folder in folders))


def sort_out(judge: Judge, path: str) -> int:
    """Move each callout of a note to where it should be now, and return how many. One that is in doubt stays."""
    vault = judge.vault
    if judge.place(path) is PRIVATE or not (note := note_at(vault.root, path)):
        return 0
    splices, leaving, returning = [], {}, []
    for found in _callouts(note):
        if (embed := EMBED.match(found[0])) and (kept := _kept(vault, embed)):
            if _standing(judge, kept.text, path) is PUBLIC:
                splices.append(Splice(found.start(), found.start() + embed.end(), _indented(kept.text, found[1])))
                returning.append(kept.path)
        elif not embed and _standing(judge, found[0], path) is PRIVATE:
            text = "".join(line.lstrip(" \t") + "\n" for line in re.split(r"\r?\n", found[0]))
            place = _place(vault, id_for(path, text))
            leaving[place] = text
            stub = f"> [!loom] Private\n> ![[{place.removesuffix('.md')}]]"
            splices.append(Splice(*found.span(), _indented(stub, found[1])))
    if splices:
        edited = note.with_splices(splices)
        with journal.exclusive(vault):  # in this order, a crash leaves the words in two places and never in none
            for place, text in leaving.items():
                if not (vault.root / place).exists():
                    files.create(vault.root / place, text.encode())
            files.write(vault.root / path, edited.data, note.data)
            for place in returning:
                (vault.root / place).unlink(missing_ok=True)
    return len(splices)


def made_whole(vault: Vault, note: Note) -> Note:
    """Fill a note's private callouts back in. The result is for the owner to read, and not to be saved."""
    embeds = ((embed, found[1]) for found in _callouts(note) if (embed := EMBED.match(note.text, found.start())))
    return note.with_splices(
        Splice(*embed.span(), _indented(kept.text, indent)) for embed, indent in embeds if (kept := _kept(vault, embed))
    )


def _callouts(note: Note) -> Iterator[re.Match[str]]:
    outside_code = markdown.blank(note.text, "fence")
    return (found for found in CALLOUT.finditer(note.text) if "[!" in outside_code[found.start() : found.end()])


def _standing(judge: Judge, text: str, path: str) -> Standing:
    return strictest(standing for _, standing in judge.mentions(text, path))


def _kept(vault: Vault, embed: re.Match[str]) -> Note | None:
    return note_at(vault.root, _place(vault, embed[1]))


def _place(vault: Vault, id: str) -> str:
    return f"{vault.layout['ops']}/{CALLOUTS}/{id}.md"


def _indented(text: str, indent: str) -> str:
    return "\n".join(indent + line for line in re.split(r"\r?\n", text.rstrip("\r\n")))
