"""The graph that Loom builds gives what PyTorch gives, but for the rounding to 8 bits."""

import json

import pytest

from loom.core.settings import load_settings
from loom.ondevice import store
from loom.ondevice.catalogue import NotFetched, is_fetched
from loom.ondevice.models import load
from tests.ondevice.reference import CASES, LENGTHS, RECORDED, inputs_of, sample_of
from tests.support.encoders import write_encoder

ROUNDING = 0.15  # of outputs whose spread is about 1


class Tokens:
    def __init__(self, length):
        self.ids, self.type_ids = (each[0].tolist() for each in inputs_of(length).values())


def furthest_from_pytorch(folder, kind, job):
    store.get(load_settings(), job, str(folder))
    outputs = sample_of(load(job, str(folder)).model.run(Tokens(length)) for length in LENGTHS)
    return abs(outputs - json.loads(RECORDED.read_text())[f"{kind} {job}"]).max()


@pytest.mark.parametrize(("kind", "job"), CASES)
def test_each_architecture_with_each_head(tmp_path, kind, job):
    assert furthest_from_pytorch(write_encoder(tmp_path / "model", job, kind), kind, job) < ROUNDING


@pytest.mark.parametrize("stored_as", ["float16", "bfloat16"])
def test_weights_of_16_bits(tmp_path, stored_as):
    folder = write_encoder(tmp_path / "model", "reader", "deberta-v2", stored_as=stored_as)
    assert furthest_from_pytorch(folder, "deberta-v2", "reader") < ROUNDING


@pytest.mark.parametrize(
    ("kind", "options", "cause"),
    [
        ("bert", {"model_type": "mpnet"}, "its type is mpnet"),
        ("bert", {"hidden_act": "relu"}, "hidden_act"),
        ("bert", {"max_position_embeddings": 128}, "fewer than 512 tokens"),
        ("bert", {"num_hidden_layers": 3}, "lacks the weights encoder.layer.2"),
        ("deberta-v2", {"pos_att_type": ["c2p"]}, "pos_att_type"),
        ("deberta-v2", {"position_biased_input": True}, "position_biased_input"),
    ],
)
def test_a_variant_that_would_be_computed_wrongly_is_refused(tmp_path, kind, options, cause):
    folder = str(write_encoder(tmp_path / "model", "reader", kind, **options))

    with pytest.raises(NotFetched, match=cause):
        store.get(load_settings(), "reader", folder)
    assert not is_fetched(folder)
