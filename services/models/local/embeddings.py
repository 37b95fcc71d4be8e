"""Sentence embeddings from an ONNX or OpenVINO model, or from BERT's or RoBERTa's weights."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from langchain_core.embeddings import Embeddings

from services.models.local.availability import has_openvino
from services.models.local.lazy import Lazy
from services.models.local.weights import read_json

if TYPE_CHECKING:
    from services.models.local.encoder import Encoder, Floats, Inputs, Network

MODEL_FILES = ("onnx/model.onnx", "model.onnx", "openvino_model.xml", "openvino/openvino_model.xml")
POOLING = "1_Pooling/config.json"
LIMITS = "sentence_bert_config.json"
DEFAULT_MAX_TOKENS = 256
ORIGINALS = {"Xenova/all-MiniLM-L6-v2": "sentence-transformers/all-MiniLM-L6-v2"}
"""Where the weights are of a model that is published only as an ONNX export."""


class LocalEmbeddings(Embeddings):
    def __init__(self, source: str) -> None:
        self._source = source
        self._by_first_token = False
        self._encoder = Lazy("load-embeddings", self._load)

    def embed_documents(self, texts: list[str]) -> list[list[float]]:
        if not texts:
            return []
        vectors = self._encoder.get().run([[text] for text in texts], self._pool)
        return [vector.tolist() for vector in vectors]

    def embed_query(self, text: str) -> list[float]:
        return self.embed_documents([text])[0]

    def _pool(self, states: "Floats", inputs: "Inputs") -> "Floats":
        mask = inputs["attention_mask"].astype(np.float32)
        sums = states[:, 0] if self._by_first_token else np.einsum("btd,bt->bd", states, mask)
        vectors: Floats = sums / np.linalg.norm(sums, axis=1, keepdims=True)
        return vectors

    def _load(self) -> "Encoder":
        from services.models.local.encoder import Encoder

        network, folder = (_in_openvino if has_openvino() else _in_numpy)(self._source)
        self._by_first_token = _pools_first_token(folder)
        max_tokens = read_json(folder / LIMITS).get("max_seq_length", DEFAULT_MAX_TOKENS)
        return Encoder(network, folder, max_tokens)


def _in_openvino(source: str) -> tuple["Network", Path]:
    from services.models.local.bert import compiled, embedder
    from services.models.local.bert_files import EMBEDDERS, FILES, BertFiles
    from services.models.local.hub import fetch

    def is_complete(folder: Path) -> bool:
        return bool(_model_file(folder)) or all((folder / name).exists() for name in FILES)

    folder = fetch(source, _wanted, is_complete)
    if model := _model_file(folder):
        return compiled(model), folder
    files = BertFiles(str(folder), EMBEDDERS, "DESKHAND_EMBEDDINGS")
    return embedder(files, _pools_first_token(folder)), folder


def _in_numpy(source: str) -> tuple["Network", Path]:
    from services.models.local.bert_files import EMBEDDERS, BertFiles
    from services.models.local.numpy_bert import embedder

    setting = "Without OpenVINO, DESKHAND_EMBEDDINGS"
    files = BertFiles(ORIGINALS.get(source, source), EMBEDDERS, setting, (POOLING, LIMITS))
    return embedder(files), files.folder


def _wanted(names: Sequence[str]) -> list[str]:
    model = next((name for name in MODEL_FILES if name in names), "model.safetensors")
    wanted = {"config.json", "tokenizer.json", POOLING, LIMITS, model, model[:-3] + "bin"}
    return [name for name in names if name in wanted]


def _pools_first_token(folder: Path) -> bool:
    return bool(read_json(folder / POOLING).get("pooling_mode_cls_token"))


def _model_file(folder: Path) -> Path | None:
    if not (folder / "tokenizer.json").exists():
        return None
    return next((folder / name for name in MODEL_FILES if (folder / name).exists()), None)
