"""Finds groups of like tickets that came too close together to be chance.

A scan statistic. Each ticket gathers the earlier ones that are most like it, one at a time. Each
such group is compared with the count to be expected in that time, going by the baseline's tickets
that would have fitted it as well. So a loose likeness will do on a quiet desk, and a busy one needs
a close likeness or many tickets.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.special import betainc

from services.search.keywords import Rows, Scores
from services.tickets.surges.arrivals import Arrival, Arrivals
from services.tickets.surges.baseline import Baseline, Marks

MIN_TICKETS = 3
SAME_CALLER = 0.5
"""What a caller's further tickets count for. Monitoring can raise a surge, but it takes more."""
MAX_GATHERED = 20
WINDOW_MINUTES = (20, 60, 240)
MIN_SPAN_MINUTES = 10
RELATED = 0.11
"""The least fit, which is a ticket's mean similarity to the others of a group."""
COHESION = 0.4
"""Nor may it be under this share of the group's own, or a close group would take in bystanders."""
ALIKE = 0.2
"""The least fit of a ticket whose timing says nothing."""
SAME_TROUBLE = 0.5
"""However alike a group's tickets are, one that fits this well is of their kind."""
DISPERSION = 2
"""The shape of the negative binomial count. The usual rate is an estimate, and days differ."""
CHANCE_PER_WEEK = 0.7
"""Shared out among a week's tickets, so that a busy desk gets no more false alarms."""
MIN_PER_WEEK = 40


@dataclass(frozen=True)
class Cluster:
    members: Arrivals
    precedents: Arrivals
    """The baseline's tickets of its kind."""

    @property
    def numbers(self) -> list[str]:
        return [each.number for each in self.members.tickets]


@dataclass(frozen=True)
class _Alarm:
    chance: float
    tickets: list[Arrival]


class Detector:
    """No ticket has a part in an earlier one's test, so only those since a change are tested."""

    def __init__(self, usual: Baseline) -> None:
        self.usual = usual
        self._tested: set[Arrival] = set()
        self._alarms: dict[Arrival, _Alarm] = {}
        """By the ticket that raised each."""
        self._clusters: list[Cluster] = []

    def clusters(self, recent: Arrivals) -> list[Cluster]:
        """The one that grew last comes first. No ticket is in two."""
        rows = {each: row for row, each in enumerate(recent.tickets)}
        if rows.keys() == self._tested:
            return self._clusters
        changes = (each.opened.timestamp() / 60 for each in self._tested ^ rows.keys())
        # Tickets also leave by growing old, which does not undo the alarms that they were in.
        oldest = recent.minutes.min(initial=np.inf)
        since = min((each for each in changes if each >= oldest), default=np.inf)
        start = int(np.searchsorted(recent.minutes, since))
        self._alarms = {it: own for it, own in self._alarms.items() if rows.get(it, start) < start}
        self._alarms |= _alarms(recent, self.usual, start)
        self._tested = set(rows)
        surest = sorted(self._alarms.values(), key=lambda each: each.chance)
        alarms = [{rows[it] for it in each.tickets if it in rows} for each in surest]
        groups = _joined(alarms, recent, self.usual)
        taken, clusters = set().union(*groups), []
        for group in groups:
            late, precedents = _of_its_kind(sorted(group), recent, self.usual)
            clusters.append(Cluster(recent.take(group | (late - taken)), precedents))
            taken |= late
        self._clusters = sorted(clusters, key=lambda each: -each.members.minutes[-1])
        return self._clusters


def _of_its_kind(group: list[int], recent: Arrivals, usual: Baseline) -> tuple[set[int], Arrivals]:
    """The tickets that belong with it, even if too late to surprise, and its precedents."""
    members = recent.take(group)
    alike = members.similarities(recent, usual.sample)
    fits = _fits(np.arange(len(group))[None], alike[:, group])
    least = np.clip(fits.min(), ALIKE, SAME_TROUBLE)
    start, end = members.minutes[0], members.minutes[-1] + WINDOW_MINUTES[-1]
    belong = (start <= recent.minutes) & (recent.minutes <= end) & (alike.mean(axis=0) >= least)
    precedents = members.similarities(usual.sample, usual.sample).mean(axis=0) >= least
    return set(np.flatnonzero(belong).tolist()), usual.sample.take(np.flatnonzero(precedents))


