"""Confirm covers the ticket as the user knew it, and the duplicates that the card showed."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from demo.accounts import ANALYST, SENIOR
from services.changes.model import CardChanged
from services.changes.wording import activity
from services.changes.writer import WriteTimeouts
from services.servicenow.query import NOTHING
from tests.support.turns import wait_for

RESOLVE = {"state": "Resolved", "close_code": "Solution provided", "close_notes": "Cleared"}
NEW = {"short_description": "Faulty laptop"}


def shown(change):
    return "\n".join(activity(change))


def test_what_happened_meanwhile_is_shown_and_confirm_covers_only_that(
    changes, confirm, demo, number
):
    card = changes.propose_update(number, RESOLVE)
    raised = {"impact": "1", "urgency": "1", "assigned_to": SENIOR.sys_id}
    demo.update("incident", number, raised | {"comments": "do not close"}, by=SENIOR)
    asked = confirm(card)

    assert (asked.status, asked.values) == ("proposed", card.values)
    assert "Priority went from “5 - Planning” to “1 - Critical”" in shown(asked)
    assert f"Assigned to went from nothing to “{SENIOR.name}”" in shown(asked)
    assert f"Comment by {SENIOR.name}: do not close" in shown(asked)
    assert f"last updated by {SENIOR.name}" in asked.problem
    with pytest.raises(CardChanged):
        confirm(card)

    demo.update("incident", number, {"comments": "do not close"}, by=SENIOR)
    again = confirm(asked)
    assert activity(again) == [f"Comment by {SENIOR.name}: do not close"]
    assert demo.traffic.writes() == changes.log() == []
    assert confirm(again).status == "applied"
    assert demo.get("incident", number)["assigned_to"] == SENIOR.sys_id


@pytest.mark.parametrize(
    ("values", "by", "line"),
    [
        ({"description": "Smoke too"}, SENIOR, "Description is now: Smoke too"),
        ({"caller_id": ""}, SENIOR, f"Caller went from “{ANALYST.name}” to nothing"),
        ({"u_site": "berlin"}, SENIOR, "Site went from nothing to “Berlin”"),
        ({"work_notes": "From my phone"}, ANALYST, f"Work note by {ANALYST.name}: From my phone"),
    ],
)
def test_any_field_or_entry_counts_whoever_wrote_it(
    changes, confirm, demo, number, values, by, line
):
    card = changes.propose_update(number, {"work_notes": "Called"})
    [edited] = changes.edit_all([card], {"work_notes": "Called twice"})
    demo.update("incident", number, values, by=by)

    assert activity(confirm(edited)) == [line]
    assert demo.traffic.writes() == []


def test_fields_that_only_the_system_moves_ask_nothing(changes, confirm, demo, number):
    card = changes.propose_update(number, RESOLVE)
    moved = {"made_sla": "false", "sla_due": "2030-01-01 00:00:00", "calendar_stc": "90"}
    demo.update("incident", number, moved | {"calendar_duration": "1970-01-01 00:01:30"})

    assert confirm(card).status == "applied"


def test_ones_own_cards_ask_nothing_and_undo_restores_what_the_last_one_found(
    changes, make_changes, confirm, demo, number
):
    hold = {"state": "On Hold", "hold_reason": "caller", "comments": "Which tray?"}
    cards = [changes.propose_update(number, each) for each in (hold, {"priority": "2"}, RESOLVE)]
    note = make_changes().propose_update(number, {"work_notes": "From another tab"})
    demo.faults.add("lost_reply", 1)
    done = [confirm(card) for card in (note, *cards)]

    assert [each.status for each in done] == ["applied"] * 4
    undo = changes.undo(done[-1].id)
    assert (undo.values["state"], undo.activity) == ("On Hold", None)


def test_an_own_card_does_not_hide_what_a_colleague_did_before_it(changes, confirm, demo, number):
    card = changes.propose_update(number, RESOLVE)
    demo.update("incident", number, {"work_notes": "Wait"}, by=SENIOR)
    confirm(changes.propose_update(number, {"work_notes": "Mine", "assigned_to": "me"}))

    assert activity(confirm(card)) == [f"Work note by {SENIOR.name}: Wait"]


def test_an_old_card_asks_before_it_takes_back_a_newer_one(changes, confirm, number):
    old = changes.propose_update(number, {"state": "New"})
    confirm(changes.propose_update(number, RESOLVE))

    assert activity(confirm(old)) == ["State went from “In Progress” to “Resolved”"]


def test_two_own_cards_never_add_up_to_a_priority_that_neither_showed(changes, confirm, number):
    first, second = (changes.propose_update(number, {name: "1"}) for name in ("impact", "urgency"))
    confirm(first)
    asked = confirm(second)

    assert (asked.status, asked.values["priority"]) == ("proposed", "1 - Critical")
    assert confirm(asked).status == "applied"


def test_a_write_is_not_sent_again_over_what_happened_while_it_was_lost(
    changes, confirm, demo, number
):
    def comment(request):
        if request.method == "PATCH":
            demo.update("incident", number, {"comments": "Stop"}, by=SENIOR)

    card = changes.propose_update(number, RESOLVE | {"work_notes": "Done"})
    demo.faults.before_request = comment
    demo.faults.add("lost_request", 1, method="PATCH")

    assert activity(confirm(card)) == [f"Comment by {SENIOR.name}: Stop"]
    assert demo.get("incident", number)["state"] == "2"


def test_undoing_a_new_ticket_shows_the_work_on_it_and_asks_again_after_more(
    changes, confirm, demo
):
    made = confirm(changes.propose_create("incident", NEW | {"work_notes": "By phone"}))
    demo.update("incident", made.number, {"state": "2", "work_notes": "Part ordered"}, by=SENIOR)
    undo = changes.undo(made.id)

    assert activity(undo) == [
        "State went from “New” to “In Progress”",
        f"Work note by {SENIOR.name}: Part ordered",
    ]
    assert SENIOR.name in undo.problem
    demo.update("incident", made.number, {"comments": "It comes today"}, by=SENIOR)
    asked = confirm(undo)
    assert activity(asked) == [f"Comment by {SENIOR.name}: It comes today"]
    assert demo.get("incident", made.number)["state"] == "2"
    assert confirm(asked).status == "applied"


@pytest.mark.parametrize("is_update", [False, True], ids=["new ticket", "update"])
def test_undo_shows_work_done_before_a_lost_write_was_found(changes, confirm, demo, is_update):
    def work_on_it(_request):
        for row in demo.rows("incident", "description=Mine^urgency=3"):
            demo.update("incident", row["number"], {"urgency": "1", "comments": "On it"}, by=SENIOR)

    if is_update:
        [row] = demo.insert("incident", [NEW])
        card = changes.propose_update(row["number"], {"description": "Mine"})
    else:
        card = changes.propose_create("incident", NEW | {"description": "Mine"})
    demo.faults.before_request = work_on_it
    demo.faults.add("lost_reply", 1)
    undo = changes.undo(confirm(card).id)

    assert f"Comment by {SENIOR.name}: On it" in shown(undo)
    assert ("Urgency went from" if is_update else "Other fields may have") in shown(undo)
    assert "urgency" not in undo.values


def test_a_card_that_an_earlier_release_stored_is_checked_by_time(changes, confirm, demo, number):
    quiet, overtaken = (
        changes.store.save(changes.propose_update(number, {"work_notes": text}), seen=None)
        for text in ("First", "Second")
    )
    demo.update("incident", number, {"sys_updated_on": "2020-01-01 00:00:00"})
    assert confirm(quiet).status == "applied"
    demo.update("incident", number, {"comments": "Wait", "urgency": "1"}, by=SENIOR)
    asked = confirm(overtaken)

    assert activity(asked)[0] == f"Comment by {SENIOR.name}: Wait"
    assert "Other fields may have changed" in activity(asked)[1]
    assert confirm(asked).status == "applied"


def test_a_card_keeps_no_copy_of_the_tickets_texts(changes, confirm, demo, number):
    demo.update("incident", number, {"description": "Salary dispute", "work_notes": "Pay slip"})
    card = changes.propose_update(number, {"urgency": "1"})
    demo.update("incident", number, {"comments": "Bank details"}, by=SENIOR)
    stored = confirm(confirm(card)).model_dump_json()

    assert '"applied"' in stored
    assert not any(text in stored for text in ("Salary", "Pay slip", "Bank details"))


def test_of_two_cards_for_one_thing_the_second_warns_even_at_the_same_moment(make_changes, demo):
    tabs = [make_changes(), make_changes()]
    cards = [tab.propose_create("incident", NEW) for tab in tabs]
    with ThreadPoolExecutor() as pool:
        results = pool.map(lambda tab, card: tab.confirm_all([card], wait=True)[0], tabs, cards)
    made, asked = sorted(results, key=lambda change: change.status)

    assert (made.status, asked.status, len(demo.rows("incident"))) == ("applied", "proposed", 1)
    assert [each.number for each in asked.duplicates] == [made.number]
    assert tabs[0].confirm_all([asked], wait=True)[0].status == "applied"


def test_a_duplicate_is_found_before_the_text_index_has_it(changes, confirm, demo, monkeypatch):
    monkeypatch.setattr("services.changes.duplicates.search", lambda _words: NOTHING)
    card = changes.propose_create("incident", NEW)
    [theirs] = demo.insert("incident", [NEW])

    assert [each.number for each in confirm(card).duplicates] == [theirs["number"]]


def test_a_card_waits_for_its_twin_whose_write_is_still_on_its_way(make_changes, demo):
    changes = make_changes(timeouts=WriteTimeouts(poll_interval=0.05), SERVICENOW_TIMEOUT="1")
    first, second = (changes.propose_create("incident", NEW) for _ in range(2))
    demo.faults.before_request = lambda request: request.method == "POST" and time.sleep(1.5)
    with ThreadPoolExecutor() as pool:
        pool.submit(changes.confirm_all, [first], wait=True)
        wait_for(lambda: changes.get(first.id).attempt)
        [asked] = changes.confirm_all([second], wait=True)

    assert [each.number for each in asked.duplicates] == [demo.rows("incident")[0]["number"]]
    assert len(demo.traffic.writes()) == 1


def test_a_duplicate_check_that_fails_at_confirm_sends_nothing(changes, confirm, demo):
    def fail_the_search(request):
        if "short_description=" in request.params.get("sysparm_query", ""):
            demo.faults.add("hibernation", 1)

    card = changes.propose_create("incident", NEW)
    demo.faults.before_request = fail_the_search

    assert (confirm(card).status, demo.traffic.writes()) == ("failed", [])
