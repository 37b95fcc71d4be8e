"""A BERT or RoBERTa model as it is published: its configuration and its weights."""

import json
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from services.models.errors import ModelError
from services.models.local.hub import fetch
from services.models.local.weights import WEIGHTS, Weights

FILES = ("config.json", "tokenizer.json", WEIGHTS)
EMBEDDERS = ("BertModel", "RobertaModel", "XLMRobertaModel")
MASKED = np.float32(-10_000)
"""Added to the attention that padding would get."""


class BertFiles:
    def __init__(
        self, source: str, kinds: Sequence[str], setting: str, optional: Collection[str] = ()
    ) -> None:
        self.folder: Path = fetch(
            source,
            lambda names: [name for name in names if name in FILES or name in optional],
            lambda folder: all((folder / name).exists() for name in FILES),
        )
        self.config: dict[str, Any] = json.loads((self.folder / "config.json").read_bytes())
        kind = next(iter(self.config.get("architectures") or []), "")
        if kind not in kinds:
            raise ModelError(
                f"{setting} must name a {' or '.join(kinds)} model.", "Correct or unset it."
            )
        self._prefix = "" if kind in EMBEDDERS else "bert."
        self._weights = Weights(self.folder)

    @property
    def first_position(self) -> int:
        """RoBERTa counts positions from after its padding token."""
        is_roberta = self.config["model_type"] in ("roberta", "xlm-roberta")
        return self.config["pad_token_id"] + 1 if is_roberta else 0

    def weight(self, name: str) -> NDArray[np.float32]:
        """Read one at a time, so that the whole model is never in memory twice."""
        return self._weights.read(name.replace("bert.", self._prefix))
