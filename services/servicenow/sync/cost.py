"""What a first sync will cost, from the instance's counts and one timed page."""

import math
import time
from dataclasses import dataclass

import pyarrow as pa

from services.checks import Check
from services.servicenow.errors import Forbidden, NoSuchTable, ServiceNowError
from services.servicenow.instance import ServiceNow
from services.servicenow.paging import IDS_PER_QUERY, Pager
from services.servicenow.query import EVERYTHING, equals
from services.servicenow.sync.columns import Columns
from services.servicenow.sync.segments import EARLIEST, ROWS_PER_SEGMENT, UPDATED, between
from services.servicenow.sync.slas import SLA_COLUMNS, SlaMirror
from services.servicenow.sync.stages import FIRST_STAGE_ROWS, MAX_STAGE_ROWS, history_floor
from services.servicenow.sync.stored import write_rows
from services.servicenow.transport import MAX_IN_FLIGHT

NAME = "First sync"
REQUESTS_PER_STAGE = 35
"""To plan it, and for the refresh after it."""
MANY_ROWS = 200_000


@dataclass(frozen=True)
class Cost:
    incidents: int
    """With the hidden ones, so it is shown only roughly."""
    slas: int
    requests: int
    seconds: float
    disk_bytes: float


def check_first_sync(servicenow: ServiceNow) -> Check:
    try:
        cost = estimate_first_sync(servicenow)
    except ServiceNowError as error:
        detail = f"Its cost could not be estimated. {error.cause}"
        return Check(NAME, "warning", detail, error.next_step, type(error).__name__)
    months = servicenow.settings.history_months
    detail = (
        f"{'All' if months is None else 'With the limit on the'} history: up to about "
        f"{_rough(cost.incidents)} incidents and {_rough(cost.slas)} SLA rows, in about "
        f"{_rough(cost.requests)} requests. Roughly {_duration(cost.seconds)}, and "
        f"{_rough(cost.disk_bytes / 1e6)} MB of disk. Each copy is read anew weekly, if it is used."
    )
    if months is None and cost.incidents > MANY_ROWS:
        advice = "To copy less, set SERVICENOW_HISTORY_MONTHS, for instance to 13."
        return Check(NAME, "warning", detail, advice, detail)
    return Check(NAME, "ok", detail, shareable=detail)


def estimate_first_sync(servicenow: ServiceNow) -> Cost:
    transport, columns = servicenow.transport, Columns("incident", servicenow.fields("incident"))
    probe = Pager(transport, "incident", [], size=1, labels=False)
    started = time.perf_counter()
    incidents = probe.sample(EVERYTHING).counted
    probe_seconds = time.perf_counter() - started
    if floor := history_floor(servicenow):
        older = between(EARLIEST, floor)
        incidents -= probe.sample(older).counted
        incidents += probe.sample(older & equals("active", True)).counted

    started = time.perf_counter()
    pager = Pager(transport, "incident", columns.fields, size=ROWS_PER_SEGMENT)
    page = pager.sample(EVERYTHING.order_by(UPDATED, descending=True))
    rows = columns.table_of(page.records)
    chunks = math.ceil(len(rows) / IDS_PER_QUERY)
    try:
        slas = SlaMirror(transport).of_tickets(rows["sys_id"].to_pylist())
    except (Forbidden, NoSuchTable):
        slas, chunks = SLA_COLUMNS.table_of([]), 0
    page_seconds = time.perf_counter() - started

    pages = incidents / max(1, min(page.size, page.counted))
    doublings = math.log2(max(1, min(incidents, MAX_STAGE_ROWS) / FIRST_STAGE_ROWS))
    others = REQUESTS_PER_STAGE * (1 + doublings + incidents // MAX_STAGE_ROWS)
    return Cost(
        incidents,
        round(pages * len(slas)),
        round(pages * (1 + chunks) + others),
        (pages * page_seconds + others * probe_seconds) / MAX_IN_FLIGHT,
        pages * (_on_disk(rows) + _on_disk(slas)),
    )


def _on_disk(rows: pa.Table) -> int:
    file = pa.MockOutputStream()
    write_rows(rows, file)
    return int(file.size())


def _rough(amount: float) -> str:
    """To two digits."""
    return f"{float(f'{math.ceil(amount):.2g}'):,.0f}"


def _duration(seconds: float) -> str:
    for unit, length in (("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * length:
            return f"{_rough(seconds / length)} {unit}"
    return f"{_rough(max(seconds, 2))} seconds"
