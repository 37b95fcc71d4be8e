"""Reads a message as a set of small choices, each made by a classifier over labelled examples."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import count
from typing import Any, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

K = TypeVar("K", bound=Hashable)
T = TypeVar("T")

Features = Mapping[str, float]
Case = tuple[Features, Mapping[str, str]]
"""Features, and the label of each slot that applies to them."""
Probabilities = dict[str, float]

SVM_C, SMOOTHING, GIVEN_WEIGHT = 0.3, 1.5, 0.7
INVERSE_TEMPERATURE = 3.5
"""Turns margins into probabilities. It was fitted on examples by writers who were left out."""
UNSEEN_MARGIN = -1.0
STEP = 1 / 48
"""Weights are kept as whole numbers of this, which makes them small enough to ship."""
MAX_RUNS, MIN_PROBABILITY = 60, 0.004


def given(choices: Iterable[tuple[str, str]]) -> Features:
    """Features for the labels that earlier slots got."""
    return {f"given {slot}={label}": GIVEN_WEIGHT for slot, label in choices if label}


@dataclass(frozen=True)
class SlotClassifier:
    """A linear SVM for each label of each slot. The last row of `weights` is the bias."""

    features: Mapping[str, int]
    labels: Mapping[str, Mapping[str, int]]
    weights: NDArray[np.int8]

    @classmethod
    def fit(cls, cases: Sequence[Case], chain: Sequence[str]) -> Self:
        """A slot is `given` those before it in `chain`, or all of them if it is not there."""
        from scipy import sparse  # Slow to load, and a saved classifier does not need it.

        counts = Counter(name for names, _ in cases for name in names)
        features = {name: n for n, name in enumerate(sorted(f for f in counts if counts[f] > 1))}
        rows = [sorted((features[f], x) for f, x in it.items() if f in features) for it, _ in cases]
        columns, values = zip(*(cell for row in rows for cell in row), strict=True)
        starts = np.cumsum([0, *map(len, rows)], dtype=np.int32)
        table = sparse.csr_matrix((values, np.array(columns, np.int32), starts), dtype=float)
        stages = np.array([_stage(name, chain) for name in features])
        by_slot: dict[str, dict[int, str]] = defaultdict(dict)
        for row, (_, slots) in enumerate(cases):
            for slot, label in slots.items():
                by_slot[slot][row] = label
        labels: dict[str, dict[str, int]] = {}
        weights: list[NDArray[np.int8]] = []
        for slot, by_row in sorted(by_slot.items()):
            own, said = table[list(by_row)], np.array(list(by_row.values()))
            names, is_seen = sorted(set(by_row.values())), stages < [*chain, slot].index(slot)
            fitted = [_fitted(own, said == name, is_seen) for name in names[len(names) == 2 :]]
            labels[slot] = {name: len(weights) + n for n, name in enumerate(names)}
            weights += [-fitted[0], *fitted] if len(names) == 2 else fitted
        return cls(features, labels, np.column_stack(weights))

    def margins(self, features: Features, *, with_bias: bool = True) -> NDArray[np.float32]:
        known = sorted((self.features[f], x) for f, x in features.items() if f in self.features)
        rows, values = zip(*known, (-1, with_bias), strict=True)
        return np.asarray(STEP * np.array(values) @ self.weights[list(rows)], np.float32)

    def probabilities(
        self, margins: NDArray[Any], slot: str, options: Collection[str] = ()
    ) -> Probabilities:
        """Of `options`, or else of every label that the slot has had."""
        known = self.labels.get(slot, {})
        options = options or known or [""]
        scores = np.array([margins[known[it]] if it in known else UNSEEN_MARGIN for it in options])
        shares = np.exp(INVERSE_TEMPERATURE * (scores - scores.max()))
        return dict(zip(options, (shares / shares.sum()).tolist(), strict=True))


def _stage(feature: str, chain: Sequence[str]) -> int:
    slot = feature.removeprefix("given ").partition("=")[0]
    return chain.index(slot) if feature.startswith("given ") and slot in chain else -1


def _fitted(
    table: Any, has_label: NDArray[np.bool_], is_seen: NDArray[np.bool_]
) -> NDArray[np.int8]:
    """NBSVM: features are first scaled by their log odds ratio, as few bear on any one label."""
    from sklearn.svm import LinearSVC

    if has_label.all():
        return np.zeros(len(is_seen) + 1, np.int8)
    usual, count = has_label.mean(), partial(np.bincount, minlength=len(is_seen))
    shares = (count(table[has_label].indices) + SMOOTHING * usual) / (
        count(table.indices) + SMOOTHING
    )
    scale = np.abs(np.log(shares / (1 - shares) * (1 - usual) / usual)) ** 0.5 * is_seen
    scaled = table.copy()
    scaled.data *= scale[scaled.indices]
    svm = LinearSVC(C=SVM_C, dual=True, tol=0.1, random_state=0).fit(scaled, has_label)
    steps = np.append(svm.coef_[0] * scale, svm.intercept_) / STEP
    return np.asarray(steps.round().clip(-127, 127), np.int8)


def likeliest_runs(
    run: Callable[[Callable[[K, Probabilities], str]], T],
) -> Iterator[tuple[float, T]]:
    """The results of `run` under its likeliest choices, each with its probability.

    `run` makes a choice by calling its argument with a name and the probabilities. So a choice
    that a run never comes to costs it nothing.
    """
    order = count()
    waiting: list[tuple[float, int, dict[K, str]]] = [(-1.0, next(order), {})]
    for _ in range(MAX_RUNS):
        if not waiting:
            return
        start, _, made = heapq.heappop(waiting)
        probability = -start

        def choose(name: K, probabilities: Probabilities, made: dict[K, str] = made) -> str:
            nonlocal probability
            if name not in made:
                best = max(probabilities, key=probabilities.__getitem__)
                for other, share in probabilities.items():
                    if other != best and probability * share >= MIN_PROBABILITY:
                        branch = -probability * share, next(order), made | {name: other}
                        heapq.heappush(waiting, branch)
                made[name] = best
                probability *= probabilities[best]
            return made[name]

        result = run(choose)
        yield probability, result
