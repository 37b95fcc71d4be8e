"""A small model's calls that the examples, the tickets or the message itself speak against."""

import pytest

from services.agent.events import OptionsOffered, RequestRead, TextDrafted
from services.agent.reading import kinds
from services.models.calling.call_grammar import CallGrammar
from services.models.calling.forecast import Forecast
from services.models.calling.reader import CallReader, CallReading
from services.models.calling.syntax import Call
from services.models.calling.tools import Grounding
from tests.support.scripted_model import prompt_of

UPDATE = next(each for each in kinds() if each.name == "update_record")


@pytest.fixture
def env(env):
    return env | {"DESKHAND_MODEL_SMALL": "true"}


@pytest.mark.parametrize(("verdict", "kept"), [(" no", {}), (" yes", {"state": "In Progress"})])
def test_a_doubted_state_is_put_to_the_model(chat, model, add_incident, verdict, kept):
    number, forecast = add_incident("Till", state="1"), Forecast(scores={"state": 0.5})
    calls = 'update_record(this, note="fan hums", state="In Progress")'
    chat("start? wn fan hums", "update_record", calls, verdict, pinned=number, forecast=forecast)
    assert chat.waiting() == [(number, {"work_notes": "Fan hums"} | kept)]
    assert "Change: state In Progress" in prompt_of(model.requests[-1])


@pytest.mark.parametrize("child", "AB")
def test_a_parent_that_is_newer_than_its_child_is_asked_about(chat, model, add_incident, child):
    old = add_incident("Till", opened_at="2024-03-01 09:00:00")
    new = add_incident("Till again", opened_at="2024-03-02 09:00:00")
    chat(f"{new} {old} link", "link_record", f'update_record({old}, parent="{new}")', f" {child}")
    number, parent = (new, old) if child == "A" else (old, new)
    assert chat.waiting() == [(number, {"parent_incident": parent})]
    assert "ticket A ticket B link" in prompt_of(model.requests[-1])


@pytest.mark.parametrize(
    ("wish", "reason"), [("pause", "Awaiting Caller"), ("pause for vendor", "Awaiting Vendor")]
)
def test_a_pause_with_a_question_waits_for_the_caller(chat, add_incident, wish, reason):
    number = add_incident("Till")
    forecast = Forecast(scores={"comments": 0.9, "hold_reason=awaiting vendor": 0.1})
    hold = 'state="On Hold", reason="Awaiting Vendor"'
    calls = f'update_record(this, tell_caller="Which till?", {hold})'
    request = f"{wish}, to him: Which till?"
    chat(request, "update_record", calls, " yes", pinned=number, forecast=forecast)
    assert chat.waiting()[0][1]["hold_reason"] == reason


def test_a_note_ends_before_a_sentence_that_asks_for_a_change(chat, add_incident):
    number, said = add_incident("Till"), "fuse blown twice. over to network"
    forecast = Forecast(in_a_clause={"assignment_group": "over to network"})
    calls = f'update_record(this, note="{said}", team="Network")'
    chat(said, "update_record", calls, pinned=number, forecast=forecast)
    assert chat.waiting()[0][1]["work_notes"] == "Fuse blown twice"


def test_the_words_that_route_a_ticket_are_no_note(chat, add_incident):
    number, forecast = add_incident("Till"), Forecast(scores={"work_notes": 0.1, "comments": 0})
    calls = 'update_record(this, team="Network", note="one for network")'
    chat("one for network", "update_record", calls, pinned=number, forecast=forecast)
    assert chat.waiting() == [(number, {"assignment_group": "Network", "assigned_to": ""})]


def test_the_one_text_of_a_resolution_can_be_its_fix(chat, add_incident):
    number, forecast = (
        add_incident("Till"),
        Forecast(scores={"close_notes": 0.8, "work_notes": 0.4}),
    )
    calls = 'update_record(this, note="new fuse", state="Resolved", code="Solution provided")'
    chat("new fuse, resolve", "update_record", calls, pinned=number, forecast=forecast)
    values = chat.waiting()[0][1]
    assert (values["close_notes"], values.get("work_notes")) == ("New fuse", None)


