"""Copies a table, and later finds what changed without reading it all again.

A cut-off time divides the rows. *Recent* rows, updated since then, are few, and their stamps are
listed at every refresh. *Settled* rows are only counted, by sys_id range. A count that has
changed more than the recent rows explain means a deletion, or a change that hid a row, and that
range is listed again. Access can also change with no trace in the row or the counts, so every
refresh lists one more range in turn, and all stamps are listed when that finds a surprise, when
the table is small, and in any case hourly.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from datetime import UTC, datetime, timedelta
from typing import TypeVar

import pyarrow as pa
from pydantic import BaseModel

from services.control import emit
from services.events import Progress
from services.servicenow.columns import Columns, Stamps, stamp_of, stamps_in
from services.servicenow.paging import ID_PAGE_SIZE, Pager, id_chunks
from services.servicenow.parallel import in_parallel
from services.servicenow.query import (
    EVERYTHING,
    Query,
    at_least,
    is_empty,
    less_than,
    one_of,
    raw_value,
)
from services.servicenow.segments import Segments, plan_segments, split
from services.servicenow.transport import MAX_IN_FLIGHT, Transport

T = TypeVar("T")

SMALL_TABLE_ROWS = 10_000
LIST_ALL_EVERY = timedelta(hours=1)
CLOCK_MARGIN = timedelta(minutes=2)

_STAMP_FIELDS = ("sys_updated_on", "sys_mod_count")
_PROBE_ROWS = 3


class Census(BaseModel):
    """What the instance held when it was last asked. The counts include hidden rows."""

    taken: datetime
    total: int
    cutoff: str
    segments: Segments
    counts: list[int] = []
    next_spot_check: int = 0

    @property
    def recent(self) -> Query:
        return at_least("sys_updated_on", self.cutoff) | is_empty("sys_updated_on")

    def settled(self, span: range) -> Query:
        return less_than("sys_updated_on", self.cutoff) & self.segments.query(span)

    def is_settled(self, updated: str) -> bool:
        return "" < updated < self.cutoff


class Mirror:
    def __init__(
        self, transport: Transport, columns: Columns, noun: str, scope: Query = EVERYTHING
    ) -> None:
        table = columns.table
        self._columns = columns
        self._noun = noun
        self._scope = scope
        self._rows = Pager(transport, table, columns.fields, labels=bool(columns.labelled))
        self._stamps = Pager(transport, table, _STAMP_FIELDS, size=ID_PAGE_SIZE, labels=False)
        self._probe = Pager(transport, table, _STAMP_FIELDS, size=_PROBE_ROWS, labels=False)

    def copy(self) -> tuple[pa.Table, Census]:
        census = self._new_census(split_above=0)
        parts = list(self._survey(census, self._read, "Reading"))
        return self._columns.merged(parts), census

    def find_changes(
        self, rows: pa.Table, census: Census, thorough: bool
    ) -> tuple[set[str], Census]:
        """The sys_ids of rows that may be new, changed or gone, and the census to keep."""
        held = stamps_in(rows)
        is_due = not timedelta(0) <= datetime.now(UTC) - census.taken < LIST_ALL_EVERY
        if not (thorough or is_due or census.total <= SMALL_TABLE_ROWS):
            census = census.model_copy(deep=True)
            if (suspects := self._find_by_counting(held, census)) is not None:
                return suspects, census
        census = self._new_census(split_above=SMALL_TABLE_ROWS)
        listed: Stamps = {}
        for stamps in self._survey(census, self._list, "Checking"):
            listed |= stamps
        return _differences(held, listed), census

    def apply(self, rows: pa.Table, suspects: set[str]) -> pa.Table:
        """Asks for each suspect by its sys_id, so no row is dropped on a count's word alone."""
        ids = sorted(suspects)
        chunks = id_chunks(ids)
        fresh = []
        for part, _ in in_parallel(lambda chunk: self._read(one_of("sys_id", chunk)), chunks):
            fresh.append(part)
            emit(Progress(label=f"Updating {self._noun}", done=len(fresh), total=len(chunks)))
        return self._columns.replaced(rows, ids, self._columns.merged(fresh)) if ids else rows

    def _new_census(self, split_above: int) -> Census:
        now = datetime.now(UTC)
        newest = self._probe.sample(self._scope.order_by("sys_updated_on", descending=True))
        # Later updates must be stamped after the cut-off, even if this machine's clock is ahead.
        times = [row.time("sys_updated_on") for row in newest.records[:1]]
        cutoff = min([now - CLOCK_MARGIN, *filter(None, times)])
        segments = Segments()
        if newest.counted > split_above:
            segments = plan_segments(self._probe, self._scope, newest.counted)
        return Census(taken=now, total=newest.counted, cutoff=raw_value(cutoff), segments=segments)

    def _survey(
        self, census: Census, read: Callable[[Query], tuple[T, int]], verb: str
    ) -> Iterator[T]:
        """Reads the whole table in parts, and notes each segment's count in the census."""
        segments = census.segments
        everything = range(len(segments))
        settled = [census.settled(span) for span in split(everything, len(segments))]
        recent = [census.recent & segments.query(span) for span in split(everything, MAX_IN_FLIGHT)]
        done, total = 0, len(settled) + len(recent)
        # Recent rows come last, so that a row which is updated meanwhile is still met.
        for queries in (settled, recent):
            for part, counted in in_parallel(read, queries):
                if queries is settled:
                    census.counts.append(counted)
                done += 1
                emit(Progress(label=f"{verb} {self._noun}", done=done, total=total))
                yield part

    def _find_by_counting(self, held: Stamps, census: Census) -> set[str] | None:
        """Brings the census up to date. None if the spot check shows that counts are not enough."""
        recent, _ = self._list(census.recent)
        held_recent: Stamps = {}
        held_settled: dict[int, Stamps] = defaultdict(dict)
        for sys_id, stamp in held.items():
            if not census.is_settled(stamp[0]):
                held_recent[sys_id] = stamp
            elif sys_id in recent:
                census.counts[census.segments.index_of(sys_id)] -= 1
            else:
                held_settled[census.segments.index_of(sys_id)][sys_id] = stamp
        suspects = _differences(held_recent, recent)

        spot = census.next_spot_check
        census.next_spot_check = (spot + 1) % len(census.segments)
        indexes = sorted({spot, *self._miscounted_segments(census)})
        listings = in_parallel(self._list, [census.settled(range(at, at + 1)) for at in indexes])
        for index, (listed, counted) in zip(indexes, listings, strict=True):
            different = _differences(held_settled[index], listed)
            if different and counted == census.counts[index]:
                return None
            suspects |= different
            census.counts[index] = counted
        return suspects

    def _miscounted_segments(self, census: Census) -> list[int]:
        def excess(span: range) -> int:
            counted = self._probe.sample(self._scope & census.settled(span)).counted
            return counted - sum(census.counts[span.start : span.stop])

        spans = split(range(len(census.segments)), MAX_IN_FLIGHT)
        excesses = dict(zip(spans, in_parallel(excess, spans), strict=True))
        while wide := [span for span, by in excesses.items() if by and len(span) > 1]:
            halves = [split(span, 2) for span in wide]
            in_first = in_parallel(excess, [first for first, _ in halves])
            for span, (first, second), by in zip(wide, halves, in_first, strict=True):
                excesses |= {first: by, second: excesses.pop(span) - by}
        return [span.start for span, by in excesses.items() if by]

    def _read(self, query: Query) -> tuple[pa.Table, int]:
        parts = [
            (self._columns.table_of(batch.records), batch.counted)
            for batch in self._rows.by_sys_id(self._scope & query)
        ]
        return pa.concat_tables([rows for rows, _ in parts]), parts[0][1]

    def _list(self, query: Query) -> tuple[Stamps, int]:
        batches = list(self._stamps.by_sys_id(self._scope & query))
        stamps = {row.sys_id: stamp_of(row) for batch in batches for row in batch.records}
        return stamps, batches[0].counted


def _differences(held: Stamps, listed: Stamps) -> set[str]:
    return {sys_id for sys_id, _ in held.items() ^ listed.items()}
