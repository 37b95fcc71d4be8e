from types import SimpleNamespace

import pytest

from demo.accounts import CALLER, SENIOR
from services.agent.tools.find_records import find
from services.agent.tools.get_record import Lookup, look_up
from services.agent.tools.record_query import RecordQuery
from services.servicenow.orders import VARIABLES, read_order
from services.tickets.context import read_pinned
from services.tickets.queues import View, list_tickets
from services.tickets.surroundings import caller_of, caller_tickets
from tests.support.demo_api import add

PEOPLE = f"{CALLER.sys_id},{'0' * 32}"
ANSWERS = [
    ({"question_text": "Colour", "order": "1000"}, "Black"),
    (
        {"question_text": "Approver", "order": "20", "type": "8", "reference": "sys_user"},
        SENIOR.sys_id,
    ),
    ({"question_text": "Users", "order": "30", "type": "21", "list_table": "sys_user"}, PEOPLE),
    ({"question_text": "PIN", "order": "40", "type": "25"}, "4821-secret"),
    ({"question_text": "With a case?", "order": "50", "type": "7"}, "true"),
    ({"question_text": "Remarks", "order": "60"}, ""),
]


@pytest.fixture
def order(instance):
    request = add(instance, "sc_request", requested_for=CALLER.sys_id)
    links = {"request": request["sys_id"], "requested_for": CALLER.sys_id}
    headset = add(instance, "sc_cat_item", name="Headset")["sys_id"]
    item = add(instance, "sc_req_item", cat_item=headset, quantity="2", **links)
    task = add(instance, "sc_task", request_item=item["sys_id"], short_description="Deliver it")
    for question, value in ANSWERS:
        variable = add(instance, "item_option_new", **question)["sys_id"]
        answer = add(instance, "sc_item_option", item_option_new=variable, value=value)["sys_id"]
        add(instance, VARIABLES, request_item=item["sys_id"], sc_item_option=answer)
    return SimpleNamespace(request=request["number"], item=item["number"], task=task["number"])


def test_each_number_of_an_order_tells_what_was_ordered_and_for_whom(servicenow, order):
    for number in (order.request, order.item, order.task):
        text = look_up(servicenow, Lookup(number=number)).text
        assert f"- Requested for: {CALLER.name}" in text
        assert (
            f"**Ordered in {order.item}:** Headset, quantity 2 (Open)\n"
            f"- Approver: {SENIOR.name}\n"
            f"- Users: {CALLER.name}, (a record that you cannot read)\n"
            "- PIN: (masked)\n"
            "- With a case? Yes\n"
            "- Colour: Black"
        ) in text
        assert (f"- **{order.task}** Deliver it" in text) == (number != order.task)
        assert read_pinned(servicenow, number.lower()).record.number == number


def test_requests_and_tasks_are_listed_by_the_person_that_they_are_for(instance, servicenow, order):
    for table, number, noun in (
        ("sc_request", order.request, "request"),
        ("sc_task", order.task, "catalog task"),
    ):
        add(instance, table, short_description="Someone else's")
        found = find(servicenow, RecordQuery(table=table, caller="Elena", state="open"))
        assert [each.number for each in found.tickets] == [number]
        assert found.text.startswith(f"1 {noun} ")
        assert f"requested for {CALLER.name}" in found.text


def test_a_task_is_found_by_the_person_that_its_item_is_for(servicenow, order):
    found = list_tickets(servicenow, View(table="sc_task", text=CALLER.name)).page.records
    assert [task.number for task in found] == [order.task]


def test_what_was_ordered_is_not_among_the_callers_other_tickets(instance, servicenow, order):
    earlier = add(instance, "sc_req_item", requested_for=CALLER.sys_id)["number"]
    for number in (order.request, order.item, order.task):
        ticket = read_pinned(servicenow, number).record
        found = caller_tickets(servicenow, ticket, caller_of(ticket))
        assert [each.number for each in found.alike + found.others] == [earlier]


def test_what_cannot_be_read_of_an_order_never_passes_for_nothing(instance, servicenow, order):
    def read():
        return read_order(servicenow, servicenow.get_by_number(order.task))

    assert read().notes == []
    instance.hide(VARIABLES, instance.rows(VARIABLES)[0]["sys_id"])
    assert read().notes == ["This account cannot read all of the answers on the order form."]
    instance.policy.hidden_fields.add("type")
    assert (read().items[0].answers, len(read().notes)) == ([], 1)
    instance.policy.denied_tables.add(VARIABLES)
    assert read().notes == ["This account cannot read the answers on the order form."]
    instance.hide("sc_req_item", order.item)
    assert read().notes == ["Its requested item is deleted, or hidden from this account."]
