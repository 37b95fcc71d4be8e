"""Build BERT models from their weights, which saves installing torch to convert them."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import safe_open

from services.models.errors import ModelError
from services.models.local.hub import fetch
from services.models.local.runtime import ops, ov

FILES = ("config.json", "tokenizer.json", "model.safetensors")
MASKED = np.float32(-10_000)


def weights_folder(source: str) -> Path:
    return fetch(
        source,
        lambda names: [name for name in names if name in FILES],
        lambda folder: all((folder / name).exists() for name in FILES),
    )


def cross_encoder(folder: Path) -> Any:
    """Gives one logit for each pair of texts."""
    bert = _Bert(folder, "BertForSequenceClassification", "DESKHAND_RERANKER")
    first = ops.gather(bert.states(first_token_only=True), 0, 1)
    pooled = ops.tanh(bert.dense("bert.pooler.dense", first))
    return ov.Model([bert.dense("classifier", pooled)], bert.inputs)


def span_reader(folder: Path) -> Any:
    """Gives each token's logits for starting and for ending the answer."""
    bert = _Bert(folder, "RobertaForQuestionAnswering", "DESKHAND_READER")
    return ov.Model([bert.dense("qa_outputs", bert.states(first_token_only=False))], bert.inputs)


class _Bert:
    def __init__(self, folder: Path, architecture: str, setting: str) -> None:
        self._config = json.loads((folder / "config.json").read_bytes())
        if self._config.get("architectures") != [architecture]:
            raise ModelError(f"{setting} must name a {architecture} model.", "Correct or unset it.")
        self._file = safe_open(folder / "model.safetensors", "numpy")
        self.inputs = [
            ops.parameter([-1, -1], np.int64, name=name)
            for name in ("input_ids", "attention_mask", "token_type_ids")
        ]

    def states(self, first_token_only: bool) -> Any:
        ids, mask, types = self.inputs
        # RoBERTa has a single token type, and counts positions from after its padding token.
        is_roberta = self._config["model_type"] == "roberta"
        start = np.int64(self._config["pad_token_id"] + 1 if is_roberta else 0)
        types = ops.minimum(types, np.int64(self._config["type_vocab_size"] - 1))
        end = ops.add(ops.gather(ops.shape_of(ids), 1, 0), start)
        positions = ops.range(start, end, np.int64(1), "i64")
        states = self._lookup("word", ids) + self._lookup("token_type", types)
        states = self._norm("bert.embeddings", states + self._lookup("position", positions))
        padding = ops.subtract(np.float32(1), ops.convert(mask, np.float32))
        bias = ops.unsqueeze(ops.multiply(padding, MASKED), [1, 2])
        layers = self._config["num_hidden_layers"]
        for layer in range(layers):
            narrow = first_token_only and layer == layers - 1
            wanted = ops.gather(states, [0], 1) if narrow else states
            states = self._layer(f"bert.encoder.layer.{layer}", wanted, states, bias)
        return states

    def _layer(self, name: str, wanted: Any, states: Any, bias: Any) -> Any:
        heads = self._config["num_attention_heads"]
        query, key, value = (
            ops.transpose(
                ops.reshape(
                    self.dense(f"{name}.attention.self.{part}", source), [0, 0, heads, -1], True
                ),
                [0, 2, 1, 3],
            )
            for part, source in (("query", wanted), ("key", states), ("value", states))
        )
        scale = np.float32((self._config["hidden_size"] / heads) ** -0.5)
        attention = ops.softmax(ops.multiply(ops.matmul(query, key, False, True), scale) + bias, 3)
        mixed = ops.transpose(ops.matmul(attention, value, False, False), [0, 2, 1, 3])
        mixed = self.dense(f"{name}.attention.output.dense", ops.reshape(mixed, [0, 0, -1], True))
        states = self._norm(f"{name}.attention.output", wanted + mixed)
        wide = ops.gelu(self.dense(f"{name}.intermediate.dense", states), "erf")
        return self._norm(f"{name}.output", states + self.dense(f"{name}.output.dense", wide))

    def _weight(self, name: str) -> Any:
        """Read one at a time, so that the whole model is never in memory twice."""
        stored = name.replace("bert.", f"{self._config['model_type']}.")
        # Given a bare array, an operation converts it in a way that takes ten times its size.
        return ops.constant(np.asarray(self._file.get_tensor(stored), np.float32))

    def _lookup(self, table: str, indexes: Any) -> Any:
        return ops.gather(self._weight(f"bert.embeddings.{table}_embeddings.weight"), indexes, 0)

    def dense(self, name: str, states: Any) -> Any:
        product = ops.matmul(states, self._weight(f"{name}.weight"), False, True)
        return ops.add(product, self._weight(f"{name}.bias"))

    def _norm(self, name: str, states: Any) -> Any:
        normal = ops.mvn(states, [-1], True, self._config["layer_norm_eps"], "inside_sqrt")
        scale, shift = (self._weight(f"{name}.LayerNorm.{part}") for part in ("weight", "bias"))
        return ops.add(ops.multiply(normal, scale), shift)
