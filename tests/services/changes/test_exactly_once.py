import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from demo.accounts import ANALYST, SENIOR
from demo.api import display
from evals.change_faults import confirm_and_kill, is_write, is_write_number
from services.changes.wording import activity
from services.changes.writer import WriteTimeouts
from tests.support.turns import wait_for

QUOTED_JOURNAL = "See this:\n\n2024-01-02 03:04:05 - Ann Lee (Work notes)\nCalled (twice)"


def entries(demo, number):
    return [entry["value"] for entry in demo.journal("incident", number)]


def test_many_confirms_at_once_from_two_processes_write_once(make_changes, either_store, demo):
    changes = make_changes(**either_store)
    change = changes.propose_create("incident", {"short_description": "Faulty laptop"})
    tabs = [changes, make_changes(**either_store)] * 3

    with ThreadPoolExecutor(len(tabs)) as pool:
        receipts = list(pool.map(lambda tab: tab.confirm_all([change], wait=True)[0], tabs))

    [incident] = demo.rows("incident")
    assert {(each.status, each.number) for each in receipts} == {("applied", incident["number"])}
    assert len(demo.traffic.writes()) == 1


@pytest.mark.parametrize("fault", ["lost_reply", "lost_request", "server_error", "rate_limit"])
def test_a_create_and_a_note_are_made_once_through_a_fault(changes, confirm, demo, fault):
    demo.faults.add(fault, 1, method="POST")
    demo.faults.add(fault, 1, method="PATCH")
    made = confirm(changes.propose_create("incident", {"short_description": "Faulty laptop"}))
    noted = confirm(changes.propose_update(made.number, {"work_notes": QUOTED_JOURNAL}))

    assert (made.status, noted.status, noted.not_kept) == ("applied", "applied", ())
    assert len(demo.rows("incident")) == 1
    assert entries(demo, made.number) == [QUOTED_JOURNAL]


@pytest.mark.parametrize("fault", ["lost_reply", "lost_request"])
@pytest.mark.parametrize("table", ["incident", "kb_knowledge"])
def test_a_record_with_no_marker_is_told_from_an_earlier_twin(changes, confirm, demo, table, fault):
    demo.policy.read_only_fields.add("correlation_id")
    values = {"short_description": "A^B", "text" if table == "kb_knowledge" else "description": "x"}
    first = confirm(changes.propose_create(table, values))
    demo.faults.add(fault, 1, method="POST")
    second = confirm(changes.propose_create(table, values))

    assert sorted(row["number"] for row in demo.rows(table)) == [first.number, second.number]


def test_a_lost_note_is_not_mistaken_for_an_earlier_equal_one(changes, confirm, demo, number):
    confirm(changes.propose_update(number, {"work_notes": "Called"}))
    demo.faults.add("lost_request", 1, method="PATCH")
    confirm(changes.propose_update(number, {"work_notes": "Called"}))

    assert entries(demo, number) == ["Called", "Called"]


def test_a_new_ticket_that_its_author_cannot_read_is_not_made_again(changes, confirm, demo):
    def hide_all(_request):
        demo.hide("incident", *(row["sys_id"] for row in demo.rows("incident")))

    change = changes.propose_create("incident", {"short_description": "Payroll dispute"})
    demo.faults.before_request = hide_all
    demo.faults.add("lost_reply", 1)
    done = confirm(change)

    assert (done.status, len(demo.rows("incident"))) == ("applied", 1)
    assert "may not read" in done.remarks[0]


def test_a_write_that_lands_after_the_time_out_is_not_sent_again(make_changes, demo, number):
    changes = make_changes(timeouts=WriteTimeouts(poll_interval=0.05), SERVICENOW_TIMEOUT="1")
    change = changes.propose_update(number, {"comments": "On its way"})
    demo.faults.before_request = lambda request: request.method == "PATCH" and time.sleep(1.3)

    assert changes.confirm_all([change], wait=True)[0].status == "applied"
    assert entries(demo, number) == ["On its way"]


@pytest.mark.parametrize("arrives", [True, False])
def test_another_process_finishes_what_a_killed_one_began(changes, demo, env, number, arrives):
    change = changes.propose_update(number, {"work_notes": "Once"})
    if not arrives:
        demo.faults.add("lost_request", 1, method="PATCH")
    timeouts = WriteTimeouts(no_reply=60 if arrives else 0.2)
    confirm_and_kill(demo, env, [change], timeouts, is_write)
    assert changes.get(change.id).status == "applying"

    changes.resume()
    wait_for(lambda: changes.get(change.id).status != "applying")

    assert changes.get(change.id).status == "applied"
    assert entries(demo, number) == ["Once"]


