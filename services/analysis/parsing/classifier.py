"""The classifiers for a question, and their probabilities. `fitting` makes them."""

import json
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Self

import numpy as np

from services.analysis.dataset import Dataset
from services.analysis.parsing import slots
from services.analysis.parsing.alignment import Alignment
from services.analysis.parsing.features import Features
from services.analysis.parsing.grounding import Grounded, ground
from services.analysis.parsing.slot_classifier import Probabilities, SlotClassifier, given
from services.text.shorthand import in_full
from services.text.tokens import closest_spelling, terms

COMMON, WELL_KNOWN = 3, 8
FAMILIES = {"word": "word", "quote": "name", "name": "name", "period": "period", "amount": "amount"}
SAVED = Path(__file__).with_suffix(".npz")

Chosen = frozenset[tuple[str, str]]
"""The slots of `slots.CHAIN` that have a label so far."""


class Lexicon:
    """How often each word is a plain word in the examples, and how often a subject."""

    def __init__(self, plain: Mapping[str, int], tagged: Mapping[str, int]) -> None:
        self.plain, self.tagged = Counter(plain), Counter(tagged)
        self.common: set[str] = set()
        self._spellings: dict[str, list[str]] = defaultdict(list)
        for word in sorted(plain, key=lambda word: (-plain[word], word)):
            if plain[word] >= max(COMMON, self.tagged[word]) and not self._is_usual_slip(word):
                self.common.update([word, *terms(word)])
                self._spellings[word[0]].append(word)

    def features(self, question: Grounded) -> Features:
        return Features(question, self.plain.__getitem__, self._respelt)

    def may_matter(self, word: str) -> bool:
        """Whether it could be a subject to look for, or something that the data lacks."""
        return word.isalpha() and self.plain[word] < WELL_KNOWN + 4 * self.tagged[word]

    def _is_usual_slip(self, word: str) -> bool:
        """Such as "priorty". A changed letter or ending too often makes another real word."""
        meant = closest_spelling(word, self._spellings[word[0]]) if len(word) > 5 else None
        if not meant or self.plain[meant] < 10 * self.plain[word]:
            return False
        return sorted(meant) == sorted(word) or (len(meant) > len(word) and meant[-1] == word[-1])

    def _respelt(self, word: str) -> str:
        if (word in self.common and word in self.plain) or word in self.tagged:
            return word
        alike = self._spellings[word[0]]
        return closest_spelling(word, alike) or in_full(word, alike) or word


@dataclass(frozen=True)
class QuestionClassifier:
    lexicon: Lexicon
    families: Mapping[str, SlotClassifier]
    """One for whole questions, and one for each kind of mention."""
    alignment: Alignment
    fingerprint: str
    """Of the examples and the features that it was fitted on."""

    def judge(self, question: str, dataset: Dataset) -> "Judged":
        return Judged(self, ground(question, dataset, self.lexicon.common))

    def save(self, path: Path) -> None:
        names = {name: [list(it.features), it.labels] for name, it in self.families.items()}
        aligned = [self.alignment.words, self.alignment.labels]
        about = [self.fingerprint, self.lexicon.plain, self.lexicon.tagged, names, aligned]
        arrays: dict[str, Any] = {name: it.weights for name, it in self.families.items()}
        arrays |= {"about": np.frombuffer(json.dumps(about).encode(), np.uint8)}
        np.savez_compressed(path, surprises=self.alignment.surprises, **arrays)

    @classmethod
    def load(cls, path: Path) -> Self:
        with np.load(path) as saved:
            fingerprint, plain, tagged, names, aligned = json.loads(saved["about"].tobytes())
            families = {
                name: SlotClassifier({f: n for n, f in enumerate(features)}, labels, saved[name])
                for name, (features, labels) in names.items()
            }
            alignment = Alignment(aligned[0], aligned[1], saved["surprises"])
        return cls(Lexicon(plain, tagged), families, alignment, fingerprint)


class Judged:
    """A grounded question, with the probability of each choice."""

    def __init__(self, classifier: QuestionClassifier, question: Grounded) -> None:
        self.question, self._classifier = question, classifier
        self._features = classifier.lexicon.features(question)
        self._own: dict[int | None, Any] = {}
        self._margins: dict[tuple[int | None, Chosen], Any] = {}

    def fit_of(self, labels: slots.Labels) -> float:
        """How well these labels account for its words, as a logarithm."""
        return self._classifier.alignment.log_chance(self._features.words, label_names(labels))

    def probabilities(
        self,
        slot: str,
        at: int | None = None,
        options: Collection[str] = (),
        chosen: Chosen = frozenset(),
    ) -> Probabilities:
        kind = "question" if at is None else FAMILIES[self.question.mentions[at].kind]
        features, family = self._features, self._classifier.families[kind]
        if kind == "word" and not self._classifier.lexicon.may_matter(features.word_at(at or 0)):
            return {"": 1.0}
        if at not in self._own:
            self._own[at] = family.margins(
                features.of_question() if at is None else features.of_mention(at)
            )
        if (at, chosen) not in self._margins:
            self._margins[at, chosen] = self._own[at] + family.margins(
                given(chosen), with_bias=False
            )
        return family.probabilities(self._margins[at, chosen], slot, options)


@cache
def question_classifier() -> QuestionClassifier:
    return QuestionClassifier.load(SAVED)


def label_names(labels: slots.Labels) -> set[str]:
    return {
        f"{slot}={label}"
        for (slot, _), label in labels.items()
        if label and not slot.startswith("part")
    }
