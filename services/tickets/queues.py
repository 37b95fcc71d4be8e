"""The lists of tickets that an analyst works from. ServiceNow filters, sorts and pages them."""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from enum import StrEnum

from services.servicenow.errors import Forbidden
from services.servicenow.filter_query import to_query
from services.servicenow.filters import (
    ASSIGNED_TO_ME,
    IN_MY_GROUPS,
    KEYWORDS,
    NEAR_BREACH,
    OPEN,
    UNANSWERED,
    Contains,
    Empty,
    Filter,
    OneOf,
)
from services.servicenow.instance import COUNT_UP_TO, Page, ServiceNow
from services.servicenow.names import mention_query, named_queries
from services.servicenow.paging import ID_PAGE_SIZE, IDS_PER_QUERY
from services.servicenow.query import EVERYTHING, Query, any_of, contains, one_of, search
from services.servicenow.records import Record
from services.servicenow.tables import caller_field, table_named
from services.store.schema import utc_now
from services.text.record_numbers import spellings
from services.tickets.replies import REPLY_FIELDS, awaiting_caller, caller_reply
from services.tickets.slas import Sla, near_breach_times, next_due, read_slas

PAGE_ROWS = 50
FIELDS = ("number", "short_description", "priority", "state", "assigned_to", "opened_at")

_RANK_FIELDS = ("priority", "state", "active")
_NEVER = datetime.max.replace(tzinfo=UTC)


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
    most_urgent_first: bool = False
    """In place of `sort`: the open ones, by priority, then the nearest breach, then the oldest."""
    rows: int = PAGE_ROWS
    count_up_to: int = COUNT_UP_TO
    """Each row that is counted has to be read."""
    fields: tuple[str, ...] | None = FIELDS
    """None reads all of the table's standard fields."""

    @property
    def offset(self) -> int:
        return self.page * self.rows


@dataclass(frozen=True)
class Listing:
    page: Page
    as_of: datetime
    breaches: dict[str, datetime] = field(default_factory=dict)
    """By sys_id, in the queue of tickets near a breach."""
    is_order_partial: bool = False
    """There were too many to rank, so one that was not counted may be more urgent."""

    @property
    def count_text(self) -> str:
        """Such as "50 of 312". Rows that the person cannot read are not counted."""
        first, shown = self.page.offset, len(self.page.records)
        span = f"{first + 1:,}–{first + shown:,}" if first and shown else f"{shown}"
        return f"{span} of {self.page.total_text}"


def list_tickets(servicenow: ServiceNow, view: View) -> Listing:
    now, text = utc_now(), view.text.strip()
    filters: list[Filter] = []
    if re.fullmatch(rf"{table_named(view.table).number_prefix}[ -]?\d+", text, re.IGNORECASE):
        # Whoever types a number wants that ticket, in whichever queue it is.
        query = contains("number", text.upper()) | one_of("number", spellings(text) or [text])
        without: set[str] = set()
    else:
        filters = filters_of(view)
        query, without = _selection(servicenow, view.table, filters, now)
        query &= _typed(servicenow, view.table, text)
    if NEAR_BREACH in filters:
        return _near_breach(servicenow, view, query, without, now)
    if view.most_urgent_first:
        return _most_urgent(servicenow, view, query, without, now)
    if view.open_first:
        query = query.order_by("active", descending=True)
    if view.sort in FIELDS:
        query = query.order_by(view.sort, descending=view.descending)
    if view.sort != "opened_at":
        query = query.order_by("opened_at", descending=True)
    page = servicenow.page(
        view.table, query, view.fields, view.rows, view.offset, view.count_up_to, without
    )
    return Listing(page, now)


def filters_of(view: View) -> list[Filter]:
    """A queue holds open tickets, unless states are chosen."""
    is_open = [OPEN] * (view.queue != Queue.ALL and not view.states)
    chosen = {"priority": view.priorities, "state": view.states, "assignment_group": view.groups}
    values = [OneOf(field=name, values=list(values)) for name, values in chosen.items() if values]
    return [*is_open, *_QUEUE_FILTERS[view.queue], *values, *view.filters]


