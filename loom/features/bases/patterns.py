"""Run JavaScript's regular expressions with the `regex` package, which can stop one that takes too long."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from loom.core.errors import Refused, UsageError
from loom.features.bases.limits import Effort, require_room

if TYPE_CHECKING:
    import regex

PIECE = re.compile(
    r"\\(?:[pPu]\{[^{}]*\}|k<\w+>|.)|\[(?:\\.|[^\]\\])*+\]|\((?:\?(?:[:=!]|<[=!]|<\w+>))?|\{(?P<least>\d+)(?:,\d*)?\}|."
)
IN_CLASS = {r"\w": "A-Za-z0-9_", r"\d": "0-9", "[": r"\["}
OUTSIDE_CLASS = {"[^]": r"[\s\S]", "[]": "(?!)", "{": r"\{"} | {f"\\{each}": f"(?a:\\{each})" for each in "wWdDbB"}
MOST_UNROLLED = 20_000  # the package writes out each counted repeat, with no limit of its own
REFERENCE = re.compile(r"\$(\$|&|\d\d?|<\w+>)")


class BasePattern:
    def __init__(self, written: str) -> None:
        import regex

        self._written = written
        source, _, flags = written[1:].rpartition("/")
        self._is_global = "g" in flags
        modes = "".join(sorted(set(flags) & set("ims")))
        try:
            self._compiled = regex.compile((f"(?{modes})" if modes else "") + _translated(source, flags))
        except (regex.error, ValueError, OverflowError) as error:
            raise UsageError(f"The regular expression {written[:80]} is not valid: {error}.") from None

    def __str__(self) -> str:
        return self._written

    def matches(self, text: str, effort: Effort) -> bool:
        with _in_time(effort) as seconds:
            return bool(self._compiled.search(text, timeout=seconds))

    def split(self, text: str, effort: Effort) -> list[str]:
        parts, position, size = [], 0, 0
        with _in_time(effort) as seconds:
            for found in self._compiled.finditer(text, timeout=seconds):
                if found[0] or position < found.start() < len(text):
                    parts += [text[position : found.start()], *found.groups("")]
                    position, size = found.end(), size + sum(len(each) + 1 for each in found.groups(""))
                    require_room(size)
        return [*parts, text[position:]]

    def replace(self, text: str, replacement: str, effort: Effort) -> str:
        size = 0

        def expanded(found: "regex.Match[str]") -> str:
            def group(reference: re.Match[str]) -> str:
                nonlocal size
                words = _referred_to(found, reference[1])
                size += len(words)
                require_room(size)
                return words

            nonlocal size
            size += len(replacement)
            require_room(size)
            return REFERENCE.sub(group, replacement)

        with _in_time(effort) as seconds:
            return str(self._compiled.sub(expanded, text, count=0 if self._is_global else 1, timeout=seconds))


def _referred_to(found: "regex.Match[str]", name: str) -> str:
    if name in "$&":
        return found[0] if name == "&" else "$"
    if name[0] == "<":
        return str(found.groupdict("").get(name[1:-1], ""))
    for figures in (name, name[0]):
        if 0 < int(figures) <= found.re.groups:
            return (found[int(figures)] or "") + name[len(figures) :]
    return f"${name}"


@contextmanager
def _in_time(effort: Effort) -> Iterator[float]:
    try:
        yield effort.seconds_left()
    except TimeoutError:
        raise effort.too_slow() from None
    except MemoryError:
        raise Refused("A regular expression of the base takes too much memory, and was stopped.") from None


def _translated(source: str, flags: str) -> str:
    pieces, sizes, last = [""], [0], 0  # the size of each open group, and of what a count would repeat
    for found in PIECE.finditer(source):
        piece = found[0]
        if piece in "?*" and pieces[-1] == "(":
            raise ValueError("JavaScript has no such group")
        if piece[0] == "(":
            sizes.append(0)
        elif found["least"]:
            sizes[-1] += last * int(found["least"])
            last *= max(1, int(found["least"]))
        elif piece == "+":
            sizes[-1] += last
        elif piece not in "?*":
            last = sizes.pop() if piece == ")" and len(sizes) > 1 else 1
            sizes[-1] += last
        if sum(sizes) > MOST_UNROLLED:
            raise ValueError(f"it repeats more than {MOST_UNROLLED:,} times")
        pieces.append(r"\Z" if piece == "$" and "m" not in flags else _respelt(piece))
    return "".join(pieces)


def _respelt(piece: str) -> str:
    if piece in OUTSIDE_CLASS:
        return OUTSIDE_CLASS[piece]
    if piece[0] == "[":
        inner = re.findall(r"\\u\{\w+\}|\\.|.", piece[1:])
        return "[" + "".join(IN_CLASS.get(each) or _code_point(each) for each in inner)
    return rf"\g{piece[2:]}" if piece.startswith(r"\k<") else _code_point(piece)


def _code_point(piece: str) -> str:
    return rf"\U{piece[3:-1]:0>8}" if piece.startswith(r"\u{") else piece
