"""Compiled plans against a calculation that uses neither pandas nor the compiler."""

import statistics
from collections import defaultdict
from datetime import date, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from services.analysis.frames import table_rows
from services.analysis.plan import Bucket, Measure, Plan
from services.analysis.running import plan_table, tickets_plan
from services.servicenow.filters import Contains, During, Empty, Flag, OneOf, Range
from services.text.periods import Calendar, Dates, Recent
from tests.support.incident_table import GROUPS, NOW, PRIORITIES, ZONE, dataset_of, incident_rows

ROWS = incident_rows()
DATASET = dataset_of(ROWS)
TODAY = NOW.astimezone(ZONE).date()
FLAG_LABELS = {"sla_met": ("Breached", "Met"), "open": ("Not open", "Open")}


def value(row, name):
    is_open = row["state"] not in ("Resolved", "Closed")
    took = row["resolved_at"] and row["resolved_at"] - row["opened_at"]
    terms = {
        "open": is_open,
        "sla_met": row["made_sla"],
        "reopened": row["reopen_count"] > 0,
        "time_to_resolve": took and took.total_seconds() / 3600,
        "age": (NOW - row["opened_at"]).total_seconds() / 86400 if is_open else None,
        "opened_at.weekday": f"{row['opened_at'].astimezone(ZONE):%A}",
    }
    return (row | terms)[name]


