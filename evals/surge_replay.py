"""Replays years of incidents through the surge detector, beside a plain count per category.

An alarm is true if at least three of its tickets, and most of them, are of one planted outage.
"""

import argparse
import tempfile
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, datetime, timedelta
from functools import partial
from itertools import chain
from pathlib import Path
from random import Random

import numpy as np

from evals.surge_history import Outages, everyday_tickets, planted, shuffled, uci_incidents, year_of
from services.models.models import Models
from services.search.embeddings import EmbeddingCache
from services.search.vectors import Vectors
from services.settings import load_environment
from services.tickets.surges.arrivals import Arrival, Arrivals, Embed
from services.tickets.surges.baseline import PERIOD, Baseline, sampled_endings
from services.tickets.surges.detector import WINDOW_MINUTES, Detector
from services.tickets.surges.reading import LOOK_BACK

YEARLY_VOLUMES = (2000, 20_000, 100_000)
BY_TICKET = 5
DAY, HOUR = timedelta(days=1), timedelta(hours=1)
WINDOW = timedelta(minutes=WINDOW_MINUTES[-1])
UCI_BUSY = datetime(2016, 3, 14, tzinfo=UTC), datetime(2016, 5, 30, tzinfo=UTC)
"""After two weeks to learn from, and until its export thins out to a few tickets a day."""

Finder = Callable[[datetime, datetime], list[list[Arrival]]]
"""The alarms among the tickets from one time to another, knowing nothing later."""


class History:
    def __init__(self, tickets: Sequence[Arrival], embed: Embed) -> None:
        self.tickets = sorted(tickets, key=lambda each: each.opened)
        self._times = [each.opened for each in self.tickets]
        self._embed = embed

    def between(self, start: datetime, end: datetime) -> list[Arrival]:
        return self.tickets[bisect_left(self._times, start) : bisect_right(self._times, end)]

    def baseline(self, now: datetime) -> Baseline:
        """The same sample as the service asks the instance for."""
        until = now - LOOK_BACK
        past = self.between(until - PERIOD, until)
        endings, fraction = sampled_endings(len(past))
        wanted = tuple(endings)
        sample = Arrivals.of([each for each in past if each.number.endswith(wanted)], self._embed)
        return Baseline(sample, fraction, until - PERIOD, until)

    def surges(self, start: datetime, end: datetime) -> list[list[Arrival]]:
        recent = Arrivals.of(self.between(start, end), self._embed)
        clusters = Detector(self.baseline(end)).clusters(recent)
        return [list(each.members.tickets) for each in clusters]

    def counts(self, least: int, start: datetime, end: datetime) -> list[list[Arrival]]:
        """At least so many in one category within an hour. It is one alarm while that lasts."""
        last_hour: dict[str, list[Arrival]] = defaultdict(list)
        alarms: dict[str, list[list[Arrival]]] = defaultdict(list)
        for ticket in self.between(start, end):
            group, raised = last_hour[ticket.category], alarms[ticket.category]
            group[:] = [*(each for each in group if ticket.opened - each.opened <= HOUR), ticket]
            if len(group) >= least and raised and raised[-1][-1] in group:
                raised[-1] += group[group.index(raised[-1][-1]) + 1 :]
            elif len(group) >= least:
                raised.append(list(group))
        return [alarm for each in alarms.values() for alarm in each]


def alarms(finder: Finder, start: datetime, end: datetime) -> Iterator[list[Arrival]]:
    """A day at a time, as the baseline is renewed. One that spans midnight may count twice."""
    for day in range((end - start).days):
        midnight = start + day * DAY
        found = finder(midnight - WINDOW, midnight + DAY)
        yield from (each for each in found if each[-1].opened > midnight)


def is_of(alarm: list[Arrival], outage: list[Arrival]) -> bool:
    shared = len({each.number for each in alarm} & {each.number for each in outage})
    return shared >= 3 and 2 * shared > len(alarm)


def first_alarm(finder: Finder, outage: list[Arrival]) -> list[Arrival] | None:
    """As it stood when one of the outage's tickets had just come."""
    for ticket in outage[2:]:
        # Earlier tickets have no part in an alarm.
        for alarm in finder(outage[0].opened - WINDOW, ticket.opened):
            if is_of(alarm, outage):
                return alarm
    return None


