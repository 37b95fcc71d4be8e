"""Corrections, taking back, links and many tickets, from a small model's calls."""

import pytest

from demo.accounts import SENIOR
from services.agent import reading
from services.agent.events import sources_of
from services.changes.service import Changes
from services.models.calling.checks import checked_calls
from services.models.calling.forecast import Forecast
from services.models.calling.tools import Grounding
from tests.support.agent import changes_of
from tests.support.scripted_model import prompt_of

HOLD = 'state="On Hold", hold_reason="Awaiting Vendor"'


@pytest.fixture
def env(env):
    return env | {"DESKHAND_MODEL_SMALL": "true"}


def test_a_correction_leaves_one_card_with_the_rest_kept(chat, add_incident):
    number = add_incident("Till", assigned_to="")
    calls = 'update_record(this, team="Network", note="rang twice")'
    chat("to network, note rang twice", "update_record", calls, pinned=number)
    chat("no, database", "edit_card", 'update_record(card, team="Database")', pinned=number)
    values = {"assignment_group": "Database", "work_notes": "Rang twice"}
    assert chat.waiting() == [(number, values)]


def test_a_second_note_is_added_to_the_card_and_a_corrected_one_replaces(chat, add_incident):
    number = add_incident("Till")
    for word in ("one", "two"):
        chat(f"note {word}", "update_record", f'update_record(this, note="{word}")', pinned=number)
    assert chat.waiting() == [(number, {"work_notes": "One\nTwo"})]
    chat("make it three", "edit_card", 'update_record(card, note="three")', pinned=number)
    assert chat.waiting() == [(number, {"work_notes": "Three"})]


def test_it_is_the_new_incident_that_waits_and_the_users_own_edit_is_kept(chat, desk, add_incident):
    pinned = add_incident("Till")
    turn = chat(
        "log dead mouse", "create_incident", 'create_incident(title="dead mouse")', pinned=pinned
    )
    (card,) = changes_of(desk, turn)
    desk.service(Changes).edit_all([card], {"caller_id": "Omar Haddad"})
    chat("urgency high", "update_record", 'update_record(this, urgency="High")', pinned=pinned)
    ((number, values),) = chat.waiting()
    assert (number, values["caller_id"], values["urgency"]) == (None, "Omar Haddad", "1 - High")


def test_a_comment_is_made_internal_and_moved_to_another_ticket(chat, add_incident):
    first, other = add_incident("Till"), add_incident("Other")
    calls = 'update_record(this, tell_caller="too old")'
    chat("to her: too old", "update_record", calls, " yes", pinned=first)
    assert chat.waiting() == [(first, {"comments": "Too old"})]
    chat("hide it", "edit_card", 'update_record(card, audience="internal")', pinned=first)
    chat(f"on {other}", "edit_card", f'update_record(card, move_to="{other}")', pinned=first)
    assert chat.waiting() == [(other, {"work_notes": "Too old"})]


def test_a_new_state_takes_the_old_ones_reason_with_it(chat, add_incident):
    number = add_incident("Till", state="1")
    chat("park it", "update_record", f"update_record(this, {HOLD})", pinned=number)
    chat("no, start", "edit_card", 'update_record(card, state="In Progress")', pinned=number)
    assert chat.waiting() == [(number, {"state": "In Progress"})]


def test_taking_back_drops_a_waiting_card_and_undoes_a_made_one(chat, desk, demo, add_incident):
    number, calls = add_incident("Till"), f"update_record(this, {HOLD})"
    chat("park it", "update_record", calls, pinned=number)
    assert "Press Confirm" in chat("yes", "go_ahead", pinned=number).text
    assert "discarded" in chat("scrap it", "take_back", pinned=number).text
    assert (chat.waiting(), demo.traffic.writes()) == ([], [])

    (card,) = changes_of(desk, chat("park it", "update_record", calls, pinned=number))
    desk.service(Changes).confirm_all([card], wait=True)
    chat("undo", "take_back", pinned=number)
    assert chat.waiting()[0][1]["state"] == "In Progress"


def test_with_nothing_to_take_back_the_ticket_is_left_alone(chat, add_incident):
    assert (
        "No card is waiting" in chat("cancel that", "take_back", pinned=add_incident("Till")).text
    )
    assert chat.waiting() == []


def test_described_tickets_go_on_one_card_and_finished_ones_stay_off(chat, desk, add_incident):
    numbers = {add_incident(f"Zebra laminator {n}") for n in range(30)}
    add_incident("Zebra laminator, done", state="6")
    calls = f'find_records(text="laminator"); update_record(each, {HOLD})'
    cards = changes_of(desk, chat("park all laminator ones", "update_many", calls))
    assert ({card.number for card in cards}, len({card.batch for card in cards})) == (numbers, 1)


def test_a_search_with_no_filter_changes_nothing(chat):
    turn = chat("park them all", "update_many", f"find_records(); update_record(each, {HOLD})")
    assert ("which tickets" in turn.text, chat.waiting()) == (True, [])


