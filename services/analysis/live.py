"""The instance's incidents as a dataset: kept fresh in the background, and used as they arrive."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime

from services.analysis.choices import Choices
from services.analysis.dataset import Dataset, Viewer
from services.analysis.history import History, MissingHistory
from services.analysis.spellings import merge_spellings
from services.control import BackgroundJob, check_stop, emit, stop_signal
from services.desk import Desk
from services.errors import DeskhandError
from services.events import Progress
from services.servicenow.errors import Forbidden
from services.servicenow.sync.snapshot import FRESH_ENOUGH, Extent, Incidents

POLL_SECONDS = 0.05

Reach = tuple[str, datetime | None, bool]
"""Changes with the rows, and with what they are complete for."""


class LiveIncidents:
    def __init__(self, desk: Desk) -> None:
        self._desk = desk
        self.refresh = BackgroundJob("analysis-sync", self._sync)
        self.synced_at = datetime.now(UTC)
        """When the last sync was asked for."""
        self._expired_at = datetime.min.replace(tzinfo=UTC)
        self._loading = threading.Lock()
        self._held: tuple[Reach, Dataset] | None = None

    @property
    def fresh_since(self) -> datetime:
        """What was read before this is stale."""
        return max(datetime.now(UTC) - FRESH_ENOUGH, self._desk.last_wrote_at, self._expired_at)

    @property
    def reach(self) -> Reach | None:
        """None until some incidents can be used."""
        extent = self._desk.snapshot.extent
        return _reach(extent) if extent else None

    def dataset(self, *, fresh: bool) -> Dataset:
        """All that has arrived. With `fresh`, it first waits for a sync if that is stale."""
        snapshot = self._desk.snapshot
        if fresh:
            oldest = self.fresh_since
            self._sync_until(lambda extent: oldest <= extent.as_of <= datetime.now(UTC))
        with self._loading:
            extent = snapshot.extent
            if not (extent and self._held and self._held[0] == _reach(extent)):
                self._held = None  # First, as a large table may not fit in memory twice.
                while not (incidents := snapshot.so_far()):
                    snapshot.frame()  # It mends a damaged copy, or says why it cannot.
                extent = incidents.extent
                self._held = _reach(extent), self._dataset_of(incidents)
            self._held[1].as_of = extent.as_of
            return self._held[1]

    def wait_for(self, missing: MissingHistory) -> None:
        zone = self._desk.servicenow.zone

        def has_come(extent: Extent) -> bool:
            history = History.of(extent, zone)
            if not history or history.is_final:
                return True
            return missing.start is not None and missing.start >= history.since

        self._sync_until(has_come, f"Waiting for the sync, as this needs {missing.needed}")

    def expire(self) -> None:
        """What has been read so far no longer counts as fresh."""
        self._expired_at = datetime.now(UTC)

    def refresh_if_stale(self) -> None:
        """In the background. After a failure it waits to be started again by the user."""
        extent = self._desk.snapshot.extent
        is_fresh = extent and extent.is_final and extent.as_of >= self.fresh_since
        if not (is_fresh or self.refresh.error):
            self.refresh.start()

    @contextmanager
    def syncing(self) -> Iterator[None]:
        """For a command, which has no Refresh button and may follow a change at once.

        It starts with fresh incidents. A first sync goes on meanwhile, and is stopped at the end.
        """
        self.expire()
        try:
            self.dataset(fresh=True)
            yield
        finally:
            self.refresh.stop()
            with suppress(DeskhandError):  # No reply was waiting for it.
                self.refresh.wait()

    def _sync(self) -> None:
        self.synced_at = datetime.now(UTC)
        self._desk.snapshot.ensure_fresh(
            min(2, (self.synced_at - self.fresh_since).total_seconds())
        )

    def _sync_until(self, is_enough: Callable[[Extent], bool], label: str = "") -> None:
        """The sync goes on afterwards. Raises its error if it fails before."""
        job, is_ours = self.refresh, False
        while True:
            has_ended, extent = not job.running, self._desk.snapshot.extent
            if extent and is_enough(extent):
                return
            if has_ended and is_ours:
                if job.error:
                    raise job.error
                return
            if has_ended:  # One that was running may have begun too early.
                job.start()
                is_ours = True
            if progress := job.progress:
                emit(
                    Progress(
                        label=label or progress.label, done=progress.done, total=progress.total
                    )
                )
            with job.awaited():
                stop_signal().wait(POLL_SECONDS)
            check_stop()

    def _dataset_of(self, incidents: Incidents) -> Dataset:
        choices, zone = Choices(incidents.stored_values), self._desk.servicenow.zone
        # Imports can write any text to a choice field. References are to records, and stay apart.
        named = (name for name in choices.stored_values if name in incidents.frame)
        frame, notes = merge_spellings(incidents.frame, named)
        return Dataset(
            frame,
            zone=zone,
            me=self._me(),
            as_of=incidents.extent.as_of,
            notes=notes,
            choices=choices,
            history=History.of(incidents.extent, zone),
        )

    def _me(self) -> Viewer | None:
        try:
            me = self._desk.servicenow.me()
        except Forbidden:
            return None
        return Viewer(me.name, tuple(group.name for group in me.groups))


def _reach(extent: Extent) -> Reach:
    return extent.version, extent.since, extent.is_final
