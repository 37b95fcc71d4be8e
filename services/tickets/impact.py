"""How far an incident reached, and what lay behind it: its children, changes and problem."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from services.desk import Desk
from services.servicenow import query as q
from services.servicenow.instance import ServiceNow
from services.servicenow.names import readable_fields
from services.servicenow.paging import id_chunks
from services.servicenow.records import Record
from services.servicenow.states import resolved_field, states_of
from services.tickets.surges.service import Surges
from services.tickets.surroundings import items_of, nearby_changes, start_of_change

JUST_BEFORE = timedelta(days=3)
LINKS = {"caused_by": "recorded as the cause", "rfc": "linked"}


@dataclass(frozen=True)
class RelatedChange:
    change: Record
    relation: str


def children_of(servicenow: ServiceNow, ticket: Record) -> list[Record]:
    """Oldest first."""
    if ticket.table != "incident":
        return []
    found = servicenow.records("incident", q.equals("parent_incident", ticket.sys_id))
    return sorted(found, key=lambda child: child.value("opened_at"))


def other_reports(desk: Desk, ticket: Record) -> list[Record]:
    """Its children, and the tickets of its surge, which may not be linked yet."""
    found = {child.number: child for child in children_of(desk.servicenow, ticket)}
    surge = desk.service(Surges).of(ticket.number) if ticket.table == "incident" else None
    unread = set(surge.numbers if surge else ()) - {ticket.number, *found}
    for chunk in id_chunks(sorted(unread)):
        more = desk.servicenow.records("incident", q.one_of("number", chunk))
        found |= {each.number: each for each in more}
    return list(found.values())


def began(ticket: Record, children: list[Record]) -> datetime | None:
    """A parent is often raised after the first reports."""
    return min(filter(None, (each.time("opened_at") for each in (ticket, *children))), default=None)


def ended(ticket: Record) -> datetime | None:
    """None while it is open. The last update stands in for a time that is hidden or not set."""
    if ticket.is_open:
        return None
    fields = (resolved_field(ticket.table), "resolved_at", "closed_at", "sys_updated_on")
    return next(filter(None, map(ticket.time, fields)), None)


def related_changes(servicenow: ServiceNow, ticket: Record, now: datetime) -> list[RelatedChange]:
    """Those that the ticket links to, or else those on its item just before it."""
    fields = readable_fields(servicenow, "incident", [*LINKS]) if ticket.table == "incident" else []
    links = servicenow.get(ticket.table, ticket.sys_id, fields) if fields else ticket
    relations = {links.value(name): LINKS[name] for name in reversed(fields) if links.value(name)}
    if linked := servicenow.get_many("change_request", relations):
        return [RelatedChange(each, relations[each.sys_id]) for each in linked]
    opened, items = ticket.time("opened_at") or now, items_of(ticket)
    return [
        RelatedChange(each, "on the same item shortly before, and not linked")
        for each in (nearby_changes(servicenow, ticket, items, now).changes if items else [])
        if (start := start_of_change(each))
        and timedelta(0) <= opened - start <= JUST_BEFORE
        and each.value("state") not in states_of(each.table).cancelled
    ]