def bucket_start(unit, day):
    if unit == "quarter":
        return date(day.year, (day.month - 1) // 3 * 3 + 1, 1)
    return {"day": day, "week": day - timedelta(day.weekday()), "month": day.replace(day=1)}[unit]


def bucket_label(unit, day):
    return bucket_start(unit, day).isoformat()[: 7 if unit == "month" else 10]


def days_of(period):
    if isinstance(period, Dates):
        return period.first, period.last
    if isinstance(period, Recent):
        return TODAY - timedelta(period.count - 1), TODAY
    start = bucket_start(period.unit, TODAY)
    for _ in range(period.ago):
        start = bucket_start(period.unit, start - timedelta(1))
    days = [start + timedelta(n) for n in range(93)]
    return start, max(day for day in days if bucket_start(period.unit, day) == start)


def passes(row, test):
    found = value(row, test.field)
    if isinstance(test, Flag):
        return found is test.value
    if isinstance(test, Empty) or found is None:
        return (isinstance(test, Empty) and found is None) != test.negate
    if isinstance(test, OneOf):
        holds = found in test.values
    elif isinstance(test, Contains):
        holds = any(f" {text.lower()}" in f" {found.lower()}" for text in test.texts)
    elif isinstance(test, Range):
        holds = (test.above is None or found > test.above) and found <= test.at_most
    else:
        day, (first, last) = found.astimezone(ZONE).date(), days_of(test.periods[0])
        holds = {
            "in": first <= day <= last,
            "since": day >= first,
            "after": day > last,
            "before": day < first,
            "until": day <= last,
        }[test.relation]
    return holds != test.negate


def measured(rows, measure):
    if measure.kind == "count":
        return len(rows)
    if measure.kind == "share":
        (part,) = measure.where
        if isinstance(part, Flag) or (isinstance(part, Range) and not part.negate):
            rows = [row for row in rows if value(row, part.field) is not None]
        return 100 * sum(passes(row, part) for row in rows) / len(rows) if rows else None
    values = [found for row in rows if (found := value(row, measure.field)) is not None]
    if measure.kind in ("distinct", "sum"):
        return len(set(values)) if measure.kind == "distinct" else sum(values)
    if len(values) < 2:
        return next(iter(values), None)
    if measure.kind == "percentile":
        return statistics.quantiles(values, n=100, method="inclusive")[int(measure.percentile) - 1]
    how = {"mean": statistics.fmean, "median": statistics.median, "min": min, "max": max}
    return how[measure.kind](values)


def grouped(plan):
    groups = defaultdict(list) if plan.has_keys else {(): []}
    for row in ROWS:
        moment = plan.bucket and row[plan.bucket.field]
        if (moment or not plan.bucket) and all(passes(row, test) for test in plan.filters):
            labels = (
                [bucket_label(plan.bucket.unit, moment.astimezone(ZONE).date())] if moment else []
            )
            for name in plan.groups:
                found = value(row, name)
                is_flag = isinstance(found, bool)
                labels.append(FLAG_LABELS[name][found] if is_flag else found or "(empty)")
            groups[tuple(labels)].append(row)
    return groups


def results(plan):
    cells = [list(row.values()) for row in table_rows(plan_table(plan, DATASET))]
    assert len({tuple(row[:-1]) for row in cells}) == len(cells)
    return {tuple(row[:-1]): row[-1] for row in cells}


def some(*choices):
    return st.sampled_from(choices)


days = st.dates(date(2025, 12, 20), date(2026, 4, 20))
periods = st.one_of(
    st.lists(days, min_size=2, max_size=2).map(lambda d: Dates(first=min(d), last=max(d))),
    st.builds(Calendar, unit=some("day", "week", "month", "quarter"), ago=st.integers(0, 3)),
    st.builds(Recent, unit=some("day"), count=st.integers(1, 90)),
)
negate = st.booleans()
numbers = some("time_to_resolve", "age", "reassignment_count")
filters = st.one_of(
    st.builds(
        OneOf, field=some("priority"), values=st.lists(some(*PRIORITIES), min_size=1), negate=negate
    ),
    st.builds(
        OneOf,
        field=some("assignment_group"),
        values=st.lists(some(*GROUPS), min_size=1),
        negate=negate,
    ),
    st.builds(Flag, field=some("open", "sla_met", "reopened"), value=st.booleans()),
    st.builds(Empty, field=some("category", "resolved_at"), negate=negate),
    st.builds(
        Contains,
        field=some("short_description"),
        texts=some(["print"], ["drops (a", "DISK"]),
        negate=negate,
    ),
    st.builds(
        Range, field=numbers, above=some(None, 0, 2), at_most=some(2, 30, 200), negate=negate
    ),
    st.builds(
        During,
        field=some("opened_at", "resolved_at"),
        periods=periods.map(lambda period: [period]),
        relation=some("in", "since", "after", "before", "until"),
        negate=negate,
    ),
)
measures = st.one_of(
    some(Measure(), Measure(kind="distinct", field="assigned_to")),
    st.builds(Measure, kind=some("sum", "mean", "median", "min", "max"), field=numbers),
    st.builds(Measure, kind=some("percentile"), field=numbers, percentile=some(25, 90)),
    filters.map(lambda part: Measure(kind="share", where=[part])),
)
groupings = some("priority", "assignment_group", "category", "sla_met", "open", "opened_at.weekday")
units = some("day", "week", "month", "quarter")
plans = st.builds(
    Plan,
    filters=st.lists(filters, max_size=2),
    measure=measures,
    groups=st.lists(groupings, max_size=2, unique=True),
    bucket=st.none() | st.builds(Bucket, field=some("opened_at", "resolved_at"), unit=units),
)


@settings(max_examples=150)
@given(plans)
def test_a_plan_gives_what_plain_python_gives(plan):
    expected = {labels: measured(rows, plan.measure) for labels, rows in grouped(plan).items()}
    found = results(plan)

    assert {labels: found.get(labels, "absent") for labels in expected} == pytest.approx(expected)
    assert all(found[labels] == measured([], plan.measure) for labels in found.keys() - expected)


@settings(max_examples=40)
@given(plans, st.integers(1, 4), some("ascending", "descending"))
def test_a_ranking_keeps_the_best_groups_and_leaves_out_the_empty_one(plan, top, sort):
    plan = plan.replace(groups=["category"], bucket=None, top=top, sort=sort)
    groups = grouped(plan)
    if sort == "ascending":  # A category that no row is left in can have the fewest.
        own = plan.replace(filters=[test for test in plan.filters if test.field == "category"])
        groups = {key: groups.get(key, []) for key in grouped(own)}
    every = [measured(rows, plan.measure) for key, rows in groups.items() if key != ("(empty)",)]
    expected = sorted((n for n in every if n is not None), reverse=sort == "descending")[:top]

    assert list(results(plan).values()) == pytest.approx(expected)


@settings(max_examples=30)
@given(units, periods, st.lists(some("priority", "category"), max_size=1))
def test_the_backlog_is_what_was_open_at_the_end_of_each_period(unit, period, groups):
    plan = Plan(
        filters=[During(field="opened_at", periods=[period])],
        measure=Measure(kind="backlog"),
        groups=groups,
        bucket=Bucket(field="opened_at", unit=unit),
    )

    def label(moment):
        return bucket_label(unit, moment.astimezone(ZONE).date()) if moment else "never"

    found = results(plan)
    first, last = days_of(period)
    span = [first + timedelta(n) for n in range((min(last, TODAY) - first).days + 1)]
    assert not found or {key[0] for key in found} == {bucket_label(unit, day) for day in span}
    for (when, *group), backlog in found.items():
        rows = [row for row in ROWS if [row[name] or "(empty)" for name in groups] == group]
        assert backlog == sum(label(r["opened_at"]) <= when < label(r["resolved_at"]) for r in rows)
    for labels in list(found)[-1:]:
        assert len(plan_table(tickets_plan(plan, labels, DATASET), DATASET)) == found[labels]


@settings(max_examples=40)
@given(plans, st.data())
def test_the_tickets_behind_a_row_are_those_that_it_counts(plan, data):
    plan = plan.replace(measure=Measure())
    for labels, rows in data.draw(st.permutations(list(grouped(plan).items())))[:1]:
        tickets = plan_table(tickets_plan(plan, labels, DATASET), DATASET)
        assert sorted(tickets["Number"]) == [row["number"] for row in rows]
