"""Tell whether a text is in a language that a model on this machine knows. An English model guesses at any other."""

import unicodedata
from typing import TYPE_CHECKING

from loom.index.terms import DEFAULT, FUNCTION_WORDS, language_of, words_in

if TYPE_CHECKING:
    from loom.ondevice.jobs import Job

LOOKED_AT = 1000  # characters
MOST_FOREIGN_LETTERS = 0.3  # of another script. An English sentence may quote a name or a formula
LEAST_KNOWN = 0.5  # of the words in small letters. Loom has the function words of only a few languages
FEWEST_TO_TELL = 3


def knows(model: "Job", text: str) -> bool:
    if model.is_multilingual:
        return True
    text = text[:LOOKED_AT]
    words = words_in(text)
    if language_of(words) != DEFAULT or not _is_in_latin_letters(text):
        return False
    small = [word for word in (each.strip(".,;:!?()") for each in text.split()) if word.isalpha() and word.islower()]
    telling = [word for word in small if len(word) > 2 or word in FUNCTION_WORDS[DEFAULT]]
    return len(telling) < FEWEST_TO_TELL or model.share_known(telling[:40]) > LEAST_KNOWN


def _is_in_latin_letters(text: str) -> bool:
    if text.isascii():
        return True
    letters = [char for char in text if char.isalpha()]
    foreign = sum(not unicodedata.name(char, "").startswith("LATIN") for char in letters)
    return foreign <= MOST_FOREIGN_LETTERS * len(letters)
