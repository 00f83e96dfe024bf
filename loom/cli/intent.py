"""Tell free text from a mistyped command."""

import re
from collections.abc import Sequence

from loom.cli.commands import COMMANDS
from loom.core.errors import UsageError

FLAG = re.compile(r"[-–—]{1,2}[A-Za-z][A-Za-z-]*(=\S*)?")  # phones and word processors turn -- into a long dash
OTHER_NAMES = {"ask": "retrieve", "save": "capture", "find": "search", "history": "changes", "config": "setup"}


def refuse_mistyped_command(words: Sequence[str]) -> None:
    """A quoted sentence is never a command. A bare word that is alone, or close to a command, probably is."""
    if not words or not (FLAG.fullmatch(words[0]) or re.fullmatch(r"[A-Za-z][A-Za-z-]*", words[0])):
        return
    import shlex
    from difflib import get_close_matches

    word = words[0].lower()
    if FLAG.fullmatch(word):
        raise UsageError(f"{words[0]} is not an option. `loom --help` lists them.")
    nearest = [OTHER_NAMES[word]] if word in OTHER_NAMES else []
    nearest += get_close_matches(word, COMMANDS, n=1, cutoff=0.75 if words[1:] else 0.6)
    if nearest or not words[1:]:
        guess = f"Did you mean `loom {nearest[0]}`?" if nearest else "`loom --help` lists them."
        raise UsageError(f"{words[0]!r} is not a command. {guess} To save it, use: loom capture {shlex.join(words)}")
