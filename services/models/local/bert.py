"""Build a BERT sequence classifier from its weights, which saves installing torch to convert it."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import load_file

from services.models.errors import ModelError
from services.models.local.runtime import ops, ov

MASKED = np.float32(-10_000)


def cross_encoder(folder: Path) -> Any:
    config = json.loads((folder / "config.json").read_bytes())
    if config.get("architectures") != ["BertForSequenceClassification"]:
        raise ModelError(
            "The reranker is not a BERT cross-encoder.", "Check or unset DESKHAND_RERANKER."
        )
    return _Bert(config, load_file(folder / "model.safetensors")).build()


class _Bert:
    def __init__(self, config: dict[str, Any], weights: dict[str, Any]) -> None:
        self._config = config
        self._weights = {name: np.asarray(value, np.float32) for name, value in weights.items()}

    def build(self) -> Any:
        ids, mask, types = inputs = [
            ops.parameter([-1, -1], np.int64, name=name)
            for name in ("input_ids", "attention_mask", "token_type_ids")
        ]
        length = ops.gather(ops.shape_of(ids), 1, 0)
        positions = ops.range(np.int64(0), length, np.int64(1), "i64")
        states = self._lookup("word", ids) + self._lookup("token_type", types)
        states = self._norm("bert.embeddings", states + self._lookup("position", positions))
        padding = ops.subtract(np.float32(1), ops.convert(mask, np.float32))
        bias = ops.unsqueeze(ops.multiply(padding, MASKED), [1, 2])
        layers = self._config["num_hidden_layers"]
        for layer in range(layers):
            # Only the first token is classified, so the last layer need work out no other.
            wanted = ops.gather(states, [0], 1) if layer == layers - 1 else states
            states = self._layer(f"bert.encoder.layer.{layer}", wanted, states, bias)
        pooled = ops.tanh(self._dense("bert.pooler.dense", ops.gather(states, 0, 1)))
        return ov.Model([self._dense("classifier", pooled)], inputs)

    def _layer(self, name: str, wanted: Any, states: Any, bias: Any) -> Any:
        heads = self._config["num_attention_heads"]
        query, key, value = (
            ops.transpose(
                ops.reshape(
                    self._dense(f"{name}.attention.self.{part}", source), [0, 0, heads, -1], True
                ),
                [0, 2, 1, 3],
            )
            for part, source in (("query", wanted), ("key", states), ("value", states))
        )
        scale = np.float32((self._config["hidden_size"] / heads) ** -0.5)
        attention = ops.softmax(ops.multiply(ops.matmul(query, key, False, True), scale) + bias, 3)
        mixed = ops.transpose(ops.matmul(attention, value, False, False), [0, 2, 1, 3])
        mixed = self._dense(f"{name}.attention.output.dense", ops.reshape(mixed, [0, 0, -1], True))
        states = self._norm(f"{name}.attention.output", wanted + mixed)
        wide = ops.gelu(self._dense(f"{name}.intermediate.dense", states), "erf")
        return self._norm(f"{name}.output", states + self._dense(f"{name}.output.dense", wide))

    def _lookup(self, table: str, indexes: Any) -> Any:
        return ops.gather(self._weights[f"bert.embeddings.{table}_embeddings.weight"], indexes, 0)

    def _dense(self, name: str, states: Any) -> Any:
        product = ops.matmul(states, self._weights[f"{name}.weight"], False, True)
        return ops.add(product, self._weights[f"{name}.bias"])

    def _norm(self, name: str, states: Any) -> Any:
        normal = ops.mvn(states, [-1], True, self._config["layer_norm_eps"], "inside_sqrt")
        scale, shift = (self._weights[f"{name}.LayerNorm.{part}"] for part in ("weight", "bias"))
        return ops.add(ops.multiply(normal, scale), shift)
