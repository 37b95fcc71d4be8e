"""Finds what changed in the copied incidents without reading them all again.

A cut-off time divides the rows. *Recent* rows, updated since then, are few, and their stamps are
listed at every refresh. *Settled* rows are only counted, by segment. A count that has changed more
than the recent rows explain means a deletion, or a change that hid a row, and that segment is
listed again. Access can also change with no trace in the row or the counts, so every refresh lists
at least one segment, in turn if no count is off. All stamps are listed when a segment holds a
surprise, when the table is small, and in any case hourly.
"""

from datetime import UTC, datetime, timedelta

import pyarrow as pa
import pyarrow.compute as pc
from pydantic import BaseModel

from services.control import emit
from services.events import Progress
from services.servicenow.paging import ID_PAGE_SIZE, Pager, id_chunks
from services.servicenow.query import (
    EVERYTHING,
    Query,
    any_of,
    at_least,
    not_equals,
    one_of,
    raw_value,
)
from services.servicenow.sync import segments
from services.servicenow.sync.columns import STAMP, Columns, differences
from services.servicenow.sync.segments import EARLIEST, UPDATED, Segments, keys_of, split
from services.servicenow.transport import MAX_IN_FLIGHT, Transport, in_parallel

Listing = tuple[pa.Table, int]
"""The readable rows' stamps, and the instance's count."""

SMALL_TABLE_ROWS = 10_000
LIST_ALL_EVERY = timedelta(hours=1)
MAX_ROWS_TO_TRACK_DOWN = 100
MAX_ROUNDS = 3
CLOCK_MARGIN = timedelta(minutes=2)
DATES = ("opened_at", "resolved_at", "closed_at")
"""With the last update, the dates that a partial copy is complete by."""
OPEN_STATES = ("1", "2", "3")
"""New, In Progress and On Hold. A partial copy has these even if they are not active."""
HELD = (*STAMP, "active")
"""The columns that finding changes takes."""

PROBE_ROWS = 3

_STAMPS = Columns("incident", [], labels=False)


class SyncState(BaseModel):
    """What the instance held when it was last asked."""

    taken: datetime
    """When all stamps were last listed."""
    cutoff: str
    lanes: list[Segments]
    """The settled rows, as far back as they are copied: all, or the active ones and the others."""
    next_spot_check: int = 0
    has_strays: bool = False
    """Whether the copy has all that `Mirror.search_strays` finds."""

    @property
    def horizon(self) -> str:
        return self.lanes[-1].bounds[-1]

    @property
    def counted(self) -> int:
        return sum(sum(lane.counts) for lane in self.lanes)

    @property
    def is_due(self) -> bool:
        is_young = timedelta(0) <= datetime.now(UTC) - self.taken < LIST_ALL_EVERY
        return not is_young or self.counted <= SMALL_TABLE_ROWS


def survey(probe: Pager, now: datetime) -> tuple[str, int]:
    """A cut-off for the table, and the count of all its rows."""
    newest = probe.sample(EVERYTHING.order_by(UPDATED, descending=True))
    # Later updates must be stamped after the cut-off, even if this machine's clock is ahead.
    times = [row.time(UPDATED) for row in newest.records[:1]]
    cutoff = min([now - CLOCK_MARGIN, *(each + timedelta(seconds=1) for each in times if each)])
    return raw_value(cutoff), newest.counted


