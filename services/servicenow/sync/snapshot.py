"""Every incident that one account can read, kept on this machine."""

import gc
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pandas as pd
import pyarrow as pa

from services.control import emit
from services.errors import DeskhandError
from services.events import Progress
from services.memory import stop_keeping_large_blocks
from services.servicenow.errors import Forbidden
from services.servicenow.instance import ServiceNow
from services.servicenow.records import parse_time
from services.servicenow.sync.columns import Columns
from services.servicenow.sync.files import Manifest, SnapshotFiles
from services.servicenow.sync.frames import incident_frame, stored_values
from services.servicenow.sync.mirror import Mirror
from services.servicenow.sync.refresh import Refresher, rights_of
from services.servicenow.sync.segments import first_whole_second
from services.servicenow.sync.slas import SLA_FIELDS
from services.servicenow.sync.stages import LABEL, Stages
from services.servicenow.sync.stored import Damaged

FRESH_ENOUGH = timedelta(minutes=5)
COPY_AGAIN_EVERY = timedelta(days=7)
"""Scripts can change rows without a new stamp, and admins can change who sees a field."""
MAX_ATTEMPTS = 3
LARGE_FRAME_ROWS = 100_000

StoredValues = dict[str, dict[str, str]]


class UnreadableCopy(DeskhandError):
    def __init__(self) -> None:
        super().__init__("The saved incidents cannot be read back.", "Check the disk.")


@dataclass(frozen=True)
class Extent:
    """Which incidents a copy has, each with all of its SLAs."""

    version: str
    """Changes when the rows do."""
    as_of: datetime
    since: datetime | None
    """None if it has them all. Else it has every one that is active or in an open state, and every
    one that was updated, opened, resolved or closed at or after this time. It has some others too,
    so a count of all its rows means nothing."""
    is_final: bool
    """False while a sync has more to add."""
    limit: datetime | None
    """What `since` will be in the end, if the history setting leaves any incident out."""
    history_months: int | None


@dataclass(frozen=True)
class Incidents:
    frame: pd.DataFrame
    """As `Snapshot.frame` describes it."""
    stored_values: StoredValues
    extent: Extent


