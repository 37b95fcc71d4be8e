"""Forty model-written questions about the demo data, and their answers in plain Python.

They were written after the question reader was finished. The answers come from the REST API and
share no code with Analyze. A question that starts with ">" follows on from the one before it.
"""

import statistics
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from typing import Any

from evals.analysis_scoring import Case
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
    return {"first": Counter(filter(None, labels)).most_common(1)[0][0]}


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


def cases(every: Tickets, now: datetime) -> list[Case]:
    today = now.date()
    monday, first = today - timedelta(today.weekday()), today.replace(day=1)
    last_month = (first - timedelta(1)).replace(day=1)
    quarter = date(today.year, (today.month - 1) // 3 * 3 + 1, 1)
    last_quarter = (quarter - timedelta(80)).replace(day=1)
    new_year = date(today.year, 1, 1)

    def opened(start: date, end: date = date.max) -> Tickets:
        return [t for t in every if start <= t.opened.date() < end]

    def resolved(start: date, end: date = date.max) -> Tickets:
        return [t for t in every if t.resolved and start <= t.resolved.date() < end]

    def days(number: int) -> Tickets:
        return opened(today - timedelta(number - 1))

    def only(tickets: Tickets, field: str, *labels: str) -> Tickets:
        return [t for t in tickets if t[field] in labels]

    def month(ticket: Ticket) -> str:
        return f"{ticket.opened:%Y-%m}"

    def median_days(tickets: Tickets) -> float | None:
        return hours(tickets, lambda known: statistics.median(known) / 24)

    still_open = [t for t in every if t.is_open]
    severe = only(opened(new_year), "priority", "1 - Critical", "2 - High")
    previous_month, this_quarter = opened(last_month, first), opened(quarter)
    by_phone = only(days(90), "contact_type", "Phone")
    hardware = only(opened(last_quarter, quarter), "assignment_group", "Hardware")
    breached = [t for t in this_quarter if t.sla == "breached"]
    last_week = opened(monday - timedelta(7), monday)
    reassigned = [t for t in days(60) if t["reassignment_count"] != "0"]
    vpn = [
        t
        for t in opened(new_year)
        if "vpn" in f"{t['short_description']} {t['description']}".lower()
    ]
    in_a_day = [t.hours <= 24 for t in previous_month if t.hours is not None]
    asked: list[tuple[str, Expect]] = [
        ("How many tickets landed in the queue last week?", count(last_week)),
        (
            "> and the week before that?",
            count(opened(monday - timedelta(14), monday - timedelta(7))),
        ),
        (
            "What did we get yesterday, by priority?",
            counts(t["priority"] for t in opened(today - timedelta(1), today)),
        ),
        (
            "Give me last month's incidents by category",
            counts(t["category"] for t in previous_month),
        ),
        (
            "> just the ones from Berlin",
            counts(t["category"] for t in only(previous_month, "location", "Berlin")),
        ),
        (
            "> make it a donut",
            counts(t["category"] for t in only(previous_month, "location", "Berlin")),
        ),
        ("How many P1 and P2 incidents have we had this year?", count(severe)),
        ("> break that down by month", counts(map(month, severe))),
        ("> only P2", counts(map(month, only(severe, "priority", "2 - High")))),
        (
            "Which team closed out the most work last month?",
            leader(t["assignment_group"] for t in resolved(last_month, first)),
        ),
        (
            "Median time to resolve by priority this quarter",
            {"pairs": per("priority", this_quarter, lambda ts: hours(ts, statistics.median))},
        ),
        ("> show that in days", {"pairs": per("priority", this_quarter, median_days)}),
        ("> per location instead", {"pairs": per("location", this_quarter, median_days)}),
        (
            "What's sitting open right now for each assignment group?",
            counts(t["assignment_group"] for t in still_open),
        ),
        (
            "> leave out Service Desk",
            counts(
                t["assignment_group"] for t in still_open if t["assignment_group"] != "Service Desk"
            ),
        ),
        (
            "How many open tickets are more than a fortnight old?",
            count(t for t in still_open if now - t.opened > timedelta(14)),
        ),
        (
            "How many unresolved incidents have nobody working on them?",
            count(t for t in still_open if not t["assigned_to"]),
        ),
        ("SLA attainment for incidents opened last month", {"percent": sla_met(previous_month)}),
        ("> by channel", {"percents": per("contact_type", previous_month, sla_met)}),
        ("How many SLA breaches so far this quarter?", count(breached)),
        ("> which category had the most?", leader(t["category"] for t in breached)),
        (
            "Daily ticket volume over the past 10 days",
            counts(f"{t.opened:%Y-%m-%d}" for t in days(10)),
        ),
        ("How many incidents were phoned in during the last 90 days?", count(by_phone)),
        ("> what about chat?", count(only(days(90), "contact_type", "Chat"))),
        (
            "> as a share of all of them",
            {"percent": 100 * len(only(days(90), "contact_type", "Chat")) / len(days(90))},
        ),
        (
            "Average hours the Hardware team needed to fix tickets opened last quarter",
            {"value": hours(hardware)},
        ),
        (
            "> and the 90th percentile?",
            {
                "value": hours(
                    hardware, lambda known: statistics.quantiles(known, n=10, method="inclusive")[8]
                )
            },
        ),
        (
            "Top 3 configuration items by incident count, year to date",
            counts((t["cmdb_ci"] for t in opened(new_year)), 3),
        ),
        (
            "How many tickets has Priya Nair resolved this month?",
            count(only(resolved(first), "resolved_by", "Priya Nair")),
        ),
        (
            "What fraction of last month's tickets were fixed within a day?",
            {"percent": 100 * statistics.fmean(in_a_day)},
        ),
        (
            "In the last 60 days, how many incidents got reassigned at least once?",
            count(reassigned),
        ),
        ("> how many of them were P3?", count(only(reassigned, "priority", "3 - Moderate"))),
        ("How many tickets this year mention VPN?", count(vpn)),
        (
            "How many different callers contacted us last week?",
            {"value": len({t["caller_id"] for t in last_week} - {""})},
        ),
        (
            "Which weekday was busiest over the last 90 days?",
            leader(f"{t.opened:%A}" for t in days(90)),
        ),
        (
            "How many incidents this quarter came from somewhere other than Amsterdam?",
            count(t for t in this_quarter if t["location"] != "Amsterdam"),
        ),
        ("Compare this month's volume with last month's", counts(map(month, opened(last_month)))),
        (
            "On average, how many tickets came in per day last month?",
            {"value": len(previous_month) / (first - last_month).days},
        ),
        ("What was our customer satisfaction last week?", {"cannot": True}),
        ("How much did last month's outages cost us?", {"cannot": True}),
    ]
    return [Case(question, expect) for question, expect in asked]
