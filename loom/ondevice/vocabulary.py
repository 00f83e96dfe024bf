"""Split a text with a large Unigram vocabulary without loading it, which would take half a second and 300 MB.

Only the pieces that occur in a text can be its tokens, so a tokenizer that has just those splits it in the same way.
"""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from tokenizers import Encoding, Tokenizer, models

from loom.ondevice.catalogue import TOKENIZER

PIECES, IDS_AND_SCORES = "pieces.npy", "scores.npy"
LONGEST_PIECE = 32  # characters. Every stretch of a word is looked up, as far as the longest piece


def set_vocabulary_apart(folder: Path) -> None:
    """Move the pieces from a prepared model's tokenizer to sorted tables, if it is of the kind that allows that."""
    spec = json.loads((folder / TOKENIZER).read_bytes())
    model = spec["model"]
    is_plain = model.get("type") == "Unigram" and model.get("unk_id") is not None and not model.get("byte_fallback")
    has_steps = spec.get("normalizer") and spec.get("pre_tokenizer")
    if not (is_plain and has_steps) or not all(token["special"] for token in spec["added_tokens"]):
        return
    vocabulary = model["vocab"]
    if (longest := max(len(piece) for piece, _ in vocabulary)) > LONGEST_PIECE:
        return
    pieces = np.array([piece.encode() for piece, _ in vocabulary])
    ids = pieces.argsort(kind="stable")
    np.save(folder / PIECES, pieces[ids])
    np.save(folder / IDS_AND_SCORES, np.stack([ids, np.array([score for _, score in vocabulary])[ids]], 1))
    # What stays: the unknown token, the rarest piece, whose score sets the price of an unknown one, and the longest.
    rarest = min(vocabulary, key=lambda each: each[1])
    longest_piece = next(each for each in vocabulary if len(each[0]) == longest)
    model |= {"vocab": [vocabulary[model["unk_id"]], rarest, longest_piece], "unk_id": 0}
    (folder / TOKENIZER).write_text(json.dumps(spec | {"added_tokens": []}))


class VocabularyOnDisk:
    def __init__(self, folder: Path, tokenizer: Tokenizer) -> None:
        self._tokenizer = tokenizer
        self._pieces, self._numbers = (np.asarray(np.load(folder / name, "r")) for name in (PIECES, IDS_AND_SCORES))
        kept = json.loads((folder / TOKENIZER).read_bytes())["model"]["vocab"]
        self._kept = [(piece, score) for piece, score in kept]
        self._longest = len(self._kept[-1][0])

    def encode(self, text: str) -> Encoding:
        """Split a text. The result's own ids mean nothing; `ids_of` gives the model's."""
        normalizer, pre_tokenizer = self._tokenizer.normalizer, self._tokenizer.pre_tokenizer
        words = {word for word, _ in pre_tokenizer.pre_tokenize_str(normalizer.normalize_str(text))}
        stretches = {
            word[start:end]
            for word in words
            for start in range(len(word))
            for end in range(start + 1, min(start + self._longest, len(word)) + 1)
        }
        places = self._places([*stretches])
        places = places[places >= 0]
        found = zip(map(bytes.decode, self._pieces[places].tolist()), self._numbers[places, 1].tolist(), strict=True)
        tokenizer = Tokenizer(models.Unigram([*dict([*self._kept, *found]).items()], 0, False))
        tokenizer.normalizer, tokenizer.pre_tokenizer = normalizer, pre_tokenizer
        return tokenizer.encode(text, add_special_tokens=False)

    def ids_of(self, encoding: Encoding) -> list[int]:
        unknown, *places = self._places([self._kept[0][0], *encoding.tokens])
        return [int(self._numbers[unknown if place < 0 else place, 0]) for place in places]

    def _places(self, pieces: Sequence[str]) -> NDArray[np.int64]:
        """Find each piece's row, or -1."""
        wanted = np.array([piece.encode() for piece in pieces], bytes)
        places = self._pieces.searchsorted(wanted.astype(self._pieces.dtype)).clip(max=len(self._pieces) - 1)
        return np.where(self._pieces[places] == wanted, places, -1)
