"""One person's surges, from what they can read. It needs no snapshot and no chat model."""

import threading
from datetime import datetime, timedelta

import numpy as np

from services.desk import Desk
from services.servicenow.errors import Forbidden
from services.store.dismissals import Dismissals
from services.store.schema import utc_now
from services.tickets.surges.arrivals import Arrival, Arrivals
from services.tickets.surges.describing import Surge, describe
from services.tickets.surges.detector import ALIKE, MIN_TICKETS, Cluster, Detector
from services.tickets.surges.reading import (
    LOOK_BACK,
    MAX_RECENT,
    RecentIncidents,
    as_arrival,
    is_major,
)
from services.tickets.surges.usual import Embedder, Usual, is_stale, usual_for

__all__ = ["Surge", "Surges"]

FRESH_FOR = timedelta(minutes=2)


class Surges:
    def __init__(self, desk: Desk) -> None:
        self.note = ""
        """For people: what the last refresh left out, if anything."""
        self._desk = desk
        self._embed = desk.installation.service(Embedder)
        self._dismissals = Dismissals(desk.database, desk.owner)
        self._recent = RecentIncidents(desk.servicenow)
        self._refreshing = threading.Lock()
        self._refreshed_at: datetime | None = None
        self._detector: Detector | None = None
        self._usual: Usual | None = None
        self._shown: set[str] = set()
        self._found: list[tuple[Surge, Cluster]] = []

    def current(self) -> list[Surge]:
        """Reads what is new, and gives those that are not dismissed, the latest first.

        Once a day the past weeks are also sampled, which can take some seconds.
        """
        with self._refreshing:
            self._refresh()
        if not (surges := [surge for surge, _ in self._found]):
            return []
        dismissed = self._dismissals.numbers()
        return [surge for surge in surges if surge.numbers[-1] not in dismissed]

    def of(self, number: str) -> Surge | None:
        """The surge that the incident is in or is the parent of, even if it is dismissed."""
        with self._refreshing:
            at = self._refreshed_at
            if at is None or utc_now() - at > FRESH_FOR or at < self._desk.last_wrote_at:
                self._refresh()
        number, surges = number.strip().upper(), (surge for surge, _ in self._found)
        return next((each for each in surges if number in (*each.numbers, each.parent)), None)

    def like(self, title: str, description: str = "") -> Surge | None:
        """The surge of the last refresh that a new incident looks like part of. No request."""
        new = Arrival("", utc_now(), title, description)
        if not (found := self._found) or not (detector := self._detector) or not new.text:
            return None
        asked, usual = Arrivals.of([new], self._embed), detector.usual
        scores = [asked.similarities(each.members, usual.sample).mean() for _, each in found]
        return found[int(np.argmax(scores))][0] if max(scores) >= ALIKE else None

    def dismiss(self, surge: Surge) -> None:
        """Until a newer ticket joins it."""
        self._dismissals.add(surge.numbers)

    def _refresh(self) -> None:
        now, servicenow = utc_now(), self._desk.servicenow
        try:
            records = {each.number: each for each in self._recent.refresh(now, self._shown)}
        except Forbidden:
            self._found = []
            raise
        tickets = [it for each in records.values() if (it := as_arrival(each, servicenow.zone))]
        recent = [each for each in tickets if each.opened >= now - LOOK_BACK]
        surges, clusters = [], []
        if len(recent) >= MIN_TICKETS:
            detector, usual = self._fresh_detector(now)
            clusters = [
                each
                for each in detector.clusters(Arrivals.of(recent, self._embed))
                # A surge is over when nobody is waiting any more.
                if any(records[number].is_open for number in each.numbers)
            ]
            majors = Arrivals.of(
                [it for it in tickets if is_major(records[it.number])], self._embed
            )
            surges = describe(servicenow, clusters, records, majors, usual)
        self._found = list(zip(surges, clusters, strict=True))
        self._shown = {records[number].sys_id for each in clusters for number in each.numbers}
        self._refreshed_at = now
        cut = f"Surges were looked for among the newest {MAX_RECENT} incidents only."
        self.note = "" if self._recent.is_complete else cut

    def _fresh_detector(self, now: datetime) -> tuple[Detector, Usual]:
        if self._usual is None or self._detector is None or is_stale(self._usual.baseline, now):
            self._usual = usual_for(self._desk, now)
            self._detector = Detector(self._usual.baseline)
        return self._detector, self._usual
