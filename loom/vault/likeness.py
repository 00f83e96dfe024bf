"""Tell whether two texts are alike, from checksums of their lines or of their pairs of words."""

from collections.abc import Iterable
from itertools import pairwise
from zlib import crc32


def line_keys(text: str) -> frozenset[int]:
    return _keys(line.strip() for line in text.splitlines())


def pair_keys(text: str) -> frozenset[int]:
    return _keys(map(" ".join, pairwise(text.split())))


def is_like(text: str, known_pairs: Iterable[int]) -> bool:
    """Whether at least half of a text's pairs of words are known. A text that has no pair is like any other."""
    pairs = pair_keys(text)
    return len(pairs.intersection(known_pairs)) * 2 >= len(pairs)


def _keys(texts: Iterable[str]) -> frozenset[int]:
    return frozenset(crc32(text.encode(errors="replace")) for text in texts if text)
