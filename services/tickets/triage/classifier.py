"""A linear support vector machine over the TF-IDF of words, stems, word pairs and opening words.

scikit-learn takes a second to import, so it is imported where it is used, off the page's thread.
"""

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Self

import numpy as np

from services.control import check_stop
from services.pages_first import giving_way, wait_for_pages
from services.search.keywords import Scores
from services.text.tokens import terms, words

MAX_WORDS = 300
OPENING_STEMS = 6
MAX_FEATURES = 50_000


@dataclass(frozen=True)
class Settings:
    c: float
    """The machine's C: the higher, the closer it fits its examples."""
    is_balanced: bool
    """Each value weighs the same. That helps among a few, and hurts where many are rare."""


CANDIDATES = (Settings(1.0, False), Settings(0.3, False), Settings(0.3, True))
"""Of those that test equally well, the first is taken."""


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


class Trainer:
    """Reading the texts is the slow part, so it is done once for any number of settings."""

    def __init__(self, vectorizer: Any, table: Any, values: Sequence[str]) -> None:
        self._vectorizer = vectorizer
        self._table = table
        self._values = np.array(values)

    @classmethod
    def of(cls, texts: Sequence[str], values: Sequence[str]) -> Self | None:
        """None if there is only one value, or if no two texts share a word."""
        if len(set(values)) < 2:
            return None
        vectorizer = _vectorizer(min_df=2, max_features=MAX_FEATURES)
        try:
            return cls(vectorizer, vectorizer.fit_transform(giving_way(texts)), values)
        except ValueError:
            return None

    def train(self, settings: Settings) -> Classifier:
        values, weights, offsets = self._fit(settings)
        features = self._vectorizer.get_feature_names_out().tolist()
        return Classifier(values, features, self._vectorizer.idf_, weights, offsets)

    def trials(self, texts: Sequence[str]) -> Iterator[tuple[Settings, list[str], Scores]]:
        """For each of `CANDIDATES`, the values, and their margins for these other texts."""
        table = self._vectorizer.transform(giving_way(texts))
        for settings in CANDIDATES:
            check_stop()
            wait_for_pages()
            values, weights, offsets = self._fit(settings)
            yield settings, values, np.asarray(table @ weights + offsets)

    def _fit(self, settings: Settings) -> tuple[list[str], Scores, Scores]:
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.svm import LinearSVC

        # A loose tolerance ranks the values as well as an exact fit, in a fraction of the time.
        machine = LinearSVC(
            C=settings.c,
            class_weight="balanced" if settings.is_balanced else None,
            dual=True,
            tol=0.01,
            max_iter=200,
            random_state=0,
        )
        warnings.filterwarnings("ignore", category=ConvergenceWarning)
        machine.fit(self._table, self._values)
        weights, offsets = machine.coef_, machine.intercept_
        if len(machine.classes_) == 2:  # scikit-learn then gives only the second value's side.
            weights, offsets = np.vstack([-weights, weights]), np.hstack([-offsets, offsets])
        weights = np.ascontiguousarray(weights.T, dtype=np.float32)
        return machine.classes_.tolist(), weights, offsets.astype(np.float32)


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
