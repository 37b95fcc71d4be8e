"""Scores each passage of a journal for its role: a dead end, the cause, the fix, and so on.

A small model that is shown a whole journal takes a test for the fix, and a dead end for the
cause. So it is shown, for each question, only the passages that score highest here.
"""

import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import expit
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression, Ridge, RidgeClassifier
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import StandardScaler

from services.text.tokens import fold_letters
from services.tickets.account.model import Kind, Passage

JOURNALS = Path(__file__).with_name("journals")
"""Model-written and model-labelled. A line has its kind's letter, its roles' letters, and text.
`P` marks mere paperwork. `A` marks a note that answers the caller, and serves only to evaluate
`answers`."""
CHASING = Path(__file__).with_name("chasing.txt")
"""More paperwork, model-written too, one note to a line."""
ROLES = {
    "T": "tried",
    "C": "cause",
    "S": "suspicion",
    "F": "fix",
    "W": "workaround",
    "K": "works",
    "B": "persists",
    "N": "next_step",
    "Q": "question",
}
KINDS: dict[str, Kind] = {"n": "note", "c": "caller", "d": "desk"}
RIDGE_ALPHA = 1.5
FOLDS = 4
ABOUT_THE_FAULT = ("tried", "cause", "suspicion", "fix", "workaround", "works", "persists")

Scores = NDArray[np.float64]
Rows = NDArray[np.intp]


class LabelledJournal(NamedTuple):
    passages: list[Passage]
    labels: NDArray[np.bool_]
    paperwork: list[bool]


class RoleClassifier:
    """A passage's own words are scored first, and then those scores beside its neighbours'.

    The second stage gives hindsight: "swapped the dock" is the fix or a dead end by what follows.
    """

    def __init__(self, journals: Sequence[LabelledJournal]) -> None:
        self._text = make_union(
            TfidfVectorizer(token_pattern=r"\w+|[?^]", ngram_range=(1, 2), min_df=2, binary=True),
            TfidfVectorizer(analyzer="char_wb", ngram_range=(4, 4), min_df=3, binary=True),
        )
        every = [passage for each in journals for passage in each.passages]
        features = self._text.fit_transform([*map(_plain, every)])
        labels = np.vstack([each.labels for each in journals])
        sizes = [len(each.passages) for each in journals]
        self._words = Ridge(RIDGE_ALPHA, tol=0.01).fit(features, labels.astype(float))
        is_paperwork = np.concatenate([each.paperwork for each in journals])
        known = is_paperwork | labels[:, np.isin([*ROLES.values()], ABOUT_THE_FAULT)].any(axis=1)
        self._paperwork = RidgeClassifier(RIDGE_ALPHA, tol=0.01, class_weight="balanced")
        notes = [Passage(kind="note", text=it) for it in CHASING.read_text("utf-8").splitlines()]
        self._paperwork.fit(
            sparse.vstack([features[known], self._text.transform([*map(_plain, notes)])]),
            [*is_paperwork[known], *[True] * len(notes)],
        )
        # The second stage must learn from scores such as a new journal gets.
        folds = PredefinedSplit(np.repeat(np.arange(len(sizes)) % FOLDS, sizes))
        unseen = cross_val_predict(self._words, features, labels.astype(float), cv=folds)
        kinds = _kinds(every)
        chatter = np.flatnonzero(~labels.any(axis=1))
        random = np.random.default_rng(0)
        plain = np.split(np.arange(len(every)), np.cumsum(sizes)[:-1])
        orders = [*plain, *(_padded(rows, chatter, random) for rows in plain)]
        contexts = np.vstack([_in_context(unseen[rows], kinds[rows]) for rows in orders])
        self._context = _logistic().fit(contexts, labels[np.concatenate(orders)])
        self._alone = _logistic().fit(np.hstack([unseen, kinds]), labels)

    def paperwork(self, passages: Sequence[Passage]) -> Scores:
        """Near 1 for the words of chasing and record keeping, and near -1 for those of a fault."""
        features = self._text.transform([*map(_plain, passages)])
        return np.asarray(self._paperwork.decision_function(features), np.float64)

    def scores(self, passages: Sequence[Passage]) -> dict[str, Scores]:
        """For each role, how likely each passage is to have it. They are in order of time."""
        if not passages:
            return {role: np.zeros(0) for role in ROLES.values()}
        own = self._words.predict(self._text.transform([*map(_plain, passages)]))
        kinds = _kinds(passages)
        # The examples tell their stories in a usual order, on which a real journal must not hang.
        logits = self._context.decision_function(_in_context(own, kinds))
        logits += self._alone.decision_function(np.hstack([own, kinds]))
        return dict(zip(ROLES.values(), expit(logits / 2).T, strict=True))


@cache
def role_classifier() -> RoleClassifier:
    return RoleClassifier(labelled_journals())


def labelled_journals() -> list[LabelledJournal]:
    texts = [file.read_text(encoding="utf-8") for file in sorted(JOURNALS.glob("*.txt"))]
    tickets = [each for text in texts for each in re.split(r"(?m)^#.*\n", text) if each.strip()]
    return [
        LabelledJournal(
            [Passage(kind=KINDS[kind], text=text) for kind, _, text in lines],
            np.array([[letter in roles for letter in ROLES] for _, roles, _ in lines]),
            [roles == "P" for _, roles, _ in lines],
        )
        for lines in (re.findall(r"(?m)^([ncd]) (\S+) \| (.+)", each) for each in tickets)
    ]


def _plain(passage: Passage) -> str:
    return "^ " + re.sub(r"\d+", "0", fold_letters(passage.text))


def _logistic() -> Any:
    return make_pipeline(StandardScaler(), OneVsRestClassifier(LogisticRegression(tol=0.001)))


def _kinds(passages: Sequence[Passage]) -> NDArray[np.bool_]:
    return np.array([[each.kind == "caller", each.kind == "desk"] for each in passages])


def _padded(rows: Rows, chatter: Rows, random: np.random.Generator) -> Rows:
    """Real journals are often longer than the examples, and the rest is mostly chasing."""
    places = np.repeat(random.integers(0, len(rows) + 1, 4), random.integers(1, 8, 4))
    return np.insert(rows, places, random.choice(chatter, len(places)))


def _in_context(own: Scores, kinds: NDArray[np.bool_]) -> Scores:
    """Nothing here grows with the journal's length, so a long one is scored as a short one is."""
    padded = np.pad(own, ((1, 3), (0, 0)))
    before, after = padded[:-4], padded[2:-2]
    soon = np.maximum(padded[3:-1], padded[4:])
    later = np.maximum.accumulate(padded[::-1])[::-1][2:-2]
    earlier = np.maximum.accumulate(padded)[:-4]
    from_end = 1 / np.arange(len(own), 0, -1)
    return np.column_stack([own, before, after, soon, later, earlier, np.sqrt(from_end), kinds])
