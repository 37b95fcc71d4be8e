import pytest

from demo.accounts import ANALYST, SENIOR
from services.changes import batch, wording
from services.changes.model import MAX_BATCH, CardChanged, ChangeError


@pytest.fixture
def make_tickets(demo):
    def make(*rows):
        blank = {"short_description": "Printer jams", "state": "2"}
        return [row["number"] for row in demo.insert("incident", [blank | row for row in rows])]

    return make


@pytest.fixture
def numbers(make_tickets):
    return make_tickets({}, {}, {})


def notes(demo, number):
    return [row["value"] for row in demo.journal("incident", number)]


def test_one_number_gives_a_plain_card(changes, number):
    [change] = changes.propose_many([number, number.lower()], {"work_notes": "Called"})
    assert change.batch is None


def test_only_the_ticked_are_written_and_each_once(changes, demo, numbers):
    card = changes.propose_many(numbers, {"work_notes": "Called"})
    seen = changes.tick(card, {card[0].id, card[2].id})
    with pytest.raises(CardChanged):
        changes.confirm_all(card)
    for _ in range(2):
        done = changes.confirm_all(seen, wait=True)
    assert [change.status for change in done] == ["applied", "discarded", "applied"]
    assert [notes(demo, number) for number in numbers] == [["Called"], [], ["Called"]]
    assert wording.batch_headline(done) == "Updated 2 incidents"


def test_an_edit_of_one_ticket_elsewhere_stops_the_whole_confirm(changes, demo, numbers):
    card = changes.propose_many(numbers, {"work_notes": "Called"})
    changes.edit_all([card[2]], {"work_notes": "Something else"})
    with pytest.raises(CardChanged):
        changes.confirm_all(card, wait=True)
    assert not any(notes(demo, number) for number in numbers)


def test_a_save_of_several_is_all_or_nothing(make_changes, either_store, numbers):
    changes = make_changes(**either_store)
    card = changes.propose_many(numbers, {"work_notes": "Called"})
    changes.store.save(card[2])
    with pytest.raises(CardChanged):
        changes.store.save_all(change.having(status="discarded") for change in card)
    assert [change.status for change in changes.card_of(card[1].id)] == ["proposed"] * 3


def test_what_is_left_out_is_named_with_its_reason(changes, make_tickets):
    free, mine, closed = make_tickets({}, {"assigned_to": ANALYST.sys_id}, {"state": "7"})
    card = changes.propose_many([mine, free, closed, "INC0099999"], {"assigned_to": "me"})
    assert [change.number for change in card] == [free]
    told = wording.describe_all(card)
    assert f"Left out: {mine}: Already has those values" in told
    assert f"Left out: {closed}: Closed, so" in told
    assert "Left out: INC0099999: Not found" in told
    with pytest.raises(ChangeError, match=f"None of these.*{closed}"):
        changes.propose_many([mine, closed], {"assigned_to": "me"})


def test_the_largest_card_takes_few_requests_and_a_larger_one_none(changes, demo, make_tickets):
    numbers = make_tickets(*[{"assigned_to": SENIOR.sys_id}] * MAX_BATCH)
    requests = []
    demo.faults.before_request = requests.append
    with pytest.raises(ChangeError, match=f"at most {MAX_BATCH}"):
        changes.propose_many([*numbers, "INC0099999"], {"work_notes": "Called"})
    assert not requests
    card = changes.propose_many(numbers, {"assignment_group": "Network", "watch_list": "Joanna"})
    card = changes.edit_all(card, {"priority": "up"})
    assert [change.number for change in card] == numbers
    assert len(requests) < 30
    assert len(wording.describe_all(card).splitlines()) < 12


def test_only_the_ticket_that_a_colleague_worked_on_is_asked_about_again(changes, demo, numbers):
    card = changes.propose_many(numbers, {"comments": "Is it still jammed?"})
    demo.update("incident", numbers[1], {"work_notes": "Fixed it on site"}, by=SENIOR)
    done = changes.confirm_all(card, wait=True)
    assert [change.status for change in done] == ["applied", "proposed", "applied"]
    assert done[1].activity.entries[0].text == "Fixed it on site"
    assert wording.batch_headline(done) == "Update 3 incidents: 2 made, 1 not sent"
    assert changes.confirm_all([done[1]], wait=True)[0].status == "applied"
    assert [notes(demo, number).count("Is it still jammed?") for number in numbers] == [1, 1, 1]


def test_one_undo_gives_each_ticket_its_own_values_back(changes, demo, make_tickets):
    numbers = make_tickets({"impact": "1", "urgency": "2"}, {"impact": "3", "urgency": "3"})
    card = changes.propose_many(numbers, {"priority": "up"})
    assert batch.asked_values(card) == {"priority": "up"}
    changes.confirm_all(card, wait=True)
    assert [demo.get("incident", number)["priority"] for number in numbers] == ["1", "4"]
    undo = changes.undo_all(card[1].id)
    assert changes.undo_all(card[0].id) == undo
    changes.confirm_all(undo, wait=True)
    assert [demo.get("incident", number)["priority"] for number in numbers] == ["2", "5"]


def test_a_ticket_that_has_the_edited_value_already_is_not_written(changes, make_tickets):
    numbers = make_tickets({"urgency": "1"}, {"urgency": "3"})
    card = changes.edit_all(changes.propose_many(numbers, {"urgency": "2"}), {"urgency": "1"})
    assert [it.status for it in changes.confirm_all(card, wait=True)] == ["discarded", "applied"]


def test_incidents_are_attached_to_the_new_problem_and_undo_detaches_them(changes, demo, numbers):
    card = changes.propose_problem({}, numbers)
    demo.faults.add("lost_reply", 1, method="POST")
    done = changes.confirm_all(changes.tick(card, {card[1].id, card[2].id}), wait=True)
    [problem] = demo.rows("problem")
    assert problem["short_description"] == "Printer jams"
    assert len(demo.rows("incident", f"problem_id={problem['sys_id']}")) == 2
    assert done[1].values == {"problem_id": problem["number"]}
    changes.confirm_all(changes.undo_all(card[0].id), wait=True)
    assert not demo.rows("incident", "problem_idISNOTEMPTY")


def test_incidents_wait_with_a_problem_that_is_asked_about_again(changes, demo, numbers):
    card = changes.propose_problem({"title": "Fusers wear out"}, numbers)
    demo.insert("problem", [{"short_description": "Fusers wear out"}])
    again = changes.confirm_all(card, wait=True)
    assert {change.status for change in again} == {"proposed"}
    assert not demo.rows("incident", "problem_idISNOTEMPTY")
    assert {change.status for change in changes.confirm_all(again, wait=True)} == {"applied"}


def test_a_correction_replaces_the_card_and_keeps_its_ticks(changes, numbers):
    old = changes.propose_many(numbers, {"urgency": "1"})
    changes.tick(old, {old[0].id})
    new = changes.propose_many(numbers, {"urgency": "2"})
    changes.replace(old, new)
    assert wording.batch_headline(changes.card_of(old[0].id)) == "Replaced by the card below"
    assert [change.unticked for change in changes.card_of(new[0].id)] == [False, True, True]


def test_a_correction_that_comes_after_confirm_leaves_no_card(changes, confirm, number):
    old, new = (changes.propose_update(number, {"urgency": level}) for level in "12")
    confirm(old)
    with pytest.raises(ChangeError, match="confirmed before this correction"):
        changes.replace([old], [new])
    assert changes.get(new.id).status == "discarded"
