"""Build BERT models for OpenVINO from their weights, which saves installing torch."""

from typing import Any

import numpy as np

from services.models.local.bert_files import MASKED, BertFiles
from services.models.local.encoder import Floats, Infer, Inputs, Network
from services.models.local.runtime import SHARED_CPU, compress_to_fp16, ops, ov


def compiled(model: Any) -> Network:
    """`model` is a graph, or the path of an ONNX or OpenVINO file."""
    ready = ov.Core().compile_model(model, "CPU", SHARED_CPU)
    names = {each.any_name for each in ready.inputs}

    def start() -> Infer:
        request = ready.create_infer_request()

        def infer(inputs: Inputs) -> Floats:
            output: Floats = request.infer({name: inputs[name] for name in names})[0]
            return output

        return infer

    return start


def cross_encoder(files: BertFiles) -> Network:
    """Gives one logit for each pair of texts."""
    bert = _Bert(files)
    first = ops.gather(bert.states(first_token_only=True), 0, 1)
    pooled = ops.tanh(bert.dense("bert.pooler.dense", first))
    return compiled(ov.Model([bert.dense("classifier", pooled)], bert.inputs))


def embedder(files: BertFiles, first_token_only: bool) -> Network:
    """Gives each token's state."""
    bert = _Bert(files)
    model = ov.Model([bert.states(first_token_only)], bert.inputs)
    compress_to_fp16(model)  # It runs beside the chat model, and this halves its memory.
    return compiled(model)


class _Bert:
    def __init__(self, files: BertFiles) -> None:
        self._files = files
        self._config = files.config
        self.inputs = [
            ops.parameter([-1, -1], np.int64, name=name)
            for name in ("input_ids", "attention_mask", "token_type_ids")
        ]

    def states(self, first_token_only: bool) -> Any:
        ids, mask, types = self.inputs
        start = np.int64(self._files.first_position)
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
        # Given a bare array, an operation converts it in a way that takes ten times its size.
        return ops.constant(self._files.weight(name))

    def _lookup(self, table: str, indexes: Any) -> Any:
        return ops.gather(self._weight(f"bert.embeddings.{table}_embeddings.weight"), indexes, 0)

    def dense(self, name: str, states: Any) -> Any:
        product = ops.matmul(states, self._weight(f"{name}.weight"), False, True)
        return ops.add(product, self._weight(f"{name}.bias"))

    def _norm(self, name: str, states: Any) -> Any:
        normal = ops.mvn(states, [-1], True, self._config["layer_norm_eps"], "inside_sqrt")
        scale, shift = (self._weight(f"{name}.LayerNorm.{part}") for part in ("weight", "bias"))
        return ops.add(ops.multiply(normal, scale), shift)
