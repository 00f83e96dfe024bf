"""Turn an encoder's safetensors into an ONNX graph with 8-bit weights, which ONNX Runtime runs without PyTorch.

The graph takes one text at a time, so it needs no padding and no mask, and no result depends on another text.
"""

import json
import math
import re
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper
from safetensors import safe_open

from loom.core.errors import ModelUnavailable
from loom.ondevice.catalogue import CONFIG, SAFETENSORS

BERT, ROBERTA, DEBERTA = ("bert",), ("roberta", "xlm-roberta"), ("deberta-v2",)
RUNTIME = "com.microsoft"  # the domain of ONNX Runtime's own operators
BLOCK = 128  # weights that share a scale. One scale for a whole matrix changes RoBERTa's answers
IN_8_BITS = 4  # ONNX Runtime's `accuracy_level`
ROWS_AT_ONCE = 8192
SHORTEST_CONTEXT = 512
# For each option, what it is when the file leaves it out, and then the values that this graph computes.
BERT_OPTIONS: dict[str, tuple[object, ...]] = {
    "hidden_act": ("gelu", "gelu"),
    "position_embedding_type": ("absolute", "absolute"),
    "is_decoder": (False, False),
}
DEBERTA_OPTIONS: dict[str, tuple[object, ...]] = {
    "hidden_act": ("gelu", "gelu"),
    "pooler_hidden_act": ("gelu", "gelu"),
    "relative_attention": (False, True),
    "pos_att_type": (None, ["p2c", "c2p"], ["c2p", "p2c"], "p2c|c2p", "c2p|p2c"),
    "max_relative_positions": (-1, -1),
    "position_buckets": (-1, 256),
    "share_att_key": (False, True),
    "norm_rel_ebd": ("none", "layer_norm"),
    "position_biased_input": (True, False),
    "conv_kernel_size": (0, 0),
    "type_vocab_size": (0, 0),
}
Array = NDArray[Any]


def graph_of(folder: Path) -> onnx.ModelProto:
    """Build the graph of a model as Transformers saves one. `ModelUnavailable` says why that cannot be done."""
    config = json.loads((folder / CONFIG).read_bytes())
    if refusal := why_not_built(config):
        raise ModelUnavailable(refusal)
    with safe_open(folder / SAFETENSORS, "numpy") as weights:
        return _Encoder(config, weights).model()


def why_not_built(config: dict[str, Any]) -> str:
    """Say what keeps a model from being built here, or nothing. A variant that merely ran would answer wrongly."""
    if not (kind := config.get("model_type")):
        return f"it has no {CONFIG} that names its type"
    if kind not in (*BERT, *ROBERTA, *DEBERTA):
        return f"its type is {kind}, and without an ONNX file Loom reads only BERT, RoBERTa and DeBERTa-v3"
    for key, (default, *needed) in (DEBERTA_OPTIONS if kind in DEBERTA else BERT_OPTIONS).items():
        if config.get(key, default) not in needed:
            return f"Loom has no way to run its {key}"
    if config.get("max_position_embeddings", SHORTEST_CONTEXT) < SHORTEST_CONTEXT:
        return f"it reads fewer than {SHORTEST_CONTEXT} tokens"
    return ""


