"""What has been learnt about one field, and when it has to be learnt again."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from services.control import check_stop
from services.search.cache import from_json_array, load_arrays, save_arrays, to_json_array
from services.search.embeddings import digests_of
from services.search.keywords import FORMAT, Ids, Rows
from services.tickets.triage.back_test import Floats, Outcomes, back_test, confidences
from services.tickets.triage.classifier import Classifier, Trainer
from services.tickets.triage.history import History
from services.tickets.triage.results import BackTest

TRAINING_VERSION = 2
"""What was learnt in an earlier way is learnt again."""
MIN_EXAMPLES = 100
MAX_EXAMPLES = 20_000
"""The newest. More would cost time, and teach how the desk was organised years ago."""
RETRAIN_AFTER_SHARE = 0.05
RETRAIN_AFTER_SECONDS = 24 * 3600

_FORMAT = [FORMAT, TRAINING_VERSION]


@dataclass(frozen=True)
class Examples:
    """The incidents to learn a field from, oldest first."""

    rows: Rows
    values: list[str]
    digests: Ids
    """Of each one's identity, text and value."""

    @classmethod
    def of(cls, history: History, field: str) -> Self:
        column = history.values[field]
        rows = np.flatnonzero(pd.notna(column))
        # An open incident may still be with the wrong group, so it counts only for lack of others.
        finished = rows[history.finished[rows]]
        if len(finished) >= max(MIN_EXAMPLES, len(rows) // 2):
            rows = finished
        rows = rows[-MAX_EXAMPLES:]
        return cls(rows, list(column[rows]), example_digests(history, field, rows))


def example_digests(history: History, field: str, rows: Rows) -> Ids:
    parts = history.sys_ids[rows], history.digests[rows], history.values[field][rows]
    return digests_of(" ".join(map(str, each)) for each in zip(*parts, strict=True))


@dataclass(frozen=True)
class Predictor:
    classifier: Classifier
    curve: Floats
    back_test: BackTest
    outcomes: Outcomes
    """Of the back-test, which guessed the last so many of `examples`."""
    examples: Ids
    learnt_at: float

    @classmethod
    def learn(cls, examples: Examples, all_texts: Sequence[str]) -> Self | None:
        """None if the examples are too few, or too much alike, to be tested."""
        texts = [all_texts[row] for row in examples.rows]
        if len(texts) < MIN_EXAMPLES or not (tested := back_test(texts, examples.values)):
            return None
        check_stop()
        result, curve, settings, outcomes = tested
        if (trainer := Trainer.of(texts, examples.values)) is None:
            return None
        return cls(trainer.train(settings), curve, result, outcomes, examples.digests, time.time())

    def suits(self, examples: Examples) -> bool:
        """A few changes wait for a day. A value that is gone must not be suggested any more."""
        shared = int(np.isin(examples.digests, self.examples).sum())
        changed = max(len(examples.digests), len(self.examples)) - shared
        is_recent = time.time() - self.learnt_at < RETRAIN_AFTER_SECONDS
        allowed = RETRAIN_AFTER_SHARE * len(self.examples) if is_recent else 0
        return changed <= allowed and set(self.classifier.values) <= set(examples.values)

    def has_seen(self, digests: Ids) -> bool:
        return bool(np.isin(digests, self.examples).any())

    def predict(self, text: str) -> tuple[str, float] | None:
        """The likeliest value and its chance of being right. None if no word is familiar."""
        if not self.classifier.knows(text):
            return None
        margins = self.classifier.margins([text])
        return self.classifier.values[margins.argmax()], float(confidences(margins, self.curve)[0])

    @classmethod
    def load(cls, path: Path) -> Self | None:
        names = ("facts", "curve", "outcomes", "examples", "idf", "weights", "offsets", "format")
        if not (saved := load_arrays(path, *names)) or saved.pop().tolist() != _FORMAT:
            return None
        values, features, result, learnt_at = from_json_array(saved[0])
        classifier = Classifier(values, features, *saved[4:])
        result = BackTest.model_validate(result)
        return cls(classifier, saved[1], result, saved[2], saved[3], learnt_at)

    def save(self, path: Path) -> None:
        classifier = self.classifier
        facts = classifier.values, classifier.features, self.back_test.model_dump(), self.learnt_at
        save_arrays(
            path,
            format=_FORMAT,
            facts=to_json_array(facts),
            curve=self.curve,
            outcomes=self.outcomes,
            examples=self.examples,
            idf=classifier.idf,
            weights=classifier.weights,
            offsets=classifier.offsets,
        )
