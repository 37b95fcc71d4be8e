"""All that surrounds the pinned ticket, with what cannot be read of it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from services.desk import Desk
from services.errors import DeskhandError
from services.servicenow.attachments import Attachment
from services.servicenow.errors import Forbidden
from services.servicenow.orders import Order, read_order
from services.servicenow.records import Record
from services.servicenow.tables import table_named
from services.store.schema import utc_now
from services.tickets import surroundings
from services.tickets.files import attachments_of
from services.tickets.surges.service import Surge, Surges
from services.tickets.surroundings import CallerTickets, Device

MAX_CALLER_TICKETS = 50
"""Of each table. Fewer than the agent compares, as these are read for every ticket opened."""


@dataclass
class Around:
    surge: Surge | None = None
    order: Order | None = None
    problem: Record | None = None
    changes: list[Record] = field(default_factory=list)
    caller_tickets: CallerTickets | None = None
    devices: list[Device] = field(default_factory=list)
    attachments: list[Attachment] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """What the account may not read."""

    @contextmanager
    def if_allowed(self) -> Iterator[None]:
        try:
            yield
        except Forbidden as error:
            self.notes.append(error.cause)


def read_around(desk: Desk, ticket: Record) -> Around:
    servicenow, around = desk.servicenow, Around()
    if order := read_order(servicenow, ticket):
        around.order = order
        around.notes += order.notes
    caller = None
    with around.if_allowed():
        caller = surroundings.caller_of(ticket)
    if caller:
        theirs = surroundings.caller_tickets(servicenow, ticket, caller, MAX_CALLER_TICKETS)
        around.caller_tickets = theirs
        closed = (table_named(each).label.lower() for each in theirs.closed_tables)
        around.notes += [f"This account cannot read {each}s." for each in closed]
        with around.if_allowed():
            around.devices = surroundings.devices_of(servicenow, caller)
    with around.if_allowed():
        around.problem = surroundings.linked_problem(servicenow, ticket)
    with around.if_allowed():
        if items := surroundings.items_of(ticket):
            nearby = surroundings.nearby_changes(servicenow, ticket, items, utc_now())
            around.changes = nearby.changes
    with around.if_allowed():
        around.attachments = attachments_of(servicenow, ticket.sys_id)
    if ticket.table == "incident":
        try:
            around.surge = desk.service(Surges).of(ticket.number)
        except DeskhandError as error:  # It also needs the embedding model.
            around.notes.append(f"Surges were not looked for. {error}")
    return around