def _alarms(recent: Arrivals, usual: Baseline, start: int) -> dict[Arrival, _Alarm]:
    """For each ticket from the row `start` on, its least likely group, if that is rare enough."""
    if start == len(recent):
        return {}
    skipped = int(np.searchsorted(recent.minutes, recent.minutes[start] - WINDOW_MINUTES[-1]))
    recent = recent.take(range(skipped, len(recent)))
    tested = np.arange(start - skipped, len(recent))
    alike = recent.similarities(recent, usual.sample)
    precedents = recent.similarities(usual.sample, usual.sample)
    lowest = np.full(len(recent), CHANCE_PER_WEEK / max(usual.per_week, MIN_PER_WEEK))
    hourly, found = usual.hourly(recent.wall_hours), {}
    for window in WINDOW_MINUTES:
        earlier = np.tril(recent.minutes[:, None] - recent.minutes <= window, -1)
        for groups, matches in _gathered(tested, earlier, alike, precedents):
            size, last, first = groups.shape[1], groups[:, 0], groups.min(axis=1)
            hours = np.maximum(recent.minutes[last] - recent.minutes[first], MIN_SPAN_MINUTES) / 60
            # On a day when everything is busy, each kind of trouble is.
            volume = np.maximum(hourly[last] * hours, last - first + 1 - size)
            expected = volume * usual.shares(matches, recent.wall_hours[last])
            repeats = (np.diff(np.sort(recent.callers[groups])) == 0).sum(axis=1)
            counts = size - (1 - SAME_CALLER) * repeats
            # One ticket only sets the subject, so this is the chance of the rest, or of more.
            chances = betainc(counts - 1, DISPERSION, expected / (expected + DISPERSION))
            for at in np.flatnonzero((counts >= MIN_TICKETS) & (chances < lowest[last])):
                lowest[last[at]] = chances[at]
                tickets = [recent.tickets[row] for row in groups[at]]
                found[tickets[0]] = _Alarm(chances[at], tickets)
    return found


def _gathered(
    tested: Rows, earlier: Marks, alike: Scores, precedents: Scores
) -> Iterator[tuple[Rows, Marks]]:
    """Ever larger groups, a row for each, by average linkage from each ticket backwards.

    With each, the usual tickets that fit it as well as its worst member does.
    """
    groups, least = tested[:, None], np.full(len(tested), RELATED, dtype=np.float32)
    sums, usual_sums = np.where(earlier, alike, -np.inf)[tested], precedents[tested]
    for size in range(2, MAX_GATHERED + 1):
        if not (grows := sums.max(axis=1) >= least * (size - 1)).any():
            return
        nearest = sums[grows].argmax(axis=1)
        groups = np.column_stack([groups[grows], nearest])
        sums, usual_sums = sums[grows] + alike[nearest], usual_sums[grows] + precedents[nearest]
        sums[np.arange(len(groups)), nearest] = -np.inf
        fits = _fits(groups, alike)
        least, worst = _least_fit(fits), np.minimum(fits.min(axis=1), SAME_TROUBLE)
        if size >= MIN_TICKETS and (holds := worst >= least).any():
            # With no text many are exactly as alike, and rounding must not part them.
            yield groups[holds], usual_sums[holds] >= size * worst[holds, None] - 1e-4


def _fits(groups: Rows, alike: Scores) -> Scores:
    pairs = alike[groups[:, :, None], groups[:, None, :]]
    return np.asarray((pairs.sum(axis=2) - alike[groups, groups]) / (groups.shape[1] - 1))


def _joined(alarms: list[set[int]], recent: Arrivals, usual: Baseline) -> list[set[int]]:
    """The first alarm on some tickets founds a group. Later ones only add tickets that fit it.

    To join all that overlap would let one loose alarm tie two outages together, or a crowd to one.
    """
    rows = np.array(sorted(set().union(*alarms)), dtype=np.intp)
    alarmed = recent.take(rows)
    alike = np.zeros((len(recent), len(recent)), dtype=np.float32)
    alike[np.ix_(rows, rows)] = alarmed.similarities(alarmed, usual.sample)
    groups: list[set[int]] = []
    for alarm in alarms:
        group = max(groups, key=lambda each: len(each & alarm), default=set())
        new = alarm.difference(*groups)
        if group & alarm:
            members = np.array([sorted(group)])
            least = _least_fit(_fits(members, alike))[0]
            group.update(row for row in new if alike[row, members].mean() >= least)
        elif len(new) >= MIN_TICKETS:
            groups.append(new)
    return groups


def _least_fit(fits: Scores) -> Scores:
    """For each group, from the fits of its members."""
    typical = np.minimum(np.median(fits, axis=1), SAME_TROUBLE)
    return np.asarray(np.maximum(RELATED, COHESION * typical))