def test_these_are_the_named_tickets_but_for_their_parent_or_else_the_ticked(chat, add_incident):
    one, two, parent = (add_incident(title) for title in "ABC")
    chat(f"{one} {two} under {parent}", "link_record", f'update_record(these, parent="{parent}")')
    assert chat.waiting() == [(each, {"parent_incident": parent}) for each in (one, two)]
    chat("scrap it", "take_back")
    chat("park these", "update_many", f"update_record(these, {HOLD})", ticked=[two, parent])
    assert [number for number, _ in chat.waiting()] == [two, parent]


@pytest.mark.parametrize(
    ("written", "sent"),
    [("Is it room 12?", "Is it room 12?"), ("Is it room 12? We come at 9.", "If it is room 12")],
)
def test_a_question_is_worded_for_the_caller_from_its_own_words(
    chat, model, add_incident, written, sent
):
    number = add_incident("Till")
    calls = 'update_record(this, note="he is rude", tell_caller="if it is room 12")'
    chat("he is rude ask if it is room 12", "update_record", calls, " yes", written, pinned=number)
    assert chat.waiting()[0][1]["comments"] == sent
    assert "rude" not in prompt_of(model.requests[-1])


def test_a_text_that_is_addressed_to_nobody_is_internal(chat, add_incident):
    number, calls = add_incident("Till"), 'update_record(this, tell_caller="jam on floor 2")'
    chat("jam on floor 2", "update_record", calls, " yes", pinned=number)
    assert chat.waiting() == [(number, {"work_notes": "Jam on floor 2"})]


def test_a_job_that_is_declined_links_to_its_place(chat, desk):
    turn = chat("get me a dock", "decline", 'decline(topic="order")')
    assert "cannot order" in turn.text
    assert sources_of(turn)[0].url.startswith(f"{desk.servicenow.url}/catalog_home.do")


def test_small_talk_that_claims_an_action_is_not_shown(chat, model):
    model.claims_an_action = True
    assert "nothing was done" in chat("ta", "reply", "I have booked it.").text


def test_several_records_are_read_in_the_order_named(chat, add_incident):
    one, two = add_incident("Till"), add_incident("Scanner")
    text = chat(f"open {two}, {one}", "get_record", 'get_record(these, topic="details")').text
    assert text.index("Scanner") < text.index("Till")


def test_every_example_quotes_its_own_message_and_uses_real_arguments():
    kinds = reading.kinds()
    tools = {each.name: each for each in kinds}
    for example in (example for kind in kinds for example in kind.parsed_examples):
        for call in example.calls:
            for name, value in call.arguments.items():
                parameter = tools[call.name].parameters[name]
                assert not parameter.is_quotation or value in example.message, example


@pytest.mark.parametrize(
    ("said", "scores", "arguments"),
    [
        (
            'category="Hardware"',
            {"category": 0.1, "assignment_group": 0.7},
            {"assignment_group": "Hardware"},
        ),
        (
            'category="Hardware"',
            {"category": 0.5, "assignment_group": 0.6},
            {"category": "Hardware"},
        ),
        ('note="fan is loud", caller="Omar"', {"caller": 0}, {"work_notes": "fan is loud"}),
        ('note="fan is loud", title="fan"', {}, {"work_notes": "fan is loud"}),
        ('owner="Omars"', {}, {"assigned_to": "Omar"}),
    ],
)
def test_the_examples_give_a_second_opinion_on_a_call(said, scores, arguments):
    grounding = Grounding(
        "hardware, Omars fan is loud",
        subjects=["this"],
        candidates={"group": ["Hardware"], "category": ["Hardware"], "person": ["Omar"]},
        forecasts={"update_record": Forecast(scores=scores)},
    )
    tools = {each.name: each for each in reading.kinds()}
    (call,), _ = checked_calls(f"update_record(this, {said})", tools, grounding)
    assert call.arguments == arguments


@pytest.mark.parametrize(
    ("note", "correction", "wanted"),
    [
        ("part 88 comes on monday", "oh, friday rather", "Part 88 comes on Friday"),
        ("call at 9:30 in room 30", "14:00 not 9:30", "Call at 14:00 in room 30"),
        ("ports 3 and 7 are dead", "8 not 7", "Ports 3 and 8 are dead"),
    ],
)
def test_a_new_value_takes_the_old_ones_place(chat, add_incident, note, correction, wanted):
    number = add_incident("Till")
    chat(f"note {note}", "update_record", f'update_record(this, note="{note}")', pinned=number)
    chat(correction, "edit_card", f'update_record(card, note="{correction}")', pinned=number)
    assert chat.waiting() == [(number, {"work_notes": wanted})]


def test_a_message_that_is_like_nothing_leaves_the_card_alone(chat, add_incident):
    number = add_incident("Till")
    chat("note rang her", "update_record", 'update_record(this, note="rang her")', pinned=number)
    turn = chat("qwe", "edit_card", 'update_record(card, note="qwe")', resembles=False)
    assert "could not tell" in turn.text
    assert chat.waiting() == [(number, {"work_notes": "Rang her"})]


