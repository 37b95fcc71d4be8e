"""How often the entries that a small model is shown hold what it is asked, by cross-validation."""

import re
from unittest.mock import patch

import numpy as np

from services.models.models import Models
from services.settings import load_environment
from services.tickets.account import candidates
from services.tickets.account.answers import SHORTLIST, likely_answers
from services.tickets.account.candidates import Candidates
from services.tickets.account.roles import JOURNALS, ROLES, RoleClassifier, labelled_journals

FOLDS = 3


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
    """The journals are in order of their writers, so a fold has writers that the rest lack."""
    answers()
    journals = labelled_journals()
    is_shown: dict[str, list[bool]] = {"fix": [], "cause": []}
    for fold in np.array_split(np.arange(len(journals)), FOLDS):
        classifier = RoleClassifier(journals[: fold[0]] + journals[fold[-1] + 1 :])
        with patch.object(candidates, "role_classifier", return_value=classifier):
            for journal in journals[fold[0] : fold[-1] + 1]:
                found = Candidates(journal.passages)
                for role, shown in (("fix", found.fixes()), ("cause", found.best("any_cause"))):
                    if (labels := journal.labels[:, [*ROLES.values()].index(role)]).any():
                        is_shown[role].append(bool(labels[shown].any()))
    for role, hits in is_shown.items():
        print(f"{role} ({len(hits)}): among those shown {np.mean(hits):.0%}")


if __name__ == "__main__":
    main()
