"""The lists of tickets that an analyst works from. ServiceNow filters, sorts and pages them."""

import re
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from enum import StrEnum

from services.servicenow.errors import Forbidden, NoSuchTable
from services.servicenow.filter_query import to_query
from services.servicenow.filters import (
    ASSIGNED_TO_ME,
    IN_MY_GROUPS,
    NEAR_BREACH,
    OPEN,
    Empty,
    Filter,
    OneOf,
)
from services.servicenow.instance import Page, ServiceNow
from services.servicenow.paging import IDS_PER_QUERY
from services.servicenow.query import (
    Query,
    at_least,
    at_most,
    contains,
    equals,
    one_of,
    search,
)
from services.servicenow.records import Record
from services.servicenow.tables import table_named
from services.store.schema import utc_now

PAGE_ROWS = 50
NEAR_BREACH_TIME = timedelta(hours=4)
NEAR_BREACH_PERCENT = 75
FIELDS = ("number", "short_description", "priority", "state", "assigned_to", "opened_at")


class Queue(StrEnum):
    MINE = "Mine"
    MY_GROUPS = "My groups"
    UNASSIGNED = "Unassigned"
    NEAR_BREACH = "Near breach"
    ALL = "All"


_QUEUE_FILTERS: dict[Queue, list[Filter]] = {
    Queue.MINE: [ASSIGNED_TO_ME],
    Queue.MY_GROUPS: [IN_MY_GROUPS],
    Queue.UNASSIGNED: [Empty(field="assigned_to")],
    Queue.NEAR_BREACH: [NEAR_BREACH],
    Queue.ALL: [],
}


@dataclass(frozen=True)
class View:
    table: str = "incident"
    queue: Queue = Queue.ALL
    text: str = ""
    priorities: tuple[str, ...] = ()
    states: tuple[str, ...] = ()
    groups: tuple[str, ...] = ()
    sort: str = ""
    """One of `FIELDS`. Otherwise the newest come first, or those nearest to a breach."""
    descending: bool = False
    page: int = 0
    filters: tuple[Filter, ...] = ()
    open_first: bool = False
    rows: int = PAGE_ROWS
    fields: tuple[str, ...] | None = FIELDS
    """None reads all of the table's standard fields."""


@dataclass(frozen=True)
class Listing:
    page: Page
    as_of: datetime
    breaches: dict[str, datetime] = field(default_factory=dict)
    """By sys_id, in the queue of tickets near a breach."""

    @property
    def count_text(self) -> str:
        """Such as "50 of 312". Rows that the person cannot read are not counted."""
        first, shown = self.page.offset, len(self.page.records)
        span = f"{first + 1:,}–{first + shown:,}" if first and shown else f"{shown}"
        return f"{span} of {self.page.total_text}"


def list_tickets(servicenow: ServiceNow, view: View) -> Listing:
    now, offset = utc_now(), view.page * view.rows
    text = view.text.strip()
    prefix = table_named(view.table).number_prefix
    if re.fullmatch(rf"{prefix}\d+", text, re.IGNORECASE):
        # Whoever types a number wants that ticket, in whichever queue it is.
        query = contains("number", text.upper())
    else:
        filters = filters_of(view)
        others = [each for each in filters if each != NEAR_BREACH]
        query = to_query(servicenow, view.table, others, now)
        query &= (contains("number", text) | search(text)) if text.isdecimal() else search(text)
        if NEAR_BREACH in filters:
            return _near_breach(servicenow, view, query, now)
    if view.open_first:
        query = query.order_by("active", descending=True)
    if view.sort in FIELDS:
        query = query.order_by(view.sort, descending=view.descending)
    if view.sort != "opened_at":
        query = query.order_by("opened_at", descending=True)
    return Listing(servicenow.page(view.table, query, view.fields, view.rows, offset), now)


def filters_of(view: View) -> list[Filter]:
    """A queue holds open tickets, unless states are chosen."""
    is_open = [OPEN] * (view.queue != Queue.ALL and not view.states)
    chosen = {"priority": view.priorities, "state": view.states, "assignment_group": view.groups}
    values = [OneOf(field=name, values=list(values)) for name, values in chosen.items() if values]
    return [*is_open, *_QUEUE_FILTERS[view.queue], *values, *view.filters]


def _near_breach(servicenow: ServiceNow, view: View, query: Query, now: datetime) -> Listing:
    """SLAs are rows of their own table, so this one short queue is put together here."""
    breaches = _breach_times(servicenow, now)
    ids = sorted(breaches)
    step = IDS_PER_QUERY // 2  # Leaves room in the address for the other conditions.
    records = [
        record
        for start in range(0, len(ids), step)
        for record in servicenow.records(
            view.table, query & one_of("sys_id", ids[start : start + step]), view.fields
        )
    ]
    records.sort(key=lambda record: breaches[record.sys_id])
    if view.sort in FIELDS:
        records.sort(key=lambda record: _sort_key(record, view.sort), reverse=view.descending)
    offset = view.page * view.rows
    page = Page(records[offset : offset + view.rows], offset, len(records), total_is_exact=True)
    return Listing(page, now, breaches)


def _breach_times(servicenow: ServiceNow, now: datetime) -> dict[str, datetime]:
    running = equals("stage", "in_progress") & equals("has_breached", False)
    near = at_most("planned_end_time", now + NEAR_BREACH_TIME) | at_least(
        "business_percentage", NEAR_BREACH_PERCENT
    )
    try:
        slas = list(servicenow.records("task_sla", running & near, ["task", "planned_end_time"]))
    except (Forbidden, NoSuchTable) as error:
        raise Forbidden(
            "This account cannot read SLAs.", "Ask a ServiceNow admin for read access to task_sla."
        ) from error
    times = [(due, sla.value("task")) for sla in slas if (due := sla.time("planned_end_time"))]
    # Latest first, so that a ticket with several SLAs ends up with its earliest.
    return {task: due for due, task in sorted(times, reverse=True)}


def _sort_key(record: Record, name: str) -> str:
    return record.value(name) if record.kind(name) == "time" else record.label(name).casefold()
