"""Find texts of which one says all that the other does, in the same order, and hardly more."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

from loom.changes.evidence import NEGATION
from loom.index.terms import analyzer, is_unspaced, language_of_text, words_in

ALIKE = 0.7  # the share of the longer text's words that the shorter one has
MOST_COMPARED = 20
FILLERS = frozenset(["a", "an", "the", "is", "are"])
# Words that change a claim as a digit or a "not" does.
DECISIVE = re.compile(
    r"zero|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|\w+teen|(twen|thir|for|fif|six|seven|eigh"
    r"|nine)ty|hundreds?|thousands?|[mb]illions?|dozens?|half|twice|first|second|third|non|ex|former(ly)?|stopped"
    r"|quit|except|unless|until|rarely|hardly|cancell?ed|refus\w+|denie[sd]|dont|doesnt|didnt|isnt|wont|cant"
)
FIGURE = re.compile(r"[-−+<>]?\d+(?:[.,:/]\d+)*|[$€£¥%]")


class Phrasing(NamedTuple):
    terms: tuple[str, ...]
    firm: frozenset[str]  # the terms that may be names, and so may not be what the other text leaves out
    same: Hashable  # what both texts must have alike


def wording_of(text: str, facts: Hashable) -> Phrasing:
    english, stem = language_of_text(text) == "english", analyzer("english").stem
    words = [word for word in words_in(re.sub(r"['’]s\b", "", text)) if word not in FILLERS]
    names = words_in(" ".join(word for word in re.findall(r"\w+", text) if word != word.lower()))
    decisive = (*FIGURE.findall(text), len(NEGATION.findall(text)), *filter(DECISIVE.fullmatch, words))
    # The denials of other languages are not known, so there no word may differ.
    foreign = [word for word in words if not english or not word.isascii() or is_unspaced(word)]
    terms = tuple(map(stem, words)) if english else tuple(words)
    return Phrasing(terms, frozenset(map(stem, [*names, *foreign])) if english else frozenset(terms), (facts, decisive))


def repeats_among(wordings: Sequence[Phrasing]) -> Iterator[tuple[int, int]]:
    """Pair each text that repeats another with the one to keep. Of two that are as long, the earlier is kept."""
    counts = Counter((each.same, term) for each in wordings for term in set(each.terms))
    holders: dict[tuple[Hashable, str], list[int]] = defaultdict(list)
    for number in sorted(range(len(wordings)), key=lambda number: -len(wordings[number].terms)):
        wording = wordings[number]
        keys = [(wording.same, term) for term in dict.fromkeys(wording.terms)]
        # A text that holds this one has its rarest word too.
        candidates = holders[min(keys, key=counts.__getitem__)][-MOST_COMPARED:] if keys else []
        kept = next((other for other in candidates if _holds(wordings[other], wording)), None)
        if kept is not None:
            yield kept, number
        else:
            for key in keys:
                holders[key].append(number)


def _holds(longer: Phrasing, shorter: Phrasing) -> bool:
    rest = iter(longer.terms)
    return (
        len(shorter.terms) >= ALIKE * len(longer.terms)
        and all(term in rest for term in shorter.terms)
        and longer.firm.isdisjoint(Counter(longer.terms) - Counter(shorter.terms))
    )
