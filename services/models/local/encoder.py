"""Run a BERT-like model over texts, in batches of similar length."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer, Truncation

from services.control import check_stop
from services.models.local.demand import DEMAND
from services.pages_first import wait_for_pages

Floats = NDArray[np.float32]
Inputs = dict[str, NDArray[np.int64]]
Infer = Callable[[Inputs], Floats]
Network = Callable[[], Infer]
"""Threads may share it. Each calls it for a function of its own, which runs one batch."""

# Small batches are as fast on a CPU, and let a search slip in between those of a bulk job.
TOKENS_PER_BATCH = 1024
# Tokenizing a huge text only to drop most of it would be slow.
CHARACTERS_PER_TOKEN = 20


class Encoder:
    def __init__(self, network: Network, folder: Path, max_tokens: int) -> None:
        self._network = network
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json")).compile()
        self._max_tokens = max_tokens

    def run(
        self, texts: Sequence[Sequence[str]], pool: Callable[[Floats, Inputs], Floats]
    ) -> list[Floats]:
        """Each item is one text or a pair. `pool` gets a batch's output and its inputs."""
        encodings = [self._encode(parts) for parts in texts]
        infer = self._network()
        results: dict[int, Floats] = {}
        for batch in batches([len(encoding) for encoding in encodings]):
            check_stop()
            DEMAND.give_way()
            wait_for_pages()
            inputs = {
                name: _padded([getattr(encodings[at], field) for at in batch])
                for name, field in (
                    ("input_ids", "ids"),
                    ("attention_mask", "attention_mask"),
                    ("token_type_ids", "type_ids"),
                )
            }
            results.update(zip(batch, pool(infer(inputs), inputs), strict=True))
        return [results[at] for at in range(len(texts))]

    def _encode(self, parts: Sequence[str]) -> Any:
        limit = self._max_tokens * CHARACTERS_PER_TOKEN
        texts = [part[:limit].encode(errors="replace").decode() for part in parts]
        return self._tokenizer.encode(
            texts if len(texts) > 1 else texts[0],
            encode_special_tokens=True,
            padding=None,
            truncation=Truncation(self._max_tokens),
        )


def batches(lengths: Sequence[int]) -> Iterator[list[int]]:
    """Positions, grouped by length so that little of a batch is padding."""
    batch: list[int] = []
    for at in sorted(range(len(lengths)), key=lengths.__getitem__):
        if batch and (len(batch) + 1) * lengths[at] > TOKENS_PER_BATCH:
            yield batch
            batch = []
        batch.append(at)
    if batch:
        yield batch


def _padded(rows: Sequence[Sequence[int]]) -> NDArray[np.int64]:
    table = np.zeros((len(rows), max(map(len, rows))), dtype=np.int64)
    for target, row in zip(table, rows, strict=True):
        target[: len(row)] = row
    return table
