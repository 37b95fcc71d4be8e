from random import Random

import numpy as np
import pytest

from services.tickets.triage import classifier
from services.tickets.triage.back_test import back_test
from services.tickets.triage.classifier import Settings
from services.tickets.triage.predictor import Examples, Predictor


def history(count, teams, kept_by_first_line, seed=0):
    """Each team has its words, but the first line keeps a share of the tickets on every subject."""
    random = Random(seed)
    drawn = random.choices(range(teams), k=count)
    texts = [f"topic{team} word{random.randrange(40)} word{random.randrange(40)}" for team in drawn]
    kept = (random.random() < kept_by_first_line for _ in drawn)
    return texts, ["First line" if it else f"Team {n}" for n, it in zip(drawn, kept, strict=True)]


def with_only(monkeypatch, settings, texts, groups):
    monkeypatch.setattr(classifier, "CANDIDATES", [settings])
    return back_test(texts, groups)[0].right


@pytest.mark.parametrize("seed", range(2))
def test_small_groups_get_no_extra_weight_where_one_takes_most_tickets(monkeypatch, seed):
    texts, groups = history(1000, 30, 0.6, seed)

    result, _, settings, _ = back_test(texts, groups)

    assert not settings.is_balanced
    assert result.right > 1.1 * with_only(monkeypatch, Settings(0.3, True), texts, groups)


def test_they_get_it_where_the_newer_incidents_go_to_them(monkeypatch):
    older, newer = history(400, 5, 0.65), history(100, 5, 0.1, seed=1)
    texts, groups = older[0] + newer[0], older[1] + newer[1]

    result, _, settings, _ = back_test(texts, groups)

    assert settings.is_balanced
    assert result.right > with_only(monkeypatch, Settings(1, False), texts, groups)


def test_the_predictor_is_trained_with_the_settings_that_won(monkeypatch):
    texts, groups = history(1000, 30, 0.6)
    examples = Examples(np.arange(len(texts)), groups, np.arange(len(texts)))
    later = list(zip(*history(200, 30, 0.6, seed=5), strict=True))

    def right():
        predictor = Predictor.learn(examples, texts)
        return sum(predictor.predict(text)[0] == group for text, group in later)

    chosen = right()
    monkeypatch.setattr(classifier, "CANDIDATES", [Settings(0.3, True)])
    assert chosen > 1.1 * right()
