"""What an operation returns: data for programs, and one text for people that each door shows in its own way.

The text is plain, so a note's words stay words in a terminal and in a chat. The functions here mark the exceptions.
"""

import json
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

from loom.core.patterns import compiled_on_use

MARK = f"\0{os.urandom(4).hex()}"  # random, so no note can hold it
MARKED = compiled_on_use(rf"{MARK}(\w+):(.*?){MARK}\.", re.DOTALL)
BETWEEN_VALUES = f"{MARK},"
BOLD, DIM, PLAIN, LINK, CODE, COMMAND, MARKDOWN = "bold", "dim", "plain", "link", "code", "command", "markdown"
PROSE, VERBATIM, STRONG = "prose", "verbatim", "strong"

Json = dict[str, Any]
Lines = str | Iterable[str]


class Result:
    def __init__(
        self,
        data: Mapping[str, Any],
        text: Lines | Callable[[], Lines] | None = None,  # a function, if wording it takes time. None shows the data.
        *,
        failed: bool = False,  # the command ends with status 1
        file: str = "",  # a path in the vault, which a chat sends along
        about: str = "",  # the proposal or question that a bare answer in a chat is for
        parts: Sequence["Result"] = (),  # the results that it is made of, for a door that shows each in its own way
    ) -> None:
        self._data, self._text = data, text
        self.failed, self.file, self.about, self.parts = failed, file, about, list(parts)

    def json(self) -> dict[str, Any]:
        return dict(self._data)

    def text(self) -> str:
        if self._text is None:
            return json.dumps(self._data, ensure_ascii=False, indent=2)
        lines = self._text() if callable(self._text) else self._text
        self._text = lines if isinstance(lines, str) else "\n".join(lines)
        return self._text


def bold(text: str) -> str:
    return _mark(BOLD) + text + _mark(PLAIN)


def strong(text: str) -> str:
    """Set words off at every door: in bold, or between asterisks where there are no styles."""
    return _mark(STRONG, text)


def dim(text: str) -> str:
    return _mark(DIM) + text + _mark(PLAIN) if text else ""


def note_link(path: str, label: str = "", heading: str = "") -> str:
    """Link to a note. A chat's reply then counts as resting on it."""
    return _mark(LINK, path, label, heading)


def code(id: str, short: int = 4) -> str:
    """Show an id, of which a chat gives only the start, since it is typed on a phone."""
    return _mark(CODE, id, id[:short])


def command(name: str, words: str = "", *, chat: str = "") -> str:
    """Tell how to run an operation at this door: `command("undo", "ID")` is "/undo ID" in a chat.

    Give `chat` only if something else stands for it there: another slash command, or a plain word that only a chat
    understands. `words` may hold a `code`.
    """
    whole = MARKED.sub(lambda found: found[2].partition(BETWEEN_VALUES)[0], words)
    short = MARKED.sub(lambda found: found[2].rpartition(BETWEEN_VALUES)[2], words)
    return _mark(COMMAND, name, chat, whole, short)


def markdown(text: str) -> str:
    """Pass on Markdown that is safe already, which a chat would otherwise escape."""
    return _mark(MARKDOWN, text)


def prose(text: str) -> str:
    """Mark a model's paragraphs of Markdown, which the REPL lays out and a chat makes inert."""
    return _mark(PROSE, text)


def verbatim(text: str) -> str:
    """Set off lines that must reach the reader letter for letter, such as a diff or a message that waits for a yes."""
    return _mark(VERBATIM, text)


def how_to_decide() -> str:
    yes, no = command("approve", "ID", chat="yes"), command("dismiss", "ID", chat="no")
    return dim(f"{command('diff', 'ID', chat='/show')} shows one. Then {yes} or {no}.")


def first_few(lines: list[str], most: int = 5) -> list[str]:
    shown = lines[:most] + ([f"and {len(lines) - most} more"] if lines[most:] else [])
    return [dim(f"  {line}") for line in shown]


def pieces(text: str) -> Iterator[tuple[str, list[str]]]:
    """Cut a text into its marks, each with its values. Plain text has an empty mark, and is its one value."""
    at = 0
    for found in MARKED.finditer(text):
        yield "", [text[at : found.start()]]
        yield found[1], found[2].split(BETWEEN_VALUES)
        at = found.end()
    yield "", [text[at:]]


def _mark(kind: str, *values: str) -> str:
    if any(MARK in value for value in values):
        raise ValueError(f"A {kind} cannot hold another mark.")
    return f"{MARK}{kind}:{BETWEEN_VALUES.join(values)}{MARK}."
