"""A linear support vector machine over the TF-IDF of words, stems, word pairs and opening words.

scikit-learn takes a second to import, so it is imported where it is used, off the page's thread.
"""

import warnings
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from services.search.keywords import Scores
from services.text.tokens import terms, words

MAX_WORDS = 300
OPENING_STEMS = 6
MAX_FEATURES = 50_000
REGULARISATION = 0.3


class Classifier:
    """Made from plain lists and arrays, so that it is saved without a pickle."""

    def __init__(
        self, values: list[str], features: list[str], idf: Scores, weights: Scores, offsets: Scores
    ) -> None:
        """`weights` has a row for each feature, and a column for each value."""
        self.values = values
        self.features = features
        self.idf = idf
        self.weights = weights
        self.offsets = offsets
        self._vectorizer = _vectorizer(vocabulary=features)
        self._vectorizer.idf_ = idf

    def margins(self, texts: Sequence[str]) -> Scores:
        """A row for each text, and a column for each value. Above 0 speaks for the value."""
        return np.asarray(self._vectorizer.transform(texts) @ self.weights + self.offsets)

    def knows(self, text: str) -> bool:
        return any(f"~{stem}" in self._vectorizer.vocabulary_ for stem in terms(text))


def train(texts: Sequence[str], values: Sequence[str]) -> Classifier | None:
    """None if there is only one value, or if no two texts share a word."""
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.svm import LinearSVC

    if len(set(values)) < 2:
        return None
    vectorizer = _vectorizer(min_df=2, max_features=MAX_FEATURES)
    try:
        table = vectorizer.fit_transform(texts)
    except ValueError:
        return None
    # A loose tolerance ranks the values as well as an exact fit does, in a fraction of the time.
    machine = LinearSVC(
        C=REGULARISATION, class_weight="balanced", dual=True, tol=0.01, max_iter=200, random_state=0
    )
    warnings.filterwarnings("ignore", category=ConvergenceWarning)
    machine.fit(table, values)
    weights, offsets = machine.coef_, machine.intercept_
    if len(machine.classes_) == 2:  # scikit-learn then gives only the second value's side.
        weights, offsets = np.vstack([-weights, weights]), np.hstack([-offsets, offsets])
    return Classifier(
        values=machine.classes_.tolist(),
        features=vectorizer.get_feature_names_out().tolist(),
        idf=vectorizer.idf_,
        weights=np.ascontiguousarray(weights.T, dtype=np.float32),
        offsets=offsets.astype(np.float32),
    )


def _vectorizer(**options: Any) -> Any:
    from sklearn.feature_extraction.text import TfidfVectorizer

    return TfidfVectorizer(analyzer=_features, sublinear_tf=True, dtype=np.float32, **options)


def _features(text: str) -> list[str]:
    text = " ".join(text.split(maxsplit=MAX_WORDS)[:MAX_WORDS])
    tokens, stems = words(text), terms(text)
    return [
        *tokens,
        *map(" ".join, pairwise(tokens)),
        *(f"~{stem}" for stem in stems),
        *(f"^{stem}" for stem in stems[:OPENING_STEMS]),
    ]
