"""Define what a converter gives back: text and figures, or the reason why there are none."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from loom.core.errors import LoomError


class Unreadable(LoomError):
    """A file gave no text. The message says why, for its raw note."""

    code = "unreadable"


class Figure(NamedTuple):
    name: str  # a file name with no space or bracket, unique among the figures of one text
    data: bytes
    caption: str
    text: str = ""  # the math or words that were read out of it


class Extracted(NamedTuple):
    """Markdown that refers to a figure as `![caption](figure:NAME)`. With a `problem`, some or all of it is missing."""

    text: str
    figures: Sequence[Figure] = ()
    problem: str | None = None
    pages: Sequence[str] = ()  # a PDF's text comes page by page, instead of in `text`


def without_times(transcript: str) -> str:
    """Remove the time from the start of each paragraph of a recording's text."""
    return re.sub(r"(?m)^\*\*[\d:]+\*\* ", "", transcript).strip()
