"""Named measures, comparisons, trends and causes, against pandas that is written out here."""

from datetime import UTC, date, datetime, timedelta

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from services.analysis.dataset import Dataset
from services.analysis.errors import PlanError
from services.analysis.frames import table_rows
from services.analysis.insights.answering import answer_plan, tickets_behind
from services.analysis.insights.offers import offers
from services.analysis.measures.catalogue import CATALOGUE
from services.analysis.plan import Bucket, Measure, Plan, Scope
from services.analysis.reports.overview import overview
from services.analysis.scope import with_scope
from services.analysis.ticket_data import TicketData
from services.servicenow.filters import OPEN, Empty, Flag, OneOf, Range
from services.text.periods import Calendar, Dates
from tests.support.incident_table import NOW, ZONE, dataset_of, incident_rows

ROWS = incident_rows(400)
DATA = TicketData(dataset_of(ROWS))
DF = pd.DataFrame(ROWS)
DF["hours"] = (DF.resolved_at - DF.opened_at).dt.total_seconds() / 3600
MARCH, FEBRUARY = Calendar(unit="month", ago=1), Calendar(unit="month", ago=2)
ANN = OneOf(field="assigned_to", values=["Ann Lee"])


def within(time, month, rows=DF):
    return rows[rows[time].dt.tz_convert(ZONE).dt.strftime("%Y-%m") == f"2026-{month:02}"]


def by_pandas(month, rows=DF):
    end, resolved = datetime(2026, month + 1, 1, tzinfo=ZONE), within("resolved_at", month, rows)
    backlog = rows[(rows.opened_at < end) & ~(rows.resolved_at < end)]
    moved = resolved.dropna(subset="reassignment_count")
    waited = end.replace(tzinfo=None) - backlog.opened_at.dt.tz_convert(ZONE).dt.tz_localize(None)
    return {
        "opened": len(within("opened_at", month, rows)),
        "resolved": len(resolved),
        "closed": len(within("closed_at", month, rows)),
        "backlog": len(backlog),
        "backlog_age": waited.median() / timedelta(days=1),
        "time_to_resolve": resolved.hours.median(),
        "mean_time_to_resolve": resolved.hours.mean(),
        "sla_met": 100 * resolved.made_sla.dropna().astype(bool).mean(),
        "first_contact_resolution": 100
        * (moved.reassignment_count + moved.reopen_count).eq(0).mean(),
        "reopen_rate": 100 * resolved.reopen_count.gt(0).mean(),
        "reassignment_rate": 100 * resolved.reassignment_count.gt(0).mean(),
    }


def run(data=DATA, **plan):
    return answer_plan(Plan(**plan), data)


def cells(reply):
    return [list(row.values()) for row in reply.table]


def tickets(reply, *labels, data=DATA):
    return {row["Number"] for row in tickets_behind(reply.plan, labels, data).table}


def desk_with(*batches):
    """Each batch is a count, a day and what else its tickets have."""
    rows = [
        ROWS[0] | {"opened_at": datetime(2026, month, day, 9, tzinfo=UTC)} | more
        for count, (month, day), more in batches
        for _ in range(count)
    ]
    return TicketData(dataset_of([row | {"number": f"INC{n:07}"} for n, row in enumerate(rows)]))


@pytest.mark.parametrize("name", by_pandas(3))
def test_a_named_measure_goes_by_its_own_date_alone_and_against_the_month_before(name):
    later, earlier = by_pandas(3)[name], by_pandas(2)[name]

    assert cells(run(measures=[name], period=MARCH)) == [[pytest.approx(later)]]
    (row,) = cells(run(measures=[name], period=MARCH, view="compare", chart="none"))
    assert row[1:4] == pytest.approx([later, earlier, later - earlier])


def test_the_present_has_ages_workloads_idle_tickets_and_those_due_today():
    frame = DF.assign(sys_updated_on=DF.opened_at, due_date=DF.opened_at + timedelta(days=9))
    data, waiting = TicketData(dataset_of(frame)), frame[frame.resolved_at.isna()]
    days = (NOW - waiting.opened_at) / timedelta(days=1)
    is_due = waiting.due_date.dt.tz_convert(ZONE).dt.date == NOW.date()
    ageing, workload, idle, due = (
        run(data, measures=[name], period=MARCH)
        for name in ("ageing", "workload", "idle", "due_today")
    )

    assert dict(cells(ageing))["7 to 14"] == days.between(7, 14, inclusive="left").sum()
    assert dict(cells(workload)) == waiting.assigned_to.fillna("(empty)").value_counts().to_dict()
    assert {row[0] for row in cells(idle)} == set(waiting.number[days >= 7])
    assert {row[0] for row in cells(due)} == set(waiting.number[is_due]) != set()
    assert "does not apply" in idle.notes[0]


