"""Build a Llama-like chat model as an OpenVINO graph, which saves installing torch to convert it.

The runtime swaps attention, rotation and normalisation for its own fast kernels only where it
recognises them, so each is spelled out as an export from transformers would have it.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from services.models.local.matrices import Products, packed, unpacked
from services.models.local.runtime import ops, ov
from services.models.local.weights import Weights

HEADS_FIRST = [0, 2, 1, 3]
END = np.iinfo(np.int64).max


def language_model(
    config: dict[str, Any], weights: Weights, products: Products, report: Callable[[float], None]
) -> Any:
    """Gives the logits of each token, and keeps earlier tokens' keys and values as its state."""
    model = _Llama(config, weights, products).build(report)
    # A GPU computes in 16 bits, which the largest activations would overflow.
    model.set_rt_info("8.0", ["runtime_options", "ACTIVATIONS_SCALE_FACTOR"])
    return model


class _Llama:
    def __init__(self, config: dict[str, Any], weights: Weights, products: Products) -> None:
        self._config = config
        self._weights = weights
        self._products = products
        self._heads = config["num_attention_heads"]
        self._cached_heads = config.get("num_key_value_heads") or self._heads
        self._head_size = config.get("head_dim") or config["hidden_size"] // self._heads
        self._ids, self._mask, self._positions = (
            ops.parameter([-1, -1], np.int64, name=name)
            for name in ("input_ids", "attention_mask", "position_ids")
        )
        self._beams = ops.parameter([-1], np.int32, name="beam_idx")
        self._batch = _size(self._ids, 0)
        self._cos, self._sin = self._angles()
        self._bias = self._causal_bias()
        self._stores: list[Any] = []

    def build(self, report: Callable[[float], None]) -> Any:
        table = self._matrix("model.embed_tokens")
        # Looked up before it is unpacked, or the runtime may keep the whole table as floats.
        ids = ops.convert(self._ids, np.int32)
        states = unpacked(*(ops.gather(part, ids, 0) for part in table))
        layers = self._config["num_hidden_layers"]
        for layer in range(layers):
            states = self._layer(layer, states)
            report((layer + 1) / layers)
        head = table if self._config.get("tie_word_embeddings") else self._matrix("lm_head")
        logits = ops.matmul(self._norm("model.norm", states), unpacked(*head), False, True)
        logits.output(0).set_names({"logits"})
        inputs = [self._ids, self._mask, self._positions, self._beams]
        return ov.Model([ops.result(logits)], self._stores, inputs)

    def _layer(self, layer: int, states: Any) -> Any:
        name = f"model.layers.{layer}"
        states = states + self._attention(layer, self._norm(f"{name}.input_layernorm", states))
        normal = self._norm(f"{name}.post_attention_layernorm", states)
        gate, up = self._project(normal, f"{name}.mlp", "gate", "up")
        return states + self._project(ops.swish(gate) * up, f"{name}.mlp", "down")[0]

    def _attention(self, layer: int, states: Any) -> Any:
        name = f"model.layers.{layer}.self_attn"
        query, key, value = (
            ops.transpose(ops.reshape(part, [0, 0, heads, self._head_size], True), HEADS_FIRST)
            for part, heads in zip(
                self._project(states, name, "q", "k", "v"),
                (self._heads, self._cached_heads, self._cached_heads),
                strict=True,
            )
        )
        # Despite its name, SmolLM3's list holds 1 for a layer that rotates.
        if "no_rope_layers" not in self._config or self._config["no_rope_layers"][layer]:
            query, key = self._rotated(query), self._rotated(key)
        keys = self._for_each_head(self._with_past(f"{layer}.key", key))
        values = self._for_each_head(self._with_past(f"{layer}.value", value))
        mixed = ops.scaled_dot_product_attention(query, keys, values, self._bias)
        mixed = ops.reshape(
            ops.transpose(mixed, HEADS_FIRST), [0, 0, self._heads * self._head_size], True
        )
        return self._project(mixed, name, "o")[0]

    def _with_past(self, name: str, new: Any) -> Any:
        info = ov.op.util.VariableInfo()
        info.data_shape = ov.PartialShape([-1, self._cached_heads, -1, self._head_size])
        info.data_type = ov.Type.f32
        # The runtime finds the cache by names of this form.
        info.variable_id = f"past_key_values.{name}present.{name}"
        variable = ov.op.util.Variable(info)
        empty = ops.broadcast(np.float32(0), self._shape(self._cached_heads, 0, self._head_size))
        whole = ops.concat([ops.gather(ops.read_value(empty, variable), self._beams, 0), new], 2)
        self._stores.append(ops.assign(whole, variable))
        return whole

    def _for_each_head(self, cached: Any) -> Any:
        sharing = self._heads // self._cached_heads
        if sharing == 1:
            return cached
        shape = self._shape(self._cached_heads, sharing, 1, self._head_size)
        copies = ops.broadcast(ops.unsqueeze(cached, 2), shape, broadcast_spec="BIDIRECTIONAL")
        return ops.reshape(copies, [0, self._heads, -1, self._head_size], True)

    def _angles(self) -> tuple[Any, Any]:
        steps = np.arange(0, self._head_size, 2) / self._head_size
        rates = (self._config["rope_theta"] ** -steps).astype(np.float32).reshape(1, -1, 1)
        rates = ops.broadcast(rates, self._shape(1, 1), broadcast_spec="BIDIRECTIONAL")
        positions = ops.convert(ops.unsqueeze(self._positions, 1), np.float32)
        half = ops.transpose(ops.matmul(rates, positions, False, False), [0, 2, 1])
        angles = ops.concat([half, half], -1)
        return ops.unsqueeze(ops.cos(angles), 1), ops.unsqueeze(ops.sin(angles), 1)

    def _rotated(self, heads: Any) -> Any:
        middle = self._head_size // 2
        first = ops.slice(heads, [0], [middle], [1], [3])
        second = ops.slice(heads, [middle], [END], [1], [3])
        turned = ops.concat([second * ops.constant(np.full((1, 1, 1, 1), -1, "f")), first], -1)
        return heads * self._cos + turned * self._sin

    def _causal_bias(self) -> Any:
        """Hides padding, and from each new token those that follow it."""
        total, new = (ops.squeeze(_size(each, 1), 0) for each in (self._mask, self._ids))
        columns = ops.range(np.int64(0), total, np.int64(1), "i64")
        rows = ops.unsqueeze(ops.range(total - new, total, np.int64(1), "i64"), 1)
        present = ops.unsqueeze(ops.not_equal(self._mask, np.int64(0)), [1, 2])
        visible = ops.logical_and(ops.less_equal(columns, rows), present)
        return ops.select(visible, np.float32(0), np.float32(np.finfo(np.float16).min))

    def _norm(self, name: str, states: Any) -> Any:
        mean_square = ops.reduce_mean(ops.power(states, np.float32(2)), [-1], True)
        root = ops.sqrt(ops.add(mean_square, np.float32(self._config["rms_norm_eps"])))
        scale = ops.constant(self._weights.read(f"{name}.weight").reshape(1, 1, -1))
        return scale * (states * ops.divide(np.float32(1), root))

    def _project(self, states: Any, name: str, *parts: str) -> list[Any]:
        matrices = [self._weights.blocks(f"{name}.{part}_proj.weight") for part in parts]
        return self._products(states, matrices)

    def _matrix(self, name: str) -> list[Any]:
        return packed(self._weights.blocks(f"{name}.weight"))

    def _shape(self, *after_batch: int) -> Any:
        return ops.concat([self._batch, ops.constant(np.array(after_batch, np.int64))], 0)


def _size(tensor: Any, axis: int) -> Any:
    return ops.gather(ops.shape_of(tensor), [axis], 0)
