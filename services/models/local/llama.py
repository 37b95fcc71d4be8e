"""Build a Llama-like chat model as an OpenVINO graph, which saves installing torch to convert it.

The runtime swaps attention, rotation and normalisation for its own fast kernels only where it
recognises them, so each is spelled out as an export from transformers would have it.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from services.models.local.runtime import ops, ov
from services.models.local.weights import Weights

LEVELS = 255
HEADS_FIRST = [0, 2, 1, 3]
END = np.iinfo(np.int64).max


def language_model(
    config: dict[str, Any], weights: Weights, report: Callable[[float], None]
) -> Any:
    """Gives the logits of each token, and keeps earlier tokens' keys and values as its state."""
    model = _Llama(config, weights).build(report)
    # A GPU computes in 16 bits, which the largest activations would overflow.
    model.set_rt_info("8.0", ["runtime_options", "ACTIVATIONS_SCALE_FACTOR"])
    return model


def quantized(rows: NDArray[np.float32]) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any]]:
    """8-bit levels, with a zero and a scale for each row: far faster than for each 32 weights."""
    low = rows.min(axis=1, keepdims=True, initial=0)
    high = rows.max(axis=1, keepdims=True, initial=0)
    scale = ((high - low) / LEVELS).clip(1e-7).astype(np.float16)
    zero = np.rint(-low / scale).clip(0, LEVELS)
    levels = (np.rint(rows / scale.astype(np.float32)) + zero).clip(0, LEVELS)
    return levels.astype(np.uint8), zero.astype(np.uint8), scale


class _Llama:
    def __init__(self, config: dict[str, Any], weights: Weights) -> None:
        self._config = config
        self._weights = weights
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
        states = ops.gather(_unpacked(*table), ops.convert(self._ids, np.int32), 0)
        layers = self._config["num_hidden_layers"]
        for layer in range(layers):
            states = self._layer(layer, states)
            report((layer + 1) / layers)
        head = table if self._config.get("tie_word_embeddings") else self._matrix("lm_head")
        logits = ops.matmul(self._norm("model.norm", states), _unpacked(*head), False, True)
        logits.output(0).set_names({"logits"})
        inputs = [self._ids, self._mask, self._positions, self._beams]
        return ov.Model([ops.result(logits)], self._stores, inputs)

    def _layer(self, layer: int, states: Any) -> Any:
        name = f"model.layers.{layer}"
        states = states + self._attention(layer, self._norm(f"{name}.input_layernorm", states))
        normal = self._norm(f"{name}.post_attention_layernorm", states)
        gate, up = (self._dense(f"{name}.mlp.{part}_proj", normal) for part in ("gate", "up"))
        return states + self._dense(f"{name}.mlp.down_proj", ops.swish(gate) * up)

    def _attention(self, layer: int, states: Any) -> Any:
        name = f"model.layers.{layer}.self_attn"
        query, key, value = (
            ops.transpose(
                ops.reshape(
                    self._dense(f"{name}.{part}_proj", states), [0, 0, heads, self._head_size], True
                ),
                HEADS_FIRST,
            )
            for part, heads in zip("qkv", (self._heads, *[self._cached_heads] * 2), strict=True)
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
        return self._dense(f"{name}.o_proj", mixed)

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

    def _dense(self, name: str, states: Any) -> Any:
        return ops.matmul(states, _unpacked(*self._matrix(name)), False, True)

    def _matrix(self, name: str) -> list[Any]:
        blocks = [quantized(rows) for rows in self._weights.blocks(f"{name}.weight")]
        return [ops.constant(np.concatenate(parts)) for parts in zip(*blocks, strict=True)]

    def _shape(self, *after_batch: int) -> Any:
        return ops.concat([self._batch, ops.constant(np.array(after_batch, np.int64))], 0)


def _size(tensor: Any, axis: int) -> Any:
    return ops.gather(ops.shape_of(tensor), [axis], 0)


def _unpacked(levels: Any, zero: Any, scale: Any) -> Any:
    centred = ops.convert(levels, np.float16) - ops.convert(zero, np.float16)
    return ops.convert(centred * scale, np.float32)
