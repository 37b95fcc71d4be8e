"""Queues, tools and cards against an instance whose choice labels are German."""

import pytest

from demo.accounts import ADMIN
from services.agent.grounding import ground
from services.agent.task import Task
from services.agent.tools.find_records import RecordQuery, find
from services.changes.service import Changes
from services.tickets.queues import View, list_tickets


@pytest.fixture(params=[None, ADMIN], ids=["choices from rows", "choices from sys_choice"])
def desk(demo, make_desk, request):
    demo.use_language("de")
    return make_desk(request.param, DESKHAND_MODEL_SMALL="true")


def test_searches_take_either_language_and_queues_offer_what_the_rows_show(desk):
    servicenow = desk.servicenow

    def numbers(**search):
        return [each.number for each in find(servicenow, RecordQuery(**search)).tickets]

    assert numbers(state="On Hold") == numbers(state="Warten") == numbers(state="3") != []
    assert numbers(priority="critical") == numbers(priority="Kritisch") == numbers(priority="1")
    offered = {choice.value: choice.label for choice in servicenow.choices("incident", "state")}
    assert (offered["6"], offered["20"]) == ("Gelöst", "Awaiting Parts")
    records = list_tickets(servicenow, View("incident", states=(offered["3"],))).page.records
    assert {record.value("state") for record in records} == {"3"}
    candidates = ground(servicenow, Task(owner=desk.owner, request="hold it")).candidates
    assert {"On Hold", "Warten"} <= set(candidates["state"])


def test_a_card_goes_by_stored_values(desk, demo):
    [row] = demo.insert("incident", [{"short_description": "No sound", "state": "2"}])
    changes = desk.service(Changes)
    values = {"state": "On Hold", "hold_reason": "Awaiting Vendor", "priority": "high"}
    card = changes.propose_update(row["number"], values)
    assert {"Warten", "2 - Hoch"} <= {f.after.label for f in card.fields}
    changes.confirm_all([card], wait=True)

    stored = demo.get("incident", row["number"])
    assert [stored[name] for name in values] == ["3", "4", "2"]
