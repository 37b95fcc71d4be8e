import numpy as np
import pytest

from services.tickets.triage.back_test import confidences, fit_curve
from tests.support.triage import add_history, add_incident, group_ids


def test_a_suggestion_has_a_tested_confidence_and_tickets_that_bear_it_out(demo, triage):
    add_history(demo, 150)
    clear = triage.suggest("The printer has a jammed paper tray")
    assert (clear.group.value, clear.category.value) == ("Printing", "Hardware")
    assert clear.group.calibrated
    assert [each.group for each in clear.group.evidence] == ["Printing"] * 3
    assert clear.note == "Learnt from 150 past incidents that you can read."
    mixed = triage.suggest("printer vpn outlook today again")
    assert mixed.group.confidence < 0.8 < clear.group.confidence


def test_the_back_test_is_blind_to_the_newer_incidents(demo, triage):
    # The newest fifth, though inserted first, all went to one group.
    add_history(demo, 30, seed=1, first_day=100, assignment_group=group_ids(demo)["Mail"])
    add_history(demo, 120)
    group, category = (each.back_test for each in triage.accuracy())
    assert (group.older, group.newer, group.right) == (120, 30, 10)
    assert sum(band.guesses for band in group.bands) == 30
    assert (category.right, category.right_by_commonest) == (30, 10)


def test_open_incidents_that_may_be_misrouted_teach_nothing(demo, triage):
    add_history(demo, 120)
    add_history(demo, 90, seed=1, state="1", assignment_group=group_ids(demo)["Mail"])
    suggestion = triage.suggest("vpn tunnel timeout")
    assert suggestion.group.value == "Tunnels"
    assert "120 past incidents" in suggestion.note


def test_an_incident_that_was_learnt_from_does_not_vouch_for_itself(demo, triage):
    add_history(demo, 120)
    text = "printer toner smudged"
    own = add_incident(demo, text, state="7", assignment_group=group_ids(demo)["Printing"])
    guess = triage.suggest(text, exclude=own).group
    assert not guess.calibrated
    assert own not in [each.number for each in guess.evidence]


def test_a_guess_needs_a_ticket_that_is_still_readable(demo, triage):
    rows = add_history(demo, 9)
    assert triage.suggest("printer toner paper").group.value == "Printing"
    demo.hide("incident", *(row["number"] for row in rows))
    assert triage.suggest("printer toner paper").group is None


def test_a_thin_history_gives_a_rough_guess_and_says_so(demo, triage):
    add_history(demo, 9)
    suggestion = triage.suggest("printer toner paper")
    assert (suggestion.group.value, suggestion.group.calibrated) == ("Printing", False)
    assert "Only 9 incidents have a group" in suggestion.note
    assert "not a tested figure" in suggestion.note
    assert [each.back_test for each in triage.accuracy()] == [None, None]


def test_an_empty_history_says_so(triage):
    suggestion = triage.suggest("printer")
    assert (triage.similar("printer"), suggestion.group, suggestion.category) == ([], None, None)
    assert suggestion.note == "There are no past incidents with text to learn from."


def test_one_group_has_no_back_test_and_two_categories_have(demo, triage):
    rows = add_history(demo, 180, assignment_group=group_ids(demo)["Mail"])
    demo.delete("incident", *(row["number"] for row in rows if row["category"] == "network"))
    group, category = triage.accuracy()
    assert group.back_test is None
    assert "vary too little" in group.note
    assert category.back_test.right == category.back_test.newer == 24
    assert triage.suggest("printer toner").category.value == "Hardware"
    assert triage.suggest("outlook mailbox").category.value == "Software"


def test_the_confidence_matches_how_often_such_guesses_were_right():
    chance = np.random.default_rng(0)
    margins = chance.normal(size=(4000, 3)).astype(np.float32)
    truth = 1 / (1 + np.exp(1 - 2 * margins.max(axis=1)))
    curve = fit_curve(margins, chance.random(4000) < truth)
    assert confidences(margins, curve) == pytest.approx(truth, abs=0.06)