def flagged(finder: Finder, outages: Outages, tickets: int | None = BY_TICKET) -> int:
    return sum(bool(first_alarm(finder, each[:tickets])) for each in outages.values())


def false_per_week(finder: Finder, history: History, outages: Outages) -> float:
    first, end = history.tickets[0].opened + PERIOD, history.tickets[-1].opened
    start = first.replace(hour=0, minute=0, second=0)
    found = alarms(finder, start, end)
    false = sum(not any(is_of(alarm, each) for each in outages.values()) for alarm in found)
    return 7 * false / (end - start).days


def report(name: str, finder: Finder, history: History, outages: Outages) -> None:
    early = flagged(finder, outages)
    print(
        f"  {name}: {early} of {len(outages)} ({early / len(outages):.0%}) by their fifth ticket, "
        f"{flagged(finder, outages, None)} by their last; "
        f"{false_per_week(finder, history, outages):.2f} false alarms a week",
        flush=True,
    )


def replay(year: list[Arrival], outages: Outages, embed: Embed) -> None:
    history = History([*year, *chain(*outages.values())], embed)
    report("Deskhand", history.surges, history, outages)
    ends = ((it, history.surges(it[0].opened - WINDOW, it[-1].opened)) for it in outages.values())
    own = [each in it for it, found in ends for one in found if is_of(one, it) for each in one]
    print(f"    By their last ticket these list {len(own)}, of which {sum(own)} belong")

    def meets_target(least: int) -> bool:
        return false_per_week(partial(history.counts, least), history, outages) <= 1

    least = bisect_left(range(64), True, lo=3, key=meets_target)  # Chosen with hindsight.
    report(f"{least} in a category in an hour", partial(history.counts, least), history, outages)
    # Planted tickets are worded unlike generated ones, which alone must not raise the alarm.
    mixed = shuffled(outages)
    fooled = flagged(History([*year, *chain(*mixed.values())], embed).surges, mixed)
    print(f"  Deskhand, each ticket from another outage: {fooled} of {len(mixed)} wrongly flagged")


def replay_uci(history: History) -> None:
    weeks = (UCI_BUSY[1] - UCI_BUSY[0]).days / 7
    print(f"uci-incidents, {len(history.between(*UCI_BUSY)):,} in {weeks:.0f} weeks, no labels")
    finders: dict[str, Finder] = {
        "Deskhand": history.surges,
        "10 in a category in an hour": partial(history.counts, 10),
    }
    for name, finder in finders.items():
        found = list(alarms(finder, *UCI_BUSY))
        sizes = sorted(map(len, found)) or [0]
        one_site = sum(2 * max(Counter(t.location for t in it).values()) > len(it) for it in found)
        print(
            f"  {name}: {len(found) / weeks:.1f} alarms a week, of {sizes[len(sizes) // 2]} "
            f"tickets in the median; {one_site} of {len(found)} are mostly from one location"
        )


def embedder(folder: Path) -> Embed:
    cache = EmbeddingCache(Models(load_environment()), folder)
    known: dict[str, Vectors] = {}

    def embed(texts: Sequence[str]) -> Vectors:
        if new := [text for text in dict.fromkeys(texts) if text not in known]:
            known.update(zip(new, cache.vectors_of(new), strict=True))
        return np.array([known[text] for text in texts])

    return embed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA_FOLDER")
    parser.add_argument("--outages", type=Path, default=Path(__file__).with_name("outages.toml"))
    parser.add_argument("--home", type=Path, help="keep the vectors here")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        embed, everyday = embedder(args.home or Path(scratch)), everyday_tickets()
        embed([each.text for each in everyday])
        print("Target: 90% by their fifth ticket, with at most 1 false alarm a week")
        for volume in YEARLY_VOLUMES:
            random = Random(volume)
            print(f"{volume:,} incidents a year")
            replay(year_of(everyday, volume, random), planted(args.outages, random), embed)
        replay_uci(History(uci_incidents(args.data / "uci-incidents"), embed))


if __name__ == "__main__":
    main()
