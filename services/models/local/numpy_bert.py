"""The search models in NumPy, where there is no OpenVINO. The results are the same, but slower."""

from functools import cache

import numpy as np
from scipy.special import ndtr, softmax

from services.models.local.bert_files import MASKED, BertFiles
from services.models.local.encoder import Floats, Inputs, Network


def embedder(files: BertFiles) -> Network:
    """Gives each token's state."""
    bert = _Bert(files)
    return lambda: bert.states


def cross_encoder(files: BertFiles) -> Network:
    """Gives one logit for each pair of texts."""
    bert = _Bert(files)

    def infer(inputs: Inputs) -> Floats:
        first = bert.states(inputs, first_token_only=True)[:, 0]
        return bert.dense("classifier", np.tanh(bert.dense("bert.pooler.dense", first)))

    return lambda: infer


class _Bert:
    def __init__(self, files: BertFiles) -> None:
        self._config = files.config
        self._first_position = files.first_position
        self._weight = cache(files.weight)

    def states(self, inputs: Inputs, first_token_only: bool = False) -> Floats:
        ids = inputs["input_ids"]
        indexes = {
            "word": ids,
            "token_type": inputs["token_type_ids"],
            "position": np.arange(ids.shape[1]) + self._first_position,
        }
        word, kind, position = (
            self._weight(f"bert.embeddings.{table}_embeddings.weight")[rows]
            for table, rows in indexes.items()
        )
        states = self._norm("bert.embeddings", word + kind + position)
        bias = (1 - inputs["attention_mask"][:, None, None]).astype(np.float32) * MASKED
        layers = self._config["num_hidden_layers"]
        for layer in range(layers):
            wanted = states[:, :1] if first_token_only and layer == layers - 1 else states
            states = self._layer(f"bert.encoder.layer.{layer}", wanted, states, bias)
        return states

    def _layer(self, name: str, wanted: Floats, states: Floats, bias: Floats) -> Floats:
        heads = self._config["num_attention_heads"]
        query, key, value = (
            self.dense(f"{name}.attention.self.{part}", source)
            .reshape(*source.shape[:2], heads, -1)
            .swapaxes(1, 2)
            for part, source in (("query", wanted), ("key", states), ("value", states))
        )
        attention = softmax(query * query.shape[-1] ** -0.5 @ key.swapaxes(2, 3) + bias, axis=-1)
        mixed = (attention @ value).swapaxes(1, 2).reshape(wanted.shape)
        mixed = self.dense(f"{name}.attention.output.dense", mixed)
        states = self._norm(f"{name}.attention.output", wanted + mixed)
        wide = self.dense(f"{name}.intermediate.dense", states)
        wide *= ndtr(wide)  # GELU
        return self._norm(f"{name}.output", states + self.dense(f"{name}.output.dense", wide))

    def dense(self, name: str, states: Floats) -> Floats:
        # One large product is faster than one for each text.
        rows = states.reshape(-1, states.shape[-1]) @ self._weight(f"{name}.weight").T
        rows += self._weight(f"{name}.bias")
        return rows.reshape(*states.shape[:-1], -1)

    def _norm(self, name: str, states: Floats) -> Floats:
        scale, shift = (self._weight(f"{name}.LayerNorm.{part}") for part in ("weight", "bias"))
        spread = np.sqrt(states.var(axis=-1, keepdims=True) + self._config["layer_norm_eps"])
        normal: Floats = (states - states.mean(axis=-1, keepdims=True)) / spread * scale + shift
        return normal
