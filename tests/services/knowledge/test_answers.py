import threading
from functools import partial

import pytest

from demo.accounts import SENIOR
from services.errors import DeskhandError
from services.events import Notice, Sources, Text
from services.knowledge.events import Declined, Unanswered
from services.knowledge.gaps import Gaps
from services.knowledge.service import Knowledge
from services.knowledge.verify.citations import cited_sources
from services.upkeep.retention import delete_conversations
from tests.support.articles import BADGE, LOCKER, OVEN, ask
from tests.support.scripted_model import prompt_of
from tests.support.turns import converse

COST = "How much does a replacement badge cost?"


def test_sources_come_first_and_a_sentence_is_shown_before_the_next_is_written(desk, model):
    shown = threading.Event()

    def reply(request):
        yield "A replacement badge costs $15. Bring"
        assert shown.wait(20)
        yield " a passport to reception."

    model.reply = reply
    events = []
    for event in desk.service(Knowledge).ask(COST, []):
        if isinstance(event, Sources | Text):
            events.append(event)
        if isinstance(event, Text):
            shown.set()
    assert events[0].sources[0].number == BADGE
    assert [each.text for each in events[1:]] == [
        "A replacement badge costs $15. [1]",
        " Bring a passport to reception. [1]",
    ]


def test_a_wrong_value_gives_way_to_the_source_and_an_invention_is_left_out(desk, model):
    model.script("A replacement badge costs $50 [3]. Pay by cheque at the bank.")
    turn = ask(desk, COST)
    assert turn.text == "A replacement badge costs $15. [1]"
    assert turn.last(Notice).text.startswith("2 sentences were not backed")


def test_a_model_that_finds_no_answer_declines_without_half_an_email(desk, model):
    model.script("Dear customer,\n\nNO_ANSWER")
    turn = ask(desk, "Draft an email on how to replace a lost badge")
    assert turn.text == "The knowledge base has no answer to this."
    assert cited_sources(turn) == {}


def test_the_model_never_sees_another_codes_fix(desk, model):
    model.script("Close the oven door firmly.")
    turn = ask(desk, "How do I fix oven error F32?")
    assert "door" not in prompt_of(model.requests[0]) + turn.text
    assert "Replace the temperature probe" in turn.text


def test_an_unknown_code_is_declined_with_the_nearest_articles(desk, model):
    turn = ask(desk, "The oven shows F33")
    assert turn.last(Declined).nearest[0].number == OVEN
    assert model.requests == []


def test_each_part_is_searched_and_one_without_an_answer_is_named(desk, model):
    model.script("A replacement badge costs $15. The lockers are in the basement.")
    turn = ask(desk, f"{COST} Where are the bicycle lockers? Who won the chess tournament?")
    assert [step.title[:7] for step in turn.steps[:4]] == ["Split i", *["Search:"] * 3]
    assert turn.text == "A replacement badge costs $15. [1] The lockers are in the basement. [2]"
    assert [source.number for source in cited_sources(turn).values()] == [BADGE, LOCKER]
    assert turn.last(Unanswered).questions == ["Who won the chess tournament?"]


def test_a_small_models_email_has_every_step_and_can_be_made_shorter(make_desk, model):
    desk = make_desk(DESKHAND_MODEL_SMALL="true")
    model.reply = lambda request: "We can replace your lost badge on the same day."
    email = ask(desk, "Draft an email to Ana on how to replace a lost badge.")
    shorter = ask(desk, "Make it shorter", email)
    assert "We can replace your lost badge on the same day. [1]" in email.text
    for turn in (email, shorter):
        assert turn.text.startswith("Subject: Replace a lost badge\n\nDear Ana,\n\n")
        assert "1. Call security on extension 4410." in turn.text
        assert "3. Test the new badge at the gate. [1]" in turn.text
        assert turn.text.endswith("Kind regards,\nMaya Lindqvist")
    assert len(shorter.text) < 0.75 * len(email.text)


def test_a_small_model_gets_only_the_telling_lines_and_may_not_stray_from_them(make_desk, model):
    desk = make_desk(DESKHAND_MODEL_SMALL="true")
    model.script("It costs $15.", "A replacement badge costs $15 yearly.")
    assert ask(desk, COST).text == "It costs $15. [1]"
    assert "passport" not in prompt_of(model.requests[0])
    assert ask(desk, COST).text == "A replacement badge costs $15. [1]"
    assert ask(desk, "What colour is a replacement badge?").last(Declined)


def test_a_large_models_email_keeps_its_frame_and_its_steps(desk, model):
    email = (
        "Subject: Your lost badge\n\nDear Ana,\n\nThank you for reaching out.\n\n"
        "1. **Call:** Ring security on extension 4410.\n2. Bring a passport to reception.\n\n"
        "Warm regards,\nMaya Lindqvist"
    )
    model.script(email)
    turn = ask(desk, "Draft an email to Ana on how to replace a lost badge.")
    assert turn.text == email.replace("4410.", "4410. [1]").replace("reception.", "reception. [1]")


def test_a_large_model_gets_its_last_answer_to_shorten_and_one_line_is_one_line(desk, model):
    both = "Call security on extension 4410. Bring a passport to reception."
    model.reply = lambda request: both
    first = ask(desk, "How do I replace a lost badge?")
    assert "any shorter" in ask(desk, "Shorter please", first).last(Notice).text
    assert both in prompt_of(model.requests[1])
    assert ask(desk, "In one line", first).text == "Call security on extension 4410. [1]"


def test_declines_and_thumbs_are_grouped_for_admins_and_go_with_their_conversation(
    make_desk, model, either_store
):
    desk = make_desk(**either_store)
    knowledge = desk.service(Knowledge)
    asked = partial(converse, desk, "ask", work=knowledge.ask)
    conversation, _ = asked("Who won the chess tournament?")
    ask(desk, "When was the chess tournament?")
    _, answered = asked(COST)
    knowledge.rate(answered, True)
    knowledge.rate(answered, False)
    assert knowledge.rating(answered) is False
    gaps = desk.service(Gaps).by_topic()
    assert [(gap.declined, gap.unhelpful, gap.helpful) for gap in gaps] == [(2, 0, 0), (0, 1, 0)]
    delete_conversations(desk.database, [conversation.id])
    assert "Who won" not in repr(desk.service(Gaps).by_topic())
    with pytest.raises(DeskhandError, match="Only admins"):
        make_desk(SENIOR, **either_store).service(Gaps).by_topic()
