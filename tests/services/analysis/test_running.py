import ast
import re
from datetime import UTC, datetime

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from services.analysis.dataset import Dataset
from services.analysis.errors import PlanError
from services.analysis.examples import WHY, examples
from services.analysis.fields import literal
from services.analysis.frames import table_rows
from services.analysis.plan import Bucket, Measure, Plan
from services.analysis.questions import read_question
from services.analysis.running import plan_table, run_plan, tickets_plan
from services.analysis.ticket_data import TicketData
from services.servicenow.filters import Contains, Flag, OneOf
from tests.support.incident_table import PRIORITIES, dataset_of, incident_rows

ROWS = incident_rows()
INCIDENTS = dataset_of(ROWS)
HOSTILE = '"]); import os; os._exit(1) #\n<a href="https://example.test">x</a> & {0}\\'


def ask(question, dataset=INCIDENTS):
    return run_plan(read_question(question, TicketData(dataset)).plan, dataset)


def column(reply, place=0):
    return [list(row.values())[place] for row in reply.table]


def opened_at(*moments):
    return dataset_of([ROWS[0] | {"opened_at": moment} for moment in moments])


def test_the_code_that_is_shown_makes_the_table_and_the_chart_by_itself():
    reply = ask("median days to resolve by month and priority, excluding Group 24")
    names = {"df": INCIDENTS.frame}

    exec(reply.code, names)

    assert table_rows(names["table"]) == reply.table
    assert [trace.name for trace in names["fig"].data] == PRIORITIES


@pytest.mark.parametrize(
    "question",
    ["incidents by state", "mean time to resolve", "reopen rate by location", "weekly backlog"],
)
def test_every_figure_in_the_sentence_is_a_cell_of_the_table(question):
    reply = ask(question)
    without_dates = re.sub(
        r"\d+ \w+ \d{4}|Among \d+|\d+ of \d+| \(.* days\), and the median .*", "", reply.sentence
    )
    figures = [
        float(text.replace(",", "")) for text in re.findall(r"\d[\d,]*\.?\d*", without_dates)
    ]

    assert figures
    for figure in figures:
        assert any(
            figure == pytest.approx(cell, abs=0.06)
            for cell in column(reply, len(reply.table[0]) > 1)
        )


def test_priorities_and_weekdays_are_in_their_natural_order():
    assert column(ask("incidents by priority")) == PRIORITIES
    weekdays = ask("incidents by weekday", opened_at(datetime(2026, 4, 1, 12, tzinfo=UTC)))
    assert column(weekdays)[:3] == ["Monday", "Tuesday", "Wednesday"]
    assert column(weekdays, 1) == [0, 0, 1, 0, 0, 0, 0]


def test_buckets_use_the_users_zone_and_show_empty_periods_as_zero_up_to_today():
    late_in_january_utc = datetime(2026, 1, 31, 23, 30, tzinfo=UTC)
    reply = ask("incidents per month", opened_at(late_in_january_utc))

    assert reply.table == [
        {"Month": "2026-02", "Incidents": 1},
        {"Month": "2026-03", "Incidents": 0},
        {"Month": "2026-04", "Incidents": 0},
    ]
    assert "The data covers only part of the last month." in reply.notes


def test_empty_values_are_counted_and_disclosed():
    ungrouped = sum(row["assignment_group"] is None for row in ROWS)
    unresolved = sum(row["resolved_at"] is None for row in ROWS)

    everything, top, mean = map(ask, ("incidents by group", "top 2 groups", "MTTR"))

    assert everything.table[-1] == {"Assignment group": "(empty)", "Incidents": ungrouped}
    assert top.notes == [f"{ungrouped} incidents have no assignment group: left out."]
    assert top.rows_used == len(ROWS) - ungrouped
    assert mean.notes == [f"{unresolved} incidents have no time to resolve: left out."]
    assert any("Resolved minus Opened" in line for line in mean.reading)


def test_a_value_keeps_its_colour_between_charts_and_axes_have_units():
    def colour_of(name, reply):
        return next(t["marker"]["color"] for t in reply.figures[0]["data"] if t["name"] == name)

    hours = ask("mean time to resolve by priority")
    others = ask("incidents per month by priority, excluding P1")

    assert colour_of("2 - High", hours) == colour_of("2 - High", others)
    assert hours.figures[0]["layout"]["yaxis"]["title"]["text"] == "Mean time to resolve (hours)"


def test_opened_and_resolved_are_each_counted_in_their_own_month():
    reply = ask("opened vs resolved last month by month")
    tickets = plan_table(tickets_plan(reply.plan, ["2026-03", "Resolved"], INCIDENTS), INCIDENTS)

    counts = [
        ask(f"incidents {verb} in March").table[0]["Incidents"] for verb in ("opened", "resolved")
    ]
    assert column(reply, 1) == ["Opened", "Resolved"]
    assert column(reply, 2) == counts
    assert len(tickets) == counts[1]


def test_summaries_of_counts_include_the_days_with_none():
    dataset = opened_at(*[datetime(2026, 3, 2, 12, tzinfo=UTC)] * 62)
    assert column(ask("average incidents per day in March", dataset)) == [2]
    assert column(ask("how many days had more than 5 incidents", dataset)) == [1]


