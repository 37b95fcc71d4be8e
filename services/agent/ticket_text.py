"""A record in the words that the agent works with."""

import re
from collections.abc import Sequence
from datetime import datetime, tzinfo

from pydantic import BaseModel, Field

from services.agent.events import TicketSummary
from services.events import Source
from services.servicenow.errors import Forbidden
from services.servicenow.instance import ServiceNow
from services.servicenow.journal import JOURNAL_FIELDS, JournalEntry, parse_journal
from services.servicenow.orders import Order, read_order
from services.servicenow.records import Record, format_time
from services.servicenow.tables import field_label, table_named
from services.text.secrets import secrets_in, without_secrets
from services.tickets.slas import Sla, next_due, read_slas

NEWEST_ENTRIES = 12
TICKET_QUERY_CHARACTERS = 160
_NOT_FACTS = {"number", "short_description", "description", "text", "wiki", "active", "impact"}
_NOT_FACTS |= {"urgency", "correlation_id", "reassignment_count", "reopen_count", "contact_type"}


class Entry(BaseModel):
    heading: str
    text: str


class Ticket(TicketSummary):
    table: str
    url: str
    description: str = ""
    facts: dict[str, str] = Field(default_factory=dict)
    """By field name. Empty fields are left out."""
    journal: list[Entry] = Field(default_factory=list)
    """Oldest first."""
    earlier_entries: int = 0
    """Those that `journal` lacks, in a run that release 0.1.0 paused."""
    ordered: list[str] = Field(default_factory=list)
    """The items that a request, a requested item or a catalog task is for."""
    order_text: str = ""
    """Those items with the answers on their forms, their tasks, and what could not be read."""

    @property
    def source(self) -> Source:
        return Source(number=self.number, title=self.title, url=self.url)

    @property
    def status(self) -> str:
        owner = self.facts.get("assigned_to") or self.facts.get("assignment_group")
        parts = [self.facts.get("state"), self.facts.get("hold_reason")]
        parts += [self.priority and f"P{self.priority}", owner and f"with {owner}"]
        return ", ".join(filter(None, parts))

    @property
    def row(self) -> str:
        return f"- **{self.number}** {self.title} ({self.status})"

    def in_full(self) -> str:
        lines = [f"**{self.number}** {self.title}", "", self.description, ""]
        lines += [f"- {field_label(self.table, name)}: {text}" for name, text in self.facts.items()]
        newest = self.journal[-NEWEST_ENTRIES:]
        if earlier := self.earlier_entries + len(self.journal) - len(newest):
            lines += ["", f"{earlier} earlier journal entries are left out."]
        lines += [f"\n**{entry.heading}**\n{entry.text}" for entry in newest]
        return "\n".join([*lines, "", self.order_text]).strip()


def read_ticket(servicenow: ServiceNow, table: str, number: str) -> Ticket:
    """As it is now, with its journal and order. Secrets are withheld, as a model may read it."""
    fields = dict.fromkeys([*servicenow.fields(table), *JOURNAL_FIELDS])
    record = servicenow.get(table, number, list(fields))
    entries = parse_journal(record, servicenow.zone)
    description = record.value("description")
    order = read_order(servicenow, record) or Order()
    order_text = _order_text(servicenow, order)
    texts = (description, order_text, *(each.text for each in entries))
    secrets = {it for text in texts for it in secrets_in(text)}
    journal = [_entry(each, servicenow.zone, secrets) for each in reversed(entries)]
    return ticket_of(servicenow, record).model_copy(
        update={
            "journal": journal,
            "description": without_secrets(description, secrets),
            "ordered": [item.name for item in order.items],
            "order_text": without_secrets(order_text, secrets),
        }
    )


