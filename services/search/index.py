"""Hybrid search: a keyword index and a vector index over the same ids, scored together."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from services.search.keywords import Ids, KeywordIndex, Scores
from services.search.vectors import VectorIndex, Vectors

Key = TypeVar("Key", bound=Hashable)
Embed = Callable[[], Vectors]
"""Gives the query's vector. It is called only if there are vectors to compare it with."""

DEPTH = 200
VECTOR_WEIGHT = 0.7
# With a smaller share than this, texts that have a vector would crowd out those that do not.
MIN_EMBEDDED_SHARE = 0.95
KEYWORD_LEADERS = 3


@dataclass(frozen=True)
class SearchIndex:
    """Embedding is slow, so `vectors` may lag behind `keywords`, and both searches allow for it."""

    keywords: KeywordIndex
    vectors: VectorIndex

    @property
    def is_embedded(self) -> bool:
        return len(self.vectors) >= max(MIN_EMBEDDED_SHARE * len(self.keywords), 1)

    def search(
        self, query: str, embed: Embed, k: int, among: Ids | None = None
    ) -> dict[int, float]:
        """For a short query: the ids of the best `k`, with scores that only order them."""
        depth = max(k, DEPTH)
        by_words = self.keywords.search(query, depth, among)
        by_meaning = self.vectors.search(embed(), depth, among) if self.is_embedded else {}
        scores = fuse((1 - VECTOR_WEIGHT, by_words), (VECTOR_WEIGHT, by_meaning))
        # Vectors blur codes and names, so the best exact matches always go on.
        best = list(dict.fromkeys([*list(by_words)[:KEYWORD_LEADERS], *scores]))[:k]
        return {each: scores[each] for each in best}

    def similarities(self, text: str, embed: Embed) -> Scores:
        """For a whole text: the mean of two cosines for each row of `keywords`, from 0 to 1.

        Vectors with other ids are passed over, so several indexes may share their `vectors`.
        """
        by_words = self.keywords.cosines(text)
        # Until a vector is made, this stands in for it: it is about what the words predict.
        by_meaning = np.sqrt(by_words)
        if len(self.vectors) and len(self.keywords):
            ids, cosines = self.vectors.cosines(embed())
            rows = self.keywords.rows_of(ids)
            by_meaning[rows[rows >= 0]] = cosines[rows >= 0]
        return np.asarray(np.clip((by_words + by_meaning) / 2, 0, 1), dtype=np.float32)


def fuse(*weighted: tuple[float, Mapping[Key, float]]) -> dict[Key, float]:
    """The weighted sum of standardised scores, best first.

    Unlike rank fusion this keeps a clear winner's lead. A key that a ranking lacks counts as
    a little below that ranking's last.
    """
    totals = dict.fromkeys((key for _, scores in weighted for key in scores), 0.0)
    for weight, scores in weighted:
        if scores:
            values = np.fromiter(scores.values(), dtype=np.float64)
            lowest, spread = float(values.min()), float(values.std()) or 1.0
            step = spread / len(values) ** 0.5
            for key, score in scores.items():
                totals[key] += weight * (score - lowest + step) / spread
    return dict(sorted(totals.items(), key=lambda item: -item[1]))
