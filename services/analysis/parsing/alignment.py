"""How well a reading accounts for a message's words: IBM Model 1, from labels to words.

A classifier can pass over a word when all else points one way. This counts that against it.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

EM_ROUNDS, SMOOTHING, STEP = 8, 5.0, 0.25
MIN_COUNT = 3
NULL_SHARE = 0.3
"""The share of words that no label accounts for."""
NO_LABEL = ""


@dataclass(frozen=True)
class Alignment:
    """`surprises` has, in `STEP`s, minus the log of the chance that a label is put as a word."""

    words: Mapping[str, int]
    labels: Mapping[str, int]
    surprises: NDArray[np.uint8]

    @classmethod
    def fit(cls, pairs: Sequence[tuple[Collection[str], Collection[str]]]) -> Self:
        """Each pair is a message's words and its labels."""
        counts = Counter(word for said, _ in pairs for word in said)
        words = {
            word: n for n, word in enumerate(sorted(w for w in counts if counts[w] >= MIN_COUNT))
        }
        names = sorted({NO_LABEL, *(label for _, own in pairs for label in own)})
        labels = {label: n for n, label in enumerate(names)}
        links, sizes, priors = list[int](), list[int](), list[float]()
        for said, own in pairs:
            columns, shares = [labels[it] for it in (NO_LABEL, *own)], _shares(len(own))
            for row in (words[word] for word in said if word in words):
                links += [row * len(labels) + column for column in columns]
                priors += shares
                sizes.append(len(columns))
        cells, prior = np.array(links), np.array(priors)
        place = np.repeat(np.arange(len(sizes)), sizes)
        usual = np.array([[counts[word]] for word in words]) / len(sizes)
        chances = np.tile(usual, len(labels))
        for _ in range(EM_ROUNDS):
            weights = chances.ravel()[cells] * prior
            weights /= np.bincount(place, weights)[place]
            seen = np.bincount(cells, weights, chances.size).reshape(chances.shape)
            chances = (seen + SMOOTHING * usual) / (seen.sum(axis=0) + SMOOTHING)
        return cls(words, labels, (-np.log(chances) / STEP).round().clip(0, 255).astype(np.uint8))

    def log_chance(self, words: Iterable[str], labels: Iterable[str]) -> float:
        rows = sorted(self.words[word] for word in words if word in self.words)
        columns = [self.labels[it] for it in (NO_LABEL, *sorted(labels)) if it in self.labels]
        chances = np.exp(self.surprises[rows][:, columns] * -STEP)
        return float(np.log(chances @ _shares(len(columns) - 1)).sum())


def _shares(labels: int) -> list[float]:
    return [NULL_SHARE, *[(1 - NULL_SHARE) / labels] * labels] if labels else [1]
