"""What `task_sla` says of each ticket, beyond the one outcome that the snapshot keeps.

A reader takes the sys_ids of the tickets, or None for all.
"""

from collections.abc import Callable, Sequence

import pandas as pd

from services.analysis.errors import PlanError
from services.analysis.kind_terms import NEXT_BREACH, SLA_OUTCOMES
from services.control import check_stop, emit
from services.events import Progress
from services.servicenow.errors import needing_access
from services.servicenow.instance import ServiceNow
from services.servicenow.paging import PAGE_SIZE, id_chunks
from services.servicenow.query import Query, equals, not_equals, one_of
from services.servicenow.transport import in_parallel

TARGET = "sla.target"
RUNNING = ("in_progress", "paused")

Tickets = Sequence[str] | None


def read_outcomes(servicenow: ServiceNow, tickets: Tickets) -> pd.DataFrame:
    """By the ticket's sys_id: whether it met its SLAs of each target."""
    counted = not_equals("stage", "cancelled")
    slas = _read(servicenow, counted, tickets, ["stage", "has_breached", TARGET])
    if len(slas) and not slas[TARGET].isin(list(SLA_OUTCOMES.values())).any():
        raise PlanError(
            "No SLA that this account can read says whether it is for response or resolution.",
            "An admin can set Target on the SLA definitions, and give access to contract_sla.",
        )
    has_breached = slas["has_breached"].eq("true") | slas["stage"].eq("breached")
    # A ticket's worst SLA counts: breached, then running, then met.
    rank = slas["stage"].isin(RUNNING).astype(int).mask(has_breached, 2)
    columns = {}
    for name, target in SLA_OUTCOMES.items():
        worst = rank[slas[TARGET] == target].groupby(slas["task"]).max()
        columns[name] = worst.map({0: True, 2: False}).astype("boolean")
    return pd.DataFrame(columns)


def read_due_times(servicenow: ServiceNow, _tickets: Tickets) -> pd.DataFrame:
    """By the ticket's sys_id: when its next SLA breaches, of those whose clock is running."""
    running = equals("stage", "in_progress") & equals("has_breached", False)
    slas = _read(servicenow, running, None, ["planned_end_time"])  # These are few.
    due = pd.to_datetime(slas["planned_end_time"], utc=True, format="ISO8601", errors="coerce")
    return due.groupby(slas["task"]).min().to_frame(NEXT_BREACH)


def _read(
    servicenow: ServiceNow, query: Query, tickets: Tickets, fields: Sequence[str]
) -> pd.DataFrame:
    names, rows = ["task", *fields], list[list[str]]()

    def read(part: Query) -> None:
        for record in servicenow.records("task_sla", part, names):
            if len(rows) % PAGE_SIZE == 0:
                check_stop()
                emit(Progress(label=f"Reading SLAs: {len(rows):,} so far"))
            rows.append([record.value(name) for name in names])

    chunks = id_chunks(tickets or ())
    parts = [query] if tickets is None else [query & one_of("task", each) for each in chunks]
    with needing_access("SLAs", "task_sla"):
        list(in_parallel(read, parts))
    return pd.DataFrame(rows, columns=names, dtype=object)


SlaReader = Callable[[ServiceNow, Tickets], pd.DataFrame]
SLA_COLUMNS: dict[str, SlaReader] = {
    **dict.fromkeys(SLA_OUTCOMES, read_outcomes),
    NEXT_BREACH: read_due_times,
}
