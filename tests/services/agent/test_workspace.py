from datetime import timedelta

import pytest

from demo.accounts import ANALYST, SENIOR
from services.servicenow.errors import Forbidden, NotFound
from services.servicenow.query import raw_value
from services.store.schema import utc_now
from services.tickets.context import read_pinned
from services.tickets.queues import Queue, View, list_tickets


@pytest.fixture
def demo(empty_demo):
    return empty_demo


def titles(desk, **view):
    return [record.title for record in list_tickets(desk.servicenow, View(**view)).page.records]


def add(demo, title, **values):
    return demo.insert("incident", [{"short_description": title, **values}])[0]


def add_sla(demo, ticket, hours, **values):
    due = raw_value(utc_now() + timedelta(hours=hours))
    row = {"task": ticket["sys_id"], "planned_end_time": due, "business_percentage": "10"}
    demo.insert("task_sla", [row | values])


def test_each_queue_holds_its_open_tickets(desk, demo):
    [group] = demo.insert("sys_user_group", [{"name": "Desk"}])
    demo.insert("sys_user_grmember", [{"user": ANALYST.sys_id, "group": group["sys_id"]}])
    add(demo, "mine", assigned_to=ANALYST.sys_id)
    add(demo, "resolved", assigned_to=ANALYST.sys_id, state="6")
    add(demo, "closed", state="7")
    add(demo, "ours", assignment_group=group["sys_id"], assigned_to=SENIOR.sys_id)
    add(demo, "free")

    assert titles(desk, queue=Queue.MINE) == ["mine"]
    assert titles(desk, queue=Queue.MINE, states=("6",)) == ["resolved"]
    assert titles(desk, queue=Queue.MY_GROUPS) == ["ours"]
    assert titles(desk, queue=Queue.UNASSIGNED) == ["free"]
    assert len(titles(desk)) == 5


def test_someone_in_no_group_has_an_empty_group_queue(desk, demo):
    add(demo, "anyone's")

    assert titles(desk, queue=Queue.MY_GROUPS) == []


def test_near_breach_lists_running_slas_soonest_first(desk, demo):
    add_sla(demo, add(demo, "mostly used"), 20, business_percentage="90")
    add_sla(demo, add(demo, "soon"), 1)
    add_sla(demo, add(demo, "far"), 20)
    add_sla(demo, add(demo, "paused"), 1, stage="paused")
    add_sla(demo, add(demo, "breached"), -1, has_breached="true")
    add_sla(demo, add(demo, "hidden", _restricted="true"), 1)

    assert titles(desk, queue=Queue.NEAR_BREACH) == ["soon", "mostly used"]
    demo.policy.denied_tables.add("task_sla")
    with pytest.raises(Forbidden, match="task_sla"):
        titles(desk, queue=Queue.NEAR_BREACH)


def test_pages_and_totals_leave_out_rows_that_cannot_be_read(desk, demo):
    rows = [
        {"short_description": f"{n:03}", "_restricted": str(n % 2 == 1).lower()} for n in range(140)
    ]
    demo.insert("incident", rows)
    pages = [list_tickets(desk.servicenow, View(sort="short_description", page=n)) for n in (0, 1)]

    assert [each.count_text for each in pages] == ["50 of 70", "51–70 of 70"]
    listed = [record.title for each in pages for record in each.page.records]
    assert listed == [f"{n:03}" for n in range(0, 140, 2)]
    assert list_tickets(desk.servicenow, View(count_up_to=60)).count_text == "50 of more than 60"


def test_search_takes_words_or_a_number_and_is_never_read_as_a_query(desk, demo):
    vpn = add(demo, "VPN error 691", impact="1", urgency="1", state="7")
    add(demo, "Printer jams")

    assert titles(desk, text="691") == titles(desk, priorities=("1",)) == ["VPN error 691"]
    assert titles(desk, text=f" {vpn['number'].lower()}", queue=Queue.MINE) == ["VPN error 691"]
    assert titles(desk, text="nothing^ORactive=true") == []
    assert titles(desk, text="VPN", table="problem") == []


def test_search_takes_a_callers_name_or_a_number_that_is_cut_short(desk, demo):
    add(demo, "His", caller_id=SENIOR.sys_id, number="INC0011995")
    add(demo, "Ask Omar")
    add(demo, "Another", caller_id=ANALYST.sys_id)

    assert titles(desk, text="omar haddad") == titles(desk, text="INC11995") == ["His"]
    assert titles(desk, text="inc 11995", queue=Queue.MINE) == ["His"]
    assert sorted(titles(desk, text="Omar")) == ["Ask Omar", "His"]
    assert titles(desk, text="addad") == []


def test_the_pinned_ticket_has_its_journal_and_slas(desk, demo):
    ticket = add(demo, "Slow", work_notes="Checked the disk")
    add_sla(demo, ticket, -1)
    pinned = read_pinned(desk.servicenow, ticket["number"])

    assert [(entry.kind, entry.text) for entry in pinned.journal] == [
        ("work_notes", "Checked the disk")
    ]
    assert [sla.standing for sla in pinned.slas] == ["breached"]
    demo.policy.denied_tables.add("task_sla")
    assert read_pinned(desk.servicenow, ticket["number"]).slas is None
    demo.hide("incident", ticket["number"])
    with pytest.raises(NotFound):
        read_pinned(desk.servicenow, ticket["number"])
