"""Show the text of a result: with styles and links in a terminal, or as Markdown in a chat or a note."""

import os
import re
from collections.abc import Callable
from typing import TYPE_CHECKING, TextIO

from loom.core import registry
from loom.core.patterns import compiled_on_use
from loom.core.result import (
    BOLD,
    CODE,
    COMMAND,
    DIM,
    LINK,
    MARKDOWN,
    PLAIN,
    PROSE,
    STRONG,
    VERBATIM,
    bold,
    dim,
    note_link,
    pieces,
)

if TYPE_CHECKING:
    from loom.operation.request import Request
    from loom.vault.vault import Vault

STYLES = {BOLD: "\x1b[1m", DIM: "\x1b[2m", PLAIN: "\x1b[0m"}
CONTROLS = compiled_on_use("[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def for_terminal(text: str, stream: TextIO, vault: Callable[[], "Vault"], *, slash: bool = False) -> str:
    """Turn marks into escape codes, without the cost of importing rich. No note's text can become such a code."""
    is_styled = stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    shown = []
    for mark, values in pieces(text):
        if mark in STYLES:
            shown.append(STYLES[mark] if is_styled else "")
        elif mark == LINK:
            path, label, heading = values
            label = printable(label or path, stream)
            if is_styled:
                from loom.vault.obsidian import obsidian_uri

                label = f"\x1b]8;;{obsidian_uri(vault().root, path, heading)}\x1b\\{label}\x1b]8;;\x1b\\"
            shown.append(label)
        elif mark == STRONG:
            opening, closing = (STYLES[BOLD], STYLES[PLAIN]) if is_styled else ("**", "**")
            shown.append(opening + printable(values[0], stream) + closing)
        elif mark == PROSE and slash:
            shown.append(_laid_out(printable(values[0], stream), stream))
        else:
            shown.append(printable(_spelt(*values[:3], slash=slash) if mark == COMMAND else values[0], stream))
    return "".join(shown)


def _laid_out(text: str, stream: TextIO) -> str:
    from markdown_it import MarkdownIt
    from rich.console import Console
    from rich.markdown import Markdown

    markdown, console = Markdown(text, hyperlinks=False), Console(file=stream)
    # Rich drops whatever looks like HTML, such as the end of List<String>, so that is parsed as plain words.
    # An entity or an autolink would be decoded, and %1B in one is the start of an escape code.
    markdown.parsed = MarkdownIt("js-default").disable(["entity", "autolink"]).parse(text)
    with console.capture() as captured:
        console.print(markdown)
    return captured.get().rstrip("\n")


def printable(text: str, stream: TextIO) -> str:
    encoding = stream.encoding or "utf-8"
    return CONTROLS.sub("", text).encode(encoding, "replace").decode(encoding)


def as_markdown(text: str, request: "Request") -> str:
    """Escape all that is not marked, so that a title can become no link, tag or HTML. Linked notes count as read."""
    from loom.vault.authorship import inert
    from loom.vault.links import wikilink
    from loom.vault.markdown import escaped, fenced

    shown = []
    for mark, unmasked in pieces(text):
        values = [*map(request.vault.redact, unmasked)]  # once escaped, a secret would not be recognised
        if mark == LINK:
            path, label, _ = values
            request.caller.read.add(unmasked[0])
            shown.append(escaped(label) if label else wikilink(path))
        elif mark == CODE:
            shown.append(escaped(values[1]))
        elif mark == COMMAND:
            name, chat, whole, short = values
            if chat and not chat.startswith("/"):
                shown.append(escaped(f"“{chat} {short}”"))
                continue
            spelt = _spelt(name, chat, whole, slash=True, slash_words=short)
            shown.append(escaped(spelt) if spelt.startswith("/") else spelt)
        elif mark == PROSE:
            shown.append(inert(values[0]))
        elif mark == STRONG:
            shown.append(f"**{escaped(values[0])}**")
        elif mark == VERBATIM:
            shown.append(fenced(values[0]).removesuffix("\n"))
        elif mark not in STYLES:
            shown.append(values[0] if mark == MARKDOWN else escaped(values[0]))
    return "".join(shown)


def error_as_markdown(error: Exception, vault: "Vault") -> str:
    """Escape an error, which may repeat a stranger's words. Only the `commands` in it keep their marks."""
    from loom.vault.markdown import escaped

    parts = re.split(r"(`[^`\n]+`)", vault.redact(str(error)))
    return "".join(part if at % 2 else escaped(part) for at, part in enumerate(parts))


def place(vault: "Vault", path: str, heading: str, line: int) -> str:
    """Link to a line of a note. A place on a PDF's page opens the PDF there."""
    target, _, anchor = pdf_page(vault, path, heading).rpartition("#")
    link = note_link(target, path, anchor) if target else note_link(path, heading=heading)
    return bold(link) + dim(f":{line} › {heading}" if heading else f":{line}")


def pdf_page(vault: "Vault", path: str, heading: str) -> str:
    """Find the page of the original that a heading of a raw note stands for, as `file.pdf#page=3`."""
    if not heading.startswith("Page "):
        return ""
    from loom.changes.citation import pdf_page_under
    from loom.vault import files

    return pdf_page_under((files.read(vault.root / path) or b"").decode(errors="replace"), heading)


def as_typed(request: "Request", name: str) -> str:
    """Spell a command as it is typed at this door, for the message of an error, which can hold no mark."""
    return _spelt(name, "", "", slash=request.takes_slashes)


def _spelt(name: str, chat: str, words: str, *, slash: bool, slash_words: str = "") -> str:
    if slash:
        if not chat.startswith("/"):  # a chat's plain word is a slash command too
            chat = next((op.chat[0] for op in registry.operations() if op.chat and name in op.cli), chat and f"/{chat}")
        if chat:
            return f"{chat} {slash_words or words}".strip()
    return f"`{f'loom {name} {words}'.strip()}`"