def test_a_correction_that_only_names_a_journal_moves_the_text_there(chat, add_incident):
    number = add_incident("Till")
    calls = 'update_record(this, tell_caller="too old")'
    chat("to her: too old", "update_record", calls, " yes", pinned=number)
    chat("as work note", "edit_card", 'update_record(card, note="work note")', pinned=number)
    assert chat.waiting() == [(number, {"work_notes": "Too old"})]


@pytest.mark.parametrize(
    ("message", "is_missing"), [("p2, Lena", True), ("p2, Lena Park Support", False)]
)
def test_a_name_with_no_other_use_calls_for_its_argument(message, is_missing):
    grounding = Grounding(
        message,
        subjects=["this"],
        candidates={"person": ["Lena"], "group": ["Lena Park Support"], "priority": ["2"]},
        forecasts={"update_record": Forecast(scores={"assigned_to": 0.6})},
    )
    grammar = CallGrammar(UPDATE, grounding)
    assert (
        grammar.is_missing(UPDATE.parameters["assigned_to"], '(this, priority="2")') is is_missing
    )


@pytest.mark.parametrize("second", ["database", "network too"])
def test_each_ticket_gets_the_change_that_follows_its_number(chat, add_incident, second):
    one, other = add_incident("Till"), add_incident("Scales")
    team = second.split()[0].title()
    shared = f'update_record(these, team="{team}")'
    alone = [f'update_record(this, team="{it}")' for it in ("Network", team)]
    chat(f"send {one} to network and {other} to {second}", "update_record", shared, *alone)
    groups = {number: values["assignment_group"] for number, values in chat.waiting()}
    assert groups == {one: "Network", other: team}


def test_with_no_ticket_at_hand_a_described_fault_is_searched_for(chat):
    calls = ("similar_incidents(this)", 'similar_incidents(query="kettle trips")')
    turn = chat("had kettle trips before?", "similar_incidents", *calls)
    assert [it.arguments for it in turn.last(RequestRead).calls] == [{"query": "kettle trips"}]


@pytest.mark.parametrize(("verdict", "cards"), [(" compose", 0), (" given", 1)])
def test_a_text_that_may_be_a_wish_for_a_draft_is_offered_both_ways(
    chat, add_incident, monkeypatch, verdict, cards
):
    draft = CallReading([Call(name="draft_reply", subject="this")], "")
    monkeypatch.setattr(CallReader, "score", lambda *_: 0.3)
    monkeypatch.setattr(CallReader, "read_as", lambda *_: draft)
    calls = 'update_record(this, note="kind words re till")'
    turn = chat("kind words re till", "update_record", calls, verdict, pinned=add_incident("Till"))
    assert (len(chat.waiting()), len(turn.find(OptionsOffered))) == (cards, 1 - cards)


@pytest.mark.parametrize(("verdict", "cards"), [(" edit", 0), (" record", 1)])
def test_a_text_just_after_a_draft_may_be_a_wish_for_it(chat, model, add_incident, verdict, cards):
    number = add_incident("Till")
    first = chat("hello", "update_record", 'update_record(this, note="hello")', pinned=number)
    first.events[:] = [TextDrafted(number=number, field="comments", text="Hello")]
    calls = 'update_record(this, note="less about tills")'
    turn = chat("less about tills", "update_record", calls, verdict, pinned=number)
    wishes = [it.options[0].calls[0].arguments for it in turn.find(OptionsOffered)]
    assert (len(chat.waiting()), wishes) == (cards, [{"wish": "less about tills"}] * (1 - cards))


def test_the_draft_is_still_at_hand_when_its_reading_is_picked(chat, model, add_incident):
    number = add_incident("Till")
    first = chat("hello", "update_record", 'update_record(this, note="hello")', pinned=number)
    text = "Hello,\n\nThe till is back from the shop.\n\nMaya"
    first.events[:] = [TextDrafted(number=number, field="comments", text=text)]
    chat("warmer", "update_record", 'update_record(this, note="warmer")', " edit", pinned=number)
    turn = chat("1", "draft_reply", " tone", "Good news: it is back.", "none", pinned=number)
    assert any("back from the shop" in prompt_of(each) for each in model.requests)
    assert "Good news: it is back." in turn.text