class _Encoder:
    def __init__(self, config: dict[str, Any], weights: Any) -> None:
        self._config, self._weights, self._kind = config, weights, config["model_type"]
        self._stored = {re.sub(r"^(?:bert|roberta|deberta)\.", "", name): name for name in weights.offset_keys()}
        self._heads, self._width = config["num_attention_heads"], config["hidden_size"]
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[TensorProto] = []

    def model(self) -> onnx.ModelProto:
        count = self._op("Squeeze", self._op("Shape", "input_ids", start=1))
        places = self._op("Range", np.array(0), count, np.array(1))
        states = self._embeddings(places)
        distances = self._distances(places) if self._kind in DEBERTA else ""
        for layer in range(self._config["num_hidden_layers"]):
            states = self._layer(f"encoder.layer.{layer}", states, distances)
        used = {name for node in self._nodes for name in node.input}
        names = [name for name in ("input_ids", "token_type_ids") if name in used]
        inputs = [helper.make_tensor_value_info(name, TensorProto.INT64, [1, "tokens"]) for name in names]
        output = helper.make_tensor_value_info(self._head(states), TensorProto.FLOAT, None)
        graph = helper.make_graph(self._nodes, "encoder", inputs, [output], self._constants)
        versions = [helper.make_opsetid("", 17), helper.make_opsetid(RUNTIME, 1)]
        return helper.make_model(graph, ir_version=8, opset_imports=versions)

    def _embeddings(self, places: str) -> str:
        states = self._words()
        if self._kind not in DEBERTA:
            first = self._config["pad_token_id"] + 1 if self._kind in ROBERTA else 0
            positions = self._weight("embeddings.position_embeddings.weight")[first:]
            states = self._op("Add", states, self._op("Gather", positions, places))
            types = self._weight("embeddings.token_type_embeddings.weight")
            of_type = types[0] if self._kind in ROBERTA else self._op("Gather", types, "token_type_ids")
            states = self._op("Add", states, of_type)
        return self._normal("embeddings.LayerNorm", states)

    def _words(self) -> str:
        stored = self._weights.get_slice(self._stored_as("embeddings.word_embeddings.weight"))
        count = stored.get_shape()[0]
        parts = [_in_bytes(stored[at : min(at + ROWS_AT_ONCE, count)]) for at in range(0, count, ROWS_AT_ONCE)]
        rows, scales = (self._op("Gather", np.concatenate(each), "input_ids") for each in zip(*parts, strict=True))
        return self._op("Mul", self._op("Cast", rows, to=TensorProto.FLOAT), scales)

    def _layer(self, name: str, states: str, distances: str) -> str:
        parts = [f"{name}.attention.self.{part}{'_proj' if distances else ''}" for part in ("query", "key", "value")]
        query, key, value = (self._dense(part, states) for part in parts)
        scale = 1 / math.sqrt(self._width / self._heads * (3 if distances else 1))
        bias = ""
        if distances:  # DeBERTa lets each word attend to how far off the other is, and the other way round
            forth = self._by_distance(query, parts[1], distances, scale, [0, 1, 2, 3])
            bias = self._op("Add", forth, self._by_distance(key, parts[0], distances, scale, [0, 1, 3, 2]))
        attended = self._op(
            "MultiHeadAttention", query, key, value, "", "", bias, domain=RUNTIME, num_heads=self._heads, scale=scale
        )
        states = self._residual(f"{name}.attention.output", attended, states)
        wide = self._op("Gelu", self._dense(f"{name}.intermediate.dense", states), domain=RUNTIME)
        return self._residual(f"{name}.output", wide, states)

    def _distances(self, places: str) -> str:
        """For each pair of tokens, the row that stands for their distance. Far ones share rows, by a logarithm."""
        longest, buckets = self._config["max_position_embeddings"], self._config["position_buckets"]
        apart, exact = np.arange(1 - longest, longest), buckets // 2
        far = np.ceil(np.log(np.maximum(abs(apart), exact) / exact) / np.log((longest - 1) / exact) * (exact - 1))
        rows = np.clip(np.where(abs(apart) <= exact, apart, (far + exact) * np.sign(apart)), -buckets, buckets - 1)
        differences = self._op("Sub", self._op("Unsqueeze", places, np.array([1])), places)
        pairs = self._op(
            "Gather", (rows + buckets).astype(np.int64), self._op("Add", differences, np.array(longest - 1))
        )
        return self._op("Expand", pairs, np.array([1, self._heads, 1, 1]))

    def _by_distance(self, states: str, projection: str, distances: str, scale: float, order: list[int]) -> str:
        table = self._weight("encoder.rel_embeddings.weight")
        table = (table - table.mean(1, keepdims=True)) / np.sqrt(table.var(1, keepdims=True) + self._epsilon)
        table = table * self._weight("encoder.LayerNorm.weight") + self._weight("encoder.LayerNorm.bias")
        table = (table @ self._weight(f"{projection}.weight").T + self._weight(f"{projection}.bias")) * scale
        by_head = self._op("Reshape", states, np.array([0, 0, self._heads, -1]))
        scores = self._op(
            "MatMul",
            self._op("Transpose", by_head, perm=[0, 2, 1, 3]),
            table.reshape(len(table), self._heads, -1).transpose(1, 2, 0),
        )
        picked = self._op("GatherElements", scores, self._op("Transpose", distances, perm=order), axis=3)
        return self._op("Transpose", picked, perm=order)

    def _head(self, states: str) -> str:
        if "qa_outputs.weight" in self._stored:
            return self._exact("qa_outputs", states)
        if not any(name.startswith("classifier.") for name in self._stored):
            return states
        names = ("classifier.dense", "classifier.out_proj") if self._kind in ROBERTA else ("pooler.dense", "classifier")
        pooled = self._exact(names[0], self._op("Gather", states, np.array(0), axis=1))
        bent = self._op("Gelu", pooled, domain=RUNTIME) if self._kind in DEBERTA else self._op("Tanh", pooled)
        return self._exact(names[1], bent)

    def _residual(self, name: str, changed: str, states: str) -> str:
        return self._normal(f"{name}.LayerNorm", self._op("Add", self._dense(f"{name}.dense", changed), states))

    def _normal(self, name: str, states: str) -> str:
        scale, bias = self._weight(f"{name}.weight"), self._weight(f"{name}.bias")
        return self._op("LayerNormalization", states, scale, bias, epsilon=self._epsilon)

    def _dense(self, name: str, states: str) -> str:
        weight = self._weight(f"{name}.weight")
        made, taken = weight.shape
        values, scales = _in_bytes(np.pad(weight, [(0, 0), (0, -taken % BLOCK)]).reshape(made, -1, BLOCK))
        unsigned = (values.astype(np.int16) + 128).astype(np.uint8)
        inputs = (states, unsigned, scales.reshape(made, -1), "", "", self._weight(f"{name}.bias"))
        shape = {"K": taken, "N": made, "bits": 8, "block_size": BLOCK, "accuracy_level": IN_8_BITS}
        return self._op("MatMulNBits", *inputs, domain=RUNTIME, **shape)

    def _exact(self, name: str, states: str) -> str:
        product = self._op("MatMul", states, self._weight(f"{name}.weight").T)
        return self._op("Add", product, self._weight(f"{name}.bias"))

    @property
    def _epsilon(self) -> float:
        return float(self._config.get("layer_norm_eps", 1e-7 if self._kind in DEBERTA else 1e-12))

    def _weight(self, name: str) -> Array:
        return np.asarray(self._weights.get_tensor(self._stored_as(name)), np.float32)

    def _stored_as(self, name: str) -> str:
        if name not in self._stored:
            raise ModelUnavailable(f"it lacks the weights {name}")
        return str(self._stored[name])

    def _op(self, operator: str, *inputs: str | Array, **attributes: Any) -> str:
        """Add a node, and give the name of its result. An array becomes a constant."""
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        self._nodes.append(helper.make_node(operator, names, [f"{operator}{len(self._nodes)}"], **attributes))
        return str(self._nodes[-1].output[0])

    def _constant(self, values: Array) -> str:
        self._constants.append(numpy_helper.from_array(values, f"constant{len(self._constants)}"))
        return str(self._constants[-1].name)


def _in_bytes(values: Array) -> tuple[Array, Array]:
    """Round to a byte each, with a scale for each run along the last axis."""
    values = np.asarray(values, np.float32)
    scales = np.maximum(abs(values).max(-1, keepdims=True), 1e-12) / 127
    return np.round(values / scales).astype(np.int8), scales
