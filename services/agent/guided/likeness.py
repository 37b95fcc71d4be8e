"""Which of several sets of example requests a new request is most like."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from langchain_core.embeddings import Embeddings
from numpy.typing import NDArray

from services.agent.ticket_text import clipped
from services.text.record_numbers import RECORD_NUMBER
from services.text.tokens import words

SMOOTHING = 0.5
WORDING_WEIGHT = 1.0
REQUEST_CHARACTERS = 400


@dataclass(frozen=True)
class Match:
    label: str
    score: float
    """Near 1 for a request that is plainly of this kind, and near 0 for one that is not."""
    nearest: list[str]
    """This label's examples, the most alike first."""


class Likeness:
    """Ridge regression on meaning and wording.

    Embeddings alone follow a request's subject, such as printers. What is wanted of it shows in
    its small words and in how it begins, so those count as much.
    """

    def __init__(self, embeddings: Embeddings, examples: Mapping[str, Sequence[str]]) -> None:
        self._embeddings = embeddings
        self._labels = list(examples)
        self._texts = [text for texts in examples.values() for text in texts]
        self._owners = np.array([label for label, texts in examples.items() for _ in texts])
        plain = [_plain(text) for text in self._texts]
        features = sorted({feature for text in plain for feature in wording(text)})
        self._columns = {feature: column for column, feature in enumerate(features)}
        self._examples = self._vectors(plain)
        alike = self._examples @ self._examples.T + SMOOTHING * np.eye(len(plain))
        wanted = self._owners[:, None] == np.array(self._labels)
        self._weights = np.linalg.solve(alike, wanted.astype(np.float64))

    def rank(self, request: str) -> list[Match]:
        alike = self._examples @ self._vectors([_plain(request)])[0]
        order = np.argsort(-alike)
        matches = [
            Match(
                label, float(score), [self._texts[at] for at in order if self._owners[at] == label]
            )
            for label, score in zip(self._labels, alike @ self._weights, strict=True)
        ]
        return sorted(matches, key=lambda match: -match.score)

    def _vectors(self, texts: list[str]) -> NDArray[np.float64]:
        worded = np.zeros((len(texts), len(self._columns)))
        for row, text in enumerate(texts):
            features = wording(text)
            known = [self._columns[each] for each in features if each in self._columns]
            worded[row, known] = (WORDING_WEIGHT / len(features)) ** 0.5
        return np.hstack([np.array(self._embeddings.embed_documents(texts)), worded])


def _plain(text: str) -> str:
    return RECORD_NUMBER.sub("ticket ID", clipped(text, REQUEST_CHARACTERS))


def wording(text: str) -> set[str]:
    """Its words and pairs of words, with all numbers alike."""
    said = ["^", *words(re.sub(r"\d+", "0", _plain(text)))]
    return {*said, *map(" ".join, pairwise(said))}
