"""How alike a text is to each incident in a history."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from services.tickets.triage.history import History, Rows, Scores, positions
from services.tickets.triage.vectors import Matrix, SharedVectors
from services.tickets.triage.wording import Wording

RESEMBLES = 0.18
"""Below this, two texts have next to nothing in common."""
LIKELY_DUPLICATE = 0.6


@dataclass(frozen=True)
class Likeness:
    history: History
    wording: Wording
    wording_rows: Rows
    vectors: SharedVectors
    matrix: Matrix
    vector_rows: Rows

    @classmethod
    def of(cls, history: History, wording: Wording, vectors: SharedVectors) -> Self:
        """With the vectors that have been made so far."""
        rows = positions(history.digests, wording.digests)
        return cls(history, wording, rows, vectors, *vectors.find(history.digests))

    @property
    def without_vector(self) -> Rows:
        return np.flatnonzero(self.vector_rows < 0)

    def scores(self, text: str) -> Scores:
        """The mean of the cosines of words and of meaning, so from 0 to 1 whatever the query."""
        words = self.wording.cosines(text)[self.wording_rows]
        # Until a vector is made, this stands in for it: it is about what the words predict.
        meaning = np.sqrt(words)
        if (embedded := self.vector_rows >= 0).any():
            cosines = self.matrix @ self.vectors.vector_of(text)
            meaning[embedded] = cosines[self.vector_rows[embedded]]
        return np.asarray(np.clip((words + meaning) / 2, 0, 1), dtype=np.float32)


def best_rows(scores: Scores, count: int) -> Rows:
    """Of those that resemble the text; among equals, the newest first."""
    rows = np.flatnonzero(scores >= RESEMBLES)[::-1]
    return rows[np.argsort(-scores[rows], kind="stable")[:count]]
