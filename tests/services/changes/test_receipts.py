import pytest

from demo.accounts import ANALYST, SENIOR
from demo.rules import saving
from services.changes.model import ChangeError, ChangeProposed
from services.changes.service import Changes
from services.changes.wording import describe, headline, result, rows
from services.upkeep.retention import delete_conversations
from tests.support.turns import converse


def test_fields_that_did_not_stick_are_named(changes, confirm, demo, number):
    demo.policy.read_only_fields |= {"urgency", "work_notes"}
    values = {"priority": "1", "work_notes": "Escalated", "short_description": "x" * 200}
    done = confirm(changes.propose_update(number, values))

    assert {row.name for row in done.not_kept} == {
        "short_description",
        "urgency",
        "priority",
        "work_notes",
    }
    assert "Urgency did not stick: ServiceNow has “3 - Low”." in describe(done)
    assert "cut at 160 characters" in describe(done)


def test_a_receipt_and_its_undo_hold_only_what_stuck(changes, confirm, demo, number):
    demo.policy.read_only_fields |= {"urgency", "work_notes"}
    done = confirm(changes.propose_update(number, {"priority": "1", "work_notes": "Escalated"}))
    undo = changes.undo(done.id)

    assert (headline(done), result(done)) == (f"Partly updated {number}", "Partly made")
    assert rows(done) == ["Impact: 3 - Low → 1 - High", "Priority: 5 - Planning → 3 - Moderate"]
    assert (undo.values, undo.activity) == ({"impact": "3 - Low", "priority": "5 - Planning"}, None)
    assert "work note" not in describe(undo)
    demo.policy.read_only_fields.add("impact")
    assert headline(confirm(undo)) == f"Not undone on {number}"


def test_a_change_of_which_nothing_stuck_is_not_called_made(changes, confirm, demo, number):
    demo.policy.read_only_fields.add("assigned_to")
    done = confirm(changes.propose_update(number, {"assigned_to": "me"}))

    assert (headline(done), result(done), rows(done)) == (f"Not updated: {number}", "Not made", [])
    with pytest.raises(ChangeError, match="Nothing in this change"):
        changes.undo(done.id)


def test_a_field_that_the_instance_requires_is_added_to_the_card(
    changes, confirm, demo, number, monkeypatch
):
    monkeypatch.setitem(saving._NEEDED_TO_RESOLVE, "assigned_to", "Assigned to")
    values = {"state": "Resolved", "close_code": "Solution provided", "close_notes": "Cleared"}
    refused = confirm(changes.propose_update(number, values))

    assert (refused.status, refused.questions) == ("failed", ["Assigned to is required."])
    assert changes.propose_update(number, values).questions == ["Assigned to is required."]
    confirm(changes.edit_all([refused], {"assigned_to": "me"})[0])
    assert demo.get("incident", number)["state"] == "6"


def test_undo_is_a_card_that_restores_fields_and_names_what_stays(changes, confirm, demo, number):
    before = demo.update("incident", number, {"state": "3", "hold_reason": "1"})
    values = {"state": "In Progress", "assigned_to": "me", "priority": "2", "comments": "Started"}
    done = confirm(changes.propose_update(number, values))
    undo = changes.undo(done.id)

    assert len(demo.traffic.writes()) == 1
    assert changes.undo(done.id) == undo
    assert "comment cannot be taken back" in describe(undo)
    assert "email" in describe(undo)
    confirm(undo)
    after = demo.get("incident", number)
    for name in ("state", "hold_reason", "assigned_to", "impact", "urgency", "priority"):
        assert after[name] == before[name]


def test_undo_warns_before_it_overwrites_later_work(changes, confirm, demo, number):
    done = confirm(changes.propose_update(number, {"assigned_to": "me"}))
    demo.update("incident", number, {"assigned_to": SENIOR.sys_id})

    assert f"to “{SENIOR.name}”. Undo overwrites that." in describe(changes.undo(done.id))


def test_undo_cancels_a_new_incident_and_cannot_remove_a_note(changes, confirm, demo):
    made = confirm(changes.propose_create("incident", {"short_description": "By mistake"}))
    noted = confirm(changes.propose_update(made.number, {"work_notes": "Oops"}))

    with pytest.raises(ChangeError, match="work note cannot be taken back"):
        changes.undo(noted.id)
    confirm(changes.undo(made.id))
    assert demo.get("incident", made.number)["state"] == "8"


def test_the_log_says_who_approved_and_shows_others_only_to_an_admin(make_changes, number):
    people = {user: make_changes(user) for user in (ANALYST, SENIOR)}
    for user, changes in people.items():
        changes.propose_update(number, {"work_notes": "Never confirmed"})
        changes.confirm_all([changes.propose_update(number, {"comments": user.name})], wait=True)

    assert [each.values for each in people[SENIOR].log()] == [{"comments": SENIOR.name}]
    with pytest.raises(ChangeError, match="Only an admin"):
        people[SENIOR].log(everyone=True)
    approvers = [each.approved_by for each in make_changes().log(everyone=True)]
    assert approvers == [SENIOR.user_name, ANALYST.user_name]


def test_deleting_a_conversation_keeps_its_log_and_drops_its_proposals(desk, number):
    changes = desk.service(Changes)

    def propose_two(_request, _history):
        for text in ("Confirmed", "Left"):
            yield ChangeProposed(change_id=changes.propose_update(number, {"note": text}).id)

    conversation, turn = converse(desk, "action", "Add notes", propose_two)
    confirmed, left = (event.change_id for event in turn.find(ChangeProposed))
    changes.confirm_all([changes.get(confirmed)], wait=True)
    delete_conversations(desk.database, [conversation.id])

    assert [each.values for each in changes.log()] == [{"work_notes": "Confirmed"}]
    with pytest.raises(ChangeError, match="no longer stored"):
        changes.get(left)
