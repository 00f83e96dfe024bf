"""Cut the text that a hit shows: a line, with more around it if there is room and less of it if there is none."""

import math
import re
from bisect import bisect_right
from collections.abc import Mapping, Sequence

from loom.index.lines import GAP, NoteLine
from loom.index.terms import UNSPACED
from loom.vault.sentences import unwrapped_spans

LEAD_IN = 3  # the words that are shown before a match, where its sentence's start does not fit
TOKEN = re.compile(rf"[{UNSPACED}]{{1,12}}|[^\s{UNSPACED}]{{1,120}}")


def widened(line: NoteLine, width: int, taken: Sequence[tuple[int, int]]) -> tuple[int, int]:
    """Add the sentences beside a line as far as `width` allows, within its paragraph and outside the spans `taken`."""
    start, end = line.start, line.end
    least = max((last for _, last in taken if last <= start), default=line.block.start)
    most = min((first for first, _ in taken if first >= end), default=line.block.end)
    near = unwrapped_spans(line.source.text, max(least, start - 2 * width), min(most, end + 2 * width))
    end = max((last for _, last in near if end < last <= start + width), default=end)
    return min((first for first, _ in near if end - width <= first < start), default=start), end


def text_of(line: NoteLine, start: int, end: int) -> str:
    """Give a span's text on one line. An ellipsis marks each place where some of the line is left out."""
    text = " … ".join(filter(None, (" ".join(part.split()) for part in line.source.text[start:end].split(GAP))))
    rest = line.source.text[end : line.end].strip()
    return ("…" if start > line.start else "") + text + ("…" if rest else "")


def narrowed(line: NoteLine, weights: Mapping[str, float], width: int) -> tuple[int, int]:
    """Choose `width` characters of a line, around the terms that weigh most."""
    text = line.source.text
    tokens = list(TOKEN.finditer(text, line.start, line.end))
    if not tokens:
        return line.start, line.start
    matched = [
        (at, terms) for at, token in enumerate(tokens) if (terms := weights.keys() & line.source.terms_in(token[0]))
    ]
    ends, places = [token.end() for token in tokens], [at for at, _ in matched]
    openings = {bisect_right(ends, start) for start, _ in unwrapped_spans(text, line.start, line.end)}

    def last_from(first: int) -> int:
        return max(first, bisect_right(ends, tokens[first].start() + width) - 1)

    def worth(first: int) -> float:
        inside = matched[bisect_right(places, first - 1) : bisect_right(places, last_from(first))]
        weight = math.fsum(weights[term] for term in set().union(*(terms for _, terms in inside)))
        # A sentence that lacks its start can say the opposite.
        return weight * (1.6 if first == 0 else 1.4 if first in openings else 1)

    firsts = {0, *openings, *(max(0, at - LEAD_IN) for at in places), *places}
    first = max(sorted(firsts), key=worth)
    return tokens[first].start(), ends[last_from(first)]
