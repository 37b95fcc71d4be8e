"""Forty more model-written questions about the demo data, written after the tuning on the first.

A question that starts with ">" follows on from the one before it.
"""

import statistics
from datetime import timedelta

from evals.analysis_demo_facts import (
    Expect,
    Tickets,
    Year,
    count,
    counts,
    hours,
    leader,
    month,
    only,
    per,
    sla_met,
)
from evals.analysis_scoring import Case


def cases(year: Year) -> list[Case]:
    opened, resolved, days = year.opened, year.resolved, year.days

    def breached(tickets: Tickets) -> Tickets:
        return [t for t in tickets if t.sla == "breached"]

    def reopen_rate(tickets: Tickets) -> float:
        return 100 * sum(t["reopen_count"] != "0" for t in tickets) / len(tickets)

    def by(field: str, tickets: Tickets, top: int | None = None) -> Expect:
        return counts((t[field] for t in tickets), top)

    def mean_days(tickets: Tickets) -> float | None:
        return hours(tickets, lambda known: statistics.fmean(known) / 24)

    this_year, this_month = opened(year.this_year), opened(year.this_month)
    last_month = opened(year.last_month, year.this_month)
    last_quarter = opened(year.last_quarter, year.this_quarter)
    fixed = resolved(year.last_month, year.this_month)
    still_open = [t for t in year.every if t.is_open]
    chicago = only(days(180), "location", "Chicago")
    low = only(last_quarter, "priority", "4 - Low")
    network = only(this_year, "assignment_group", "Network")
    p2 = only(this_year, "priority", "2 - High")
    slow = [t for t in last_quarter if t.hours and t.hours > 72]
    ages = [(year.now - t.opened).total_seconds() / 86400 for t in still_open]
    weeks = [str(t.opened.date() - timedelta(t.opened.weekday())) for t in last_quarter]
    off_desk = [t for t in this_month if t["assignment_group"] != "Service Desk"]
    portal = only(this_year, "contact_type", "Self-service")
    asked: list[tuple[str, Expect]] = [
        ("What's this month's ticket count so far?", count(this_month)),
        ("> split by urgency", by("urgency", this_month)),
        ("> ignore anything with the Service Desk", by("urgency", off_desk)),
        ("I need the number of incidents logged in the previous 45 days", count(days(45))),
        ("How many incidents did Chicago raise in the past 180 days?", count(chicago)),
        ("> per category please", by("category", chicago)),
        ("> only the top two", by("category", chicago, 2)),
        ("Plot last quarter's incidents week by week", counts(weeks)),
        ("Who fixed the most tickets last month?", leader(t["resolved_by"] for t in fixed)),
        (
            "How many tickets were resolved last month, per resolution code?",
            by("close_code", fixed),
        ),
        (
            "Mean resolution time in days for low priority tickets opened last quarter",
            {"value": mean_days(low)},
        ),
        ("> for each group", {"pairs": per("assignment_group", low, mean_days)}),
        (
            "> what about P3?",
            {
                "pairs": per(
                    "assignment_group", only(last_quarter, "priority", "3 - Moderate"), mean_days
                )
            },
        ),
        ("How big is the backlog?", count(still_open)),
        ("> by state", by("state", still_open)),
        ("On average how old are the open tickets, in days?", {"value": statistics.fmean(ages)}),
        (
            "How many open incidents have been around for over a week?",
            {"value": sum(age > 7 for age in ages)},
        ),
        (
            "Did the Network group meet its SLAs this year? Give me the percentage",
            {"percent": sla_met(network)},
        ),
        ("Count this year's SLA misses by location", by("location", breached(this_year))),
        ("> just P2", by("location", breached(p2))),
        (
            "What percentage of tickets opened this year got reopened?",
            {"percent": reopen_rate(this_year)},
        ),
        ("> by priority", {"percents": per("priority", this_year, reopen_rate)}),
        (
            "How many of last quarter's incidents needed more than three days to resolve?",
            count(slow),
        ),
        ("> which group had the most?", leader(t["assignment_group"] for t in slow)),
        ("Monthly self-service ticket numbers for this year", counts(map(month, portal))),
        ("> draw it as a line", counts(map(month, portal))),
        ("> do the same for email", counts(map(month, only(this_year, "contact_type", "Email")))),
        (
            "Which site sent us the most tickets last month?",
            leader(t["location"] for t in last_month),
        ),
        (
            "How many of last month's tickets are tied to a problem record?",
            count(t for t in last_month if t["problem_id"]),
        ),
        (
            "How many incidents from last month have no subcategory?",
            count(t for t in last_month if not t["subcategory"]),
        ),
        (
            "How many weekend incidents were there last quarter?",
            count(t for t in last_quarter if t.opened.weekday() > 4),
        ),
        (
            "How many engineers had tickets assigned last month?",
            {"value": len({t["assigned_to"] for t in last_month} - {""})},
        ),
        ("Longest time to resolve among P2s this year, in hours", {"value": hours(p2, max)}),
        ("> and the shortest?", {"value": hours(p2, min)}),
        (
            "How many incidents were opened three days ago?",
            count(opened(year.today - timedelta(3), year.today - timedelta(2))),
        ),
        (
            "Total reassignments on tickets from the last 30 days",
            {"value": sum(int(t["reassignment_count"]) for t in days(30))},
        ),
        (
            "What proportion of last month's incidents were neither P4 nor P5?",
            {
                "percent": 100
                - 100
                * len(only(last_month, "priority", "4 - Low", "5 - Planning"))
                / len(last_month)
            },
        ),
        (
            "How many high impact incidents came in since the start of the quarter?",
            count(only(opened(year.this_quarter), "impact", "1 - High")),
        ),
        ("What was the average time to first response last week?", {"cannot": True}),
        ("Which department complained most this month?", {"cannot": True}),
    ]
    return [Case(question, expect) for question, expect in asked]
