"""What triage answers with."""

from dataclasses import dataclass


@dataclass(frozen=True)
class SimilarIncident:
    """As the instance showed it to this person a moment ago."""

    number: str
    title: str
    url: str
    sys_id: str
    state: str
    active: bool
    group: str
    category: str
    resolution: str
    """Its resolution notes; empty if it has none."""
    score: float
    """From 0 to 1, where 1 is the same text."""
    likely_duplicate: bool
    """It seems to report the same trouble. It may be closed: see `active`."""


@dataclass(frozen=True)
class Guess:
    value: str
    """The group's name or the category's label."""
    confidence: float | None
    """The chance that it is right. None when the history is too thin to measure that."""
    evidence: tuple[SimilarIncident, ...]
    """The most similar incidents that have this value."""


@dataclass(frozen=True)
class Suggestion:
    group: Guess | None
    category: Guess | None
    note: str
    """For people: what the guesses rest on, or why there are none."""