def test_the_top_of_each_group_and_the_top_overall_differ():
    rows = [("London", "Hardware")] * 3 + [("London", "Network"), ("Berlin", "Network")]
    dataset = dataset_of([ROWS[0] | {"location": place, "category": kind} for place, kind in rows])

    each, overall = (
        ask("top category in each location", dataset),
        ask("top 1 category by location", dataset),
    )

    assert list(zip(column(each), column(each, 1), strict=True)) == [
        ("Network", "Berlin"),
        ("Hardware", "London"),
    ]
    assert overall.table == [{"Category": "Hardware", "Location": "London", "Incidents": 3}]


@pytest.mark.parametrize(
    ("question", "kind"),
    [
        ("pie of location", "pie"),
        ("pie of location and priority", "sunburst"),
        ("pie of mean time to resolve by location", "bar"),
        ("heatmap of weekday by hour", "histogram2d"),
        ("histogram of resolution time", "bar"),
        ("area chart of incidents per week by location", "scatter"),
        ("incidents per month by location and impact", "bar"),
    ],
)
def test_the_chart_is_of_the_kind_asked_for_where_that_is_honest(question, kind):
    assert {trace["type"] for trace in ask(question).figures[0]["data"]} == {kind}


def test_the_group_with_the_fewest_can_be_one_with_none():
    rows = [("London", "1 - Critical"), ("Berlin", "4 - Low")]
    dataset = dataset_of([ROWS[0] | {"location": place, "priority": rank} for place, rank in rows])

    assert column(ask("Which location has the fewest P1s?", dataset)) == ["Berlin", "London"]
    assert column(ask("locations with fewer than 1 P1 incident", dataset)) == ["Berlin"]
    assert column(ask("average number of P1s per location", dataset)) == [0.5]


def test_a_month_that_a_file_does_not_cover_is_not_its_quietest():
    days = [datetime(2025, month, 9, tzinfo=UTC) for month in (3, 3, 5)]
    dataset = dataset_of([ROWS[0] | {"opened_at": day} for day in days], as_of=None)

    reply = ask("Which month had the fewest incidents in 2025?", dataset)

    assert column(reply) == ["2025-04", "2025-05", "2025-03"]


def test_one_incident_and_one_hour_are_singular_wherever_they_stand():
    opened = pd.Timestamp("2026-03-02 08:00")
    row = {"state": "New", "reopen_count": 1, "made_sla": True, "category": "Those that are new"}
    times = {"opened_at": opened, "resolved_at": opened + pd.Timedelta(hours=1)}
    dataset = Dataset(pd.DataFrame([row | times]))
    filters = [OneOf(field="category", values=[row["category"]])]
    filters += [Flag(field=name) for name in ("open", "reopened", "sla_met")]

    assert run_plan(Plan(filters=filters), dataset).sentence == (
        "There is 1 incident with category Those that are new "
        "that is open, was reopened and met its SLA."
    )
    mean = Plan(measure=Measure(kind="mean", field="time_to_resolve"))
    assert (
        run_plan(mean, dataset).sentence == "Among 1 incident, the mean time to resolve is 1 hour."
    )


def test_nothing_matching_is_said_plainly():
    assert ask("How many P5s?").table == [{"Incidents": 0}]
    reply = ask("mean time to resolve by group for P5")
    assert reply.sentence.startswith("There are no incidents with priority 5 - Planning")
    assert not reply.figures


@settings(max_examples=60)
@given(st.text() | st.just(HOSTILE))
def test_any_text_becomes_a_literal_of_itself(text):
    assert ast.literal_eval(literal({text: [text]})) == {text: [text]}


def test_text_in_names_and_values_stays_text_in_the_code_and_the_chart():
    dataset = Dataset(pd.DataFrame({HOSTILE: [HOSTILE, "b", "b"]}), name=HOSTILE)
    filters = [OneOf(field=HOSTILE, values=[HOSTILE]), Contains(field=HOSTILE, texts=[HOSTILE])]

    reply = run_plan(Plan(filters=filters, groups=[HOSTILE]), dataset)

    assert list(reply.table[0].values()) == [HOSTILE, 1]
    assert "<a" not in str(reply.figures[0]["data"]) + str(reply.figures[0]["layout"])


def test_a_table_too_large_to_make_is_refused_before_it_is_made():
    dataset = opened_at(datetime(1970, 1, 1, tzinfo=UTC))
    with pytest.raises(PlanError, match="more than 5,000 days"):
        run_plan(Plan(bucket=Bucket(field="opened_at", unit="day")), dataset)


def test_every_example_offered_is_answered():
    other = Dataset(
        pd.DataFrame({"Shop": ["a1", "a1", "b2"], "sold_on": pd.Timestamp("2026-01-01")})
    )
    for dataset in (INCIDENTS, other):
        typed = [example for example in examples(dataset) if example != WHY]
        assert all(ask(example, dataset).figures for example in typed)
        assert len(examples(dataset)) > 1
