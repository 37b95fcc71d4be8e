"""Finds the tools that a message is likely to call for, and their examples nearest to it."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from langchain_core.embeddings import Embeddings
from numpy.typing import NDArray
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import RidgeClassifier

from services.models.calling.syntax import Example
from services.text.record_numbers import RECORD_NUMBER
from services.text.tokens import words

MAX_CHARACTERS = 400
SMOOTHING = 0.5


@dataclass(frozen=True)
class Likely:
    tool: str
    score: float
    """Near 1 for a message that is plainly of this kind, and near 0 for one that is not."""
    nearest: list[Example]


class ExampleIndex:
    """Ridge regression on meaning and wording.

    Embeddings alone follow a message's subject, such as printers. What is wanted of it shows in
    its small words and in how it begins, so those count as much.
    """

    def __init__(self, embeddings: Embeddings, examples: Sequence[tuple[str, Example]]) -> None:
        self._embeddings = embeddings
        self._examples = examples
        messages = [_plain(example.message) for _, example in examples]
        self._wording = TfidfVectorizer(
            tokenizer=_tokens, token_pattern=None, ngram_range=(1, 2), binary=True, use_idf=False
        ).fit(messages)
        self._vectors = self._vectors_of(messages)
        tools = [tool for tool, _ in examples]
        # Halfway to equal weights: a tool with few examples is asked for less, but not that much.
        counts = Counter(tools)
        weights = {tool: (len(tools) / len(counts) / n) ** 0.5 for tool, n in counts.items()}
        self._classifier = RidgeClassifier(alpha=SMOOTHING, class_weight=weights)
        self._classifier.fit(self._vectors, tools)

    def rank(self, message: str) -> list[Likely]:
        """Every tool, the likeliest first."""
        vector = self._vectors_of([_plain(message)])
        nearest = [self._examples[at] for at in np.argsort(-self._vectors @ vector[0])]
        scores = (self._classifier.decision_function(vector)[0] + 1) / 2
        ranked = [
            Likely(str(tool), float(score), [each for owner, each in nearest if owner == tool])
            for tool, score in zip(self._classifier.classes_, scores, strict=True)
        ]
        return sorted(ranked, key=lambda each: -each.score)

    def _vectors_of(self, messages: list[str]) -> NDArray[np.float64]:
        meaning = np.array(self._embeddings.embed_documents(messages))
        return np.hstack([meaning, self._wording.transform(messages).toarray()])


def _plain(message: str) -> str:
    return RECORD_NUMBER.sub("ticket ID", message[:MAX_CHARACTERS])


def _tokens(message: str) -> list[str]:
    return ["^", *words(re.sub(r"\d+", "0", message))]