def test_a_note_does_not_end_at_a_comma(chat, add_incident):
    number, said = add_incident("Till"), "new fuse fitted, trips again under full load"
    chat(said, "update_record", 'update_record(this, note="new fuse fitted")', pinned=number)
    assert chat.waiting() == [(number, {"work_notes": said.capitalize()})]


def test_a_text_in_a_language_that_is_not_known_stays_internal(chat, add_incident):
    number, text = add_incident("Till"), "czekamy na nową część od dostawcy"
    call = f'update_record(this, tell_caller="{text}")'
    chat(f"wstrzymaj to zgłoszenie, {text}", "update_record", call, " yes", pinned=number)
    assert chat.waiting() == [(number, {"work_notes": text.capitalize()})]


def test_a_comment_stays_one_when_its_day_is_corrected(chat, add_incident):
    number, text = add_incident("Till"), "It comes on Monday"
    call = f'update_record(this, tell_caller="{text}")'
    chat(f"tell her: {text}", "update_record", call, " yes", pinned=number)
    chat("no friday", "edit_card", 'update_record(card, note="friday")', pinned=number)
    assert chat.waiting() == [(number, {"comments": "It comes on Friday"})]


def test_a_change_that_names_no_ticket_is_refused_in_words(chat):
    call = 'update_record(team="Network", note="rang twice")'
    turn = chat("to network, note rang twice", "update_record", call)
    assert "number is empty" in turn.text
    assert chat.waiting() == []


def test_a_clause_that_the_model_passed_over_is_read_by_itself(chat, model, add_incident):
    number = add_incident("Till")
    clauses = {"assignment_group": "then over to network", "priority": "prio stays"}
    forecast = Forecast(scores=dict.fromkeys(clauses, 0.4), in_a_clause=clauses)
    calls = ['note="rang twice"', 'team="Network", urgency="High"', ""]
    replies = [f"update_record(this, {each})" for each in calls]
    request = "note rang twice. prio stays, then over to network"
    chat(request, "update_record", *replies, pinned=number, forecast=forecast)
    values = {"assignment_group": "Network", "assigned_to": "", "work_notes": "Rang twice"}
    assert chat.waiting() == [(number, values)]
    assert prompt_of(model.requests[1]).rstrip().endswith("Message: then over to network")


def test_a_comment_beside_a_note_is_judged_by_its_own_sentence(chat, model, add_incident):
    number = add_incident("Till")
    calls = 'update_record(this, tell_caller="It is back", note="he broke it")'
    chat("tell him: It is back. secret: he broke it", "update_record", calls, " yes", pinned=number)
    assert chat.waiting() == [(number, {"comments": "It is back", "work_notes": "He broke it"})]
    assert "secret" not in prompt_of(model.requests[-1])


def test_a_dictated_note_starts_at_its_colon(chat, add_incident):
    number, calls = add_incident("Till"), 'update_record(this, note="swap due")'
    chat("fyi: fan rattles again, swap due", "update_record", calls, pinned=number)
    assert chat.waiting() == [(number, {"work_notes": "Fan rattles again, swap due"})]


def test_an_aside_after_a_comment_is_not_added_to_it(chat, add_incident):
    number, calls = add_incident("Till"), 'update_record(this, tell_caller="It is back")'
    chat(
        "tell him: It is back, what a pest he is honestly",
        "update_record",
        calls,
        " yes",
        pinned=number,
    )
    assert chat.waiting() == [(number, {"comments": "It is back"})]


def test_a_correction_with_only_another_tickets_digits_moves_the_card(chat, add_incident):
    one, two = add_incident("Till"), add_incident("Scale")
    chat("note rang", "update_record", 'update_record(this, note="rang")', pinned=one)
    chat(f"no, {two[-5:]}", "edit_card", f'update_record({two}, ci="{two[-5:]}")', pinned=one)
    assert chat.waiting() == [(two, {"work_notes": "Rang"})]


def test_naming_the_present_assignee_can_take_them_off(chat, add_incident):
    number = add_incident("Till", assigned_to=SENIOR.sys_id)
    forecast = Forecast(scores={"assigned_to=nobody": 0.3})
    calls = 'update_record(this, owner="Omar")'
    chat("omar drops it", "update_record", calls, pinned=number, forecast=forecast)
    assert chat.waiting() == [(number, {"assigned_to": ""})]


@pytest.mark.parametrize(("team", "is_set"), [("Software", True), ("Network", False)])
def test_a_group_named_beside_its_member_is_set_too(chat, add_incident, team, is_set):
    number = add_incident("Till")
    chat(f"to priya, {team}", "update_record", 'update_record(this, owner="Priya")', pinned=number)
    assert chat.waiting()[0][1].get("assignment_group") == (team if is_set else None)


def test_a_name_typed_without_its_accents_is_found(chat):
    chat(
        "log dead mouse for zoe",
        "create_incident",
        'create_incident(title="dead mouse", caller="Zoë")',
    )
    assert chat.waiting()[0][1]["caller_id"] == "Zoë Brouwer"