def test_measures_side_by_side_have_their_counts_and_tickets_and_the_code_gives_the_table():
    reply = run(measures=["opened", "sla_met"], period=MARCH, groups=["location"])
    berlin = DF[DF.location == "Berlin"]
    outcomes = within("resolved_at", 3, berlin).made_sla.dropna()
    names = {"df": DATA.main.frame}
    exec(reply.code, names)

    expected = by_pandas(3, berlin)
    counts = f"{outcomes.sum()} of {len(outcomes)}"
    assert ["Berlin", expected["opened"], pytest.approx(expected["sla_met"]), counts] in cells(
        reply
    )
    assert tickets(reply, "Berlin") == set(within("opened_at", 3, berlin).number)
    assert len(tickets(reply, "Berlin", "SLA met (%)", "")) == outcomes.sum()
    assert table_rows(names["table"]) == reply.table


def test_a_percentage_is_said_with_its_counts_and_its_distance_from_a_target():
    outcomes = DF[DF.location == "London"].made_sla.dropna()
    share = Measure(kind="share", where=[Flag(field="sla_met")])
    london = [OneOf(field="location", values=["London"])]
    counts, rate = f"{outcomes.sum()} of {len(outcomes)}", 100 * outcomes.astype(bool).mean()

    assert f"London ({rate:.1f}%, {counts})" in run(measure=share, groups=["location"]).sentence
    assert (
        f"{rate:.1f}% ({counts}), {95 - rate:.1f} points below the target of 95%"
        in run(measure=share, filters=london, target=95).sentence
    )


def test_a_running_month_is_compared_with_as_much_of_the_last_but_not_of_one_that_is_named():
    this_month, opened = Calendar(unit="month"), within("opened_at", 3).opened_at
    as_much = (opened < datetime(2026, 3, 15, 12, tzinfo=ZONE)).sum()

    assert cells(run(measures=["opened"], period=this_month, against=MARCH))[0][2] == as_much
    other = run(measures=["opened"], period=this_month, against=FEBRUARY)
    assert cells(other)[0][2] == by_pandas(2)["opened"]
    assert "The periods have 14.5 and 28 days." in other.notes


def test_questions_under_a_period_give_the_numbers_on_the_tiles():
    scope = Scope(period=MARCH)
    tiles = {each.name: each.value for each in overview(DATA.main, scope).headlines}

    def scoped(**plan):
        return answer_plan(with_scope(Plan(**plan), scope, DATA.main), DATA)

    backlog, median = scoped(filters=[OPEN]), Measure(kind="median", field="time_to_resolve")
    assert cells(backlog) == [[tiles["Backlog"]]] == [[by_pandas(3)["backlog"]]]
    assert backlog.sentence.endswith("incidents that were open at the end of 31 March 2026.")
    assert cells(scoped(measure=median)) == [[pytest.approx(tiles["Time to resolve"])]]
    resolved = scoped(filters=[Empty(field="resolved_at", negate=True)])
    assert cells(resolved) == [[by_pandas(3)["resolved"]]]
    old = DF.resolved_at.isna() & (DF.opened_at < NOW - timedelta(days=60))
    assert cells(scoped(filters=[Range(field="age", above=60)])) == [[old.sum()]]


def test_an_analyst_is_set_beside_the_average_of_the_rest_of_their_team():
    people = [(6, "Ann Lee", "Network"), (1, "Ann Lee", "Sales"), (1, "Bo", "Network")]
    people += [(4, "Cy", "Network"), (9, "Di", "Sales"), (1, "Di", "Network")]
    data = desk_with(
        *((n, (3, 9), {"assigned_to": p, "assignment_group": g}) for n, p, g in people)
    )

    reply = run(data, view="peers", measures=["opened"], filters=[ANN], period=MARCH)

    assert reply.table == [
        {"Measure": "Incidents opened", "Ann Lee": 7, "Rest of Network": 2.5, "Difference": 4.5}
    ]
    assert len(tickets(reply, "Incidents opened", "Rest of Network", data=data)) == 5


def test_a_trend_leaves_out_the_running_week_and_tells_a_rise_from_noise():
    mondays = [(3, 2), (3, 9), (3, 16), (3, 23), (3, 30), (4, 6), (4, 13)]

    def trend(*counts):
        data = desk_with(*((count, day, {}) for count, day in zip(counts, mondays, strict=True)))
        return run(data, view="trend", bucket=Bucket(field="opened_at", unit="week")).sentence

    assert "is rising, by about 3 a week. It went up from 2 " in trend(2, 5, 8, 11, 14, 17, 1)
    assert "no trend beyond the usual noise" in trend(9, 5, 11, 6, 10, 9, 1)
    assert (
        "needs 5 whole months"
        in run(view="trend", bucket=Bucket(field="opened_at", unit="month")).sentence
    )


