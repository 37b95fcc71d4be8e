"""Which entries a small model is shown, given the classifier's scores."""

from types import SimpleNamespace

import numpy as np
import pytest

from services.tickets.account import candidates
from services.tickets.account.model import Passage
from services.tickets.account.roles import ROLES


@pytest.fixture
def scored(monkeypatch):
    def make(*entries):
        def scores(_passages):
            return {r: np.array([it.get(r, 0.0) for _, it in entries]) for r in ROLES.values()}

        monkeypatch.setattr(candidates, "role_classifier", lambda: SimpleNamespace(scores=scores))
        texts = (chr(ord("a") + at) for at in range(len(entries)))
        kinds = (kind for kind, _ in entries)
        return candidates.Candidates(
            [Passage(kind=kind, text=text) for kind, text in zip(kinds, texts, strict=True)]
        )

    return make


GUESS = "note", {"suspicion": 0.7, "next_step": 0.5, "fix": 0.02}
COMPLAINT = "caller", {"persists": 0.95}
CAUSE, PLAIN, THANKS = ("note", {"cause": 0.9}), ("note", {}), ("caller", {"works": 0.9})


def test_a_fix_that_does_not_sound_like_one_is_found_after_the_cause(scored):
    tidying = "note", {"fix": 0.3}
    found = scored(GUESS, PLAIN, PLAIN, COMPLAINT, CAUSE, PLAIN, tidying, THANKS, PLAIN)
    assert found.best("fix") == [6]
    assert {1, 2, 5} & set(found.fixes()) == {5}


def test_a_plain_fix_is_shown_alone_and_an_unfixed_ticket_has_none(scored):
    assert scored(CAUSE, PLAIN, ("note", {"fix": 0.9}), THANKS).fixes() == [2]
    assert scored(GUESS, COMPLAINT, CAUSE, PLAIN).fixes() == []


def test_a_guess_or_plan_lapses_after_a_complaint_and_further_work(scored):
    fresh, stale = (scored(GUESS, COMPLAINT, *[PLAIN] * notes) for notes in (1, 3))
    assert (fresh.best("any_cause"), fresh.next_steps()) == ([0], [0])
    assert (stale.best("any_cause"), stale.next_steps()) == ([], [])
