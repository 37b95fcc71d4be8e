"""Likeness by shared words: the cosine of TF-IDF weights, over the keyword index's counts.

BM25 is made for short queries. With a whole ticket as the query it favours long pasted logs,
and its scores cannot be compared with a threshold.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Self

import numpy as np
from scipy import sparse

from services.control import check_stop, emit
from services.events import Progress
from services.search.keywords import KeywordIndex
from services.text.tokens import terms
from services.tickets.triage import arrays
from services.tickets.triage.history import Digests, Scores, positions

WORDING_FILE = f"{arrays.CACHE_FOLDER}/wording.npz"
# The opening words stand for the title, which a pasted request does not set apart.
OPENING_WORDS = 12
OPENING_REPEATS = 2
REPORT_EVERY = 2000

_CAMEL_CASE_WORD = re.compile(r"\b(?=\w*[a-z][A-Z])\w+")
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")


class Wording:
    """One row for each distinct text. It never changes, so threads may share it."""

    def __init__(self, digests: Digests, keywords: KeywordIndex) -> None:
        self.digests = digests
        self._keywords = keywords
        self._columns = {term: column for column, term in enumerate(keywords.vocabulary)}
        having = np.append(np.diff(keywords.counts.indptr), 0)  # The last is for unknown terms.
        self._rarity = (1 + np.log((1 + len(digests)) / (1 + having))).astype(np.float32)
        squares = _damped(keywords.counts).power(2) @ self._rarity[:-1] ** 2
        self._lengths = np.sqrt(np.maximum(squares, 1))

    @classmethod
    def load(cls, path: Path) -> Self:
        """Empty if the file is absent or damaged."""
        if not (saved := arrays.load(path, "digests", "vocabulary", "data", "indices", "indptr")):
            return cls(np.zeros(0, dtype=np.uint64), KeywordIndex.of([]))
        digests, vocabulary = saved[0], arrays.unpacked(saved[1])
        counts = sparse.csc_array(tuple(saved[2:]), shape=(len(digests), len(vocabulary)))
        return cls(digests, KeywordIndex(counts, vocabulary))

    def save(self, path: Path) -> None:
        counts = self._keywords.counts
        arrays.save(
            path,
            digests=self.digests,
            vocabulary=arrays.packed(self._keywords.vocabulary),
            data=counts.data,
            indices=counts.indices,
            indptr=counts.indptr,
        )

    def updated(self, digests: Digests, texts: Sequence[str]) -> "Wording":
        """For exactly these texts, reading only the new ones. Itself, if nothing has changed."""
        distinct, rows = np.unique(digests, return_index=True)
        keep = positions(self.digests, distinct) >= 0
        new = rows[positions(distinct, self.digests) < 0]
        if keep.all() and not len(new):
            return self

        def new_texts() -> Iterator[str]:
            for done, row in enumerate(new):
                if done % REPORT_EVERY == 0:
                    check_stop()
                    emit(Progress(label="Indexing past incidents", done=done, total=len(new)))
                yield _emphasised(texts[row])

        keywords = self._keywords.updated(keep, new_texts())
        return Wording(np.concatenate([self.digests[keep], digests[new]]), keywords)

    def cosines(self, text: str) -> Scores:
        counted = Counter(terms(_emphasised(text)))
        columns = np.array([self._columns.get(term, -1) for term in counted], dtype=np.intp)
        weights = (1 + np.log(list(counted.values()))) * self._rarity[columns]
        weights /= max(float(np.linalg.norm(weights)), 1)
        known = columns >= 0
        shared = _damped(self._keywords.counts[:, columns[known]])
        products = shared @ (weights * self._rarity[columns])[known]
        return np.asarray(products / self._lengths, dtype=np.float32)


def _emphasised(text: str) -> str:
    opening = " ".join(text.split(maxsplit=OPENING_WORDS)[:OPENING_WORDS])
    return " ".join([_with_parts(text), *[_with_parts(opening)] * OPENING_REPEATS])


def _with_parts(text: str) -> str:
    """So that `SharePoint` meets `share point`, and `SocketTimeoutException` meets `timeout`."""
    return " ".join([text, *(_HUMP.sub(" ", word) for word in _CAMEL_CASE_WORD.findall(text))])


def _damped(counts: sparse.csc_array) -> sparse.csc_array:
    parts = (1 + np.log(counts.data), counts.indices, counts.indptr)
    return sparse.csc_array(parts, shape=counts.shape)
