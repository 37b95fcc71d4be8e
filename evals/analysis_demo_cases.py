"""The first 40 model-written questions about the demo data. The reader has been tuned on them.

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

    def median_days(tickets: Tickets) -> float | None:
        return hours(tickets, lambda known: statistics.median(known) / 24)

    still_open = [t for t in year.every if t.is_open]
    severe = only(opened(year.this_year), "priority", "1 - Critical", "2 - High")
    previous_month, this_quarter = (
        opened(year.last_month, year.this_month),
        opened(year.this_quarter),
    )
    by_phone = only(days(90), "contact_type", "Phone")
    hardware = only(opened(year.last_quarter, year.this_quarter), "assignment_group", "Hardware")
    breached = [t for t in this_quarter if t.sla == "breached"]
    last_week = opened(year.last_week, year.this_week)
    reassigned = [t for t in days(60) if t["reassignment_count"] != "0"]
    vpn = [
        t
        for t in opened(year.this_year)
        if "vpn" in f"{t['short_description']} {t['description']}".lower()
    ]
    in_a_day = [t.hours <= 24 for t in previous_month if t.hours is not None]
    asked: list[tuple[str, Expect]] = [
        ("How many tickets landed in the queue last week?", count(last_week)),
        (
            "> and the week before that?",
            count(opened(year.last_week - timedelta(7), year.last_week)),
        ),
        (
            "What did we get yesterday, by priority?",
            counts(t["priority"] for t in opened(year.today - timedelta(1), year.today)),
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
            leader(t["assignment_group"] for t in resolved(year.last_month, year.this_month)),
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
            count(t for t in still_open if year.now - t.opened > timedelta(14)),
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
            counts((t["cmdb_ci"] for t in opened(year.this_year)), 3),
        ),
        (
            "How many tickets has Priya Nair resolved this month?",
            count(only(resolved(year.this_month), "resolved_by", "Priya Nair")),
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
        (
            "Compare this month's volume with last month's",
            counts(map(month, opened(year.last_month))),
        ),
        (
            "On average, how many tickets came in per day last month?",
            {"value": len(previous_month) / (year.this_month - year.last_month).days},
        ),
        ("What was our customer satisfaction last week?", {"cannot": True}),
        ("How much did last month's outages cost us?", {"cannot": True}),
    ]
    return [Case(question, expect) for question, expect in asked]
