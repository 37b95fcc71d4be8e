"""What is usual at the desk: a sample of the past weeks' incidents, and the rates that it gives."""

from collections import Counter
from dataclasses import dataclass, replace
from datetime import datetime, timedelta, tzinfo
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray
from pydantic import TypeAdapter, ValidationError

from services.search.cache import load_arrays, save_arrays
from services.text.tokens import terms
from services.tickets.surges.arrivals import Arrival, Arrivals, Floats

Marks = NDArray[np.bool_]

PERIOD = timedelta(weeks=8)
SAMPLE_SIZE = 1000
DAY_HOURS, WEEK_HOURS = 24, 168
SAME_TIME_HOURS = 1.0
UNSEEN_MATCHES = 0.5
"""A trouble that the sample lacks is rare, not impossible."""
EXTRA_TICKETS = 10
"""Added to the count that a share is taken of, so that a share of a few tickets counts for less."""

_FACTS = TypeAdapter(tuple[list[Arrival], float, datetime, datetime, tuple[str, ...], bool])


def sampled_endings(count: int) -> tuple[list[str], float]:
    """The last digits of the numbers that sample this many incidents, and the share they take.

    Evenly spread endings take as much of each hour, and need neither a list of ids nor offsets.
    """
    if count <= SAMPLE_SIZE:
        return [""], 1.0
    digits = 1
    while (taken := SAMPLE_SIZE * 10**digits // count) < 3:
        digits += 1
    return [f"{at * 10**digits // taken:0{digits}}" for at in range(taken)], taken / 10**digits


@dataclass(frozen=True)
class Baseline:
    sample: Arrivals
    fraction: float
    """The sample's share of the incidents that were opened from `since` up to `until`."""
    since: datetime
    until: datetime
    endings: tuple[str, ...] = ("",)
    """The last digits of the sampled numbers."""
    is_whole: bool = True
    """No incident of the sample was hidden from the account that read it."""

    @cached_property
    def days(self) -> float:
        """A desk that began within the period was not quiet before that."""
        first = self.sample.tickets[0].opened if self.sample else self.since
        return max((self.until - first) / timedelta(days=1), 1)

    @property
    def per_week(self) -> float:
        return 7 * len(self.sample) / self.fraction / self.days

    def per_day(self, sampled: int) -> float:
        """How often a kind of ticket comes, of which the sample has so many."""
        return sampled / self.fraction / self.days

    def in_zone(self, zone: tzinfo) -> Self:
        """On another wall clock. The two share their vectors."""
        tickets = [replace(it, opened=it.opened.astimezone(zone)) for it in self.sample.tickets]
        return replace(self, sample=Arrivals(tickets, self.sample.vectors))

    def hourly(self, wall_hours: Floats) -> Floats:
        """How many tickets of any kind come in an hour, at each of these times of the week."""
        hours = 2 * SAME_TIME_HOURS * self.fraction * self.days
        on_any_day = (self._near(wall_hours, DAY_HOURS).sum(axis=1) + 1) / hours
        on_that_day = self._near(wall_hours, WEEK_HOURS).sum(axis=1)
        # One more week of the rate of any day steadies the few weeks that there are.
        weekly_hours, prior_hours = hours / 7, 2 * SAME_TIME_HOURS
        return np.asarray((on_that_day + on_any_day * prior_hours) / (weekly_hours + prior_hours))

    def shares(self, matches: Marks, wall_hours: Floats) -> Floats:
        """For each row of marks on the sample, the share of tickets like them at that time.

        The highest of three: at any time, at that time of the day, and at that time of the week.
        So neither a nightly job's alerts nor Monday's forgotten passwords are news.
        """
        found = (self._recurring(matches) + UNSEEN_MATCHES) / (len(self.sample) + EXTRA_TICKETS)
        for cycle in (DAY_HOURS, WEEK_HOURS):
            near = self._near(wall_hours, cycle)
            share = self._recurring(matches & near) / (near.sum(axis=1) + EXTRA_TICKETS)
            found = np.maximum(found, share)
        return found

    @cached_property
    def term_shares(self) -> dict[str, float]:
        """Of the sampled tickets, the share that has each term."""
        counts = Counter(term for each in self.sample.tickets for term in set(terms(each.text)))
        return {term: count / (len(self.sample) + EXTRA_TICKETS) for term, count in counts.items()}

    def _near(self, wall_hours: Floats, cycle: int) -> Marks:
        apart = np.abs((wall_hours % cycle)[:, None] - self.sample.wall_hours % cycle)
        return np.asarray((apart <= SAME_TIME_HOURS) | (apart >= cycle - SAME_TIME_HOURS))

    def _recurring(self, matches: Marks) -> Floats:
        """Counts, with the busiest day as the next busiest: one outage must not hide the next."""
        if not self.sample:
            return np.zeros(len(matches))
        starts = np.flatnonzero(np.diff(self.sample.wall_hours // DAY_HOURS, prepend=-1))
        by_day = np.add.reduceat(matches, starts, axis=1, dtype=np.int32)
        second, first = np.sort(np.pad(by_day, ((0, 0), (1, 0))), axis=1)[:, -2:].T
        return np.asarray(by_day.sum(axis=1) - first + second, dtype=np.float64)

    @classmethod
    def load(cls, path: Path) -> Self | None:
        if not (saved := load_arrays(path, "facts", "vectors")):
            return None
        try:
            facts = _FACTS.validate_json(saved[0].tobytes())
        except ValidationError:
            return None
        return cls(Arrivals(facts[0], saved[1]), *facts[1:])

    def save(self, path: Path) -> None:
        tickets = list(self.sample.tickets)
        facts = _FACTS.dump_json(
            (tickets, self.fraction, self.since, self.until, self.endings, self.is_whole)
        )
        save_arrays(path, facts=np.frombuffer(facts, dtype=np.uint8), vectors=self.sample.vectors)