def test_why_names_the_spike_with_its_problem_and_calls_a_small_change_noise():
    usual = {"cmdb_ci": "Mail", "problem_id": None}
    burst = {"cmdb_ci": "<b>Portal</b>", "problem_id": "PRB0000009"}
    steady = [(40, (2, 9), usual), (44, (3, 9), usual)]
    data = desk_with(*steady, (30, (3, 10), burst))

    spike = run(data, view="why", measures=["opened"], period=MARCH)
    calm = run(desk_with(*steady), view="why", measures=["opened"], period=MARCH)

    assert cells(spike)[0] == ["Configuration item", "<b>Portal</b>", 30, 0, 30, round(30**0.5, 2)]
    assert "up 34 (85%), more than the usual noise" in spike.sentence
    assert "Of those 30 incidents, 30 are linked to problem PRB0000009." in spike.sentence
    assert "<b>" not in str(spike.figures)
    assert len(tickets(spike, *cells(spike)[0][:2], data=data)) == 30
    weekly = run(data, bucket=Bucket(field="opened_at", unit="week"))
    assert offers(weekly, data.main)[-1].label == "What happened in the week of 9 March 2026?"
    assert cells(answer_plan(offers(weekly, data.main)[-1].plan, data))[0][3] == 0
    assert "up 4 (10%), within the usual noise.\nNo configuration item" in calm.sentence


@pytest.mark.parametrize("name", ["backlog", "mean_time_to_resolve", "sla_met"])
def test_the_effects_of_one_factor_add_up_to_the_change(name):
    reply = run(view="why", measures=[name], period=MARCH, groups=["location"], chart="none")
    names = {"df": DATA.main.frame}
    exec(reply.code, names)

    change = by_pandas(3)[name] - by_pandas(2)[name]
    assert names["parts"][0]["Effect"].sum() == pytest.approx(change)
    place, value = cells(reply)[0][1:3]
    assert value == pytest.approx(by_pandas(3, DF[DF.location == place])[name])


def test_one_odd_ticket_does_not_stand_out():
    def resolved(month, **more):
        return {"resolved_at": datetime(2026, month, 20, tzinfo=UTC), "made_sla": True} | more

    odd = resolved(3, made_sla=False, location="Oslo")
    data = desk_with((50, (2, 9), resolved(2)), (50, (3, 9), resolved(3)), (1, (3, 9), odd))
    assert "Oslo" not in run(data, view="why", measures=["sla_met"], period=MARCH).sentence


def test_files_of_changes_and_requested_items_have_their_own_names_and_measures():
    opened = pd.Timestamp("2026-03-02")

    def file(prefix, **columns):
        closed = [opened + timedelta(days=days) for days in (2, 4, 50, 9)]
        frame = {"number": [f"{prefix}{n}" for n in range(4)], "closed_at": closed, **columns}
        return TicketData(Dataset(pd.DataFrame(frame).assign(opened_at=opened)))

    changes = file("CHG", close_code=["Successful", "successful_issues", "Unsuccessful", None])
    items = file("RITM", state=["Closed Complete"] * 2 + ["Closed Skipped", "Closed Incomplete"])

    assert run(changes, measures=["change_success_rate"]).sentence.endswith("66.7% (2 of 3).")
    assert run(items, measures=["fulfilment_time"]).sentence.startswith("Among 2 requested items")
    assert cells(run(items, measures=["fulfilment_time"])) == [[3]]
    with pytest.raises(PlanError, match="which these changes lack"):
        run(changes, measures=["fulfilment_time"])


def test_a_file_is_reviewed_for_its_last_whole_week_and_not_against_what_it_lacks():
    data = TicketData(dataset_of(DF[DF.opened_at < "2026-03-12"], as_of=None))
    assert run(data, view="review").title == "Weekly review: the week of 2 March 2026"
    with pytest.raises(PlanError, match="does not cover December 2025"):
        run(data, view="compare", period=Dates(first=date(2026, 1, 1), last=date(2026, 1, 31)))


def some(*choices):
    return st.sampled_from(choices)


@settings(max_examples=60)
@given(
    st.builds(
        Plan,
        view=some("result", "result", "compare", "why", "trend", "peers"),
        measures=st.lists(some(*CATALOGUE), max_size=2),
        filters=some([], [ANN], [OPEN], [OneOf(field="location", values=["Nowhere"])]),
        groups=some([], [], ["category"], ["reopened"]),
        bucket=some(None, None, None, Bucket(field="opened_at", unit="week")),
        period=some(None, MARCH, Calendar(unit="year", ago=3), Calendar(unit="day")),
        target=some(None, None, None, 5),
        top=some(None, None, None, 2),
        chart=some("none"),
    )
)
def test_any_plan_and_what_it_offers_give_a_result_with_tickets_or_a_plain_refusal(plan):
    try:
        reply = answer_plan(plan, DATA)
        labels = cells(reply)[0][: reply.label_count or -1] if reply.table else []
        if labels and not reply.is_list:
            assert tickets_behind(plan, labels, DATA).is_list
        assert "nan" not in reply.sentence.split()
        for offer in offers(reply, DATA.main)[-1:]:
            answer_plan(offer.plan.replace(chart="none"), DATA)
    except PlanError as refusal:
        assert refusal.cause
