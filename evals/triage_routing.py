"""How often the suggested group is right on the last 1,000 tickets, and how well it knows."""

from collections.abc import Sequence

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from evals.triage_sets import Ticket, arguments, desk_that_learnt, read_tickets
from services.tickets.triage.back_test import bands
from services.tickets.triage.service import Triage

TESTED = 1000
TARGET = 0.82


def main() -> None:
    args = arguments(__doc__)
    tickets = read_tickets(args.data / "ticket-routing")
    history, cases = tickets[:-TESTED], tickets[-TESTED:]
    with desk_that_learnt(history, args.home) as desk:
        triage = desk.service(Triage)
        guesses = [triage.suggest(case.text).group for case in cases]
        back_test = triage.accuracy()[0].back_test
    pairs = zip(guesses, cases, strict=True)
    right = np.array([bool(guess and guess.value == case.group) for guess, case in pairs])
    confidence = np.array([guess.confidence if guess else 0 for guess in guesses])
    print(f"Linear SVM: {baseline(history, cases):.1%}")
    print(f"Deskhand: {right.mean():.1%} (no guess: {guesses.count(None)}); target {TARGET:.0%}")
    if back_test:
        print(f"Its own back-test had said: {back_test.right / back_test.newer:.1%}")
    for band in bands(confidence, right):
        if band.guesses:
            said = confidence[(band.low <= confidence) & (confidence < band.high)].mean()
            print(
                f"Confidence {band.low:.0%} to {band.high:.0%}: {band.guesses} guesses, "
                f"mean {said:.1%}, right {band.right / band.guesses:.1%}"
            )


def baseline(history: Sequence[Ticket], cases: Sequence[Ticket]) -> float:
    """TF-IDF of words and word pairs."""
    words = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True, min_df=2)
    model = make_pipeline(words, LinearSVC(random_state=0))
    model.fit([each.text for each in history], [each.group for each in history])
    return float(model.score([each.text for each in cases], [each.group for each in cases]))


if __name__ == "__main__":
    main()
