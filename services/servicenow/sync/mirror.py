"""Copies a table, and later finds what changed without reading it all again.

A cut-off time divides the rows. *Recent* rows, updated since then, are few, and their stamps are
listed at every refresh. *Settled* rows are only counted, by sys_id range. A count that has
changed more than the recent rows explain means a deletion, or a change that hid a row, and that
range is listed again. Access can also change with no trace in the row or the counts, so every
refresh lists at least one range, in turn if no count is off. All stamps are listed when a range
holds a surprise, when the table is small, and in any case hourly.
"""

from collections.abc import Callable, Iterator
from datetime import UTC, datetime, timedelta
from typing import TypeVar

import pyarrow as pa
import pyarrow.compute as pc
from pydantic import BaseModel

from services.control import emit
from services.events import Progress
from services.servicenow.paging import ID_PAGE_SIZE, Pager, id_chunks
from services.servicenow.query import (
    EVERYTHING,
    Query,
    at_least,
    is_empty,
    less_than,
    one_of,
    raw_value,
)
from services.servicenow.sync.columns import Columns, Stamps, stamp_of, stamps_in
from services.servicenow.sync.segments import Segments, plan_segments, split
from services.servicenow.transport import MAX_IN_FLIGHT, Transport, in_parallel

T = TypeVar("T")
Listing = tuple[Stamps, int]
"""The readable rows' stamps, and the instance's count."""

SMALL_TABLE_ROWS = 10_000
LIST_ALL_EVERY = timedelta(hours=1)
MAX_ROWS_TO_TRACK_DOWN = 100
MAX_ROUNDS = 3
CLOCK_MARGIN = timedelta(minutes=2)

_STAMP_FIELDS = ("sys_updated_on", "sys_mod_count")
_PROBE_ROWS = 3


class SyncState(BaseModel):
    """What the instance held when it was last asked. The counts include hidden rows."""

    taken: datetime
    total: int
    cutoff: str
    segments: Segments
    counts: list[int] = []
    next_spot_check: int = 0

    @property
    def recent(self) -> Query:
        return at_least("sys_updated_on", self.cutoff)

    def settled(self, span: range) -> Query:
        before = less_than("sys_updated_on", self.cutoff) | is_empty("sys_updated_on")
        return before & self.segments.query(span)


