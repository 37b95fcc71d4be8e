"""Tells a remark about a person from technical text and from a polite message."""

import re
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from services.control import BackgroundJob
from services.desk import Installation
from services.search.embeddings import EmbeddingCache
from services.search.vectors import Vectors, unit_vectors
from services.settings import cache_folder
from services.text.record_numbers import RECORD_NUMBER
from services.text.tokens import fold_letters, words

THRESHOLD = 0.5
"""From this score on, a sentence counts as a remark. `evals/remarks.py` shows what others give."""
EXAMPLES = Path(__file__).with_name("examples")

WORDING_WEIGHT, SPELLING_WEIGHT = 0.15, 0.3
"""Their weights beside meaning, which has 1."""
RIDGE_ALPHA = 0.4

# By the embedding model's id, which is all that a classifier depends on.
_fitted: dict[str, "RemarkClassifier"] = {}


def examples() -> tuple[list[str], list[bool]]:
    """The sentences, and whether each is a remark."""
    labelled = {
        plain(line): name == "remarks"
        for name in ("remarks", "other")
        for line in (EXAMPLES / f"{name}.txt").read_text(encoding="utf-8").splitlines()
        if line and not line.startswith("#")
    }
    return list(labelled), list(labelled.values())


def plain(sentence: str) -> str:
    """The examples have no full stops, which would otherwise move every real sentence's vector."""
    return " ".join(RECORD_NUMBER.sub("the ticket", sentence).split()).strip(" .!?,;:()-")


class RemarkClassifier:
    """Ridge regression on meaning, wording and spelling.

    It has no intercept, so a sentence that is like no example, such as a line of a log, scores
    near 0. The default embedding model knows little but English, so runs of letters carry the
    other languages.
    """

    def __init__(self, sentences: Sequence[str], labels: Sequence[bool], vectors: Vectors) -> None:
        # scikit-learn takes a second to import, which a card with no such text should not pay.
        from sklearn.feature_extraction.text import TfidfVectorizer
        from sklearn.kernel_ridge import KernelRidge
        from sklearn.pipeline import FeatureUnion

        wording = TfidfVectorizer(
            tokenizer=words, token_pattern=None, ngram_range=(1, 2), use_idf=False
        )
        spelling = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 5), sublinear_tf=True)
        self._text = FeatureUnion(
            [("wording", wording), ("spelling", spelling)],
            transformer_weights={"wording": WORDING_WEIGHT**0.5, "spelling": SPELLING_WEIGHT**0.5},
        )
        self._features = self._text.fit_transform(_folded(sentences))
        self._vectors = vectors
        model = KernelRidge(alpha=RIDGE_ALPHA, kernel="precomputed")
        model.fit(self._kernel(self._features, vectors), np.array(labels, dtype=float))
        self._weights = model.dual_coef_

    def scores(self, sentences: Sequence[str], vectors: Vectors) -> NDArray[np.float64]:
        kernel = self._kernel(self._text.transform(_folded(sentences)), vectors)
        return np.asarray(kernel @ self._weights).clip(0, 1)

    def _kernel(self, features: Any, vectors: Vectors) -> NDArray[np.float64]:
        # Squared, so that near examples count for much more than those on the same subject.
        meaning = (vectors @ self._vectors.T) ** 2
        return np.asarray(meaning + (features @ self._features.T).toarray())


class Remarks:
    """`installation.service(Remarks)`. It is fitted at its first use."""

    def __init__(self, installation: Installation) -> None:
        self._installation = installation
        self._fitting = threading.Lock()
        self._job = BackgroundJob("fit-remarks", self._classifier)

    def scores(self, sentences: Sequence[str]) -> list[float]:
        """From 0 to 1. Raises a `DeskhandError` if the embedding model fails."""
        texts = [plain(sentence) for sentence in sentences]
        distinct = [text for text in dict.fromkeys(texts) if re.search(r"[^\W\d_]{2}", text)]
        if not distinct:
            return [0.0] * len(texts)
        classifier = self._classifier()
        vectors = unit_vectors(self._installation.models.embeddings().embed_documents(distinct))
        found = dict(zip(distinct, classifier.scores(distinct, vectors).tolist(), strict=True))
        return [found.get(text, 0.0) for text in texts]

    def prepare_in_background(self) -> None:
        """A failure here is met again, and told, by `scores`."""
        if self._installation.models.embeddings_id not in _fitted:
            self._job.start()

    def _classifier(self) -> RemarkClassifier:
        models = self._installation.models
        with self._fitting:
            if models.embeddings_id not in _fitted:
                folder = cache_folder(self._installation.env) / "examples"
                sentences, labels = examples()
                vectors = EmbeddingCache(models, folder).vectors_of(sentences)
                _fitted[models.embeddings_id] = RemarkClassifier(sentences, labels, vectors)
            return _fitted[models.embeddings_id]


def _folded(sentences: Sequence[str]) -> list[str]:
    return [fold_letters(sentence) for sentence in sentences]
