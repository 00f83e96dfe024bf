"""Record what PyTorch makes of the tiny encoders. With torch and transformers: python -m tests.ondevice.reference"""

import itertools
import json
import tempfile
from pathlib import Path

import numpy as np

from tests.support.encoders import PREFIX, WORDS, write_encoder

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


def _by_pytorch(kind, job):
    import torch
    from transformers import AutoModel, AutoModelForQuestionAnswering, AutoModelForSequenceClassification

    classes = {"reader": AutoModelForQuestionAnswering, "checker": AutoModelForSequenceClassification}
    with tempfile.TemporaryDirectory() as folder, torch.no_grad():
        model = classes.get(job, AutoModel).from_pretrained(write_encoder(Path(folder), job, kind)).eval()
        names = ("input_ids", "token_type_ids") if kind == "bert" else ("input_ids",)
        outputs = [model(**{name: torch.tensor(inputs_of(length)[name]) for name in names}) for length in LENGTHS]
    return sample_of((torch.stack(each[:2], -1) if job == "reader" else each[0]).numpy() for each in outputs)


if __name__ == "__main__":
    rows = (
        f'"{kind} {job}": {json.dumps(_by_pytorch(kind, job).astype(float).round(3).tolist())}' for kind, job in CASES
    )
    RECORDED.write_text("{\n" + ",\n".join(rows) + "\n}\n")
