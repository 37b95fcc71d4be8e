"""One ranking from several whose scores are on different scales."""

from collections.abc import Hashable, Mapping
from typing import TypeVar

import numpy as np

Key = TypeVar("Key", bound=Hashable)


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
