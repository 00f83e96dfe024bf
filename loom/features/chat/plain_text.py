"""Loom's Markdown as plain text for a phone, in pieces that a service will take."""

import re
from collections.abc import Callable, Iterator
from urllib.parse import unquote

from loom.vault import markdown
from loom.vault.links import ESCAPE, EXTERNAL, LINK
from loom.vault.names import stem

INLINE = re.compile(rf"(?P<escape>\\[^\w\s]|\\_)|`(?P<code>[^`\n]+)`|\*\*(?P<bold>[^*\n]+)\*\*|!?(?:{LINK.pattern})")
BREAKS = ("\n\n", "\n", ". ", " ")


def plain(text: str) -> str:
    """Turn Markdown into plain text. What stands in a fence, such as a payload, stays exactly as it is."""
    parts, position = [], 0
    for start, end in markdown.spans(text, "fence"):
        inside = re.sub(r"\A.*\n|\n?[`~]{3,}\s*\Z", "", text[start:end])
        parts += [_prose(text[position:start]), inside]
        position = end
    return "".join([*parts, _prose(text[position:])]).strip()


def pieces(text: str, longest: int, length_of: Callable[[str], int]) -> Iterator[str]:
    """Cut at the best break in the second half of what fits."""
    while text:
        end = min(len(text), longest)
        while (excess := length_of(text[:end]) - longest) > 0:
            end -= max(1, excess // 4)
        if end < len(text):
            found = ((text.rfind(mark, end // 2, end), mark) for mark in BREAKS)
            end = next((at + len(mark) for at, mark in found if at > 0), end)
        if piece := text[:end].strip("\n").rstrip():
            yield piece
        text = text[end:]


def _prose(text: str) -> str:
    text = re.sub(r"(?m)^#{1,6} +", "", re.sub(r"(?m)^( *)[-*+] +", r"\1• ", text))
    return INLINE.sub(_inline, text)


def _inline(found: re.Match[str]) -> str:
    if found["escape"]:
        return found["escape"][1]
    if found["wiki"]:
        target, _, label = found["wiki"].partition("|")
        return label or target.rpartition("/")[2]
    if address := found["angled"] or found["plain"]:
        label = ESCAPE.sub("", found["label"])
        if EXTERNAL.match(address):
            return f"{label} ({address})" if label and label != address else address
        return label or stem(unquote(address))
    return found["code"] or _prose(found["bold"])
