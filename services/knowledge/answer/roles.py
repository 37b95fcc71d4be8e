"""What an article's lines are for: which are the desk's alone, and which sections come first."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GroupKFold, cross_val_predict
from sklearn.pipeline import make_union

from services.text.tokens import fold_letters

ARTICLES = Path(__file__).with_name("articles")
"""Model-written and model-labelled. `=` marks a heading, and `=P` that of prerequisites. A line is
`D` if it is for the desk only, and `T` if it is for the user but speaks of them."""
SMOOTHING = 1.5
FOLDS = 4
HEADING_WEIGHT = 0.5
PREREQUISITE, THIRD_PERSON = 0.3, 0.25

Scores = NDArray[np.float64]


@dataclass(frozen=True)
class Line:
    heading: str
    text: str


@dataclass(frozen=True)
class Labelled:
    lines: list[Line]
    labels: list[str]
    prerequisites: set[str]


class LineClassifier:
    """A line's own words are scored first, and then that score beside its section's."""

    def __init__(self, articles: Sequence[Labelled]) -> None:
        lines = [line for each in articles for line in each.lines]
        self._words = make_union(
            TfidfVectorizer(token_pattern=r"\w+|[?^]", ngram_range=(1, 2), binary=True),
            TfidfVectorizer(analyzer="char_wb", ngram_range=(4, 4), min_df=2, binary=True),
        ).fit([*{_plain(text) for line in lines for text in (line.text, line.heading)}])
        features = self._features(lines, HEADING_WEIGHT)
        labels = np.equal.outer([it for each in articles for it in each.labels], ["D", "T"]) * 1.0
        self._own = Ridge(SMOOTHING, tol=0.01).fit(features, labels)
        # The second stage must learn from scores such as a new article gets.
        sizes = [len(each.lines) for each in articles]
        owners = np.repeat(np.arange(len(sizes)), sizes)
        unseen = cross_val_predict(self._own, features, labels, groups=owners, cv=GroupKFold(FOLDS))
        split = zip(articles, np.split(unseen, np.cumsum(sizes)[:-1]), strict=True)
        contexts = np.vstack([_in_context(each.lines, scores) for each, scores in split])
        self._desk_only = LogisticRegression(C=10).fit(contexts, labels[:, 0])
        sections = [
            (Line(name, " ".join(it.text for it in each.lines if it.heading == name)), each)
            for each in articles
            for name in dict.fromkeys(line.heading for line in each.lines if line.heading)
        ]
        self._prerequisite = Ridge(SMOOTHING, tol=0.01).fit(
            self._features([line for line, _ in sections], 1 / HEADING_WEIGHT),
            [line.heading in each.prerequisites for line, each in sections],
        )

    def readers(self, lines: Sequence[Line]) -> tuple[Scores, NDArray[np.bool_]]:
        """For each: how likely it is for the desk only, and whether it speaks of the user."""
        own = self._own.predict(self._features(lines, HEADING_WEIGHT))
        desk_only = self._desk_only.predict_proba(_in_context(lines, own))[:, 1]
        return desk_only, own[:, 1] >= THIRD_PERSON

    def is_prerequisite(self, heading: str, text: str) -> bool:
        features = self._features([Line(heading, text)], 1 / HEADING_WEIGHT)
        return bool(self._prerequisite.predict(features)[0] >= PREREQUISITE)

    def _features(self, lines: Sequence[Line], heading_weight: float) -> Any:
        texts = self._words.transform([_plain(line.text) for line in lines])
        headings = self._words.transform([_plain(line.heading) for line in lines])
        return sparse.hstack([texts, headings * heading_weight], format="csr")


@cache
def line_classifier() -> LineClassifier:
    return LineClassifier([it for file in sorted(ARTICLES.glob("*.txt")) for it in labelled(file)])


def labelled(file: Path) -> list[Labelled]:
    articles = []
    for text in re.split(r"(?m)^#.*\n", file.read_text(encoding="utf-8"))[1:]:
        article, heading = Labelled([], [], set()), ""
        for label, line in re.findall(r"(?m)^(\S+) \| (.+)", text):
            if label.startswith("="):
                heading = line
                article.prerequisites.update([line] * (label == "=P"))
            else:
                article.lines.append(Line(heading, line))
                article.labels.append(label)
        articles.append(article)
    return articles


def _plain(text: str) -> str:
    return "^ " + re.sub(r"\d+", "0", fold_letters(text)) if text else ""


def _in_context(lines: Sequence[Line], own: Scores) -> Scores:
    headings = np.array([line.heading for line in lines])
    sections = [own[headings == heading, 0].mean() for heading in headings]
    return np.column_stack([own, sections, np.full(len(own), own[:, 0].mean())])
