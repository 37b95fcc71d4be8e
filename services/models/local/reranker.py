"""Score passages against a query with a cross-encoder."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from services.models.local.lazy import Lazy

if TYPE_CHECKING:
    from services.models.local.encoder import Encoder

MAX_TOKENS = 384


class Reranker:
    def __init__(self, source: str) -> None:
        self._source = source
        self._encoder = Lazy("load-reranker", self._load)

    def scores(self, query: str, passages: Sequence[str]) -> list[float]:
        if not passages:
            return []
        pairs = [[query, passage] for passage in passages]
        return [float(row[0]) for row in self._encoder.get().run(pairs, lambda logits, _: logits)]

    def _load(self) -> "Encoder":
        from services.models.local.bert import cross_encoder, weights_folder
        from services.models.local.encoder import Encoder

        folder = weights_folder(self._source)
        return Encoder(cross_encoder(folder), folder, MAX_TOKENS)
