"""The demo incidents in plain Python, read over REST. It shares no code with Analyze."""

import statistics
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from typing import Any

from services.servicenow.instance import ServiceNow
from services.servicenow.records import Record


@dataclass(frozen=True)
class Ticket:
    record: Record
    opened: datetime
    resolved: datetime | None
    sla: str

    def __getitem__(self, field: str) -> str:
        return self.record.label(field)

    @property
    def is_open(self) -> bool:
        return self["state"] not in ("Resolved", "Closed", "Canceled")

    @property
    def hours(self) -> float | None:
        return (
            (self.resolved.timestamp() - self.opened.timestamp()) / 3600 if self.resolved else None
        )


def read_tickets(servicenow: ServiceNow) -> list[Ticket]:
    outcomes = defaultdict(set)
    for sla in servicenow.records("task_sla", fields=["task", "stage", "has_breached"]):
        stage = sla.value("stage")
        if stage != "cancelled":
            outcome = "met" if stage == "completed" else "running"
            outcomes[sla.value("task")].add("breached" if sla.flag("has_breached") else outcome)
    tickets = []
    for record in servicenow.records("incident"):
        opened, resolved = record.time("opened_at"), record.time("resolved_at")
        assert opened
        sla_outcome = next(
            (o for o in ("breached", "running", "met") if o in outcomes[record.sys_id]), ""
        )
        zone = servicenow.zone
        tickets.append(
            Ticket(
                record, opened.astimezone(zone), resolved and resolved.astimezone(zone), sla_outcome
            )
        )
    return tickets


Tickets = list[Ticket]
Expect = dict[str, Any]


def count(tickets: Iterable[Ticket]) -> Expect:
    return {"value": len(list(tickets))}


def counts(labels: Iterable[str], top: int | None = None) -> Expect:
    return {"pairs": dict(Counter(filter(None, labels)).most_common(top))}


def leader(labels: Iterable[str]) -> Expect:
    """Early on the first day of a period there may be no tickets, and so no leader."""
    top = Counter(filter(None, labels)).most_common(1)
    return {"first": top[0][0]} if top else {"pairs": {}}


def per(
    field: str, tickets: Tickets, measure: Callable[[Tickets], float | None]
) -> dict[str, float]:
    labels = {t[field] for t in tickets} - {""}
    found = {label: measure([t for t in tickets if t[field] == label]) for label in labels}
    return {label: number for label, number in found.items() if number is not None}


def hours(tickets: Tickets, how: Callable[[list[float]], float] = statistics.fmean) -> float | None:
    known = [t.hours for t in tickets if t.hours is not None]
    return how(known) if known else None


def sla_met(tickets: Tickets) -> float | None:
    ended = [t.sla for t in tickets if t.sla in ("met", "breached")]
    return 100 * ended.count("met") / len(ended) if ended else None


def only(tickets: Tickets, field: str, *labels: str) -> Tickets:
    return [t for t in tickets if t[field] in labels]


def month(ticket: Ticket) -> str:
    return f"{ticket.opened:%Y-%m}"


class Year:
    """Every ticket, and the first days of the periods that questions name."""

    def __init__(self, every: Tickets, now: datetime) -> None:
        self.every, self.now, self.today = every, now, now.date()
        self.this_week = self.today - timedelta(self.today.weekday())
        self.last_week = self.this_week - timedelta(7)
        self.this_month = self.today.replace(day=1)
        self.last_month = (self.this_month - timedelta(1)).replace(day=1)
        self.this_quarter = date(now.year, (now.month - 1) // 3 * 3 + 1, 1)
        self.last_quarter = (self.this_quarter - timedelta(80)).replace(day=1)
        self.this_year = date(now.year, 1, 1)

    def opened(self, start: date, end: date = date.max) -> Tickets:
        return [t for t in self.every if start <= t.opened.date() < end]

    def resolved(self, start: date, end: date = date.max) -> Tickets:
        return [t for t in self.every if t.resolved and start <= t.resolved.date() < end]

    def days(self, number: int) -> Tickets:
        return self.opened(self.today - timedelta(number - 1))
