"""From a question to its plan. Only `evals/` says how often a new question is read rightly."""

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evals.analysis_reading import labelled_reading
from services.analysis import questions
from services.analysis.dataset import Dataset
from services.analysis.errors import PlanError, Unclear
from services.analysis.events import AnalysisReply
from services.analysis.insights.answering import answer_plan
from services.analysis.measures.dated import plain_plan
from services.analysis.parsing.classifier import question_classifier
from services.analysis.parsing.fitting import fingerprint
from services.analysis.parsing.labels import TODAY, example_tables, parse_example, read_examples
from services.analysis.parsing.literals import find_literals
from services.analysis.plan import Plan
from services.analysis.questions import Unsure, read_question
from services.analysis.ticket_data import TicketData
from services.events import Turn
from services.text.periods import BadPeriod
from tests.support.incident_table import dataset_of, incident_rows
from tests.support.plans import short

INCIDENTS = TicketData(dataset_of(incident_rows()))
ORDERS = Dataset(
    pd.DataFrame(
        {
            "order_id": [1, 2, 3],
            "Carrier": ["DHL", "Post", "DHL"],
            "net_cost": [2.5, 4.0, 9.0],
            "wait_minutes": [10, 200, 30],
            "is_damaged": ["yes", "no", "no"],
            "order_date": pd.to_datetime(["2025-03-01", "2025-03-02", "2025-04-01"]),
            "pack_date": pd.to_datetime(["2025-03-03", "2025-03-09", None]),
        }
    ),
    name="orders.csv",
)
# The wordings that the manual shows, and a few idioms. ">" marks a follow-up.
MANUAL = """
How many are P2 or higher? => count if priority=1 - Critical|2 - High
count of P1-P3 => count if priority=1 - Critical|2 - High|3 - Moderate
how many are assigned to Network => count if assignment_group=Network
how many of my tickets are open => count if assigned_to_me & open
how many incidents not by phone => count if !contact_type=Phone
incidents by group, excluding P4 => count if !priority=4 - Low by assignment_group
how many have no category => count if no category
how many are linked to a problem => count if has problem_id
how many mention VPN => count if text~VPN
count tickets with "disk full" in the short description => count if short_description~disk full
how many were reassigned more than twice => count if reassignment_count>2
how many were resolved within 4 hours => count if time_to_resolve<=4
how many are older than 30 days => count if age>30 & open
how many in March => count if opened_at in 2026-03-01..2026-03-31
incidents in Q2 2026 => count if opened_at in 2026-04-01..2026-06-30
how many 1-15 April => count if opened_at in 2026-04-01..2026-04-15
how many since October => count if opened_at since 2025-10-01..2025-10-31
how many were resolved by 31 March => count if resolved_at until 2026-03-31..2026-03-31
how many last week => count if opened_at in week-1
how many in the last 30 days => count if opened_at in 30 days
how many in the last 2 hours => count if opened_at in 2 hours
how many this morning => count if opened_at in 2026-04-15 00:00..2026-04-15 12:00
how many Monday to Friday => count if opened_at.weekday=Monday|Tuesday|Wednesday|Thursday|Friday
how many at weekends => count if opened_at.weekend
how many after 6pm => count if opened_at.hour>=18
How many different callers? => distinct(caller_id)
total reassignments => sum(reassignment_count)
mean time to resolve => mean(time_to_resolve)
median time to close in days => median(time_to_close days)
90th percentile of time to resolve => percentile(time_to_resolve 90)
min time to close => min(time_to_close)
max reassignment count => max(reassignment_count)
what share came by phone => share(contact_type=Phone)
reopen rate by location => share(reopened) by location
average per day last month => count if opened_at in month-1 per day(opened_at) then mean
incidents by priority and category => count by priority,category
incidents per week => count per week(opened_at)
count by weekday => count by opened_at.weekday
P1 vs P2 => count if priority=1 - Critical|2 - High by priority
opened vs resolved per month => count per month(opened_at/resolved_at)
Backlog per month => backlog per month(opened_at)
How many calls did we take last week? => count if opened_at in week-1
How many tickets is Ann working on? => count if assigned_to=Ann Lee & open
top 5 groups => count by assignment_group top 5
top 3 categories for each priority => count by category,priority top 3 each
groups with more than 100 incidents => count by assignment_group having>100
list the open P1s => list if open & priority=1 - Critical
5 oldest open incidents => list(age) if open top 5
line chart of incidents per day => count per day(opened_at) as line
area chart of incidents per week => count per week(opened_at) as area
heatmap of priority and state => count by priority,state as heatmap
histogram of time to resolve => count by time_to_resolve
bar chart by location => count by location as bar
incidents by impact last month => count if opened_at in month-1 by impact
> and the month before => count if opened_at in month-2 by impact
> what about last month => count if opened_at in month-1 by impact
> only P1 => count if opened_at in month-1 & priority=1 - Critical by impact
> as a pie => count if opened_at in month-1 & priority=1 - Critical by impact as pie
> as a table => count if opened_at in month-1 & priority=1 - Critical by impact as none
> all time => count if priority=1 - Critical by impact as none
> list them => list if priority=1 - Critical
mean time to resolve in London => mean(time_to_resolve) if location=London
> what about Berlin => mean(time_to_resolve) if location=Berlin
> median instead => median(time_to_resolve) if location=Berlin
> by month => median(time_to_resolve) if location=Berlin per month(resolved_at)
"""