def _typed(servicenow: ServiceNow, table: str, text: str) -> Query:
    """What the search box finds: words, the digits of a number, and a caller, item or place."""
    if not text:
        return EVERYTHING
    if text.isdecimal():
        return contains("number", text) | search(text)
    callers = named_queries(servicenow, table, [caller_field(table)], text)
    return any_of([mention_query(servicenow, table, text), *callers])


def _selection(
    servicenow: ServiceNow, table: str, filters: list[Filter], now: datetime
) -> tuple[Query, set[str]]:
    """A query, and the sys_ids of those of its rows that it has no way to leave out."""
    texts = [each for each in filters if isinstance(each, Contains) and each.field == KEYWORDS]
    plain = [each for each in filters if each not in (*texts, NEAR_BREACH, UNANSWERED)]
    query, without = to_query(servicenow, table, plain, now), set()
    if UNANSWERED in filters:
        query &= awaiting_caller(table)
        waiting = servicenow.records(table, query, REPLY_FIELDS)
        without |= {each.sys_id for each in waiting if caller_reply(each, servicenow.zone)}
    # The text index cannot be asked what lacks a word, so those that have it are listed.
    for text in (text for each in texts if each.negate for text in each.texts):
        having = query & mention_query(servicenow, table, text)
        without |= {it.sys_id for it in servicenow.records(table, having, [], size=ID_PAGE_SIZE)}
    wanted = [each for each in texts if not each.negate]
    return query & to_query(servicenow, table, wanted, now), without


def _near_breach(
    servicenow: ServiceNow, view: View, query: Query, without: set[str], now: datetime
) -> Listing:
    """SLAs are rows of their own table, so this one short queue is put together here."""
    breaches = near_breach_times(servicenow, now)
    ids = sorted(breaches.keys() - without)
    # Each branch repeats the list, and the address needs room for the other conditions.
    step = max(IDS_PER_QUERY // 2 // len(query.branches), 1)
    records = [
        record
        for start in range(0, len(ids), step)
        for record in servicenow.records(
            view.table, query & one_of("sys_id", ids[start : start + step]), view.fields
        )
    ]
    records.sort(key=lambda record: breaches[record.sys_id])
    if view.most_urgent_first:
        records.sort(key=_rank)
    elif view.sort in FIELDS:
        records.sort(key=lambda record: _sort_key(record, view.sort), reverse=view.descending)
    shown = records[view.offset : view.offset + view.rows]
    return Listing(Page(shown, view.offset, len(records), total_is_exact=True), now, breaches)


def _most_urgent(
    servicenow: ServiceNow, view: View, query: Query, without: set[str], now: datetime
) -> Listing:
    """The instance cannot sort by another table, so the page's priorities are sorted here."""
    end = view.offset + view.rows
    wanted = max(view.count_up_to, end)
    query = query.order_by("active", descending=True).order_by("priority").order_by("opened_at")
    found = servicenow.first(view.table, query, _RANK_FIELDS, wanted + 1 + len(without))
    found = [each for each in found if each.sys_id not in without]
    ranked = sorted(found[:wanted], key=_rank)
    on_page = {_rank(each) for each in ranked[view.offset : end]}
    tied = [each.sys_id for each in ranked if _rank(each) in on_page and each.is_open]
    slas: dict[str, list[Sla]] = {}
    with suppress(Forbidden):  # The priorities still order them.
        slas = read_slas(servicenow, tied)
    ranked.sort(key=lambda each: (_rank(each), next_due(slas.get(each.sys_id, [])) or _NEVER))
    ids = [each.sys_id for each in ranked[view.offset : end]]
    records = servicenow.get_many(view.table, ids, view.fields)
    page = Page(records, view.offset, len(ranked), total_is_exact=len(found) <= wanted)
    return Listing(
        page, now, is_order_partial=not page.total_is_exact and found[wanted].flag("active")
    )


def _rank(record: Record) -> tuple[bool, bool, str]:
    priority = record.value("priority")
    return not record.is_open, not priority, priority


def _sort_key(record: Record, name: str) -> str:
    return record.value(name) if record.kind(name) == "time" else record.label(name).casefold()
