"""A linear support vector machine over words, stems, word pairs and opening words."""

import re
import warnings
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from services.text.tokens import fold, terms
from services.tickets.triage.history import Scores

WORDS_READ = 300
OPENING_STEMS = 6
MOST_FEATURES = 50_000
REGULARISATION = 0.3


@dataclass(frozen=True)
class Classifier:
    """Plain arrays, so that it is saved without a pickle and used without scikit-learn."""

    values: list[str]
    features: list[str]
    rarity: Scores
    weights: Scores
    """A row for each feature, and a column for each value."""
    offsets: Scores

    def margins(self, texts: Sequence[str]) -> Scores:
        """A row for each text, and a column for each value. Above 0 speaks for the value."""
        columns: list[int] = []
        counts: list[int] = []
        starts = [0]
        for text in texts:
            counted = Counter(map(self._columns.get, features_of(text)))
            for column, count in counted.items():
                if column is not None:
                    columns.append(column)
                    counts.append(count)
            starts.append(len(columns))
        table = sparse.csr_array((counts, columns, starts), shape=(len(texts), len(self.features)))
        return np.asarray(_weighted(table, self.rarity) @ self.weights + self.offsets)

    def knows(self, text: str) -> bool:
        return any(f"~{stem}" in self._columns for stem in terms(text))

    @cached_property
    def _columns(self) -> dict[str, int]:
        return {feature: column for column, feature in enumerate(self.features)}


def train(texts: Sequence[str], values: Sequence[str]) -> Classifier | None:
    """None if there is only one value, or if no two texts share a word."""
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.feature_extraction.text import CountVectorizer
    from sklearn.svm import LinearSVC

    if len(set(values)) < 2:
        return None
    counter = CountVectorizer(analyzer=features_of, min_df=2, max_features=MOST_FEATURES)
    try:
        counts = sparse.csr_array(counter.fit_transform(texts))
    except ValueError:
        return None
    having = np.bincount(counts.indices, minlength=counts.shape[1])
    rarity = (1 + np.log((1 + len(texts)) / (1 + having))).astype(np.float32)
    # A loose tolerance ranks the values as well as an exact fit does, in a fraction of the time.
    machine = LinearSVC(
        C=REGULARISATION, class_weight="balanced", dual=True, tol=0.01, max_iter=200, random_state=0
    )
    warnings.filterwarnings("ignore", category=ConvergenceWarning)
    machine.fit(_weighted(counts, rarity), values)
    weights, offsets = machine.coef_, machine.intercept_
    if len(machine.classes_) == 2:  # scikit-learn then gives only the second value's side.
        weights, offsets = np.vstack([-weights, weights]), np.hstack([-offsets, offsets])
    return Classifier(
        values=machine.classes_.tolist(),
        features=counter.get_feature_names_out().tolist(),
        rarity=rarity,
        weights=np.ascontiguousarray(weights.T, dtype=np.float32),
        offsets=offsets.astype(np.float32),
    )


def features_of(text: str) -> list[str]:
    text = " ".join(text.split(maxsplit=WORDS_READ)[:WORDS_READ])
    words, stems = re.findall(r"\w+", fold(text)), terms(text)
    return [
        *words,
        *map(" ".join, pairwise(words)),
        *(f"~{stem}" for stem in stems),
        *(f"^{stem}" for stem in stems[:OPENING_STEMS]),
    ]


def _weighted(counts: sparse.csr_array, rarity: Scores) -> sparse.csr_array:
    """TF-IDF, with each row of length 1."""
    table = counts.astype(np.float32)
    table.data = (1 + np.log(table.data)) * rarity[table.indices]
    lengths: NDArray[np.float32] = np.sqrt(table.power(2).sum(axis=1))
    table.data /= np.repeat(lengths, np.diff(table.indptr))
    return table
