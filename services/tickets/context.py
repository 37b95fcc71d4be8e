"""One ticket as the workspace shows it."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal

from services.servicenow.errors import NotFound
from services.servicenow.instance import ServiceNow
from services.servicenow.journal import JOURNAL_FIELDS, JournalEntry, parse_journal
from services.servicenow.records import Record
from services.servicenow.tables import TICKET_TABLES, table_of_number
from services.store.schema import utc_now

SlaStanding = Literal["running", "paused", "met", "breached"]

_MAX_NUMBER_LENGTH = 40
_STANDINGS: dict[str, SlaStanding] = {"paused": "paused", "completed": "met"}


@dataclass(frozen=True)
class Sla:
    name: str
    standing: SlaStanding
    due: datetime | None


@dataclass(frozen=True)
class PinnedTicket:
    record: Record
    url: str
    journal: list[JournalEntry]
    slas: list[Sla]


def read_pinned(
    servicenow: ServiceNow, number: str, table: str = "", sys_id: str = ""
) -> PinnedTicket:
    """By sys_id where it is known, because ServiceNow does not keep numbers unique."""
    number = number[:_MAX_NUMBER_LENGTH]
    table = table or table_of_number(number) or "incident"
    if table not in (each.name for each in TICKET_TABLES):
        raise NotFound(f"{number} is not a ticket.", "Pick one from the list.")
    record = servicenow.get(table, sys_id or number, [*servicenow.fields(table), *JOURNAL_FIELDS])
    slas = [
        _sla(row) for row in servicenow.slas(record.sys_id) if row.value("stage") != "cancelled"
    ]
    return PinnedTicket(
        record,
        servicenow.link(table, record.sys_id),
        parse_journal(record, servicenow.zone),
        sorted(slas, key=lambda sla: sla.name),
    )


def time_left(due: datetime, now: datetime) -> str:
    """Such as "2 h 5 min" or "overdue"."""
    if due <= now:
        return "overdue"
    hours, minutes = divmod((due - now) // timedelta(minutes=1), 60)
    days, hours = divmod(hours, 24)
    return (
        f"{days} d {hours} h" if days else f"{hours} h {minutes} min" if hours else f"{minutes} min"
    )


def _sla(row: Record) -> Sla:
    due, stage = row.time("planned_end_time"), row.value("stage")
    # The instance sets has_breached by a job, which can lag behind the clock.
    overdue = stage == "in_progress" and due is not None and due <= utc_now()
    standing = _STANDINGS.get(stage, "running")
    return Sla(
        row.label("sla"), "breached" if overdue or row.flag("has_breached") else standing, due
    )
