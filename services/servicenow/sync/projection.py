"""A few fields of a snapshot's incidents, from a copy that need not be finished."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

import pandas as pd

from services.servicenow.records import parse_time
from services.servicenow.sync.columns import Columns
from services.servicenow.sync.files import Manifest
from services.servicenow.sync.frames import incident_frame
from services.servicenow.sync.slas import SLA_FIELDS
from services.servicenow.sync.snapshot import MAX_ATTEMPTS, Snapshot, UnreadableCopy
from services.servicenow.sync.stored import Damaged


@dataclass(frozen=True)
class CopiedIncidents:
    frame: pd.DataFrame
    """Without the fields that the account may not read."""
    since: datetime | None = None
    """Of those that were opened before this, some or all are left out. None if none is."""
    is_partial: bool = False
    """Older ones are yet to arrive."""


class Projection:
    """Unlike `Snapshot.frame`, it never syncs and keeps nothing in memory."""

    def __init__(self, snapshot: Snapshot, fields: Sequence[str]) -> None:
        self._snapshot = snapshot
        self._columns = Columns("incident", [*fields, "opened_at", "state", "active"])

    @property
    def version(self) -> str:
        """Changes when the rows do, or the copy is finished. Empty until some have arrived."""
        if not (found := self._fullest()):
            return ""
        return found[0].version + " so far" * (found[0].unfinished is not None)

    @property
    def row_count(self) -> int:
        return sum(found[0].incidents.values()) if (found := self._fullest()) else 0

    def incidents(self) -> CopiedIncidents:
        tables = self._snapshot.files.tables
        for _ in range(MAX_ATTEMPTS):  # A sync may replace the files before they are opened.
            if not (found := self._fullest()):
                break
            manifest, since = found
            try:
                with tables.opened(manifest.incidents) as read:
                    frame = incident_frame(read, self._columns, tables.read({}, SLA_FIELDS))
                return CopiedIncidents(frame, since, is_partial=manifest.unfinished is not None)
            except Damaged:
                self._snapshot.files.discard(manifest)
        raise UnreadableCopy

    def _fullest(self) -> tuple[Manifest, datetime | None] | None:
        """With the time from which it is whole."""
        files = self._snapshot.files
        draft, extent, finished = files.draft(), self._snapshot.extent, files.manifest()
        if finished:
            return finished, parse_time(finished.floor)
        return (draft, extent.since) if draft and extent else None
