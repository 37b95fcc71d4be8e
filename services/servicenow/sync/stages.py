"""Makes a copy in stages: the active incidents, then the others by last update, newest first.

Each segment is saved with its SLAs as soon as it is read, so a sync that is stopped loses only the
few that were on their way. Stages double in size, as each is followed by a refresh.
"""

import hashlib
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

import pyarrow as pa

from services.control import emit
from services.events import Progress
from services.servicenow.errors import Forbidden, NoSuchTable, ServiceNowError
from services.servicenow.instance import ServiceNow
from services.servicenow.query import Query, equals, raw_value
from services.servicenow.sync import mirror
from services.servicenow.sync.files import Manifest, SnapshotFiles
from services.servicenow.sync.mirror import HELD, Mirror, SyncState, survey
from services.servicenow.sync.segments import (
    EARLIEST,
    LATEST,
    Segments,
    between,
    plan_segments,
    split,
)
from services.servicenow.sync.slas import SLA_COLUMNS, SlaMirror
from services.servicenow.sync.stored import Damaged, read_rows, write_rows
from services.servicenow.transport import in_parallel
from services.text.periods import Calendar

FIRST_STAGE_ROWS = 5_000
MAX_STAGE_ROWS = 50_000
LABEL = "Reading incidents"


class CannotLimitHistory(ServiceNowError):
    def __init__(self) -> None:
        super().__init__(
            "ServiceNow did not let this account pick incidents by their state and dates, so a "
            "copy of part of the history could not be complete.",
            "Ask a ServiceNow admin for that, or unset SERVICENOW_HISTORY_MONTHS.",
        )


def history_floor(servicenow: ServiceNow) -> str:
    """The start of the earliest month that is to be copied, in the user's zone."""
    if (months := servicenow.settings.history_months) is None:
        return EARLIEST
    start = Calendar(unit="month", ago=months).bounds(datetime.now(servicenow.zone))[0]
    return raw_value(start.replace(tzinfo=servicenow.zone))


class Stages:
    def __init__(self, servicenow: ServiceNow, files: SnapshotFiles, incidents: Mirror) -> None:
        self._servicenow = servicenow
        self._files = files
        self._mirror = incidents
        self._slas = SlaMirror(servicenow.transport)

    def begin(self, fields: list[str], rights: list[str]) -> Manifest:
        """A draft with no rows."""
        now, floor = datetime.now(UTC), history_floor(self._servicenow)
        cutoff, total = survey(self._mirror.probe, now)
        floor = min(floor, cutoff)
        left_out = self._mirror.probe.sample(between(EARLIEST, floor)).counted if floor else 0
        is_staged = left_out > 0 or total > mirror.SMALL_TABLE_ROWS
        kinds = (True, False) if is_staged and self._can_pick_active() else (None,)
        if left_out and None in kinds:
            raise CannotLimitHistory
        lanes = [Segments(active=active, bounds=[cutoff]) for active in kinds]
        return Manifest(
            copied=now,
            fields=fields,
            rights=rights,
            history_months=self._servicenow.settings.history_months,
            floor=floor if left_out else EARLIEST,
            expected=total - left_out,
            state=SyncState(taken=now, cutoff=cutoff, lanes=lanes),
            sla_cutoff=self._slas.cutoff(now),
        )

    def advance(self, draft: Manifest) -> Manifest:
        """With the next stage's rows. Some may be from long ago, so a refresh must follow."""
        if not draft.pending:
            draft = draft.model_copy(update={"pending": self._plan(draft)})
            self._files.publish(draft)
        queries = [
            stretch.query(span)
            for stretch in draft.pending
            for span in split(stretch.whole, len(stretch))
        ]
        parts, done = [], draft.state.counted
        for part in in_parallel(lambda query: self._part(draft, query), queries):
            parts.append(part)
            done += part[2]
            emit(Progress(label=LABEL, done=done, total=draft.expected))
        return self._with_parts(draft, parts)

    def _can_pick_active(self) -> bool:
        try:
            self._mirror.probe.sample(equals("active", True))
        except Forbidden:
            return False
        return True

    def _plan(self, draft: Manifest) -> list[Segments]:
        lane, probe = draft.unfinished, self._mirror.probe
        assert lane is not None
        rows = min(max(FIRST_STAGE_ROWS, sum(lane.counts)), MAX_STAGE_ROWS)
        if lane.active is not False:  # No result could use a part of these.
            rows = MAX_STAGE_ROWS
        stage = [plan_segments(probe, lane.active, lane.bounds[-1], draft.floor_of(lane), rows)]
        if draft.as_of is None:
            # The refresh would find the recent rows too, but could not keep a part of them.
            stage.append(plan_segments(probe, None, LATEST, draft.state.cutoff, MAX_STAGE_ROWS))
        return stage

    def _part(self, draft: Manifest, query: Query) -> tuple[pa.Table, pa.Table | None, int]:
        """One segment's incidents, their SLAs, and the instance's count."""
        name = hashlib.sha256(f"{draft.copied} {query.encode()}".encode()).hexdigest()[:24]
        path, sla_path = (self._files.parts / f"{name}{end}.parquet" for end in ("", "-slas"))
        with suppress(Damaged):
            saved = read_rows(path)
            facts = saved.schema.metadata
            saved_slas = read_rows(sla_path) if facts[b"slas"] else None
            return saved.replace_schema_metadata(), saved_slas, int(facts[b"counted"])
        (rows, counted), slas = self._mirror.read(query), None
        if draft.slas is not None:
            with suppress(Forbidden, NoSuchTable):
                slas = self._slas.of_tickets(rows["sys_id"].to_pylist())
        if slas is not None:
            _save(slas, sla_path)
        facts = {"counted": str(counted), "slas": "" if slas is None else "yes"}
        _save(rows.replace_schema_metadata(facts), path)
        return rows, slas, counted

    def _with_parts(
        self, draft: Manifest, parts: list[tuple[pa.Table, pa.Table | None, int]]
    ) -> Manifest:
        tables, state, stretch = self._files.tables, draft.state, draft.pending[0]
        fresh = self._mirror.columns.merged(rows for rows, _, _ in parts)
        # A row that was held and has left the stretch is in none of its counts, so it must go.
        held = tables.read(draft.incidents, HELD)
        replaced = {*held["sys_id"].filter(stretch.holds(held, stretch.whole)).to_pylist()}
        replaced.update(fresh["sys_id"].to_pylist())
        slas = None
        if draft.slas is not None and all(each is not None for _, each, _ in parts):
            fresh_slas = SLA_COLUMNS.merged(each for _, each, _ in parts)
            slas = tables.replaced(draft.slas, "task", replaced, fresh_slas)
        counts = [counted for _, _, counted in parts[: len(stretch)]]
        return draft.model_copy(
            update={
                "incidents": tables.replaced(draft.incidents, "sys_id", replaced, fresh),
                "slas": slas,
                "state": state.model_copy(update={"lanes": [*_joined(state, stretch, counts)]}),
                "pending": [],
            }
        )


def _joined(state: SyncState, stretch: Segments, counts: list[int]) -> Iterator[Segments]:
    for lane in state.lanes:
        longer = {"bounds": lane.bounds + stretch.bounds[1:], "counts": lane.counts + counts}
        yield lane.model_copy(update=longer) if lane.active == stretch.active else lane


def _save(rows: pa.Table, path: Path) -> None:
    """Half a file, as a kill leaves it, has no footer and is read as damaged."""
    path.parent.mkdir(exist_ok=True)
    write_rows(rows, path)
