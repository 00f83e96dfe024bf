"""Read a note as it is shown: a link as its label, with no marks of emphasis, and with no break between pages."""

import re
from bisect import bisect_left, bisect_right
from itertools import accumulate

PAGE_BREAK = r"^## Page \d+\r?\n\[.*#page=\d+.*$"
EMPHASIS = "*_=`"
# Each alternative is taken out, but for its group. A strikethrough stays, since it changes what is said.
MARKUP = re.compile(
    rf"{PAGE_BREAK}"
    r"|\[\^(?<=[^\s\\]..)[\w-]{1,20}\](?![(\d])"  # a footnote's mark
    r"|!?\[\[(?:[^\[\]|\n]*\|)?([^\[\]\n]+)\]\]"
    r"|!?\[(?<!\\\[)((?:[^\[\]\\\n]++|\\.){0,100}+)\]\((?:[^()\s]|\([^()\s]*\))*\)"
    r"|(?<![\w*])\*{1,3}(?=[^\s*])|(?<=[^\s*])\*{1,3}(?![\w*])|(?<![\w_])__?(?=[^\s_])|(?<=[^\s_])__?(?![\w_])"
    r"|(?<![\w=])==(?=[^\s=])|(?<=[^\s=])==(?![\w=])|`|\\(?=[!-/:-@\[-`{-~])|(?<=\n)[ \t]*>[ \t>]*",
    re.MULTILINE,
)

AS_TYPED = r"\\([!-/:-@\[-`{-~])|(?<!`)(`++)(.+?)(?<!`)\2(?!`)"
EMPHASISED = r"(?<![\w*])(\*{1,3}|__?|==)(?=[^\s*])(.+?)(?<=\S)\1(?!\w)"


def as_shown(text: str) -> str:
    return MARKUP.sub(_kept, text)


def letter_for_letter(text: str, *, without: re.Pattern[str]) -> str:
    """Show a text that may hold a password or a path: code, an escaped mark and a mark with no partner all stay.

    `as_shown` is quicker, and takes those out. What `without` matches goes too, unless it is in code.
    """
    aside = {ord(mark): 0x10FF00 + ord(mark) for mark in "*_=`\\[]<>~:"}  # as characters for private use
    text = re.sub(AS_TYPED, lambda found: (found[1] or found[3]).translate(aside), text, flags=re.DOTALL)
    text = without.sub("", text)
    for _ in range(2):  # one kind within another
        text = re.sub(EMPHASISED, r"\2", text, flags=re.DOTALL)
    text = as_shown(text.translate({ord(mark): aside[ord(mark)] for mark in EMPHASIS}))
    return text.translate({private: mark for mark, private in aside.items()})


def without_page_breaks(text: str) -> str:
    return re.sub(rf"\s*{PAGE_BREAK}\s*", " ", text, flags=re.MULTILINE) if "#page=" in text else text


class ShownText:
    """A text as it is shown, with the way back to its own offsets."""

    def __init__(self, source: str) -> None:
        self._source, self.text = source, as_shown(source)
        found = list(MARKUP.finditer(source))
        self._spans = [each.span() for each in found]
        self._lost = [0, *accumulate(len(each[0]) - len(_kept(each)) for each in found)]
        self._starts = [start - lost for (start, _), lost in zip(self._spans, self._lost, strict=False)]
        self._ends = [end - lost for (_, end), lost in zip(self._spans, self._lost[1:], strict=True)]

    def source_span(self, start: int, end: int) -> tuple[int, int]:
        """Find what a span was in the source. It takes in the whole of any link that it touches, and its emphasis."""
        before = bisect_right(self._ends, start)
        is_in_link = before < len(self._spans) and self._starts[before] <= start
        first = self._spans[before][0] if is_in_link else start + self._lost[before]
        begun = bisect_left(self._starts, end)
        is_in_link = begun > 0 and end <= self._ends[begun - 1]
        last = self._spans[begun - 1][1] if is_in_link else end + self._lost[begun]
        head = self._source[max(0, first - 3) : first]
        tail = self._source[last : last + 3]
        return first - len(head) + len(head.rstrip(EMPHASIS)), last + len(tail) - len(tail.lstrip(EMPHASIS))


def _kept(markup: re.Match[str]) -> str:
    return markup[1] or markup[2] or ""