def read(question, data=INCIDENTS):
    return short(plain_plan(read_question(question, data).plan, data.main))


def test_the_shipped_classifiers_were_fitted_on_these_examples_by_this_code():
    shipped = question_classifier()
    expected = fingerprint(list(read_examples()), shipped.lexicon)
    assert shipped.fingerprint == expected, "Run `python -m scripts.fit_questions`."


def test_each_wording_in_the_manual_is_read_as_its_plan():
    history, found = [], []
    for line in MANUAL.strip().splitlines():
        typed = line.partition(" => ")[0]
        history = history if typed.startswith(">") else []
        try:
            plan = read_question(typed.removeprefix("> "), INCIDENTS, history).plan
        except Unclear as refusal:
            found.append(f"{typed} => {refusal}")
            continue
        history.append(Turn(events=[AnalysisReply(sentence="", plan=plan)]))
        found.append(f"{typed} => {short(plain_plan(plan, INCIDENTS.main))}")
    assert found == MANUAL.strip().splitlines()


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("tickets last week vs the week before", {"view": "compare"}),
        ("SLA compliance against a 90% target", {"target": 90}),
        ("is the backlog growing", {"view": "trend"}),
        ("why did volume rise in March", {"view": "why", "bucket": None}),
        ("ageing in bands 0-4, 5-9, 10+", {"bands": [5, 10]}),
        ("FCR and reopen rate by group", {"measures": ["first_contact_resolution", "reopen_rate"]}),
    ],
)
def test_a_question_reaches_each_view_and_is_answered(question, expected):
    plan = read_question(question, INCIDENTS).plan
    assert plan.model_dump(include=set(expected)) == expected
    assert answer_plan(plan.replace(chart="none"), INCIDENTS).table


def test_rates_side_by_side_go_by_the_opening_date_where_the_question_says_so():
    plan = read_question("FCR and reopen rate of incidents opened in March", INCIDENTS).plan
    sentence = answer_plan(plan.replace(chart="none"), INCIDENTS).sentence
    assert sentence.endswith("Counted: incidents opened in March 2026.")
    assert not read_question("FCR and reopen rate in March", INCIDENTS).plan.filters


