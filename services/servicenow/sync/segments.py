"""Cuts a table into ranges of about equal size, newest first, to be read or counted separately.

A row's *key* is the time of its last update, a space, and its sys_id, which breaks the ties of a
bulk update. A bound is a key, or a time alone. Both sort as text.
"""

import re
from collections import Counter
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from itertools import pairwise

import pyarrow as pa
import pyarrow.compute as pc
from pydantic import BaseModel

from services.servicenow.paging import Batch, Pager
from services.servicenow.query import (
    EVERYTHING,
    Query,
    at_least,
    at_most,
    equals,
    greater_than,
    is_empty,
    less_than,
    not_equals,
    raw_value,
)
from services.servicenow.records import parse_time
from services.servicenow.transport import in_parallel

ROWS_PER_SEGMENT = 400
MAX_PROBES = 16
UPDATED = "sys_updated_on"
EARLIEST, LATEST = "", "9999"
"""The bounds below and above every key. A row with no time comes just above `EARLIEST`."""

_EPOCH = "1970-01-01 00:00:00"
_ID_BITS = 128


class Segments(BaseModel):
    """Segment `i` has the keys below `bounds[i]`, down to and including `bounds[i + 1]`."""

    active: bool | None = None
    """Only the active rows, only the others, or all."""
    bounds: list[str]
    counts: list[int] = []
    """As the instance last gave them, so with the hidden rows."""

    def __len__(self) -> int:
        return len(self.bounds) - 1

    @property
    def whole(self) -> range:
        return range(len(self))

    def index_of(self, key: str) -> int:
        return next(index for index, bound in enumerate(self.bounds[1:]) if key >= bound)

    def holds(self, rows: pa.Table, span: range) -> pa.ChunkedArray:
        """For each row, whether it is in the span."""
        keys, high, low = keys_of(rows), self.bounds[span.start], self.bounds[span.stop]
        is_within = pc.and_(pc.less(keys, high), pc.greater_equal(keys, low))
        if self.active is None:
            return is_within
        is_active = pc.equal(rows["active"].fill_null(""), "true")
        return pc.and_(is_within, pc.equal(is_active, self.active))

    def query(self, span: range) -> Query:
        return _activity(self.active) & between(self.bounds[span.stop], self.bounds[span.start])

    def recut(self, rows: pa.Table, top: str, rows_each: int) -> "Segments":
        """From a new top, evenly by the rows that are held, and not yet counted."""
        ends = Segments(active=self.active, bounds=[top, min(top, self.bounds[-1])])
        keys = keys_of(rows).filter(ends.holds(rows, ends.whole))
        picked = keys.take(pc.sort_indices(keys)[rows_each::rows_each])
        return ends.cut_at(picked.to_pylist())

    def cut_at(self, keys: Iterable[str]) -> "Segments":
        top, bottom = self.bounds[0], self.bounds[-1]
        dated = {key: time for key in keys if (time := time_of(key))}
        ties = Counter(dated.values())
        # A time alone makes the simpler query.
        inner = {key if ties[time] > 1 else time for key, time in dated.items()}
        bounds = sorted((bound for bound in inner if bottom < bound < top), reverse=True)
        return Segments(active=self.active, bounds=[top, *bounds, bottom])


def keys_of(rows: pa.Table) -> pa.ChunkedArray:
    if "key" in rows.column_names:
        return rows["key"]
    times, ids = rows[UPDATED].fill_null(""), pc.ascii_lower(rows["sys_id"])
    return pc.binary_join_element_wise(times, ids, " ")


def time_of(bound: str) -> str:
    return bound[: len(_EPOCH)] if bound[:1].isdecimal() else ""


def first_whole_second(bound: str) -> datetime | None:
    """The time from which on every row is at or above the bound. None for `EARLIEST`."""
    moment = parse_time(time_of(bound))
    return moment and moment + timedelta(seconds=bool(_id_of(bound)))


def between(low: str, high: str) -> Query:
    query = EVERYTHING
    if low != EARLIEST:
        query &= at_least(UPDATED, time_of(low))
        if sys_id := _id_of(low):
            query &= greater_than(UPDATED, time_of(low)) | at_least("sys_id", sys_id)
    if high != LATEST:
        tests = [less_than(UPDATED, time_of(high))]
        if sys_id := _id_of(high):
            tests = [at_most(UPDATED, time_of(high)), tests[0] | less_than("sys_id", sys_id)]
        for test in tests:
            query &= test | is_empty(UPDATED) if low == EARLIEST else test
    return query


def split(span: range, parts: int) -> list[range]:
    edges = sorted({span.start + len(span) * part // parts for part in range(parts + 1)})
    return [range(start, stop) for start, stop in pairwise(edges)]


def plan_segments(probe: Pager, active: bool | None, top: str, floor: str, rows: int) -> Segments:
    """About `rows` rows down from `top`, or all down to `floor` if those are not many more.

    It looks at a few evenly spaced rows, and interpolates between them.
    """

    def sample(bottom: str, offset: int) -> Batch:
        query = _activity(active) & between(bottom or _EPOCH, top)
        newest_first = query.order_by(UPDATED, descending=True).order_by("sys_id", descending=True)
        return probe.sample(newest_first, offset)

    batch = sample(floor, rows)
    while not batch.records and rows + batch.size < batch.counted:  # They are hidden.
        rows += ROWS_PER_SEGMENT
        batch = sample(floor, rows)
    bottom = floor
    if batch.records and batch.counted > rows + rows // 2:
        bottom = _first_key(batch)
    else:
        rows = batch.counted
    ends, wanted = Segments(active=active, bounds=[top, bottom]), rows // ROWS_PER_SEGMENT
    if wanted < 2:
        return ends
    gaps = min(wanted, MAX_PROBES)
    offsets = [(rows - 1) * gap // gaps for gap in range(gaps + 1)]
    batches = in_parallel(lambda offset: sample(bottom, offset), offsets)
    anchors = sorted(_as_number(_first_key(batch)) for batch in batches if batch.records)
    steps = -(-wanted // max(1, len(anchors) - 1))
    points = [
        low + (high - low) * step // steps
        for low, high in pairwise(anchors)
        for step in range(steps)
    ]
    return ends.cut_at(map(_as_key, points[1:]))


def _activity(active: bool | None) -> Query:
    if active is None:
        return EVERYTHING
    return equals("active", True) if active else not_equals("active", True)


def _id_of(bound: str) -> str:
    return bound[len(_EPOCH) + 1 :]


def _first_key(batch: Batch) -> str:
    row = batch.records[0]
    return f"{row.value(UPDATED)} {row.sys_id.lower()}"


def _as_number(key: str) -> int:
    moment, sys_id = parse_time(time_of(key)), _id_of(key)
    seconds = int(moment.timestamp()) if moment else 0
    return seconds << _ID_BITS | (int(sys_id, 16) if re.fullmatch(r"[0-9a-f]{32}", sys_id) else 0)


def _as_key(number: int) -> str:
    seconds, sys_id = divmod(number, 1 << _ID_BITS)
    return f"{raw_value(datetime.fromtimestamp(seconds, UTC))} {sys_id:032x}"
