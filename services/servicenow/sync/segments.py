"""Cuts a table into sys_id ranges of about equal size, to be read or counted separately."""

import re
from bisect import bisect_right
from itertools import pairwise

import pyarrow as pa
import pyarrow.compute as pc
from pydantic import BaseModel

from services.servicenow.paging import Pager
from services.servicenow.query import EVERYTHING, Query, at_least, less_than
from services.servicenow.transport import in_parallel

ROWS_PER_SEGMENT = 400
MAX_PROBES = 16


class Segments(BaseModel):
    """The first and last are open-ended, so together they hold every possible sys_id."""

    bounds: list[str] = []

    def __len__(self) -> int:
        return len(self.bounds) + 1

    def index_of(self, sys_id: str) -> int:
        return bisect_right(self.bounds, sys_id.lower())

    def rows_in(self, index: int, rows: pa.Table) -> pa.Table:
        if index > 0:
            rows = rows.filter(
                pc.greater_equal(pc.ascii_lower(rows["sys_id"]), self.bounds[index - 1])
            )
        if index < len(self.bounds):
            rows = rows.filter(pc.less(pc.ascii_lower(rows["sys_id"]), self.bounds[index]))
        return rows

    def merged(self, parts: int) -> "Segments":
        spans = split(range(len(self)), parts)
        return Segments(bounds=[self.bounds[span.start - 1] for span in spans[1:]])

    def query(self, span: range) -> Query:
        query = EVERYTHING
        if span.start > 0:
            query &= at_least("sys_id", self.bounds[span.start - 1])
        if span.stop < len(self):
            query &= less_than("sys_id", self.bounds[span.stop - 1])
        return query


def split(span: range, parts: int) -> list[range]:
    edges = sorted({span.start + len(span) * part // parts for part in range(parts + 1)})
    return [range(start, stop) for start, stop in pairwise(edges)]


def plan_segments(probe: Pager, total: int) -> Segments:
    """Looks at a few evenly spaced rows and interpolates, since sys_ids come in clusters."""
    wanted = total // ROWS_PER_SEGMENT
    if wanted < 2:
        return Segments()
    gaps = min(wanted, MAX_PROBES)
    offsets = [(total - 1) * gap // gaps for gap in range(gaps + 1)]
    batches = in_parallel(
        lambda offset: probe.sample(EVERYTHING.order_by("sys_id"), offset), offsets
    )
    ids = [batch.records[0].sys_id for batch in batches if batch.records]
    anchors = sorted(int(each, 16) for each in ids if re.fullmatch(r"[0-9a-f]{32}", each))
    steps = -(-wanted // max(1, len(anchors) - 1))
    bounds = {
        low + (high - low) * step // steps
        for low, high in pairwise(anchors)
        for step in range(steps)
    }
    return Segments(bounds=[f"{bound:032x}" for bound in sorted(bounds)[1:]])