@pytest.mark.parametrize(
    ("question", "later", "earlier"),
    [
        ("how did volume change from January to March", "2026-03-01..2026-03-31", "2026-01-01"),
        ("compare January to March 2025", "2025-03-01..2025-03-31", "2025-01-01"),
        ("compare this month to last month", "month-0", None),
        ("how many tickets from January to March", "2026-01-01..2026-03-31", None),
    ],
)
def test_to_joins_a_stretch_or_parts_two_periods_by_what_is_asked(question, later, earlier):
    plan = read_question(question, INCIDENTS).plan
    assert f"opened_at in {later}" in short(plan)
    assert (plan.against and str(plan.against.first)) == earlier


def test_a_spike_is_the_highest_day_against_the_same_weekday_before():
    rows = incident_rows()
    day = rows[0]["opened_at"].replace(month=3, day=10, hour=9)
    data = TicketData(dataset_of(rows + [rows[0] | {"opened_at": day, "category": "Power"}] * 20))
    sentence = answer_plan(read_question("what was that spike", data).plan, data).sentence
    assert "was 10 March 2026" in sentence
    assert "for 3 March 2026" in sentence
    assert "(20, against 0)" in sentence


def test_groups_are_counted_under_their_plural():
    plan = Plan(groups=["category"], across="count")
    assert answer_plan(plan, INCIDENTS).table == [{"Number of categories": 3}]


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("How many orders are from DHL?", "count if Carrier=DHL"),
        ("average cost by carrier", "mean(net_cost) by Carrier"),
        ("damage rate by carrier", "share(is_damaged) by Carrier"),
        ("how many orders had a wait over 2 hours", "count if wait_minutes>120"),
        ("how many orders were packed in March", "count if pack_date in 2025-03-01..2025-03-31"),
        ("median days from order date to pack date", "median(order_date..pack_date)"),
    ],
)
def test_a_table_that_is_not_about_incidents_is_read_by_its_own_names(question, expected):
    assert read(question, TicketData(ORDERS)) == expected


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("in den letzten 3 Monaten", "3 months"),
        ("la semaine dernière", "week-1"),
        ("les 10 derniers jours", "10 days"),
        ("hace dos meses", "month-2"),
        ("il mese scorso", "month-1"),
        ("em março", "2026-03-01..2026-03-31"),
        ("lst wk", "week-1"),
        ("last quater", "quarter-1"),
        ("in March or May 2025", "2025-03-01..2025-03-31|2025-05-01..2025-05-31"),
    ],
)
def test_a_period_is_found_in_other_languages_and_with_slips(words, expected):
    assert read(f"how many tickets {words}") == f"count if opened_at in {expected}"


@pytest.mark.parametrize(
    ("words", "relation"),
    [
        ("since beginning of", "since"),
        ("seit Anfang", "since"),
        ("since the end of", "after"),
        ("before the start of", "before"),
        ("till end of", "until"),
        ("after hours", "in"),
        ("before noon", "in"),
    ],
)
def test_a_relation_reaches_across_the_edge_of_its_period(words, relation):
    found = find_literals(f"tickets {words} March", TODAY, TODAY.date())
    assert [each.period.relation for each in found if each.period] == [relation]