class Mirror:
    """`held` always has the columns `HELD`."""

    def __init__(self, transport: Transport, columns: Columns) -> None:
        self.columns = columns
        self.probe = Pager(transport, columns.table, STAMP, size=PROBE_ROWS, labels=False)
        self._rows = Pager(transport, columns.table, columns.fields)
        self._stamps = Pager(transport, columns.table, STAMP, size=ID_PAGE_SIZE, labels=False)

    def read(self, query: Query) -> tuple[pa.Table, int]:
        return self.columns.collect(self._rows.by_sys_id(query))

    def reread(self, sys_ids: set[str]) -> pa.Table:
        """Each is asked for by its sys_id, so no row is dropped on a count's word alone."""
        chunks, fresh = id_chunks(sorted(sys_ids)), []
        for rows, _ in in_parallel(lambda chunk: self.read(one_of("sys_id", chunk)), chunks):
            fresh.append(rows)
            emit(Progress(label="Updating incidents", done=len(fresh), total=len(chunks)))
        return self.columns.merged(fresh)

    def search_strays(self, horizon: str) -> pa.Table:
        """The inactive rows below the horizon that a question about later days could still count.

        There are none as a rule. But a script can close a ticket without stamping it, and an import
        can leave one inactive in an open state.
        """
        since = segments.first_whole_second(horizon)
        assert since
        later = [at_least(date, since) for date in DATES]
        matters = any_of([*later, one_of("state", OPEN_STATES)])
        below = not_equals("active", True) & segments.between(EARLIEST, horizon)
        return self._list(below & matters)[0]

    def check_strays(self, held: pa.Table, state: SyncState, found: pa.Table | None) -> set[str]:
        """The suspects that no lane has. Without a new search, only those held are looked at."""
        is_placed = pc.greater_equal(keys_of(held), state.cutoff)
        for lane in state.lanes:
            is_placed = pc.or_(is_placed, lane.holds(held, lane.whole))
        strays = held.filter(pc.invert(is_placed))
        if found is None:
            chunks = id_chunks(strays["sys_id"].to_pylist())
            listed = in_parallel(lambda chunk: self._list(one_of("sys_id", chunk))[0], chunks)
            found = _STAMPS.merged(listed)
        return differences(strays, found)

    def list_recent(self, state: SyncState) -> pa.Table:
        return self._list(at_least(UPDATED, state.cutoff))[0]

    def list_all(self, held: pa.Table, state: SyncState, cutoff: str) -> tuple[set[str], SyncState]:
        """The sys_ids of rows that may be new, changed or gone, and the state to keep."""
        rows_each = segments.ROWS_PER_SEGMENT
        if len(held) <= SMALL_TABLE_ROWS:  # It is listed at every refresh, so few segments do.
            rows_each = max(rows_each, len(held) // MAX_IN_FLIGHT + 1)
        lanes = [lane.recut(held, cutoff, rows_each) for lane in state.lanes]
        state = state.model_copy(update={"cutoff": cutoff, "lanes": lanes})
        is_listed, listed = pc.greater_equal(keys_of(held), cutoff), []
        for lane in lanes:
            is_listed = pc.or_(is_listed, lane.holds(held, lane.whole))
            queries = map(lane.query, split(lane.whole, len(lane)))
            for stamps, counted in in_parallel(self._list, queries):
                lane.counts.append(counted)
                listed.append(stamps)
                emit(
                    Progress(
                        label="Checking incidents", done=len(listed), total=sum(map(len, lanes))
                    )
                )
        # Recent rows come last, so that a row which is updated meanwhile is still met.
        listed.append(self.list_recent(state))
        return differences(held.filter(is_listed), pa.concat_tables(listed)), state

    def find_quickly(
        self, held: pa.Table, state: SyncState, recent: pa.Table
    ) -> tuple[set[str], SyncState] | None:
        """Like `list_all`. None if all stamps have to be listed after all."""
        state = state.model_copy(deep=True)
        suspects = differences(held.filter(pc.greater_equal(keys_of(held), state.cutoff)), recent)
        has_moved = pc.is_in(held["sys_id"], recent["sys_id"].combine_chunks())
        moved, is_settled = held.filter(has_moved), pc.invert(has_moved)
        lanes = [lane for lane in state.lanes if len(lane)]
        for lane in lanes:
            for key in keys_of(moved).filter(lane.holds(moved, lane.whole)).to_pylist():
                lane.counts[lane.index_of(key)] -= 1
        spot, state.next_spot_check = state.next_spot_check, state.next_spot_check + 1
        for found in in_parallel(lambda it: self._check_settled(held, is_settled, it, spot), lanes):
            if found is None:
                return None
            suspects |= found
        return suspects, state

    def _check_settled(
        self, held: pa.Table, is_settled: pa.ChunkedArray, lane: Segments, spot: int
    ) -> set[str] | None:
        counts_before = list(lane.counts)
        if (listings := self._track_down(lane)) is None:
            return None
        if not listings:
            spot %= len(lane)
            listings[spot] = self._list(lane.query(range(spot, spot + 1)))
        suspects: set[str] = set()
        for index, (listed, counted) in listings.items():
            is_within = lane.holds(held, range(index, index + 1))
            different = differences(held.filter(pc.and_(is_within, is_settled)), listed)
            if len(different) > abs(counted - counts_before[index]):
                return None  # Who may see what has changed, and counts cannot tell where else.
            suspects |= different
            lane.counts[index] = counted
        return suspects

    def _track_down(self, lane: Segments) -> dict[int, Listing] | None:
        """Lists the segments whose counts are off, and corrects those. None if too many are."""
        spans = split(lane.whole, MAX_IN_FLIGHT)
        listings: dict[int, Listing] = {}
        # A row that goes while a span is halved can mask an earlier loss, so it is counted again.
        for _ in range(MAX_ROUNDS):
            counted = in_parallel(lambda span: self._excess(lane, span), spans)
            excesses = {span: by for span, by in zip(spans, counted, strict=True) if by}
            if not excesses:
                break
            if sum(map(abs, excesses.values())) > MAX_ROWS_TO_TRACK_DOWN:
                return None
            for index, listing in self._list_miscounted(lane, excesses).items():
                listings[index], lane.counts[index] = listing, listing[1]
            spans = list(excesses)
        return listings

    def _list_miscounted(self, lane: Segments, excesses: dict[range, int]) -> dict[int, Listing]:
        """Halves each span whose count is off, down to single segments, and lists those."""

        def narrow(span: range) -> dict[int, Listing]:
            if len(span) == 1:
                return {span.start: self._list(lane.query(span))}
            first, second = split(span, 2)
            in_first = self._excess(lane, first)
            halves = {first: in_first, second: excesses[span] - in_first}
            return self._list_miscounted(lane, halves)

        spans = [span for span, excess in excesses.items() if excess]
        found = in_parallel(narrow, spans) if len(spans) > 1 else map(narrow, spans)
        return {index: listing for each in found for index, listing in each.items()}

    def _excess(self, lane: Segments, span: range) -> int:
        counted = self.probe.sample(lane.query(span)).counted
        return counted - sum(lane.counts[span.start : span.stop])

    def _list(self, query: Query) -> Listing:
        return _STAMPS.collect(self._stamps.by_sys_id(query))
