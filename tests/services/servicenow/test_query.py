import operator
from datetime import datetime
from itertools import product
from zoneinfo import ZoneInfo

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from services.servicenow import query as q
from services.servicenow.errors import BadQuery
from services.servicenow.query_parser import parse_filter

share_the_instance = settings(
    max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture]
)
LEVELS = ("1", "2", "3")
FIELDS = ("impact", "urgency", "state")


def numbers(servicenow, query):
    return {record.number for record in servicenow.records("incident", query, ["number"])}


def leaf(field, values, negated):
    build = q.none_of if negated else q.one_of
    return build(field, values), lambda row: (row[field] in values) != negated


def join(left, right, combine):
    return combine(left[0], right[0]), lambda row: combine(left[1](row), right[1](row))


leaves = st.builds(leaf, st.sampled_from(FIELDS), st.lists(st.sampled_from(LEVELS)), st.booleans())
trees = st.recursive(
    leaves,
    lambda inner: st.builds(join, inner, inner, st.sampled_from([operator.and_, operator.or_])),
    max_leaves=5,
)


def test_nested_and_and_or_select_the_same_rows_as_python(instance, servicenow):
    combinations = [dict(zip(FIELDS, each, strict=True)) for each in product(LEVELS, repeat=3)]
    rows = instance.insert("incident", combinations)

    @share_the_instance
    @given(trees)
    def check(tree):
        query, holds = tree
        assert numbers(servicenow, query) == {row["number"] for row in rows if holds(row)}
        assert parse_filter("incident", query.encode()) == query

    check()


def test_a_value_is_matched_as_written_or_refused(instance, servicenow):
    pieces = ["A&B", "20%2C", "^", "OR", "NQ", "javascript:", ",", "=", "#", "+", "@", "é", "'"]
    instance.insert("incident", [{"short_description": "Bystander"}])

    @share_the_instance
    @given(st.lists(st.sampled_from(pieces), min_size=1, max_size=3).map("".join))
    def check(text):
        if "^" in text or "javascript:" in text:
            with pytest.raises(BadQuery, match="part of the query"):
                q.equals("short_description", text)
            return
        [row] = instance.insert("incident", [{"short_description": text}])
        for query in (
            q.equals("short_description", text),
            q.contains("short_description", text),
            q.one_of("short_description", [text, "other"]),
        ):
            assert numbers(servicenow, query) == {row["number"]}
        instance.delete("incident", row["sys_id"])

    check()


def test_text_search_takes_any_text_as_words(instance, servicenow):
    titles = ["Cost^Center is wrong", "javascript: error in the portal", "Printer"]
    cost, script, _ = instance.insert("incident", [{"short_description": each} for each in titles])
    assert numbers(servicenow, q.search("Cost^Center")) == {cost["number"]}
    assert numbers(servicenow, q.search("javascript:error")) == {script["number"]}
    assert numbers(servicenow, q.search("printer^NQactive=true")) == set()
    assert numbers(servicenow, q.search("^^")) == set()
    with pytest.raises(BadQuery, match="text index"):
        servicenow.first("sys_user", q.search("maya"))


def test_times_are_sent_in_utc():
    moment = datetime(2026, 7, 1, 9, 30, tzinfo=ZoneInfo("Europe/Amsterdam"))
    assert q.at_least("opened_at", moment).encode() == "opened_at>=2026-07-01 07:30:00"


@pytest.mark.parametrize(
    "build",
    [
        lambda: q.equals("active=true^priority", 1),
        lambda: q.less_than("priority", "=3"),
        lambda: q.equals("short_description", "NULL"),
        lambda: q.EVERYTHING.order_by("number^active=false"),
    ],
)
def test_parts_that_would_change_the_meaning_are_refused(build):
    with pytest.raises(BadQuery):
        build()


@pytest.mark.parametrize(
    ("encoded", "message"),
    [
        ("priorty=1", "no field named priorty.*Did you mean priority"),
        ("active=true^ORcaller_id.nmae=x", "caller_id.nmae"),
        ("ORDERBYDESCopend_at", "opend_at"),
        ("opened_atSAMEASclosd_at", "closd_at"),
        ("priority = 1", "not a condition"),
        ("priority==1", "kind of value"),
        ("short_descriptionLIKE", "kind of value"),
        ("short_descriptionLIKECost^Center", "“Center” is not a condition"),
        ("state=New", r"1 \(New\)"),
        ("category=Inquiry / Help", "Write inquiry"),
        ("active=yes", "true or false"),
        ("opened_at>2026-13-45", "date or a time"),
        ("assignment_group=Network", "sys_id"),
        ("opened_at>javascript:gs.lastTuesday()", "script"),
        ("x" * 7000, "more than 6,000"),
    ],
)
def test_a_filter_that_the_instance_would_misread_is_an_error(
    servicenow, add_incidents, encoded, message
):
    add_incidents(2)
    with pytest.raises(BadQuery, match=message):
        servicenow.filter("incident", encoded)


def test_filters_copied_from_a_list_keep_their_meaning(instance, servicenow):
    me = servicenow.me().sys_id
    rows = [{"assigned_to": me}, {"u_site": "berlin"}, {"opened_at": "2020-01-01 00:00:00"}]
    mine, berlin, old = (row["number"] for row in instance.insert("incident", rows))
    for encoded, expected in {
        "assigned_to=javascript:gs.getUserID()^EQ": {mine},
        "assigned_to.user_nameSTARTSWITHmaya^ORu_site=berlin": {mine, berlin},
        "u_site=berlin^NQopened_atBETWEEN2019-01-01@2021-01-01^active=true": {berlin, old},
        "opened_at>=javascript:gs.daysAgoStart(7)^ORDERBYDESCnumber": {mine, berlin},
    }.items():
        assert numbers(servicenow, servicenow.filter("incident", encoded)) == expected


def test_a_misspelt_field_in_a_typed_query_is_an_error_too(servicenow, add_incidents):
    add_incidents(2)
    with pytest.raises(BadQuery, match="u_sight"):
        numbers(servicenow, q.equals("u_sight", "berlin"))


@given(st.lists(st.sampled_from(["^", "OR", "NQ", "state", "IN", "=", "1", ",", "@", "ON", " "])))
def test_any_filter_is_refused_or_survives_a_round_trip(parts):
    try:
        query = parse_filter("incident", "".join(parts))
    except BadQuery:
        return
    assert parse_filter("incident", query.encode()) == query