@pytest.mark.parametrize(
    "words", ["since early last week", "after the middle of March", "till late May"]
)
def test_a_relation_that_is_cut_off_from_its_date_is_asked_about(words):
    with pytest.raises(BadPeriod, match=words):
        read(f"how many tickets {words}")


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("hw many hw tickets", "count if category=Hardware"),
        ("hw many tickets", "count"),
        ("how many ntwk tickets", "count if category=Network"),
        ("how many for fld svcs", "count if assignment_group=Field Services"),
        ("count by hold reas", "count by hold_reason"),
    ],
)
def test_a_shortened_name_is_told_from_an_everyday_word(question, expected):
    assert read(question, TicketData(example_tables()["incident"])) == expected


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("[P1/2:priority] => count", "count if priority=1 - Critical|2 - High"),
        ("[MFA:cmdb_ci] => count", "count if cmdb_ci=Multi Factor Authentication"),
        ("[Salesfroce:cmdb_ci] => count", "count if cmdb_ci=Salesforce"),
        (
            "[high:impact] impact [low:urgency] urgency => count",
            "count if impact=1 - High & urgency=3 - Low",
        ),
        ("[half an hour:time_to_resolve<] => count", "count if time_to_resolve<0.5"),
        ("[once:reopen_count>=] => count", "count if reopened"),
        (
            "[Fridays:weekday] => count date=resolved",
            "count if has resolved_at & resolved_at.weekday=Friday",
        ),
        ("[Friday:when] => count date=due", "count if next_breach in day--2 & open"),
        ("[last week:when] => count open", "count if open & opened_at in week-1"),
        (
            "[last week:when] => mean of=time_to_resolve",
            "mean(time_to_resolve) if resolved_at in week-1",
        ),
        (
            "teams => share *breached by=assignment_group best",
            "share(!sla_met) by assignment_group bottom all",
        ),
        ("=> count open date=backlog per=week", "backlog per week(opened_at)"),
    ],
)
def test_the_right_choices_make_the_right_plan(line, expected):
    plan = labelled_reading(parse_example(f" {line}"), question_classifier()).plan
    assert short(plain_plan(plan, example_tables()["incident"])) == expected


@pytest.mark.parametrize(
    ("bands", "edges"),
    [("[0-4:band] [5-9:band] [10+:band]", [5, 10]), ("[0-2:band], [2-6 weeks:band]", [14, 42])],
)
def test_age_bands_are_whole_days_unless_they_share_their_edges(bands, edges):
    example = parse_example(f"{bands} => count by=age")
    plan = labelled_reading(example, question_classifier()).plan
    assert plan.bands == edges
    assert answer_plan(plan, INCIDENTS).table[1]["Age (days)"] == f"{edges[0]} to {edges[1]}"


@pytest.mark.parametrize(
    ("question", "cause"),
    [
        ("average cost per group", "cannot match “cost”"),
        ("How many spreadsheet incidents are there?", "“spreadsheet”"),
        ("How many incidents did Group 999 handle?", "no value “Group 999”"),
        ("tickets assigned to Lee", "Ann Lee or Bo Lee"),
        ("opened on 03/04/2026", "the day and then the month"),
        ("opened 2026-03-20 to 2026-03-02", "real date or period"),
        ("how many tickets went from P3 to P1", "latest values"),
        ("how many of those were reopened", "no earlier answer"),
        ("tickets by hold reason", "which this data lacks"),
        ("how many " * 60, "over 500 characters"),
    ],
)
def test_what_cannot_be_answered_is_declined_with_the_cause(question, cause):
    with pytest.raises((Unclear, BadPeriod), match=cause):
        read(question)


def test_a_reading_that_is_not_likely_enough_is_offered_and_not_run(monkeypatch):
    monkeypatch.setattr(questions, "SURE", 1.1)
    with pytest.raises(Unsure, match="Pick one of these") as asked:
        read("incidents by priority")
    assert short(asked.value.offers[0].plan) == "count by priority"


WORDS = sorted({word for each in list(read_examples())[::20] for word in each.question.split()})
EARLIER = [
    "SLA compliance by priority",
    "weekly backlog",
    "5 oldest open incidents",
    "top 2 groups",
]


@settings(max_examples=120)
@given(
    st.lists(
        st.sampled_from(WORDS) | st.text(max_size=4) | st.integers(0, 10**18).map(str), max_size=8
    ),
    st.lists(st.sampled_from(EARLIER), max_size=1),
)
def test_any_words_give_a_plan_that_runs_or_a_plain_refusal(words, earlier):
    plans = [read_question(question, INCIDENTS).plan for question in earlier]
    history = [Turn(events=[AnalysisReply(sentence="", plan=plan)]) for plan in plans]
    try:
        plan = read_question(" ".join(words), INCIDENTS, history).plan
        assert answer_plan(plan.replace(chart="none"), INCIDENTS).sentence
    except (Unclear, PlanError, BadPeriod) as refusal:
        assert refusal.cause
