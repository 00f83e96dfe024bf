"""Tiny seeded encoders, saved as Transformers saves real ones. They run, and know nothing."""

import json

import numpy as np
from safetensors.numpy import save_file
from tokenizers import Tokenizer, models, pre_tokenizers, processors

WORDS, WIDTH, WIDE, LAYERS = 40, 48, 160, 2  # neither width is a multiple of the block of 8-bit weights
PREFIX = {"bert": "bert.", "roberta": "roberta.", "deberta-v2": "deberta."}
OPTIONS = {
    "bert": {"max_position_embeddings": 512, "type_vocab_size": 2, "pad_token_id": 0},
    "roberta": {"max_position_embeddings": 514, "type_vocab_size": 1, "pad_token_id": 1},
    "deberta-v2": {
        "max_position_embeddings": 512,
        "position_buckets": 256,
        "relative_attention": True,
        "share_att_key": True,
        "pos_att_type": ["p2c", "c2p"],
        "norm_rel_ebd": "layer_norm",
        "position_biased_input": False,
        "pooler_hidden_size": WIDTH,
    },
}
LABELS = {"reranker": ["LABEL_0"], "checker": ["contradiction", "entailment", "neutral"]}


def write_encoder(folder, job, kind="bert", *, seed=0, stored_as=np.float32, **options):
    chance, weights = np.random.RandomState(seed), {}
    for name, shape in _shapes(job, kind):
        spread = 1 if "embeddings.weight" in name else 1.2 / shape[1] ** 0.5 if shape[1:] else 0.2
        weights[name] = chance.normal(int(name.endswith("LayerNorm.weight")), spread, shape).astype(stored_as)
    config = {"model_type": kind, "vocab_size": WORDS, "hidden_size": WIDTH, "intermediate_size": WIDE, **OPTIONS[kind]}
    config |= {"num_hidden_layers": LAYERS, "num_attention_heads": 3, **options}
    if job in LABELS:
        config["id2label"] = dict(enumerate(LABELS[job]))
    folder.mkdir(parents=True, exist_ok=True)
    save_file(weights, folder / "model.safetensors", {"format": "pt"})
    (folder / "config.json").write_text(json.dumps(config))
    tokenizer = Tokenizer(models.WordLevel({"?": 0, "a": 1, "[CLS]": 2, "[SEP]": 3, "boiler": 4}, unk_token="?"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.post_processor = processors.BertProcessing(("[SEP]", 3), ("[CLS]", 2))
    tokenizer.save(str(folder / "tokenizer.json"))
    return folder


def _shapes(job, kind):
    def dense(name, made=WIDTH, taken=WIDTH):
        return [(f"{name}.weight", (made, taken)), (f"{name}.bias", (made,))]

    def normal(name):
        return [(f"{name}.LayerNorm.weight", (WIDTH,)), (f"{name}.LayerNorm.bias", (WIDTH,))]

    is_deberta, prefix = kind == "deberta-v2", "" if job == "embedder" else PREFIX[kind]
    shapes = [("embeddings.word_embeddings.weight", (WORDS, WIDTH)), *normal("embeddings")]
    if is_deberta:
        shapes += [("encoder.rel_embeddings.weight", (512, WIDTH)), *normal("encoder")]
    else:
        shapes.append(("embeddings.position_embeddings.weight", (OPTIONS[kind]["max_position_embeddings"], WIDTH)))
        shapes.append(("embeddings.token_type_embeddings.weight", (OPTIONS[kind]["type_vocab_size"], WIDTH)))
    for layer in (f"encoder.layer.{at}" for at in range(LAYERS)):
        for part in ("query", "key", "value"):
            shapes += dense(f"{layer}.attention.self.{part}{'_proj' if is_deberta else ''}")
        shapes += dense(f"{layer}.attention.output.dense") + normal(f"{layer}.attention.output")
        shapes += dense(f"{layer}.intermediate.dense", made=WIDE) + dense(f"{layer}.output.dense", taken=WIDE)
        shapes += normal(f"{layer}.output")
    shapes = [(prefix + name, shape) for name, shape in shapes]
    if job == "reader":
        return shapes + dense("qa_outputs", 2)
    if job == "embedder":
        return shapes
    if kind == "roberta":
        return shapes + dense("classifier.dense") + dense("classifier.out_proj", len(LABELS[job]))
    return shapes + dense("pooler.dense" if is_deberta else "bert.pooler.dense") + dense("classifier", len(LABELS[job]))
