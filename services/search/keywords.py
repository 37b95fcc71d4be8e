"""Term counts of any list of texts, scored by BM25 (tolerant of typos) or by TF-IDF cosine."""

import math
from array import array
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from services.search.cache import from_json_array, load_arrays, save_arrays, to_json_array
from services.text.tokens import closest_spelling, terms

Ids = NDArray[np.int64]
Rows = NDArray[np.intp]
Scores = NDArray[np.float32]

FORMAT = 1
"""Raise it when text becomes terms in another way, so that saved indexes are made again."""
BM25_K1 = 1.2
BM25_B = 0.75
MAX_UNKNOWN_TERMS = 5000


class KeywordIndex:
    """One row for each text, in the order of `ids`. It never changes, so threads may share it."""

    def __init__(self, ids: Ids, counts: sparse.csc_array, vocabulary: list[str]) -> None:
        self.ids = ids
        self._counts = counts
        self._vocabulary = vocabulary
        self._columns = {term: column for column, term in enumerate(vocabulary)}
        lengths = np.asarray(counts.sum(axis=1), dtype=np.float32)
        relative = lengths / max(float(lengths.sum()) / max(len(lengths), 1), 1.0)
        self._length_norms = BM25_K1 * (1 - BM25_B + BM25_B * relative)

    @classmethod
    def of(cls, texts: Iterable[str]) -> "KeywordIndex":
        """Each text's id is its position."""
        empty = cls(np.zeros(0, dtype=np.int64), sparse.csc_array((0, 0), dtype=np.float32), [])
        return empty._rebuilt(np.zeros(0, dtype=np.bool_), enumerate(texts))

    @classmethod
    def load(cls, path: Path) -> "KeywordIndex":
        """Empty if the file is absent, damaged or of another format."""
        saved = load_arrays(path, "format", "ids", "vocabulary", "data", "indices", "indptr")
        if not saved or saved[0] != FORMAT:
            return cls.of([])
        ids, vocabulary = saved[1], from_json_array(saved[2])
        counts = sparse.csc_array(tuple(saved[3:]), shape=(len(ids), len(vocabulary)))
        return cls(ids, counts, vocabulary)

    def save(self, path: Path) -> None:
        save_arrays(
            path,
            format=FORMAT,
            ids=self.ids,
            vocabulary=to_json_array(self._vocabulary),
            data=self._counts.data,
            indices=self._counts.indices,
            indptr=self._counts.indptr,
        )

    def __len__(self) -> int:
        return len(self.ids)

    def updated(self, ids: Ids, read: Callable[[Ids], Iterable[tuple[int, str]]]) -> "KeywordIndex":
        """An index of just `ids`, or itself if it is that. `read` is asked for the new ones."""
        keep, new = np.isin(self.ids, ids), np.setdiff1d(ids, self.ids)
        return self if keep.all() and not len(new) else self._rebuilt(keep, read(new))

    def rows_of(self, ids: Ids) -> Rows:
        """-1 for an id that is absent."""
        return self._rows.get_indexer(pd.Index(ids))

    def knows(self, term: str) -> bool:
        return term in self._columns

    def search(self, query: str, k: int, among: Ids | None = None) -> dict[int, float]:
        """The ids of the best `k` texts with their BM25 scores, best first."""
        scores = self.bm25(query)
        rows = np.flatnonzero(scores > 0)
        if among is not None:
            rows = rows[np.isin(rows, self.rows_of(among))]
        if len(rows) > k:
            rows = np.sort(rows[np.argpartition(-scores[rows], k)[:k]])
        rows = rows[np.argsort(-scores[rows], kind="stable")]
        return dict(zip(self.ids[rows].tolist(), scores[rows].tolist(), strict=True))

    def bm25(self, query: str) -> Scores:
        """Lucene's BM25 for each row; 0 where it shares no term with the query.

        bm25s gives the same scores, but it can only index everything again when one text
        changes, which takes ten times as long as `updated`.
        """
        total = np.zeros(len(self), dtype=np.float32)
        for term in sorted({self._respelled(term) for term in terms(query)}):
            if (column := self._columns.get(term)) is not None:
                span = slice(*self._counts.indptr[column : column + 2])
                rows, counts = self._counts.indices[span], self._counts.data[span]
                idf = math.log(1 + (len(self) - len(rows) + 0.5) / (len(rows) + 0.5))
                total[rows] += idf * counts / (counts + self._length_norms[rows])
        return total

    def cosines(self, text: str) -> Scores:
        """The cosine of TF-IDF weights for each row, from 0 to 1.

        BM25 is made for short queries. With a whole ticket as the query it favours long pasted
        logs, and its scores cannot be compared with a threshold.
        """
        if not len(self):
            return np.zeros(0, dtype=np.float32)
        transformer, weights = self._tfidf
        counts = np.zeros(weights.shape[1], dtype=np.float32)
        spare_columns = iter(range(len(self._vocabulary), len(counts)))
        for term, count in Counter(terms(text)).items():
            column = self._columns[term] if self.knows(term) else next(spare_columns, None)
            if column is not None:
                counts[column] = count
        query = transformer.transform(sparse.csr_array(counts[None]))
        return np.asarray(weights[:, query.indices] @ query.data, dtype=np.float32)

    def _rebuilt(self, keep: NDArray[np.bool_], texts: Iterable[tuple[int, str]]) -> "KeywordIndex":
        columns = dict(self._columns)
        ids, indices, values, starts = array("q"), array("i"), array("f"), array("i", [0])
        for text_id, text in texts:
            counted = Counter(terms(text))
            ids.append(text_id)
            indices.extend(columns.setdefault(term, len(columns)) for term in counted)
            values.extend(counted.values())
            starts.append(len(indices))
        added = sparse.csr_array((values, indices, starts), shape=(len(ids), len(columns)))
        kept = self._counts.tocsr()[np.flatnonzero(keep)]
        kept.resize((kept.shape[0], len(columns)))
        counts = sparse.vstack([kept, added], format="csr").tocsc()
        used = np.flatnonzero(np.diff(counts.indptr))
        vocabulary = list(columns)
        return KeywordIndex(
            np.concatenate([self.ids[keep], ids]), counts[:, used], [vocabulary[at] for at in used]
        )

    def _respelled(self, term: str) -> str:
        if self.knows(term):
            return term
        return closest_spelling(term, self._by_initial.get(term[0], [])) or term

    @cached_property
    def _tfidf(self) -> tuple[Any, sparse.csc_array]:
        # It takes a second to import, which a search by BM25 should not pay.
        from sklearn.feature_extraction.text import TfidfTransformer

        # Spare columns take a query's unknown terms, which must make it less like every text.
        counts = self._counts.tocsr()
        counts.resize((len(self), len(self._vocabulary) + MAX_UNKNOWN_TERMS))
        transformer = TfidfTransformer(sublinear_tf=True).fit(counts)
        return transformer, transformer.transform(counts, copy=False).tocsc()

    @cached_property
    def _rows(self) -> pd.Index:
        return pd.Index(self.ids)

    @cached_property
    def _by_initial(self) -> dict[str, list[str]]:
        groups = defaultdict(list)
        for term in self._vocabulary:
            groups[term[0]].append(term)
        return groups
