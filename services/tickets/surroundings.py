"""What surrounds a ticket: its caller's other tickets and devices, its problem, and changes.

Each function takes a record with its table's standard fields, and reads with the person's own
rights. A table that is closed to them raises `Forbidden`, so that it never passes for empty.
"""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from services.search.keywords import KeywordIndex
from services.servicenow import query as q
from services.servicenow.errors import Forbidden, NoSuchTable, NotFound, needing_access
from services.servicenow.instance import ServiceNow
from services.servicenow.names import readable_fields
from services.servicenow.records import Record
from services.servicenow.states import resolved_field
from services.servicenow.tables import caller_field, field_label, table_named
from services.tickets.triage.similarity import MIN_SIMILARITY

MAX_COMPARED = 500
"""Of each table. An account that monitoring writes under is the caller of thousands."""
CHANGES_BEFORE = timedelta(days=30)
ITEM_FIELDS = ("cmdb_ci", "business_service")

_CALLER_TABLES = ("incident", "sc_req_item")
_DEVICE_FIELDS = (
    *("name", "short_description", "model_id", "serial_number", "asset_tag"),
    *("install_status", "warranty_expiration"),
)
_LONG_AGO = datetime.min.replace(tzinfo=UTC)


@dataclass(frozen=True)
class Reference:
    sys_id: str
    name: str


@dataclass(frozen=True)
class CallerTickets:
    alike: list[Record]
    """The most like the ticket first."""
    others: list[Record]
    """The newest first."""
    is_complete: bool
    """If not, there are older ones, which were not read."""
    closed_tables: list[str]


@dataclass(frozen=True)
class Device:
    name: str
    url: str
    model: str
    serial_number: str
    asset_tag: str
    status: str
    warranty_ends: str
    """An ISO date."""


@dataclass(frozen=True)
class NearbyChanges:
    changes: list[Record]
    """The nearest to the ticket's opening first."""
    since: datetime
    until: datetime


def referred_to(ticket: Record, field: str) -> Reference | None:
    """None if the field is empty. Raises `Forbidden` if it is hidden."""
    if field in table_named(ticket.table).fields and not ticket.has(field):
        raise Forbidden(
            f"This account cannot read the field {field_label(ticket.table, field)}.",
            f"Ask a ServiceNow admin for read access to {ticket.table}.{field}.",
        )
    return Reference(sys_id, ticket.label(field)) if (sys_id := ticket.value(field)) else None


def caller_of(ticket: Record) -> Reference | None:
    return referred_to(ticket, caller_field(ticket.table))


def items_of(ticket: Record) -> list[Reference]:
    """Its configuration item and its service, as far as they can be read."""
    fields = [name for name in ITEM_FIELDS if ticket.has(name)] or ITEM_FIELDS
    return list(dict.fromkeys(filter(None, (referred_to(ticket, name) for name in fields))))


def caller_tickets(
    servicenow: ServiceNow, ticket: Record, caller: Reference, limit: int | None = None
) -> CallerTickets:
    """The caller's other incidents and requested items, in any state: up to `limit` of each."""
    limit = limit or MAX_COMPARED
    found: list[Record] = []
    is_complete, closed_tables = True, []
    for table in _CALLER_TABLES:
        theirs = q.equals(caller_field(table), caller.sys_id) & q.not_equals(
            "sys_id", ticket.sys_id
        )
        newest = theirs.order_by("opened_at", descending=True)
        try:
            records = servicenow.first(table, newest, limit=limit + 1)
        except (Forbidden, NoSuchTable):
            closed_tables.append(table)
            continue
        found += [each for each in records[:limit] if not _is_item_of(each, ticket)]
        is_complete &= len(records) <= limit
    found.sort(key=lambda each: each.time("opened_at") or _LONG_AGO, reverse=True)
    scores = KeywordIndex.of(map(_subject, found)).cosines(_subject(ticket))
    ranked = sorted(zip(found, scores, strict=True), key=lambda pair: -pair[1])
    alike = [record for record, score in ranked if score >= MIN_SIMILARITY]
    others = [record for record, score in zip(found, scores, strict=True) if score < MIN_SIMILARITY]
    return CallerTickets(alike, others, is_complete, closed_tables)


def devices_of(servicenow: ServiceNow, person: Reference) -> list[Device]:
    """The configuration items that are assigned to the person, by name."""
    with needing_access("devices", "cmdb_ci"):
        theirs = q.equals("assigned_to", person.sys_id)
        rows = list(servicenow.records("cmdb_ci", theirs, _DEVICE_FIELDS))
    return [
        Device(
            name=row.value("name"),
            url=servicenow.link("cmdb_ci", row.sys_id),
            model=row.labels.get("model_id") or row.value("short_description"),
            serial_number=row.value("serial_number"),
            asset_tag=row.value("asset_tag"),
            status=row.label("install_status"),
            warranty_ends=row.value("warranty_expiration"),
        )
        for row in sorted(rows, key=lambda row: row.value("name"))
    ]


def linked_problem(servicenow: ServiceNow, ticket: Record) -> Record | None:
    if not (problem := referred_to(ticket, "problem_id")):
        return None
    try:
        with needing_access("problems", "problem"):
            return servicenow.get("problem", problem.sys_id)
    except NotFound as error:
        raise Forbidden(
            f"{ticket.number} is linked to a problem that is deleted, or hidden from this account."
        ) from error


def nearby_changes(
    servicenow: ServiceNow, ticket: Record, items: list[Reference], now: datetime
) -> NearbyChanges:
    """Those on the items, from a while before the ticket was opened until it was resolved."""
    opened = ticket.time("opened_at") or now
    since, until = opened - CHANGES_BEFORE, ticket.time(resolved_field(ticket.table)) or now
    planned = q.at_most("start_date", until) & (
        q.at_least("start_date", since) | q.at_least("end_date", since)
    )
    raised = (
        q.is_empty("start_date") & q.at_least("opened_at", since) & q.at_most("opened_at", until)
    )
    ids = [each.sys_id for each in items]
    with needing_access("changes", "change_request"):
        fields = readable_fields(servicenow, "change_request", list(ITEM_FIELDS)) or ITEM_FIELDS
        query = q.any_of(q.one_of(name, ids) for name in fields) & (planned | raised)
        found = list(servicenow.records("change_request", query))
    others = [each for each in found if each.sys_id != ticket.sys_id]
    others.sort(key=lambda change: abs((start_of_change(change) or _LONG_AGO) - opened))
    return NearbyChanges(others, since, until)


def start_of_change(change: Record) -> datetime | None:
    """One with no planned start goes by when it was raised."""
    return change.time("start_date") or change.time("opened_at")


def _is_item_of(record: Record, ticket: Record) -> bool:
    """A catalog task's requested item, like the items of a request, is the same piece of work."""
    return record.sys_id == ticket.value("request_item") or record.value("request") == ticket.sys_id


def _subject(ticket: Record) -> str:
    """The title counts twice, since one person's descriptions share a greeting and a signature."""
    items = map(ticket.label, ITEM_FIELDS)
    return " ".join([ticket.title, ticket.title, *items, ticket.value("description")])
