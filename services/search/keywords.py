"""BM25 over any list of texts, tolerant of typos."""

import math
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from services.text.tokens import closest_spelling, terms

SATURATION = 1.2
LENGTH_WEIGHT = 0.75


class KeywordIndex:
    """Term counts, one row for each text. It never changes, so threads may share it."""

    def __init__(self, counts: sparse.csc_array, vocabulary: list[str]) -> None:
        self.counts = counts
        self.vocabulary = vocabulary
        self._columns = {term: column for column, term in enumerate(vocabulary)}
        lengths = np.asarray(counts.sum(axis=1), dtype=np.float32)
        relative = lengths / max(float(lengths.sum()) / max(len(lengths), 1), 1.0)
        self._damping = SATURATION * (1 - LENGTH_WEIGHT + LENGTH_WEIGHT * relative)

    @classmethod
    def of(cls, texts: Iterable[str]) -> "KeywordIndex":
        empty = cls(sparse.csc_array((0, 0), dtype=np.float32), [])
        return empty.updated(np.zeros(0, dtype=np.bool_), texts)

    def __len__(self) -> int:
        return int(self.counts.shape[0])

    def updated(self, keep: NDArray[np.bool_], texts: Iterable[str]) -> "KeywordIndex":
        """An index of the rows marked in `keep`, followed by `texts`."""
        columns = dict(self._columns)
        indices, values, starts = array("i"), array("f"), array("i", [0])
        for text in texts:
            counted = Counter(terms(text))
            indices.extend(columns.setdefault(term, len(columns)) for term in counted)
            values.extend(counted.values())
            starts.append(len(indices))
        added = sparse.csr_array((values, indices, starts), shape=(len(starts) - 1, len(columns)))
        kept = self.counts.tocsr()[np.flatnonzero(keep)]
        kept.resize((kept.shape[0], len(columns)))
        counts = sparse.vstack([kept, added], format="csr").tocsc()
        used = np.flatnonzero(np.diff(counts.indptr))
        vocabulary = list(columns)
        return KeywordIndex(counts[:, used], [vocabulary[column] for column in used])

    def knows(self, term: str) -> bool:
        return term in self._columns

    def rarity(self, term: str) -> float:
        """Inverse document frequency; highest for a term that no text has."""
        having = len(self._postings(term)[0]) if self.knows(term) else 0
        return math.log(1 + (len(self) - having + 0.5) / (having + 0.5))

    def scores(self, query: str) -> NDArray[np.float32]:
        """One score for each text; 0 where it shares no term with the query."""
        total = np.zeros(len(self), dtype=np.float32)
        for term in sorted({self._respelled(term) for term in terms(query)}):
            if self.knows(term):
                rows, counts = self._postings(term)
                total[rows] += self.rarity(term) * counts / (counts + self._damping[rows])
        return total

    def search(
        self, query: str, k: int, among: NDArray[np.bool_] | None = None
    ) -> dict[int, float]:
        """The positions of the best `k` texts with their scores, best first."""
        scores = self.scores(query)
        rows = np.flatnonzero(scores > 0 if among is None else (scores > 0) & among)
        if len(rows) > k:
            rows = np.sort(rows[np.argpartition(-scores[rows], k)[:k]])
        rows = rows[np.argsort(-scores[rows], kind="stable")]
        return dict(zip(rows.tolist(), scores[rows].tolist(), strict=True))

    def _postings(self, term: str) -> tuple[NDArray[np.int32], NDArray[np.float32]]:
        column = self._columns[term]
        span = slice(*self.counts.indptr[column : column + 2])
        return self.counts.indices[span], self.counts.data[span]

    def _respelled(self, term: str) -> str:
        if self.knows(term):
            return term
        return closest_spelling(term, self._by_initial.get(term[0], [])) or term

    @cached_property
    def _by_initial(self) -> dict[str, list[str]]:
        groups = defaultdict(list)
        for term in self.vocabulary:
            groups[term[0]].append(term)
        return groups
