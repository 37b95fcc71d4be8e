"""What triage answers with."""

from dataclasses import dataclass

from pydantic import BaseModel


@dataclass(frozen=True)
class SimilarIncident:
    """As the instance showed it to this person a moment ago."""

    number: str
    title: str
    url: str
    sys_id: str
    state: str
    is_open: bool
    group: str
    category: str
    resolution: str
    """Its resolution notes; empty if it has none."""
    score: float
    """From 0 to 1, where 1 is the same text."""
    likely_duplicate: bool
    """It seems to report the same trouble. It may be closed: see `is_open`."""


@dataclass(frozen=True)
class Guess:
    value: str
    """The group's name or the category's label."""
    confidence: float
    """From 0 to 1."""
    calibrated: bool
    """If true, `confidence` is the back-tested chance of being right. If not, it is only a
    cautious share of the similar incidents."""
    evidence: tuple[SimilarIncident, ...]
    """The most similar incidents that have this value."""


@dataclass(frozen=True)
class Suggestion:
    group: Guess | None
    category: Guess | None
    note: str
    """For people: what the guesses rest on, or why there are none."""


class Band(BaseModel, frozen=True):
    """The back-test's guesses whose confidence was from `low` up to `high`."""

    low: float
    high: float
    guesses: int
    right: int


class BackTest(BaseModel, frozen=True):
    """How a model of the older incidents did on the newer ones."""

    older: int | None
    """None for a person who may be unable to read them."""
    newer: int
    right: int
    right_in_three: int
    right_by_commonest: int
    """The baseline: always naming the value that was commonest among the older ones.

    Where `older` is None, it is the commonest among the newer ones."""
    bands: tuple[Band, ...]


@dataclass(frozen=True)
class Accuracy:
    field: str
    """For people: "group" or "category"."""
    back_test: BackTest | None
    note: str
    """What the suggestions rest on, or why there is no back-test."""
