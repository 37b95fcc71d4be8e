"""Open tickets that a new one may repeat."""

from services.agent.changes.evidence import target_of
from services.agent.changes.fields import TICKETS, TITLE
from services.agent.changes.model import Change, Target
from services.desk import Desk
from services.servicenow.errors import ServiceNowError
from services.servicenow.query import equals, search

MAX_DUPLICATES = 3


def likely_duplicates(desk: Desk, change: Change) -> tuple[Target, ...]:
    title = change.new_value(TITLE)
    if change.action != "create" or change.table not in TICKETS or not title:
        return ()
    newest = (equals("active", True) & search(title)).order_by("sys_created_on", descending=True)
    try:
        found = desk.servicenow.first(change.table, newest, ["number", TITLE], MAX_DUPLICATES)
    except ServiceNowError:
        return ()  # A warning that cannot be had must not cost the user their card.
    return tuple(target_of(desk.servicenow, record) for record in found)
