"""How often the entries that a small model is shown hold what it is asked, by cross-validation."""

import re

import numpy as np

from services.models.models import Models
from services.settings import load_environment
from services.tickets.account.answers import SHORTLIST, likely_answers
from services.tickets.account.candidates import MAX_SHOWN, Candidates
from services.tickets.account.roles import JOURNALS, ROLES, RoleClassifier, labelled_journals

FOLDS = 4


def answers() -> None:
    """These journals also chose the three weights of the ranking."""
    text = "\n".join(file.read_text(encoding="utf-8") for file in sorted(JOURNALS.glob("*.txt")))
    marks = iter(re.findall(r"(?m)^[ncd] (\S+) \| .", text))
    models, shares = Models(load_environment()), []
    for journal in labelled_journals():
        if right := {at for at in range(len(journal.passages)) if "A" in next(marks)}:
            found = Candidates(journal.passages)
            shown = likely_answers(models, found, found.open_question())
            shares.append(len(right.intersection(shown)) / len(right))
    print(f"answer ({len(shares)}): among the first {SHORTLIST} {np.mean(shares):.0%}")


def main() -> None:
    answers()
    journals = labelled_journals()
    scored = []
    for fold in range(FOLDS):
        classifier = RoleClassifier([it for at, it in enumerate(journals) if at % FOLDS != fold])
        scored += [(it.labels, classifier.scores(it.passages)) for it in journals[fold::FOLDS]]
    for column, role in enumerate(ROLES.values()):
        ranked = [labels[np.argsort(-scores[role]), column] for labels, scores in scored]
        ranked = [each for each in ranked if each.any()]
        first, shown = (np.mean([it[:most].any() for it in ranked]) for most in (1, MAX_SHOWN))
        print(f"{role} ({len(ranked)}): first {first:.0%}, among the first {MAX_SHOWN} {shown:.0%}")


if __name__ == "__main__":
    main()
