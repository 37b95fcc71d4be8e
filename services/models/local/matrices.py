"""The two 8-bit forms in which a converted model multiplies by its weight matrices.

The portable form leaves the arithmetic to OpenVINO, which uses integers only on processors with
VNNI. On those with just AVX2 it falls back on floats. Its convolutions do use integers there, so
the AVX2 form writes each product as one, and reads about twice as fast.
"""

import math
import platform
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from services.models.local.runtime import SHARED_CPU, ops, ov

Floats = NDArray[np.float32]
Matrix = Iterable[Floats]
"""Its rows, in blocks."""
Products = Callable[[Any, Sequence[Matrix]], list[Any]]
"""Multiplies the same states by each matrix."""

PORTABLE, AVX2 = "portable", "avx2"
MAX_LEVEL = 255
ZERO_LEVEL = 128
# AVX2 adds each two products in 16 bits, which 2 * 255 * 64 just fits.
MAX_AVX2_WEIGHT = 64
MAX_MIXED = 128
AVX2_KERNEL = "jit_avx2_1x1_I8"


def packed(matrix: Matrix) -> list[Any]:
    """Levels, with a zero and a scale for each row: far faster than for each 32 weights."""
    return [ops.constant(part) for part in _joined(map(_levels, matrix))]


def unpacked(levels: Any, zero: Any, scale: Any) -> Any:
    centred = ops.convert(levels, np.float16) - ops.convert(zero, np.float16)
    return ops.convert(centred * scale, np.float32)


def portable_products(states: Any, matrices: Sequence[Matrix]) -> list[Any]:
    return [ops.matmul(states, unpacked(*packed(matrix)), False, True) for matrix in matrices]


def avx2_products(states: Any, matrices: Sequence[Matrix]) -> list[Any]:
    """Rounds each token's activations to 8 bits too.

    A few activations are far larger than the rest, and would leave those no precision. So both
    sides are first turned by the same rotation, which spreads them out and keeps the product.
    """
    width = states.get_output_partial_shape(0)[2].get_length()
    rotation = _hadamard(math.gcd(width, MAX_MIXED))
    groups = ops.reshape(states, [-1, len(rotation)], False)
    mixed = ops.matmul(groups, ops.constant(rotation), False, False)
    row = ops.reshape(mixed, [1, 1, -1, width], False)
    peak = ops.maximum(ops.reduce_max(ops.abs(row), [3], True), np.float32(1e-12))
    low, high = np.float32(-ZERO_LEVEL / (ZERO_LEVEL - 1)), np.float32(1)
    image = ops.transpose(row / peak, [0, 3, 1, 2])
    levels = ops.fake_quantize(image, low, high, np.float32(0), np.float32(MAX_LEVEL), 256)
    batch_and_length = ops.gather(ops.shape_of(states), [0, 1], 0)
    products = []
    for matrix in matrices:
        weights, scale, offset = _joined(_rotated_levels(rows, rotation) for rows in matrix)
        kernel = ops.convert(ops.constant(weights[..., None, None]), np.float32)
        kernel *= ops.constant(scale[..., None, None])
        sums = ops.convolution(levels, kernel, [1, 1], [0, 0], [0, 0], [1, 1])
        sums += ops.constant(offset[None, ..., None])
        shape = ops.concat([batch_and_length, ops.constant(np.array([len(weights)], np.int64))], 0)
        products.append(ops.reshape(ops.transpose(sums, [0, 2, 3, 1]) * peak, shape, False))
    return products


FORMS: dict[str, Products] = {PORTABLE: portable_products, AVX2: avx2_products}


@cache
def best_form(device: str) -> str:
    """The AVX2 form only if OpenVINO picks the one kernel on which it has been measured."""
    if device != "CPU" or platform.machine().lower() not in {"x86_64", "amd64"}:
        return PORTABLE
    states = ops.parameter([-1, -1, MAX_MIXED], np.float32)
    probe = ov.Model(avx2_products(states, [[_hadamard(MAX_MIXED)]]), [states])
    compiled = ov.Core().compile_model(probe, device, SHARED_CPU)
    nodes = compiled.get_runtime_model().get_ops()
    kernels = {node.get_rt_info()["primitiveType"].astype(str) for node in nodes}
    return AVX2 if AVX2_KERNEL in kernels else PORTABLE


def _levels(rows: Floats) -> tuple[NDArray[Any], ...]:
    low = rows.min(axis=1, keepdims=True, initial=0)
    high = rows.max(axis=1, keepdims=True, initial=0)
    scale = ((high - low) / MAX_LEVEL).clip(1e-7).astype(np.float16)
    zero = np.rint(-low / scale).clip(0, MAX_LEVEL)
    levels = (np.rint(rows / scale.astype(np.float32)) + zero).clip(0, MAX_LEVEL)
    return levels.astype(np.uint8), zero.astype(np.uint8), scale


def _rotated_levels(rows: Floats, rotation: Floats) -> tuple[NDArray[Any], ...]:
    """Levels, each row's scale, and the offset that takes the activations' zero out again."""
    rows = (rows.reshape(-1, len(rotation)) @ rotation).reshape(rows.shape)
    step = (np.abs(rows).max(axis=1, keepdims=True) / MAX_AVX2_WEIGHT).clip(1e-12)
    levels = np.rint(rows / step)
    scale = step / (ZERO_LEVEL - 1)
    return levels.astype(np.int8), scale, -ZERO_LEVEL * scale * levels.sum(axis=1, keepdims=True)


def _hadamard(size: int) -> Floats:
    """A rotation that mixes `size` values evenly. The size is a power of two."""
    signs = np.ones((1, 1), np.float32)
    while len(signs) < size:
        signs = np.block([[signs, signs], [signs, -signs]])
    return signs / np.float32(math.sqrt(size))


def _joined(blocks: Iterable[tuple[NDArray[Any], ...]]) -> list[NDArray[Any]]:
    return [np.concatenate(parts) for parts in zip(*blocks, strict=True)]
