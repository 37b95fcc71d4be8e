"""One filter, two compilations: ServiceNow's answer is held against pandas' on the snapshot."""

import shutil
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from demo.accounts import ANALYST
from demo.server import DemoInstance
from services.analysis.compiler.conditions import all_of
from services.analysis.dataset import Dataset, Viewer
from services.servicenow import filters as f
from services.servicenow.errors import BadQuery
from services.servicenow.filter_query import choice_filter, to_query
from services.servicenow.filter_wording import describe, limits
from services.servicenow.instance import ServiceNow
from services.servicenow.settings import InstanceSettings
from services.servicenow.sync.snapshot import Snapshot
from services.text.period_reader import read_period
from services.text.periods import Calendar, Dates, Interval, Recent
from services.tickets.queues import View, list_tickets

NOW = datetime.now(UTC).replace(microsecond=0)
LABELLED = ["state", "priority", "category", "assignment_group", "assigned_to", "problem_id"]
TIMES = ["opened_at", "resolved_at"]
TERMS = [f.OPEN, f.MINE, f.ASSIGNED_TO_ME, f.RAISED_FOR_ME, f.IN_MY_GROUPS, f.Flag(field="active")]


def dataset_of(servicenow, folder):
    me = servicenow.me()
    person = Viewer(me.name, tuple(group.name for group in me.groups))
    frame = Snapshot(servicenow, folder).frame()
    return Dataset(frame, as_of=NOW, zone=servicenow.zone, me=person, clock=lambda: NOW)


@pytest.fixture(scope="module")
def seeded(seeded_demo_file, tmp_path_factory):
    folder = tmp_path_factory.mktemp("filters")
    for part in seeded_demo_file.parent.glob("demo.sqlite*"):
        shutil.copy(part, folder)
    with DemoInstance(folder / "demo.sqlite") as demo:
        account = {"username": ANALYST.user_name, "password": ANALYST.password}
        servicenow = ServiceNow(InstanceSettings(url=demo.url, **account))
        yield servicenow, dataset_of(servicenow, folder / "snapshot")


def by_query(servicenow, filters):
    query = to_query(servicenow, "incident", filters, NOW)
    return {row.sys_id for row in servicenow.records("incident", query, ["sys_id"], size=5000)}


def by_pandas(dataset, filters):
    return set(dataset.frame.loc[dataset.evaluate(all_of(filters, dataset, "df")), "sys_id"])


def any_filter(dataset):
    def one_of(name):
        values = st.sampled_from(sorted(dataset.values(dataset.field(name))))
        lists = st.lists(values, min_size=1, max_size=3)
        return st.builds(f.OneOf, field=st.just(name), values=lists, negate=st.booleans())

    def back(hours):
        return dataset.now - timedelta(hours=hours)

    units, hours = st.sampled_from(["day", "week", "month", "quarter"]), st.integers(0, 6000)
    periods = st.one_of(
        st.builds(Calendar, unit=units, ago=st.integers(-1, 3)),
        st.builds(Recent, unit=units | st.just("hour"), count=st.integers(1, 48)),
        hours.map(lambda n: Dates(first=back(n + 200).date(), last=back(n).date())),
        hours.map(lambda n: Interval(start=back(n + 30), end=back(n))),
    )
    return st.one_of(
        st.sampled_from(LABELLED).flatmap(one_of),
        st.builds(f.Flag, field=st.sampled_from([it.field for it in TERMS]), value=st.booleans()),
        st.builds(f.Empty, field=st.sampled_from(LABELLED + TIMES), negate=st.booleans()),
        st.builds(
            f.Range,
            field=st.sampled_from(["reassignment_count", "reopen_count"]),
            at_least=st.integers(0, 2),
            above=st.none() | st.just(0.5),
            below=st.none() | st.integers(1, 4),
            at_most=st.none() | st.integers(0, 3),
            negate=st.booleans(),
        ),
        st.builds(
            f.During,
            field=st.sampled_from(TIMES),
            periods=st.lists(periods, min_size=1, max_size=2),
            relation=st.sampled_from(["in", "since", "after", "before", "until"]),
            negate=st.booleans(),
        ),
    )


@settings(max_examples=100)
@given(data=st.data())
def test_both_compilations_select_the_same_tickets(seeded, data):
    servicenow, dataset = seeded
    filters = data.draw(st.lists(any_filter(dataset), min_size=1, max_size=3))
    assert by_query(servicenow, filters) == by_pandas(dataset, filters)
    assert describe(filters, "incident", NOW)


