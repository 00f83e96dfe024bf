"""The inputs for which .ci/record-encoders has recorded what PyTorch makes of the tiny encoders."""

import itertools
from pathlib import Path

import numpy as np

from tests.support.encoders import PREFIX, WORDS

RECORDED = Path(__file__).with_name("reference.json")
CASES = list(itertools.product(PREFIX, ("embedder", "reader", "checker")))
LENGTHS = (3, 20, 400)  # the last reaches the distances that DeBERTa lumps together


def inputs_of(length):
    ids = np.random.RandomState(length).randint(2, WORDS, (1, length)).astype(np.int64)
    return {"input_ids": ids, "token_type_ids": (np.arange(length) >= length // 2).astype(np.int64)[None]}


def sample_of(outputs):
    """Take a few numbers from all over each output."""
    flat = [np.ravel(each) for each in outputs]
    return np.concatenate([each[np.linspace(0, len(each) - 1, min(len(each), 12), dtype=int)] for each in flat])
