"""Read safetensors files a little at a time. Their own library cannot give numpy bfloat16."""

import json
import math
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from services.models.errors import ModelError

WEIGHTS = "model.safetensors"
SHARD_INDEX = "model.safetensors.index.json"
STORED_AS = {"BF16": "<u2", "F16": "<f2", "F32": "<f4"}
MAX_HEADER_BYTES = 100_000_000
# Small enough to stay in the processor's cache while it is worked on.
VALUES_PER_BLOCK = 1 << 18


def weight_files(folder: Path) -> list[Path]:
    """The one file or all the shards that the folder should hold."""
    if not (folder / SHARD_INDEX).exists():
        return [folder / WEIGHTS]
    shards = json.loads((folder / SHARD_INDEX).read_bytes())["weight_map"].values()
    return [folder / name for name in sorted(set(shards))]


@dataclass(frozen=True)
class _Tensor:
    file: Path
    offset: int
    dtype: str
    shape: list[int]


def count_parameters(file: Path) -> int:
    return sum(math.prod(tensor.shape) for _, tensor in _tensors(file))


def _tensors(file: Path) -> list[tuple[str, _Tensor]]:
    with file.open("rb") as stream:
        length = int.from_bytes(stream.read(8), "little")
        try:
            header = json.loads(stream.read(min(length, MAX_HEADER_BYTES)))
        except ValueError as error:
            raise ModelError(
                f"{file} is not a safetensors file.", "Delete it and download it again."
            ) from error
    header.pop("__metadata__", None)
    return [
        (name, _Tensor(file, 8 + length + each["data_offsets"][0], each["dtype"], each["shape"]))
        for name, each in header.items()
    ]


class Weights:
    """The files are read, not mapped, so that they do not count as the process's memory."""

    def __init__(self, folder: Path) -> None:
        self._tensors = dict(item for file in weight_files(folder) for item in _tensors(file))

    def names(self) -> list[str]:
        return list(self._tensors)

    def read(self, name: str) -> NDArray[np.float32]:
        return np.concatenate(list(self.blocks(name)))

    def blocks(self, name: str) -> Iterator[NDArray[np.float32]]:
        """The tensor, some rows at a time."""
        tensor = self._tensors[name]
        rows, *row_shape = tensor.shape
        step = max(1, VALUES_PER_BLOCK // math.prod(row_shape))
        with tensor.file.open("rb") as stream:
            stream.seek(tensor.offset)
            for start in range(0, rows, step):
                shape = (min(step, rows - start), *row_shape)
                block = np.fromfile(stream, STORED_AS[tensor.dtype], math.prod(shape))
                if tensor.dtype == "BF16":
                    block = (block.astype(np.uint32) << 16).view(np.float32)
                yield block.astype(np.float32, copy=False).reshape(shape)


def read_json(file: Path) -> dict[str, Any]:
    """One of the optional files beside the weights. Empty if it is absent."""
    return json.loads(file.read_bytes()) if file.exists() else {}
