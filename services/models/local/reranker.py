"""A model that reads a question and a passage together."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from services.models.local.availability import has_openvino
from services.models.local.lazy import Lazy

if TYPE_CHECKING:
    from services.models.local.encoder import Encoder

MAX_TOKENS = 384


class Reranker:
    """Scores passages against a query with a cross-encoder."""

    def __init__(self, source: str) -> None:
        self._source = source
        self._encoder = Lazy("load-reranker", self._load)

    def scores(self, query: str, passages: Sequence[str]) -> list[float]:
        if not passages:
            return []
        pairs = [[query, passage] for passage in passages]
        return [float(row[0]) for row in self._encoder.get().run(pairs, lambda logits, _: logits)]

    def _load(self) -> "Encoder":
        from services.models.local.bert_files import BertFiles
        from services.models.local.encoder import Encoder

        if has_openvino():
            from services.models.local.bert import cross_encoder
        else:
            from services.models.local.numpy_bert import cross_encoder

        files = BertFiles(self._source, ["BertForSequenceClassification"], "DESKHAND_RERANKER")
        return Encoder(cross_encoder(files), files.folder, MAX_TOKENS)