@pytest.mark.parametrize("negate", [False, True])
@pytest.mark.parametrize(
    ("field", "texts"),
    [(f.TEXT, ["vpn", "Printer"]), ("assignment_group", ["netw"]), ("state", ["hold"])],
)
def test_both_find_the_same_word_starts(seeded, field, texts, negate):
    servicenow, dataset = seeded
    filters = [f.Contains(field=field, texts=texts, negate=negate)]
    assert by_query(servicenow, filters) == by_pandas(dataset, filters) != set()


def test_only_the_instance_matches_inside_a_word(seeded):
    servicenow, dataset = seeded
    filters = [f.Contains(field=f.TEXT, texts=["rinter"])]
    assert by_query(servicenow, filters) > by_pandas(dataset, filters) == set()


def test_open_goes_by_stored_values_whatever_the_states_are_called(instance, servicenow, tmp_path):
    rows = [{"sys_id": f"{state:0>32}", "state": state} for state in ("1", "20", "6", "7", "8")]
    instance.insert("incident", rows)
    frame = Snapshot(servicenow, tmp_path / "snapshot").frame().assign(state="Unbekannt")
    dataset, still_open = Dataset(frame, as_of=NOW), {row["sys_id"] for row in rows[:2]}
    assert by_query(servicenow, [f.OPEN]) == by_pandas(dataset, [f.OPEN]) == still_open


@pytest.mark.parametrize(
    ("field", "said", "values"),
    [
        ("priority", ["P1", "high", "2"], ["1 - Critical", "2 - High"]),
        ("state", ["on hold"], ["On Hold"]),
        ("state", ["open", "6"], ["New", "In Progress", "On Hold", "Awaiting Parts", "Resolved"]),
    ],
)
def test_loosely_named_choices_become_labels(seeded, field, said, values):
    assert sorted(choice_filter(seeded[0], "incident", field, said).values) == sorted(values)


@pytest.mark.parametrize(
    ("condition", "cause"),
    [
        (f.OneOf(field="state", values=["Parked"]), "no state “Parked”.*On Hold"),
        (f.Empty(field="colour"), "cannot be put on “colour”"),
        (f.Range(field="state", above=1), "cannot be put on “state”.*reopen_count"),
        (f.Contains(field=f.KEYWORDS, texts=["vpn"], negate=True), "cannot leave words out"),
        (f.OneOf(field="assigned_to", values=["Ann^NQactive=true"]), "part of the query"),
    ],
)
def test_a_filter_that_the_instance_would_drop_is_refused(seeded, condition, cause):
    with pytest.raises(BadQuery, match=cause):
        to_query(seeded[0], "incident", [condition], NOW)


def test_a_listing_counts_what_analyze_counts(seeded):
    servicenow, dataset = seeded
    match = read_period(f"{NOW - timedelta(days=20):%Y-%m-%dT%H:%MZ}..", dataset.moment)
    filters = [f.OPEN, f.During(field="opened_at", periods=[match.period], relation=match.relation)]
    page = list_tickets(servicenow, View(filters=tuple(filters), rows=2, fields=None)).page
    assert page.total == len(by_pandas(dataset, filters)) > len(page.records) == 2


def test_near_breach_combines_with_other_filters(instance, servicenow):
    for name, state in (("a", "2"), ("b", "6"), ("c", "2")):
        instance.insert("incident", [{"sys_id": name * 32, "state": state}])
    due = f"{NOW + timedelta(hours=1):%Y-%m-%d %H:%M:%S}"
    sla = {"stage": "in_progress", "has_breached": "false", "planned_end_time": due}
    instance.insert("task_sla", [sla | {"task": name * 32} for name in "ab"])
    page = list_tickets(servicenow, View(filters=(f.NEAR_BREACH, f.OPEN))).page
    assert [record.sys_id for record in page.records] == ["a" * 32]


def test_a_large_limit_is_written_out_in_full():
    assert limits(f.Limits(above=1 / 3, below=1_234_567.5)) == "over 0.333333 and under 1,234,567.5"


def test_filters_are_put_in_words():
    now = datetime(2026, 6, 17, 14, 30, tzinfo=UTC)
    filters = [
        f.OPEN,
        f.IN_MY_GROUPS,
        f.OneOf(field="priority", values=["1 - Critical", "2 - High"]),
        f.During(field="opened_at", periods=[read_period("last 2 hours", now).period]),
    ]
    assert describe(filters, "incident", now) == (
        "in your groups, opened in the last 2 hours (from 17 June 2026 12:30), "
        "with priority 1 - Critical or 2 - High, that are open"
    )
