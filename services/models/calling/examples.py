"""Finds the tools that a message is likely to call for, and their examples nearest to it."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import numpy as np
from langchain_core.embeddings import Embeddings
from numpy.typing import NDArray
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.kernel_ridge import KernelRidge

from services.models.calling.forecast import ArgumentForecaster, Forecast
from services.models.calling.syntax import Example
from services.models.calling.tools import Grounding
from services.text.record_numbers import RECORD_NUMBER, prefix_of
from services.text.tokens import words

MAX_CHARACTERS = 400
RIDGE_ALPHA = 0.5
SHAPE_WEIGHT = 0.28
DENSE_FROM_EXAMPLES = 60
DIVERSIFIED_EXAMPLES = 40
SIMILARITY_WEIGHT = 0.5
MAX_CLAUSES = 7
MIN_SCORE = 0.25
"""A message that scores less for a tool is hardly like its examples."""
NAME_KINDS = ("person", "group")
"""The kinds of candidate that are names."""
_CLAUSE_END = re.compile(r"[,;.!] | [-+&] | (?:and|et|und|y|e) ")

Embed = Callable[[list[str]], NDArray[Any]]
Names = Mapping[str, Sequence[str]]


@dataclass(frozen=True)
class RankedTool:
    tool: str
    score: float
    """Near 1 for a message that is plainly of this kind, and near 0 for one that is not."""
    nearest: list[Example]
    forecasts: Mapping[str, Forecast] = field(default_factory=dict)
    """For each tool that the call might be to."""
    resembles: bool = True


class ExampleIndex:
    """Ridge regression on meaning, wording and spelling.

    Embeddings alone follow a message's subject, such as printers. What is wanted of it shows in
    its small words and in how it begins, so those count as much. Runs of letters bridge typos.
    A name says nothing, but that it is a person's or a group's says much.
    """

    def __init__(
        self, examples: Sequence[tuple[str, Example]], embed_examples: Embed, names: Names
    ) -> None:
        self._examples = examples
        messages = [_normalised(example.message) for _, example in examples]
        self._wording = TfidfVectorizer(analyzer=list, binary=True, dtype=np.float32)
        self._shape = CountVectorizer(analyzer=list, binary=True, dtype=np.float32)
        self._spelling = TfidfVectorizer(
            analyzer="char_wb", ngram_range=(3, 4), sublinear_tf=True, dtype=np.float32
        ).fit(messages)
        tokens = _tokens(messages, names)
        self._wording.fit(map(_phrases, tokens))
        self._shape.fit(map(_shape, messages, tokens))
        self._features = self._features_of(messages, names)
        self._meanings = embed_examples(messages)
        tools = [tool for tool, _ in examples]
        # Halfway to equal weights: a tool with few examples is asked for less, but not that much.
        counts = Counter(tools)
        weights = [(len(tools) / len(counts) / counts[tool]) ** 0.5 for tool in tools]
        self._tools = list(counts)
        labels = np.equal.outer(tools, self._tools).astype(np.float32)
        similarity = _gram_matrix(self._features) + (self._meanings @ self._meanings.T) ** 2
        worked = [example for _, example in examples]
        called = {call.name for example in worked for call in example.calls}
        self._forecasters = {name: ArgumentForecaster(name, worked, similarity) for name in called}
        # There are far fewer examples than features, so the kernel form is much the quicker.
        model = KernelRidge(alpha=RIDGE_ALPHA, kernel="precomputed")
        # The fitted model would keep `similarity`, which takes about 100 MB.
        self._weights = model.fit(similarity, labels, np.array(weights, np.float32)).dual_coef_

    def rank(self, grounding: Grounding, embeddings: Embeddings) -> list[RankedTool]:
        """Every tool, the likeliest first."""
        parts = list(filter(words, _CLAUSE_END.split(grounding.message[:MAX_CHARACTERS])))
        parts = parts if 1 < len(parts) <= MAX_CLAUSES else []
        plain = [_normalised(each) for each in (grounding.message, *parts)]
        meaning = np.array(embeddings.embed_documents(plain))
        features = self._features_of(plain, grounding.candidates)
        similarity = (self._features @ features.T).toarray().T + (meaning @ self._meanings.T) ** 2
        order = self._diversified(similarity[0], features[[0]])
        nearest = [self._examples[at] for at in order]
        forecasts = {name: it.forecast(similarity, parts) for name, it in self._forecasters.items()}
        ranked = []
        for tool, score in zip(self._tools, (similarity[0] @ self._weights).tolist(), strict=True):
            # The situation tips the balance, but must not pull in a message that is like nothing.
            prior, resembles = grounding.priors.get(tool, 0), score >= MIN_SCORE
            own = [each for owner, each in nearest if owner == tool]
            tipped = score + (prior if resembles else min(prior, 0))
            ranked.append(RankedTool(tool, tipped, own, forecasts, resembles))
        return sorted(ranked, key=lambda each: -each.score)

    def _diversified(self, similarity: NDArray[Any], features: Any) -> list[int]:
        """The examples, nearest first. At the front, each counts for the wording that it adds."""
        order = np.argsort(-similarity).tolist()
        front, chosen = order[:DIVERSIFIED_EXAMPLES], []
        shared = self._features[front][:, features.indices].toarray() * features.data
        covered: dict[str, Any] = defaultdict(float)
        left = dict(zip(front, shared, strict=True))
        while left:
            gains = {
                at: np.maximum(row - covered[self._examples[at][0]], 0).sum()
                + SIMILARITY_WEIGHT * similarity[at]
                for at, row in left.items()
            }
            chosen.append(best := max(gains, key=gains.__getitem__))
            kind = self._examples[best][0]
            covered[kind] = np.maximum(covered[kind], left.pop(best))
        return [*chosen, *order[DIVERSIFIED_EXAMPLES:]]

    def _features_of(self, messages: list[str], names: Names) -> Any:
        tokens = _tokens(messages, names)
        parts = [
            self._wording.transform(map(_phrases, tokens)),
            self._spelling.transform(messages),
            self._shape.transform(map(_shape, messages, tokens)) * SHAPE_WEIGHT,
        ]
        return sparse.hstack(parts, format="csr")


def _normalised(message: str) -> str:
    """Which ticket it is says nothing, but a problem's or an article's number does."""

    def kind(number: re.Match[str]) -> str:
        prefix = prefix_of(number[0]) or "INC"
        return f"{'ticket' if prefix == 'INC' else prefix} ID"

    return re.sub(r"\b\d{5,7}\b", "ticket ID", RECORD_NUMBER.sub(kind, message[:MAX_CHARACTERS]))


def _tokens(messages: list[str], names: Names) -> list[list[str]]:
    """The words of each, with a name replaced by its kind."""
    kinds = {
        tuple(words(name)): kind.upper() for kind in NAME_KINDS for name in names.get(kind, ())
    }
    found = []
    for message in messages:
        said, tokens = words(re.sub(r"\d+", "0", message)), []
        while said:
            length = next((n for n in (4, 3, 2) if tuple(said[:n]) in kinds), 1)
            tokens.append(kinds.get(tuple(said[:length]), said[0]))
            said = said[length:]
        found.append(tokens)
    return found


def _phrases(tokens: list[str]) -> list[str]:
    return [*tokens, *map(" ".join, pairwise(["^", *tokens, "$"]))]


def _shape(message: str, tokens: list[str]) -> list[str]:
    """How it starts, its length, its marks and the records that it names."""
    counts = [f"{min(len(tokens) // 5, 4)} long", f"{min(message.count('ticket ID'), 2)} tickets"]
    return [*tokens[:3], *counts, *re.findall(r'[?:>"+]|\b[A-Z]+ ID', message)]


def _gram_matrix(features: Any) -> NDArray[np.float32]:
    """The common columns are multiplied as dense ones, which is many times quicker."""
    columns = features.tocsc()
    is_common = np.diff(columns.indptr) > DENSE_FROM_EXAMPLES
    dense, rare = columns[:, is_common].toarray(), columns[:, ~is_common]
    return np.asarray(dense @ dense.T + (rare @ rare.T).toarray())
