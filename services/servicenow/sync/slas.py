"""The copied incidents' rows of `task_sla`. The incident's own `made_sla` is not reliable."""

from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from itertools import pairwise

import pyarrow as pa
import pyarrow.compute as pc

from services.control import emit
from services.events import Progress
from services.servicenow.errors import Forbidden, NoSuchTable
from services.servicenow.paging import ID_PAGE_SIZE, Pager, id_chunks
from services.servicenow.query import EVERYTHING, Query, at_least, less_than, one_of
from services.servicenow.sync.columns import STAMP, Columns, differences
from services.servicenow.sync.mirror import PROBE_ROWS, survey
from services.servicenow.transport import Transport, in_parallel

SLA_FIELDS = ("task", "stage", "has_breached")
SLA_COLUMNS = Columns("task_sla", SLA_FIELDS, labels=False)
SLA_STAMP = (*STAMP, "task")

_OUTCOMES = ("Met", "Running", "Breached")
_QUARTERS = ("", "4", "8", "c", "")


class SlaMirror:
    """SLAs are asked for by ticket, so a ticket never lacks them, and other tasks' stay unread."""

    def __init__(self, transport: Transport) -> None:
        table, fields = SLA_COLUMNS.table, SLA_COLUMNS.fields
        self._rows = Pager(transport, table, fields, labels=False)
        self._probe = Pager(transport, table, STAMP, size=PROBE_ROWS, labels=False)
        self._stamps = Pager(transport, table, SLA_STAMP, size=ID_PAGE_SIZE, labels=False)

    def cutoff(self, now: datetime) -> str:
        """Its own, since a job stamps the running SLAs far more often than their tickets change."""
        try:
            return survey(self._probe, now)[0]
        except (Forbidden, NoSuchTable):
            return ""

    def of_tickets(self, sys_ids: Iterable[str]) -> pa.Table:
        return SLA_COLUMNS.merged(map(self._read, _by_ticket(sys_ids)))

    def reread(self, sys_ids: set[str]) -> pa.Table:
        return SLA_COLUMNS.merged(_in_parts(self._read, _by_ticket(sys_ids), "Updating SLAs"))

    def changed_since(self, cutoff: str, held: pa.Table, tickets: pa.ChunkedArray) -> set[str]:
        """The tickets whose SLAs differ. A repair puts new ones in place of the old."""
        recent = self._read(at_least("sys_updated_on", cutoff))
        held = held.filter(pc.greater_equal(held["sys_updated_on"], cutoff))
        return _changed(held, recent, tickets)

    def changed_ever(self, held: pa.Table, tickets: pa.ChunkedArray, *, of_all: bool) -> set[str]:
        """For the tickets `of_all` time, the whole table takes fewer requests."""
        queries = _by_sys_id() if of_all else _by_ticket(tickets.to_pylist())
        listed = [SLA_COLUMNS.table_of([]), *_in_parts(self._list, queries, "Checking SLAs")]
        return _changed(held, pa.concat_tables(listed), tickets)

    def _list(self, query: Query) -> pa.Table:
        return SLA_COLUMNS.collect(self._stamps.by_sys_id(query))[0]

    def _read(self, query: Query) -> pa.Table:
        return SLA_COLUMNS.collect(self._rows.by_sys_id(query))[0]


def sla_status(slas: pa.Table, tickets: pa.ChunkedArray) -> pa.ChunkedArray:
    """For each ticket, the worst outcome among its SLAs. Cancelled ones do not count."""
    rows = slas.drop_null()
    rows = rows.filter(pc.not_equal(rows["stage"], "cancelled"))
    is_running = pc.is_in(rows["stage"], pa.array(["in_progress", "paused"])).cast(pa.int8())
    rank = pc.if_else(
        pc.equal(rows["has_breached"], "true"), _OUTCOMES.index("Breached"), is_running
    )
    ranked = pa.table({"task": rows["task"].cast(tickets.type), "rank": rank})
    worst = ranked.group_by("task", use_threads=False).aggregate([("rank", "max")])
    ranks = worst["rank_max"].take(pc.index_in(tickets, worst["task"].combine_chunks()))
    return pa.chunked_array([_OUTCOMES], tickets.type).take(ranks)


def _in_parts(
    read: Callable[[Query], pa.Table], queries: list[Query], label: str
) -> Iterator[pa.Table]:
    for done, rows in enumerate(in_parallel(read, queries), start=1):
        emit(Progress(label=label, done=done, total=len(queries)))
        yield rows


def _changed(held: pa.Table, listed: pa.Table, tickets: pa.ChunkedArray) -> set[str]:
    if len(listed) < len(tickets):  # The set to look in is hashed, which takes much memory.
        tickets = tickets.filter(pc.is_in(tickets, listed["task"]))
    return differences(held, listed.filter(pc.is_in(listed["task"], tickets)), "task")


def _by_ticket(sys_ids: Iterable[str]) -> list[Query]:
    return [one_of("task", chunk) for chunk in id_chunks(sorted(sys_ids))]


def _by_sys_id() -> list[Query]:
    return [
        (at_least("sys_id", low) if low else EVERYTHING)
        & (less_than("sys_id", high) if high else EVERYTHING)
        for low, high in pairwise(_QUARTERS)
    ]
