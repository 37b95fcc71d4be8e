"""Which arguments a message is sure to call for, and which it surely does not.

A small model adds arguments that nobody asked for, overlooks some, and puts a name in the wrong
one. The worked examples give a second opinion, which counts only as far as they show it to be
reliable.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from services.models.calling.syntax import Call, Example

RIDGE_ALPHA = 0.5
MIN_EXAMPLES = 15
RECALL = 0.97
PRECISION = 0.96
LIKELY = 0.3
PROBABLE = 0.55
MAX_LOW_THRESHOLD = 0.25
CLAUSE_IS_CLEAR = 0.6


@dataclass(frozen=True)
class Forecast:
    """It speaks of arguments by their names, and of their usual values as `name=value`."""

    expected: frozenset[str] = frozenset()
    unlikely: frozenset[str] = frozenset()
    scores: Mapping[str, float] = field(default_factory=dict)
    """Near 1 for what the message calls for, and near 0 for the rest."""

    in_a_clause: Mapping[str, str] = field(default_factory=dict)
    """What one clause plainly speaks of, with that clause. It may be negated, so is not forced."""

    def is_doubtful(self, name: str) -> bool:
        return self.scores.get(name, 1) < LIKELY and name not in self.in_a_clause


def value_label(name: str, value: object) -> str:
    return f"{name}={str(value).casefold()}"


class ArgumentForecaster:
    """Ridge regression for one tool, with each argument's thresholds from leave-one-out scores."""

    def __init__(
        self, tool: str, examples: Sequence[Example], similarity: NDArray[np.floating]
    ) -> None:
        """`similarity` is that of each example to each other."""
        own = [[call for call in each.calls if call.name == tool] for each in examples]
        self._rows = [row for row, calls in enumerate(own) if calls]
        given = [_labels_of(own[row]) for row in self._rows]
        counts = Counter(name for each in given for name in each)
        self._is_common = {
            name: MIN_EXAMPLES <= count <= len(given) - MIN_EXAMPLES
            for name, count in sorted(counts.items())
            if "=" not in name or count >= MIN_EXAMPLES
        }
        self._names = list(self._is_common)
        labels = np.array([[name in each for name in self._names] for each in given], np.float32)
        kernel = similarity[np.ix_(self._rows, self._rows)] + 1
        kernel[np.diag_indices_from(kernel)] += RIDGE_ALPHA
        inverse = np.linalg.inv(kernel)
        self._weights = inverse @ labels
        left_out = labels - self._weights / np.diag(inverse)[:, None]
        self._thresholds = [_thresholds(*each) for each in zip(left_out.T, labels.T, strict=True)]

    def forecast(self, similarity: NDArray[np.floating], clauses: Sequence[str] = ()) -> Forecast:
        """`similarity` to each example has a row for the message, and then one for each clause."""
        rows = (similarity[:, self._rows] + 1) @ self._weights
        whole = dict(zip(self._names, rows[0].tolist(), strict=True))
        in_a_clause = {
            name: clauses[scores.argmax()]
            for name, scores in zip(self._names, rows[1:].T, strict=True)
            if scores.max(initial=0) >= CLAUSE_IS_CLEAR
        }
        thresholds = {
            name: it
            for name, it in zip(self._names, self._thresholds, strict=True)
            if self._is_common[name]
        }
        return Forecast(
            expected=frozenset(
                name for name, (_, high) in thresholds.items() if whole[name] >= high
            ),
            unlikely=frozenset(name for name, (low, _) in thresholds.items() if whole[name] < low)
            - set(in_a_clause),
            scores=whole,
            in_a_clause=in_a_clause,
        )


def _labels_of(calls: Sequence[Call]) -> set[str]:
    given = [item for call in calls for item in call.arguments.items()]
    return {label for name, value in given for label in (name, value_label(name, value))}


def _thresholds(scores: NDArray[np.floating], labels: NDArray[np.floating]) -> tuple[float, float]:
    """Next to no example with the argument lies below the one; most above the other have it."""
    order = np.argsort(-scores)
    precision = np.cumsum(labels[order]) / np.arange(1, len(order) + 1)
    sure = scores[order][precision >= PRECISION]
    high = max(sure.min(), 0.5) if len(sure) else np.inf
    return min(float(np.quantile(scores[labels > 0], 1 - RECALL)), MAX_LOW_THRESHOLD), float(high)
