"""Guesses a field from what has been learnt, and says what the guess rests on."""

from collections import defaultdict

import numpy as np
import pandas as pd

from services.search.keywords import Rows
from services.tickets.triage.classifier import MAX_WORDS
from services.tickets.triage.confirming import Hit, Search
from services.tickets.triage.learner import TriageModel
from services.tickets.triage.predictor import MIN_EXAMPLES, example_digests
from services.tickets.triage.results import Guess
from services.tickets.triage.similarity import best_rows

NEIGHBOURS = 7
DOUBT = 0.25
"""Counted against every vote: as much as one incident that is half alike."""
CANDIDATES = 12
MAX_EVIDENCE = 3
MIN_READABLE_SHARE = 0.5
"""Of the weight of a prediction's evidence. With less, it is hidden incidents that bear it out."""


def guesses_for(learnt: TriageModel, search: Search) -> dict[str, Guess]:
    """By field. With no resembling incident that the person can read, no guess."""
    columns = learnt.index.history.values
    predictions = {field: _prediction(learnt, field, search) for field in columns}
    nearest = {}
    for field, column in columns.items():
        has_it = column == found[0] if (found := predictions[field]) else pd.notna(column)
        nearest[field] = best_rows(np.where(has_it, search.scores, 0), CANDIDATES)
    search.hits(np.concatenate(list(nearest.values())))  # Most suggestions need no other request.
    guesses = {}
    for field, column in columns.items():
        found = predictions[field]
        guess = _borne_out(search, field, *found, nearest[field]) if found else None
        if guess := guess or _voted(search, field, column):
            guesses[field] = guess
    return guesses


def _prediction(learnt: TriageModel, field: str, search: Search) -> tuple[str, float] | None:
    predictor = learnt.predictors.get(field)
    own = example_digests(learnt.index.history, field, search.own)
    # A predictor would only repeat, with undue confidence, the answer that it was trained on.
    return predictor.predict(search.text) if predictor and not predictor.has_seen(own) else None


def _borne_out(
    search: Search, field: str, value: str, confidence: float, rows: Rows
) -> Guess | None:
    """`rows` are the nearest that had the value when they were indexed."""
    # An unchanged incident still has the value, though another language may name it otherwise.
    evidence = [
        hit
        for hit in search.hits(rows)
        if _label(hit, field) == value or (hit.is_unchanged and _label(hit, field))
    ]
    readable = sum(hit.incident.score**2 for hit in evidence)
    if not evidence or readable < MIN_READABLE_SHARE * (search.scores[rows] ** 2).sum():
        return None
    return _guess(field, _label(evidence[0], field), confidence, evidence, calibrated=True)


def _voted(search: Search, field: str, column: pd.Categorical) -> Guess | None:
    neighbours = search.best(best_rows(np.where(pd.notna(column), search.scores, 0)), NEIGHBOURS)
    votes: dict[str, float] = defaultdict(float)
    for hit in neighbours:
        if label := _label(hit, field):
            votes[label] += hit.incident.score**2
    if not votes:
        return None
    value = max(votes, key=votes.__getitem__)
    share = votes[value] / (sum(votes.values()) + DOUBT)
    return _guess(field, value, share, neighbours, calibrated=False)


def _guess(
    field: str, value: str, confidence: float, hits: list[Hit], *, calibrated: bool
) -> Guess:
    evidence = [hit.incident for hit in hits if _label(hit, field) == value]
    return Guess(value, confidence, calibrated, tuple(evidence[:MAX_EVIDENCE]))


def _label(hit: Hit, field: str) -> str:
    return str(getattr(hit.incident, field))


def basis(learnt: TriageModel, field: str, *, with_counts: bool) -> str:
    """One sentence on what a field's predictor rests on, or on why there is none.

    The counts are of what the index's account can read, so they are for that account alone.
    """
    history, predictor = learnt.index.history, learnt.predictors.get(field)
    if not with_counts:
        if field not in learnt.predictors:
            return f"Still learning the {field}."
        if predictor:
            return "Learnt from the desk's past incidents. Only those that you can read are shown."
        return f"The past incidents allow no back-test of the {field}."
    count = int(pd.notna(history.values[field]).sum())
    if not len(history):
        return "There are no past incidents with text to learn from."
    if not count:
        return f"No incident that you can read has a {field}."
    if field not in learnt.predictors:
        return f"Still learning the {field} from {count:,} incidents."
    if predictor:
        return f"Learnt from {len(predictor.examples):,} past incidents that you can read."
    if count < MIN_EXAMPLES:
        subject = "1 incident has" if count == 1 else f"{count} incidents have"
        return f"Only {subject} a {field}; a back-test needs {MIN_EXAMPLES}."
    return f"The past incidents vary too little in their {field} or wording for a back-test."


def note_on(learnt: TriageModel, guesses: dict[str, Guess], text: str, *, with_counts: bool) -> str:
    """What to say beside the guesses, or in their place."""
    if not guesses:
        columns = learnt.index.history.values.values()
        if not with_counts or any(len(column.categories) for column in columns):
            return "No past incident with a group or a category resembles this one."
        return basis(learnt, "group", with_counts=True)
    rough = [field for field, each in guesses.items() if not each.calibrated]
    first, sentences = next(iter(guesses)), []
    if first not in rough or not learnt.predictors.get(first):
        sentences.append(basis(learnt, first, with_counts=with_counts))
    if rough:
        sentences.append(
            f"For the {' and '.join(rough)}, the confidence is a rough share of the similar "
            "incidents, not a tested figure."
        )
    if len(text.split()) > MAX_WORDS and len(rough) < len(guesses):
        sentences.append(f"It goes by the first {MAX_WORDS} words of the text.")
    return " ".join(sentences)