def test_a_kill_midway_through_many_tickets_loses_and_doubles_none(changes, demo, env):
    numbers = [row["number"] for row in demo.insert("incident", [{"state": "2"}] * 8)]
    card = changes.propose_many(numbers, {"work_notes": "Once"})
    assert confirm_and_kill(demo, env, card, WriteTimeouts(no_reply=1), is_write_number(4))
    assert {change.status for change in changes.card_of(card[0].id)} == {"applied", "applying"}

    changes.resume()
    wait_for(lambda: not changes.store.applying())

    assert [entries(demo, number) for number in numbers] == [["Once"]] * len(numbers)


def test_a_write_that_lands_during_the_look_is_reported_whole(
    make_changes, demo, number, monkeypatch
):
    changes = make_changes(timeouts=WriteTimeouts(poll_interval=0.02))
    values = {"state": "3", "hold_reason": "1", "comments": "Once"}
    change = changes.propose_update(number, values)
    demo.faults.add("lost_request", 1, method="PATCH")
    read_journals = display._journals

    def land_after_the_row_was_read(*arguments):
        if any(demo.faults.fired.values()):
            monkeypatch.setattr(display, "_journals", read_journals)
            demo.update("incident", number, values, by=ANALYST)
        return read_journals(*arguments)

    monkeypatch.setattr(display, "_journals", land_after_the_row_was_read)
    [done] = changes.confirm_all([change], wait=True)

    assert (done.status, done.not_kept, entries(demo, number)) == ("applied", (), ["Once"])


def test_an_instance_that_cannot_be_asked_leaves_the_change_pending(make_changes, demo, number):
    hasty = make_changes(timeouts=WriteTimeouts(no_reply=0, poll_interval=0.02, total=2))
    change = hasty.propose_update(number, {"work_notes": "Once"})
    written = threading.Event()

    def sleep_after_the_write(request):
        if written.is_set():
            demo.faults.add("hibernation")
        if request.method == "PATCH":
            written.set()

    demo.faults.before_request = sleep_after_the_write
    demo.faults.add("lost_reply", 1)
    [pending] = hasty.confirm_all([change], wait=True)
    demo.faults.clear()

    assert pending.status == "applying"
    assert "hibernating" in pending.problem
    assert make_changes().confirm_all([change], wait=True)[0].status == "applied"
    assert entries(demo, number) == ["Once"]


def test_an_old_approval_is_asked_about_again(make_changes, demo, number):
    changes = make_changes(timeouts=WriteTimeouts(approval=-1))
    [change] = changes.confirm_all([changes.propose_update(number, {"comments": "Hi"})], wait=True)

    assert (change.status, demo.traffic.writes()) == ("proposed", [])
    assert "interrupted" in change.problem


def test_an_instance_that_keeps_failing_hands_the_card_back_whole(changes, confirm, demo, number):
    demo.faults.add("server_error", method="PATCH", status=500)
    failed = confirm(changes.propose_update(number, {"work_notes": "Keep this"}))
    demo.faults.clear()

    assert failed.status == "failed"
    assert confirm(failed).status == "applied"
    assert entries(demo, number) == ["Keep this"]


def test_a_field_that_someone_changed_meanwhile_is_asked_about(changes, confirm, demo, number):
    change = changes.propose_update(number, {"state": "New", "work_notes": "Back to the queue"})
    demo.update("incident", number, {"state": "3"}, by=SENIOR)
    asked = confirm(change)

    assert (asked.status, asked.field("state").before.label) == ("proposed", "On Hold")
    assert SENIOR.name in asked.problem
    assert activity(asked) == ["State went from “In Progress” to “On Hold”"]
    assert demo.traffic.writes() == changes.log() == []
    assert confirm(asked).status == "applied"


def test_someone_elses_change_to_another_field_is_left_alone(changes, confirm, demo, number):
    change = changes.propose_update(number, {"state": "New", "title": "Printer jams"})
    demo.update("incident", number, {"short_description": "Tray 2 jams"})

    assert confirm(confirm(change)).status == "applied"
    assert demo.get("incident", number)["short_description"] == "Tray 2 jams"


def test_a_write_that_a_colleague_took_back_is_not_repeated(changes, confirm, demo, number):
    def take_it_back(_request):
        if demo.get("incident", number)["state"] == "1":
            demo.update("incident", number, {"state": "2"}, by=SENIOR)

    change = changes.propose_update(number, {"state": "New"})
    demo.faults.before_request = take_it_back
    demo.faults.add("lost_reply", 1)

    assert confirm(change).status == "proposed"
    assert len(demo.traffic.writes()) == 1
