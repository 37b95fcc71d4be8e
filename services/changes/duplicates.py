"""Open tickets that a new one may repeat."""

from contextlib import suppress

from services.changes.fields import TICKETS, TITLE
from services.changes.model import Change, Target
from services.changes.read_back import target_of
from services.desk import Desk
from services.errors import DeskhandError
from services.servicenow.query import search
from services.servicenow.states import open_query
from services.tickets.triage.service import Triage

MAX_DUPLICATES = 3
CANDIDATES = 10


def title_and_description(change: Change) -> str:
    return f"{change.new_value(TITLE)}\n{change.new_value('description')}".strip()


def likely_duplicates(desk: Desk, change: Change) -> tuple[Target, ...]:
    """The instance's search knows the newest tickets; triage knows other words for a trouble."""
    if change.action != "create" or change.table not in TICKETS or not change.new_value(TITLE):
        return ()
    found: list[Target] = []
    # A warning that cannot be had must not cost the user their card.
    with suppress(DeskhandError):
        found += _with_the_same_words(desk, change)
        found += _alike(desk, change)
    return tuple({ticket.sys_id: ticket for ticket in found}.values())[:MAX_DUPLICATES]


def _with_the_same_words(desk: Desk, change: Change) -> list[Target]:
    query = open_query(change.table) & search(change.new_value(TITLE))
    newest = query.order_by("sys_created_on", descending=True)
    records = desk.servicenow.first(change.table, newest, ["number", TITLE], MAX_DUPLICATES)
    return [target_of(desk.servicenow, record) for record in records]


def _alike(desk: Desk, change: Change) -> list[Target]:
    triage = desk.service(Triage)
    if change.table != "incident" or not triage.ready:
        return []
    return [
        Target(sys_id=each.sys_id, number=each.number, title=each.title, url=each.url)
        for each in triage.similar(title_and_description(change), CANDIDATES)
        if each.is_open and each.likely_duplicate
    ]
