from itertools import product

import pytest

from demo.accounts import ANALYST
from demo.choices import CHANGE_STATES, CHANGE_TYPES
from services.changes import batch, undo
from services.changes.buttons import buttons_for, buttons_for_many, moves_in_servicenow
from services.changes.model import ChangeError, OnlyInServiceNow, Value
from services.changes.options import FieldOptions
from services.changes.service import Changes
from services.changes.transitions import may_move
from services.servicenow.errors import Rejected
from tests.support.demo_api import add

CLOSING = {"state": "Closed", "close_code": "Successful", "close_notes": "Done"}


def test_a_change_may_move_exactly_where_the_instance_lets_it(desk, demo):
    moves = list(product(CHANGE_STATES, CHANGE_STATES, CHANGE_TYPES))
    rows = demo.insert("change_request", [{"state": now, "type": kind} for now, _, kind in moves])

    def is_taken(row, state):
        try:
            return desk.servicenow.update("change_request", row["sys_id"], {"state": state}).values
        except Rejected:
            return False

    for row, move in zip(rows, moves, strict=True):
        assert may_move("change_request", *move) == bool(is_taken(row, move[1])), move


@pytest.mark.parametrize(
    ("table", "state", "wanted"),
    [
        ("problem", "104", "Resolved"),
        ("problem", "101", "no such state"),
        ("change_request", "-2", "Closed"),
        ("change_request", "-3", "Scheduled"),
        ("sc_request", "1", "Closed Complete"),
    ],
)
def test_a_move_that_cannot_work_gets_a_link_and_no_card(desk, demo, table, state, wanted):
    row = add(demo, table, state=state)
    with pytest.raises(OnlyInServiceNow, match=f"{table}.do\\?sys_id={row['sys_id']}"):
        desk.service(Changes).propose_update(row["number"], {"state": wanted})

    ticket = desk.servicenow.get_by_number(row["number"])
    assert [it.label for it in buttons_for(ticket)] == ["Work note", "Comment to caller", "Assign"]
    assert moves_in_servicenow(ticket)
    assert demo.traffic.writes() == []


def test_only_a_change_in_review_is_closed_and_that_is_final(desk, changes, demo):
    ready, early = (add(demo, "change_request", state=it)["number"] for it in ("0", "-1"))
    ticket = desk.servicenow.get_by_number(ready)
    assert (buttons_for(ticket)[-1].label, moves_in_servicenow(ticket)) == ("Resolve", False)
    assert "Resolve" not in [it.label for it in buttons_for_many("problem")]

    card = changes.propose_many([ready, early], CLOSING)
    assert batch.left_out(card)[early].startswith("Cannot go from Implement to Closed")
    [done] = changes.confirm_all(card, wait=True)

    assert [demo.get("change_request", it)["state"] for it in (ready, early)] == ["3", "-1"]
    assert undo.values_to_restore(done) == {}
    assert undo.caveats(done)[0] == "The state cannot go back from Closed to Review."


def test_undo_restores_what_it_can_of_a_change_that_moved_on(changes, confirm, demo):
    number = add(demo, "change_request", state="-2")["number"]
    done = confirm(changes.propose_update(number, {"state": "Implement", "assigned_to": "me"}))
    confirm(changes.undo(done.id))

    row = demo.get("change_request", number)
    assert (row["state"], row["assigned_to"]) == ("-1", "")


def test_a_card_offers_only_the_next_states(desk, changes, demo):
    number = add(demo, "change_request", type="emergency")["number"]
    card = changes.propose_update(number, {"state": "Resolved"})
    row = card.field("state")

    for offered in (row.options, desk.service(FieldOptions).for_row(card, row)):
        assert [it.label for it in offered] == ["New", "Authorize", "Canceled"]
    with pytest.raises(OnlyInServiceNow, match="start as New"):
        changes.propose_create("change_request", {"title": "Swap", "state": "Review"})
    assert may_move("change_request", "-1", "an instance's own")


@pytest.mark.parametrize("table", ["sc_request", "sc_req_item", "sc_task"])
def test_what_the_catalog_makes_is_never_inserted(changes, confirm, demo, table):
    with pytest.raises(OnlyInServiceNow, match=r"catalog_home\.do"):
        changes.propose_create(table, {"title": "A headset"})

    stored = changes.proposals().one("incident", None, {"title": "A headset"}).having(table=table)
    with pytest.raises(OnlyInServiceNow):
        confirm(changes.store.add(stored))
    assert demo.traffic.writes() == []


@pytest.mark.parametrize("table", ["sc_req_item", "sc_task"])
def test_an_ordered_item_and_its_task_are_worked_like_any_ticket(changes, confirm, demo, table):
    number = add(demo, table)["number"]
    values = {"state": "Closed Complete", "comments": "It is on your desk", "assigned_to": "me"}
    done = confirm(changes.propose_update(number, values))

    assert (done.status, done.not_kept, demo.get(table, number)["state"]) == ("applied", (), "3")


def test_a_draft_needs_a_base_and_is_offered_the_one_last_written_in(changes, confirm, demo):
    facilities = add(demo, "kb_knowledge_base", title="Facilities")["sys_id"]
    values = {"title": "Fix", "text": "Restart it."}
    first = changes.propose_create("kb_knowledge", values)
    with pytest.raises(ChangeError, match="Knowledge base is required"):
        confirm(first)
    confirm(changes.edit_all([first], {"Knowledge base": "facilities"})[0])
    row = changes.propose_create("kb_knowledge", values).field("kb_knowledge_base")

    assert [it.json()["kb_knowledge_base"] for it in demo.traffic.writes()] == [facilities]
    assert demo.rows("kb_knowledge")[0]["author"] == ANALYST.sys_id
    assert (row.after, row.suggested) == (Value(raw=facilities, label="Facilities"), True)
    demo.update("kb_knowledge_base", facilities, {"active": "false"})
    assert changes.propose_create("kb_knowledge", values).values["kb_knowledge_base"] == "IT"