class Snapshot:
    """A cache that can always be rebuilt. The folder belongs to one instance and account.

    `as_of`, `version`, `row_count` and `frame` are of the last finished copy. A large table takes
    long to copy, so to use what has arrived, run `ensure_fresh` on another thread, and meanwhile:

        if (extent := snapshot.extent) and extent.version != version_in_use:
            incidents = snapshot.so_far()

    `incidents.extent` says what those rows are complete for. A table of up to 10,000 rows comes
    all at once. The weekly copy arrives in the same way, so if many rows matter more to you than
    fresh ones, prefer `frame` whenever `as_of` is set.
    """

    def __init__(self, servicenow: ServiceNow, folder: Path) -> None:
        self._servicenow = servicenow
        self.files = SnapshotFiles(folder)
        self._framing = threading.Lock()
        self._frames: dict[str, tuple[pd.DataFrame, StoredValues]] = {}
        self.stored_values: StoredValues = {}
        """By choice field and label, as of the last `frame`."""

    @property
    def as_of(self) -> datetime | None:
        """When the last good sync last looked for changes, in UTC. None before the first."""
        manifest = self.files.manifest()
        return manifest.as_of if manifest else None

    @property
    def version(self) -> str:
        """Changes when the rows do. Empty before the first sync."""
        manifest = self.files.manifest()
        return manifest.version if manifest else ""

    @property
    def row_count(self) -> int:
        manifest = self.files.manifest()
        return sum(manifest.incidents.values()) if manifest else 0

    @property
    def extent(self) -> Extent | None:
        """That of `so_far`, without loading the rows."""
        manifest = self._newest()
        return _extent(manifest) if manifest else None

    def sync(self, *, thorough: bool = False) -> None:
        """Fetch what changed, emitting `Progress`. `thorough` checks each row of a large table.

        A copy that was stopped, by whatever means, goes on from where it was.
        """
        with self.files.locked():
            self._sync(thorough)

    def ensure_fresh(self, max_age: timedelta | float = FRESH_ENOUGH) -> None:
        """Sync, unless the last one is younger than `max_age` (a number means seconds)."""
        limit = max_age if isinstance(max_age, timedelta) else timedelta(seconds=max_age)
        if not self._is_fresh(limit):
            with self.files.locked():
                if not self._is_fresh(limit):  # Another sync may have just ended.
                    self._sync(thorough=False)

    def frame(self) -> pd.DataFrame:
        """The incidents by number, as of the last sync; it syncs only if there is none.

        Columns are named after fields. They hold labels and names, times in UTC, numbers and
        nullable booleans; empty is missing. If `task_sla` is readable, `sla_status` is Breached
        (any of its SLAs), Running, Met, or missing (it has none). `open` is as `states` defines
        it. The frame is shared: copy it before you change it. `SERVICENOW_HISTORY_MONTHS` leaves
        older incidents out, and `extent` then says which.
        """
        if not (found := self._load(self.files.manifest)):
            with self.files.locked():  # A sync may have just ended.
                if not self._load(self.files.manifest):
                    self._sync(thorough=False)
                if not (found := self._load(self.files.manifest)):
                    raise UnreadableCopy
        self.stored_values = found.stored_values
        return found.frame

    def so_far(self) -> Incidents | None:
        """The freshest rows that are complete for some time. It never syncs, or waits for one."""
        return self._load(self._newest)

    def _newest(self) -> Manifest | None:
        draft = self.files.draft()
        return draft if draft and draft.state.has_strays else self.files.manifest()

    def _is_fresh(self, limit: timedelta) -> bool:
        return _is_within(self.as_of, limit) and not self.files.draft()

    def _load(self, find: Callable[[], Manifest | None]) -> Incidents | None:
        with self._framing:
            for _ in range(MAX_ATTEMPTS):  # A sync may replace the files before they are opened.
                if not (manifest := find()):
                    break
                try:
                    return Incidents(*self._framed(manifest), _extent(manifest))
                except Damaged:
                    self.files.discard(manifest)
            self._forget_old_frames()
            return None

    def _framed(self, manifest: Manifest) -> tuple[pd.DataFrame, StoredValues]:
        if manifest.version not in self._frames:
            self._forget_old_frames()
            if sum(manifest.incidents.values()) > LARGE_FRAME_ROWS:
                stop_keeping_large_blocks()
            tables, columns = self.files.tables, Columns("incident", manifest.fields)
            with tables.opened(manifest.incidents) as read:
                frame = incident_frame(read, columns, tables.read(manifest.slas or {}, SLA_FIELDS))
                self._frames[manifest.version] = frame, stored_values(read)
            pa.default_memory_pool().release_unused()
        return self._frames[manifest.version]

    def _forget_old_frames(self) -> None:
        current = {each.version for each in (self.files.manifest(), self.files.draft()) if each}
        for version in self._frames.keys() - current:
            if len(self._frames.pop(version)[0]) > LARGE_FRAME_ROWS:
                gc.collect()  # What was built on it may be in a cycle, and two would not fit.

    def _sync(self, thorough: bool) -> None:
        emit(Progress(label="Looking for changed incidents"))
        try:
            fields = self._servicenow.fields("incident")
            mirror = Mirror(self._servicenow.transport, Columns("incident", fields))
            stages = Stages(self._servicenow, self.files, mirror)
            refresher = Refresher(self._servicenow, self.files.tables, mirror)
            last = self.files.draft() or self.files.manifest()
            if last and self._is_of_use(last, fields):
                with suppress(Damaged):
                    if self._bring_up_to_date(last, stages, refresher, thorough):
                        return
            for _ in range(MAX_ATTEMPTS):
                with suppress(Damaged):
                    draft = stages.begin(fields, rights_of(self._servicenow))
                    if self._bring_up_to_date(draft, stages, refresher, thorough=False):
                        return
            raise UnreadableCopy
        except Forbidden:
            self.files.clear()  # The account has lost the table, so it must not keep the rows.
            raise
        finally:
            pa.default_memory_pool().release_unused()

    def _is_of_use(self, last: Manifest, fields: list[str]) -> bool:
        months = self._servicenow.settings.history_months
        is_young = last.unfinished is not None or _is_within(last.copied, COPY_AGAIN_EVERY)
        return is_young and (last.fields, last.history_months) == (fields, months)

    def _bring_up_to_date(
        self, last: Manifest, stages: Stages, refresher: Refresher, thorough: bool
    ) -> bool:
        """False if the account's rights have changed, so that it all has to be read again."""
        is_draft = last.unfinished is not None
        lists_all = thorough or (last.state.is_due and not is_draft)
        rows = last if last.as_of else stages.advance(last)
        while new := refresher.refreshed(rows, lists_all=lists_all, is_draft=is_draft):
            self.files.publish(new)
            if new.unfinished is None:
                return True
            emit(Progress(label=LABEL, done=new.state.counted, total=new.expected))
            rows, lists_all = stages.advance(new), False
        return False


def _extent(manifest: Manifest) -> Extent:
    assert manifest.as_of
    since = first_whole_second(manifest.state.horizon)
    is_final, limit = manifest.unfinished is None, parse_time(manifest.floor)
    return Extent(manifest.version, manifest.as_of, since, is_final, limit, manifest.history_months)


def _is_within(moment: datetime | None, limit: timedelta) -> bool:
    return moment is not None and timedelta(0) <= datetime.now(UTC) - moment < limit