def ticket_of(servicenow: ServiceNow, record: Record) -> Ticket:
    known = table_named(record.table).fields.values()
    shown = [
        name
        for name in servicenow.fields(record.table)
        if name not in _NOT_FACTS and not name.startswith("sys_")
    ]
    people = [record.label(field.name) for field in known if field.refers_to == "sys_user"]
    return Ticket(
        number=record.number,
        title=record.title,
        table=record.table,
        url=servicenow.link(record.table, record.sys_id),
        description=record.value("description"),
        people=list(dict.fromkeys(filter(None, people))),
        priority=record.value("priority"),
        facts={name: text for name in shown if (text := record.text(name, servicenow.zone))},
    )


def ticket_rows(servicenow: ServiceNow, records: Sequence[Record]) -> list[str]:
    """A line for each, with its dates and links. One more says if SLAs could not be read."""
    still_open = [it.sys_id for it in records if it.is_open]
    try:
        slas, notes = read_slas(servicenow, still_open), []
    except Forbidden:
        slas, notes = {}, ["\nSLA times are left out, as this account cannot read them."]
    return [*(dated_row(servicenow, it, slas.get(it.sys_id, [])) for it in records), *notes]


def dated_row(servicenow: ServiceNow, record: Record, slas: Sequence[Sla] = ()) -> str:
    def at(moment: datetime | None) -> str:
        return f"{moment.astimezone(servicenow.zone):%Y-%m-%d %H:%M}" if moment else ""

    planned = " to ".join(filter(None, map(at, map(record.time, ("start_date", "end_date")))))
    details = {
        "stage": record.label("stage"),
        "planned": planned,
        "opened": at(record.time("opened_at")),
        "updated": at(record.time("sys_updated_on")),
        "SLA": _sla_words(slas, at(next_due(slas))),
        "problem": record.label("problem_id"),
    }
    told = [f"{name} {text}" for name, text in details.items() if text]
    return " · ".join([ticket_of(servicenow, record).row, *told])


def query_for(ticket: Ticket) -> str:
    """The short description, what was ordered, and what a search can use of the description."""
    extras = re.findall(
        r"\b0x[\da-f]{4,}\b|\b(?:error|code) [\w-]*\d[\w-]*", ticket.description, re.I
    )
    if len(ticket.title.split()) < 3:
        story = re.sub(
            r"(?i)^(?:hi|hello|hey|dear|good \w+)\b[^,.\n]*[,.\n]\s*", "", ticket.description
        )
        extras.insert(0, re.split(r"(?<=[.!?])\s", story)[0])
    query = ticket.title
    for extra in [*ticket.ordered, *extras]:
        if extra.lower() not in query.lower():
            query += f" {extra}"
    return clipped(query, TICKET_QUERY_CHARACTERS).removesuffix("…").strip()


def clipped(text: str, characters: int) -> str:
    """One line, cut between words."""
    line = " ".join(text.split())
    return line if len(line) <= characters else line[: characters - 2].rsplit(" ", 1)[0] + " …"


def _order_text(servicenow: ServiceNow, order: Order) -> str:
    parts = []
    for item in order.items:
        heading = f"**Ordered in {item.record.number}:** {item.name} ({item.record.label('state')})"
        parts.append("\n".join([heading, *(f"- {answer.line}" for answer in item.answers)]))
    if order.tasks:
        rows = (ticket_of(servicenow, each).row for each in order.tasks)
        parts.append("\n".join(["**Catalog tasks**", *rows]))
    return "\n\n".join([*parts, *order.notes])


def _sla_words(slas: Sequence[Sla], due: str) -> str:
    standings = {each.standing for each in slas}
    parts = ["breached"] * ("breached" in standings)
    if due:
        parts.append(f"due {due}")
    elif any(each.is_paused for each in slas):
        parts.append("paused")
    return ", ".join(parts)


def _entry(entry: JournalEntry, zone: tzinfo, secrets: set[str]) -> Entry:
    parts = ["Comment" if entry.kind == "comments" else "Work note", entry.author]
    parts.append(format_time(entry.time, zone) if entry.time else "")
    text = without_secrets(entry.text, secrets)
    return Entry(heading=", ".join(filter(None, parts)), text=text)