class Mirror:
    def __init__(
        self, transport: Transport, columns: Columns, noun: str, *, counts: bool = True
    ) -> None:
        """Without `counts`, settled rows are left alone until the next full listing."""
        self._counts_settled_rows = counts
        table = columns.table
        self._columns = columns
        self._noun = noun
        self._rows = Pager(transport, table, columns.fields, labels=bool(columns.labelled))
        self._stamps = Pager(transport, table, _STAMP_FIELDS, size=ID_PAGE_SIZE, labels=False)
        self._probe = Pager(transport, table, _STAMP_FIELDS, size=_PROBE_ROWS, labels=False)

    def copy(self) -> tuple[pa.Table, SyncState]:
        state = self._new_state(None)
        parts = list(self._scan(state, self._read, "Reading"))
        return self._columns.merged(parts), state

    def list_recent(self, state: SyncState, thorough: bool) -> Stamps | None:
        """None if all stamps are to be listed. It needs no rows, so it can run while they load."""
        is_due = not timedelta(0) <= datetime.now(UTC) - state.taken < LIST_ALL_EVERY
        if thorough or is_due or state.total <= SMALL_TABLE_ROWS:
            return None
        return self._list(state.recent)[0]

    def find_changes(
        self, rows: pa.Table, state: SyncState, recent: Stamps | None
    ) -> tuple[set[str], SyncState]:
        """The sys_ids of rows that may be new, changed or gone, and the state to keep."""
        if recent is not None:
            state = state.model_copy(deep=True)
            if (suspects := self._find_quickly(rows, state, recent)) is not None:
                return suspects, state
        state = self._new_state(state.segments)
        listed: Stamps = {}
        for stamps in self._scan(state, self._list, "Checking"):
            listed |= stamps
        return _differences(stamps_in(rows), listed), state

    def apply(self, rows: pa.Table, suspects: set[str]) -> pa.Table:
        """Asks for each suspect by its sys_id, so no row is dropped on a count's word alone."""
        ids = sorted(suspects)
        chunks = id_chunks(ids)
        fresh = []
        for part, _ in in_parallel(lambda chunk: self._read(one_of("sys_id", chunk)), chunks):
            fresh.append(part)
            emit(Progress(label=f"Updating {self._noun}", done=len(fresh), total=len(chunks)))
        return self._columns.replaced(rows, ids, self._columns.merged(fresh)) if ids else rows

    def reread(self, rows: pa.Table, field: str, values: set[str]) -> pa.Table:
        """Replaces the rows that have one of these sys_ids in a reference field."""
        chunks = id_chunks(sorted(values))
        parts = in_parallel(lambda chunk: self._read(one_of(field, chunk))[0], chunks)
        fresh = self._columns.merged(list(parts))
        old = rows["sys_id"].filter(pc.is_in(rows[field], pa.array(list(values), pa.string())))
        return self._columns.replaced(rows, old.to_pylist() + fresh["sys_id"].to_pylist(), fresh)

    def _new_state(self, known: Segments | None) -> SyncState:
        now = datetime.now(UTC)
        newest = self._probe.sample(EVERYTHING.order_by("sys_updated_on", descending=True))
        # Later updates must be stamped after the cut-off, even if this machine's clock is ahead.
        times = [row.time("sys_updated_on") for row in newest.records[:1]]
        cutoff = min([now - CLOCK_MARGIN, *(each + timedelta(seconds=1) for each in times if each)])
        if known is not None and newest.counted <= SMALL_TABLE_ROWS:
            segments = known.merged(MAX_IN_FLIGHT)  # It is never counted, only listed.
        else:
            segments = plan_segments(self._probe, newest.counted)
        return SyncState(
            taken=now, total=newest.counted, cutoff=raw_value(cutoff), segments=segments
        )

    def _scan(
        self, state: SyncState, read: Callable[[Query], tuple[T, int]], verb: str
    ) -> Iterator[T]:
        """Reads the whole table in parts, and notes each segment's count in the state."""
        segments = state.segments
        everything = range(len(segments))
        settled = [state.settled(span) for span in split(everything, len(segments))]
        recent = [state.recent & segments.query(span) for span in split(everything, MAX_IN_FLIGHT)]
        done, total = 0, len(settled) + len(recent)
        # Recent rows come last, so that a row which is updated meanwhile is still met.
        for queries in (settled, recent):
            for part, counted in in_parallel(read, queries):
                if queries is settled:
                    state.counts.append(counted)
                done += 1
                emit(Progress(label=f"{verb} {self._noun}", done=done, total=total))
                yield part

    def _find_quickly(self, rows: pa.Table, state: SyncState, recent: Stamps) -> set[str] | None:
        """Brings the state up to date. None if all stamps have to be listed after all."""
        stamps = rows.select(["sys_id", *_STAMP_FIELDS])
        was_recent = pc.greater_equal(stamps["sys_updated_on"].fill_null(""), state.cutoff)
        suspects = _differences(stamps_in(stamps.filter(was_recent)), recent)
        if not self._counts_settled_rows:
            return suspects
        settled = stamps.filter(pc.invert(was_recent))
        has_moved = pc.is_in(settled["sys_id"], pa.array(list(recent), pa.string()))
        for sys_id in settled["sys_id"].filter(has_moved).to_pylist():
            state.counts[state.segments.index_of(sys_id)] -= 1
        among_settled = self._check_settled(settled.filter(pc.invert(has_moved)), state)
        return None if among_settled is None else suspects | among_settled

    def _check_settled(self, held: pa.Table, state: SyncState) -> set[str] | None:
        counts_before = list(state.counts)
        if (listings := self._track_down(state)) is None:
            return None
        if not listings:
            spot = state.next_spot_check
            state.next_spot_check = (spot + 1) % len(state.segments)
            listings[spot] = self._list(state.settled(range(spot, spot + 1)))
        suspects: set[str] = set()
        for index, (listed, counted) in listings.items():
            different = _differences(stamps_in(state.segments.rows_in(index, held)), listed)
            if len(different) > abs(counted - counts_before[index]):
                return None  # Who may see what has changed, and counts cannot tell where else.
            suspects |= different
            state.counts[index] = counted
        return suspects

    def _track_down(self, state: SyncState) -> dict[int, Listing] | None:
        """Lists the segments whose counts are off, and corrects those. None if too many are."""
        size = len(state.segments)
        spans = split(range(size), MAX_IN_FLIGHT)
        listings: dict[int, Listing] = {}
        # A row that goes while a span is halved can mask an earlier loss, so it is counted again.
        for _ in range(MAX_ROUNDS):
            counted = in_parallel(lambda span: self._excess(state, span), spans)
            excesses = {span: by for span, by in zip(spans, counted, strict=True) if by}
            if not excesses:
                break
            if sum(map(abs, excesses.values())) > min(size, MAX_ROWS_TO_TRACK_DOWN):
                return None
            for index, listing in self._list_miscounted(state, excesses).items():
                listings[index], state.counts[index] = listing, listing[1]
            spans = list(excesses)
        return listings

    def _list_miscounted(self, state: SyncState, excesses: dict[range, int]) -> dict[int, Listing]:
        """Halves each span whose count is off, down to single segments, and lists those."""

        def narrow(span: range) -> dict[int, Listing]:
            if len(span) == 1:
                return {span.start: self._list(state.settled(span))}
            first, second = split(span, 2)
            in_first = self._excess(state, first)
            halves = {first: in_first, second: excesses[span] - in_first}
            return self._list_miscounted(state, halves)

        spans = [span for span, excess in excesses.items() if excess]
        found = in_parallel(narrow, spans) if len(spans) > 1 else map(narrow, spans)
        return {index: listing for each in found for index, listing in each.items()}

    def _excess(self, state: SyncState, span: range) -> int:
        counted = self._probe.sample(state.settled(span)).counted
        return counted - sum(state.counts[span.start : span.stop])

    def _read(self, query: Query) -> tuple[pa.Table, int]:
        parts = [
            (self._columns.table_of(batch.records), batch.counted)
            for batch in self._rows.by_sys_id(query)
        ]
        return pa.concat_tables([rows for rows, _ in parts]), parts[0][1]

    def _list(self, query: Query) -> Listing:
        batches = list(self._stamps.by_sys_id(query))
        stamps = {row.sys_id: stamp_of(row) for batch in batches for row in batch.records}
        return stamps, batches[0].counted


def _differences(held: Stamps, listed: Stamps) -> set[str]:
    return {sys_id for sys_id, _ in held.items() ^ listed.items()}
