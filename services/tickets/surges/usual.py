"""Whose baseline a person goes by: the installation's if they see much the same desk, else theirs.

Of the installation's, a ticket is counted for a person only once they have read it themselves.
"""

import threading
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
from cachetools import LRUCache
from filelock import FileLock

from services.desk import Desk, Installation
from services.disk import writing_to
from services.search.embeddings import model_key
from services.search.vectors import Vectors, unit_vectors
from services.servicenow.errors import ServiceNowError
from services.servicenow.instance import ServiceNow
from services.tickets.surges.arrivals import Arrival, Arrivals
from services.tickets.surges.baseline import Baseline
from services.tickets.surges.reading import LOOK_BACK, read_baseline, readable_of, sees_more_than

BASELINE_LASTS = timedelta(days=1)
KEPT_VECTORS = 10_000
PROBED_TICKETS = 100
MIN_READABLE_SHARE = 0.9
"""For someone who sees less, the whole desk's rates would be too high, and hide their surges."""


class Embedder:
    """Shared by a process, so that a whole shift embeds each new ticket once."""

    def __init__(self, installation: Installation) -> None:
        self._models = installation.models
        self._kept: LRUCache[str, Vectors] = LRUCache(KEPT_VECTORS)
        self._lock = threading.Lock()

    def __call__(self, texts: Sequence[str]) -> Vectors:
        with self._lock:
            found = {text: self._kept[text] for text in texts if text in self._kept}
        if new := [text for text in dict.fromkeys(texts) if text not in found]:
            vectors = unit_vectors(self._models.embeddings().embed_documents(new))
            found.update(zip(new, vectors, strict=True))
            with self._lock:
                self._kept.update(found)
        return np.array([found[text] for text in texts])


class SharedBaseline:
    """Read once a day for all the processes on a home folder.

    The installation's account reads it or, where there is none, the first person who needs it.
    """

    def __init__(self, installation: Installation) -> None:
        self._installation = installation
        self._baseline: Baseline | None = None

    def fresh(self, asker: ServiceNow, now: datetime) -> Baseline:
        installation, reader = self._installation, self._installation.indexer or asker
        path = _path_in(installation.folder, installation)
        with writing_to(path.parent):
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            held = FileLock(path.with_suffix(".lock")).acquire()
        with held:
            if self._baseline is None or is_stale(self._baseline, now):
                self._baseline = _saved_or_read(installation, reader, path, now)
            return self._baseline


class Usual:
    def __init__(self, baseline: Baseline, confirm_with: ServiceNow | None = None) -> None:
        """`confirm_with` is the person's account, if another has read the baseline."""
        self.baseline = baseline
        self._servicenow = confirm_with
        self._is_readable: dict[Arrival, bool] = {}

    def per_day(self, precedents: Arrivals) -> float:
        """How often such tickets come, of those that the person can read."""
        return self.baseline.per_day(self.count_readable(precedents.tickets))

    def count_readable(self, tickets: Sequence[Arrival]) -> int:
        if self._servicenow is None:
            return len(tickets)
        unasked = [each for each in tickets if each not in self._is_readable]
        readable = readable_of(self._servicenow, unasked)
        self._is_readable |= {each: each in readable for each in unasked}
        return sum(self._is_readable[each] for each in tickets)


def usual_for(desk: Desk, now: datetime) -> Usual:
    installation = desk.installation
    if desk.is_indexer:
        return Usual(installation.service(SharedBaseline).fresh(desk.servicenow, now))
    path = _path_in(desk.folder, installation)
    with suppress(ServiceNowError):  # The person's own account may still work.
        if usual := _shared_if_alike(desk, now):
            path.unlink(missing_ok=True)
            return usual
    return Usual(_saved_or_read(installation, desk.servicenow, path, now))


def is_stale(baseline: Baseline, now: datetime) -> bool:
    return now - baseline.until > LOOK_BACK + BASELINE_LASTS


def _shared_if_alike(desk: Desk, now: datetime) -> Usual | None:
    shared = desk.installation.service(SharedBaseline).fresh(desk.servicenow, now)
    if sees_more_than(desk.servicenow, shared):
        return None  # What only this person can read would always seem unusual.
    usual = Usual(shared.in_zone(desk.servicenow.zone), desk.servicenow)
    tickets = usual.baseline.sample.tickets
    probed = tickets[:: len(tickets) // PROBED_TICKETS + 1]
    return usual if usual.count_readable(probed) >= MIN_READABLE_SHARE * len(probed) else None


def _path_in(folder: Path, installation: Installation) -> Path:
    return folder / "surges" / f"usual-{model_key(installation.models.embeddings_id)}.npz"


def _saved_or_read(
    installation: Installation, servicenow: ServiceNow, path: Path, now: datetime
) -> Baseline:
    if (baseline := Baseline.load(path)) is None or is_stale(baseline, now):
        baseline = read_baseline(servicenow, now, installation.service(Embedder))
        baseline.save(path)
    return baseline
