from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from demo import times
from demo.accounts import ANALYST, CALLER
from demo.query.conditions import OPERATORS
from demo.server import DemoInstance
from tests.support.demo_api import Api, add

GROUP = "9" * 32


@pytest.fixture(scope="module")
def instance(tmp_path_factory):
    with DemoInstance(tmp_path_factory.mktemp("queries") / "demo.sqlite", seed=False) as running:
        add(running, "sys_user_grmember", user=ANALYST.sys_id, group=GROUP)
        first = add(
            running,
            short_description="a",
            description="Printers keep jamming",
            impact="1",
            urgency="1",
            state="1",
            calendar_stc="9",
            opened_at="2024-06-30 22:30:00",
            resolved_at="2024-07-04 10:00:00",
            caller_id=CALLER.sys_id,
            assigned_to=ANALYST.sys_id,
        )
        add(running, "task_sla", task=first["sys_id"], has_breached="true")
        add(
            running,
            short_description="b",
            description="100% of Cost^Center",
            impact="1",
            urgency="2",
            state="2",
            calendar_stc="10",
            opened_at="2024-06-30 21:30:00",
            assignment_group=GROUP,
            work_notes="Replaced the toner",
        )
        recently = times.stamp(datetime.now(UTC) - timedelta(hours=30))
        add(running, short_description="c", state="2", opened_at=recently)
        add(running, "problem", short_description="p")
        yield running


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("priority=1^ORpriority=2^state=2", "b"),
        ("priority=1^NQimpact=1^state=2^EQ", "ab"),
        ("priorty=1", "abc"),
        ("priorty=1^state=1", "a"),
        ("nothing.name=x^opened_at>javascript:evil()^what is this", "abc"),
        ("short_description=A", "a"),
        ("state=New", ""),
        ("stateIN1,3", "a"),
        ("stateNOT IN1,3", "bc"),
        ("calendar_stc<10", "a"),
        ("calendar_stcBETWEEN9@10", "ab"),
        ("calendar_stc!=9", "b"),
        ("assigned_toISEMPTY", "bc"),
        ("assigned_to=NULL", "bc"),
        ("descriptionLIKE%", "b"),
        ("descriptionENDSWITHcost^^center", "b"),
        ("descriptionSTARTSWITHprint", "a"),
        ("descriptionNOT LIKEjam", "b"),
        ("caller_idLIKERossi", "a"),
        ("caller_id=Elena Rossi", ""),
        ("caller_id.user_name=ELENA.rossi", "a"),
        ("impactSAMEASurgency", "ac"),
        ("urgencyGT_FIELDimpact", "b"),
        ("work_notesLIKEtoner", "b"),
        ("commentsLIKEtoner", ""),
        ("assigned_to=javascript:gs.getUserID()", "a"),
        ("assignment_groupINjavascript:gs.getUser().getMyGroups()", "b"),
        ("assignment_groupDYNAMICd6435e965f510100a9ad2572f2b47744", "b"),
        ("opened_at>=2024-07-01", "c"),
        ("opened_at>=javascript:gs.dateGenerate('2024-07-01','00:00:00')", "ac"),
        ("opened_atON2024-06-30", "ab"),
        ("opened_atNOTONx@2024-06-30 22:00:00@2024-06-30 23:00:00", "bc"),
        ("opened_at>javascript:gs.daysAgoStart(3)", "c"),
        ("opened_at>javascript:gs.beginningOfToday()", ""),
        ("opened_atONx@javascript:gs.beginningOfLast7Days()@javascript:gs.endOfLast7Days()", "c"),
        ("opened_at>javascript:gs.beginningOfLastMonth()", "c"),
        ("opened_atRELATIVEGT@hour@ago@31", "c"),
        ("opened_atRELATIVELT@hour@ago@31", "ab"),
        ("impact=1^opened_atDATEPARTx@javascript:gs.datePart('dayofweek','monday','EE')", "a"),
        ("resolved_atMORETHANopened_at@day@after@3", "a"),
        ("resolved_atLESSTHANopened_at@day@after@3", ""),
        ("RLQUERYtask_sla.task,>=1^has_breached=true^ENDRLQUERY^state=1", "a"),
        ("RLQUERYtask_sla.task,=0^ENDRLQUERY", "bc"),
        ("123TEXTQUERY321=the printer jams", "a"),
        ("123TEXTQUERY321=printer toner", ""),
        ("123TEXTQUERY321=printer OR toner", "ab"),
        ("123TEXTQUERY321=printer or toner", ""),
        ("123TEXTQUERY321=printer OR toner NOT cost", "a"),
    ],
)
def test_a_query_selects_what_servicenow_would(api, query, expected):
    assert "".join(sorted(api.titles(query))) == expected


def test_numbers_sort_by_size_with_empties_first(api):
    assert api.titles("ORDERBYcalendar_stc") == ["c", "a", "b"]
    assert api.titles("ORDERBYDESCstate^ORDERBYopened_at") == ["b", "c", "a"]


def test_a_child_tables_field_is_dropped_on_the_parent(api):
    assert len(api.titles(f"caller_id={CALLER.sys_id}", table="task")) == 4
    assert api.titles("sys_class_nameINSTANCEOFproblem", table="task") == ["p"]


def test_an_instance_can_be_set_to_give_no_rows_for_a_bad_query(instance, api, monkeypatch):
    monkeypatch.setattr(instance.policy, "invalid_query_returns_no_rows", True)
    assert api.titles("priorty=1") == []


TERMS = st.tuples(st.sampled_from(["state", "impact", "urgency"]), st.sampled_from("123"))
BLOCKS = st.lists(st.lists(TERMS, min_size=1, max_size=3), min_size=1, max_size=3)


@given(st.lists(BLOCKS, min_size=1, max_size=3))
def test_or_binds_tighter_than_and_which_binds_tighter_than_nq(instance, blocks):
    query = "^NQ".join(
        "^".join("^OR".join(map("=".join, group)) for group in block) for block in blocks
    )

    def matches(row, block):
        return all(any(row[name] == value for name, value in group) for group in block)

    expected = [row for row in instance.rows("incident") if any(matches(row, b) for b in blocks)]
    assert sorted(instance.rows("incident", query), key=str) == sorted(expected, key=str)


NAMES = ["state", "opened_at", "caller_id.name", "work_notes", "active", "123TEXTQUERY321", "x"]
VALUES = ["1", "@", "day", "ago", "9" * 30, "opened_at", "javascript:gs.daysAgo(", ")", "'", '"']
NOISE = st.tuples(
    st.sampled_from(["", "OR", "NQ", "ORDERBY", "RLQUERYtask_sla.task,>"]),
    st.sampled_from(NAMES),
    st.sampled_from(OPERATORS),
    st.lists(st.sampled_from(VALUES) | st.text(max_size=3), max_size=6).map("".join),
).map("".join)


@given(st.lists(NOISE, max_size=8).map("^".join))
def test_no_query_makes_the_server_fail(instance, query):
    assert set(Api(instance).titles(query)) <= set("abc")
