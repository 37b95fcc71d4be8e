"""Trains on older incidents and tests on newer ones, which also calibrates the confidence.

It tries a few settings, since what suits eight even groups does not suit one large and 70 small.
"""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from services.search.keywords import Scores
from services.tickets.triage.classifier import Settings, Trainer
from services.tickets.triage.results import BackTest, Band

Floats = NDArray[np.float64]
Marks = NDArray[np.bool_]
Outcomes = NDArray[np.void]
"""For each tested incident: whether the guess was `right`, `in_three`, and its `confidence`."""

NEWER_SHARE = 0.2
BAND_EDGES = (0.0, 0.5, 0.8, 1.0)
MAX_CONFIDENCE = 0.99

_OUTCOME = np.dtype([("right", np.bool_), ("in_three", np.bool_), ("confidence", np.float64)])


def back_test(
    texts: Sequence[str], values: Sequence[str]
) -> tuple[BackTest, Floats, Settings, Outcomes] | None:
    """Takes incidents oldest first. Gives the best result, its curve, settings and outcomes."""
    older = len(texts) - round(len(texts) * NEWER_SHARE)
    if (trainer := Trainer.of(texts[:older], values[:older])) is None:
        return None
    truth = np.array(values[older:])[:, None]
    trials = (
        (settings, margins, np.array(known)[np.argsort(-margins, axis=1)[:, :3]] == truth)
        for settings, known, margins in trainer.trials(texts[older:])
    )
    settings, margins, hits = max(trials, key=lambda trial: trial[2][:, 0].sum())
    right = hits[:, 0]
    commonest = Counter(values[:older]).most_common(1)[0][0]
    columns = [right, hits.any(axis=1), _unbiased_confidences(margins, right)]
    outcomes = np.asarray(np.rec.fromarrays(columns, dtype=_OUTCOME))
    result = summary(outcomes, older=older, right_by_commonest=values[older:].count(commonest))
    return result, fit_curve(margins, right), settings, outcomes


def summary(outcomes: Outcomes, *, older: int | None, right_by_commonest: int) -> BackTest:
    return BackTest(
        older=older,
        newer=len(outcomes),
        right=int(outcomes["right"].sum()),
        right_in_three=int(outcomes["in_three"].sum()),
        right_by_commonest=right_by_commonest,
        bands=bands(outcomes["confidence"], outcomes["right"]),
    )


def confidences(margins: Scores, curve: Floats) -> Floats:
    """For each row of margins, the chance that its highest is the right value."""
    odds = np.exp(_margin_features(margins) @ curve[:-1] + curve[-1])
    return np.asarray(np.minimum(odds / (1 + odds), MAX_CONFIDENCE))


def bands(confidence: Floats, right: Marks) -> tuple[Band, ...]:
    """The most confident first."""
    found = []
    for low, high in pairwise(BAND_EDGES):
        within = right[(low <= confidence) & (confidence < high)]
        found.append(Band(low=low, high=high, guesses=len(within), right=int(within.sum())))
    return tuple(reversed(found))


def _margin_features(margins: Scores) -> Floats:
    """What tells a sure guess from a doubtful one: its margin, and its lead over the next."""
    second, first = np.sort(margins, axis=1)[:, -2:].T
    return np.column_stack([first, first - second]).astype(np.float64)


def fit_curve(margins: Scores, right: Marks) -> Floats:
    """Platt scaling. Its softened targets keep a short run of luck from reading as certainty."""
    from sklearn.linear_model import LogisticRegression

    targets = np.where(right, (right.sum() + 1) / (right.sum() + 2), 1 / ((~right).sum() + 2))
    # Where every newer incident was easy, nothing would show that a tie deserves doubt.
    tie = np.array([[-0.5, 0.0]])
    features = np.vstack([_margin_features(margins), tie])
    weights = np.concatenate([targets, [1.0], 1 - targets, [2.0]])
    outcomes = np.repeat([1, 0], len(features))
    fitted = LogisticRegression(C=10).fit(np.vstack([features, features]), outcomes, weights)
    return np.append(fitted.coef_[0], fitted.intercept_)


def _unbiased_confidences(margins: Scores, right: Marks) -> Floats:
    """Each half is judged by the curve of the other, so that the bands do not flatter."""
    found = np.zeros(len(right))
    odd = np.arange(len(right)) % 2 == 1
    for half in (odd, ~odd):
        found[half] = confidences(margins[half], fit_curve(margins[~half], right[~half]))
    return found
