from functools import partial

import pytest

from demo.accounts import SENIOR
from services.changes.model import ChangeProposed
from services.changes.service import Changes
from services.errors import DeskhandError
from services.events import Notice
from services.knowledge.events import Declined, Unanswered, Understood
from services.knowledge.gaps import Gaps
from services.knowledge.service import Knowledge
from services.knowledge.verify.citations import cited_sources
from services.upkeep.retention import delete_conversations
from tests.support.articles import BADGE, LOCKER, OVEN, article, ask
from tests.support.scripted_model import prompt_of
from tests.support.turns import converse

COST = "How much does a replacement badge cost?"
LOST = "How do I replace a lost badge?"


def test_the_model_is_told_what_failed_and_its_second_try_is_shown(desk, model):
    model.script("A replacement badge costs $50 [3].", "A new one is $15.")
    turn = ask(desk, COST)
    assert (turn.text, turn.find(Notice)) == ("A new one is $15. [1]", [])
    assert prompt_of(model.requests[1]).endswith("put right:\nA replacement badge costs $50.")


def test_an_invention_that_comes_again_is_left_out(desk, model):
    model.reply = lambda request: "A replacement badge costs $15. Pay by cheque at the bank."
    model.ask.unbacked = ["cheque"]
    turn = ask(desk, COST)
    assert turn.text == "A replacement badge costs $15. [1]"
    assert turn.last(Notice).text.startswith("1 sentence was not backed")


def test_steps_are_quoted_rather_than_shown_with_a_hole(desk, model):
    model.reply = lambda request: "1. Call 4411.\n2. Bring a passport.\n3. Test the badge."
    turn = ask(desk, LOST)
    assert (
        "1. Call security on extension 4410. They are friendly people. [1]\n2. Bring" in turn.text
    )
    assert "quoted instead" in turn.last(Notice).text


def test_a_translation_passes_and_is_held_to_the_figures(desk, model):
    model.ask.readings["Was kostet ein Ausweis?"] = {"questions": [COST], "language": "de"}
    model.script("Ein Ersatzausweis kostet 50 Dollar.", "Ein Ersatzausweis kostet 15 Dollar.")
    assert ask(desk, "Was kostet ein Ausweis?").text == "Ein Ersatzausweis kostet 15 Dollar. [1]"
    assert "Write in German." in prompt_of(model.requests[0])


def test_a_question_is_translated_to_find_an_article_in_another_language(demo, desk, model):
    text = (
        "Wenn die Kaffeemaschine blinkt, müssen Sie die Maschine mit dem Pulver aus dem Schrank "
        "entkalken. Das dauert etwa 20 Minuten, und danach ist sie wieder bereit."
    )
    demo.insert("kb_knowledge", [article("KB0000009", "Kaffeemaschine entkalken", text)])
    model.ask._judge = lambda prompt: {
        "sources": [1] * ('id="1">\nKB0000009' in prompt),
        "missing": "",
    }
    model.script("Wie muss ich die Kaffeemaschine entkalken?", "Descaling takes 20 minutes.")
    turn = ask(desk, "How do I replace the limescale of the brewer?")
    assert turn.text == "Descaling takes 20 minutes. [1]"
    assert "into German" in prompt_of(model.requests[0])


def test_what_is_not_covered_is_declined_and_what_is_missing_is_said(desk, model):
    model.ask.missing = "The article covers badges, not keys."
    declined = ask(desk, "Where would someone obtain spare keys?")
    assert declined.text.endswith("no answer to this. The article covers badges, not keys.")
    assert (cited_sources(declined), model.requests) == ({}, [])
    model.script("A replacement badge costs $15.")
    assert ask(desk, COST).text.endswith("$15. [1]\n\nThe article covers badges, not keys.")


def test_the_model_never_sees_another_codes_fix(desk, model):
    model.script("Replace the temperature probe.")
    turn = ask(desk, "How do I fix oven error F32?")
    assert "door" not in "".join([*model.ask.prompts, prompt_of(model.requests[0]), turn.text])


def test_an_unknown_code_is_declined_with_the_nearest_articles(desk, model):
    turn = ask(desk, "The oven shows F33")
    assert turn.last(Declined).nearest[0].number == OVEN
    assert model.requests == []


def test_each_part_is_searched_and_one_without_an_answer_is_named(desk, model):
    parts = [COST, "Where are the bicycle lockers?", "Who won the chess tournament?"]
    model.ask.readings[" ".join(parts)] = {"questions": parts}
    model.script("A replacement badge costs $15. The lockers are in the basement.")
    turn = ask(desk, " ".join(parts))
    assert turn.text == (
        "A replacement badge costs $15. [1] The lockers are in the basement. [2]\n\n"
        "The knowledge base has no answer to “Who won the chess tournament?”."
    )
    assert [source.number for source in cited_sources(turn).values()] == [BADGE, LOCKER]
    assert turn.last(Unanswered).questions == parts[2:]


def test_a_reworded_question_may_not_bring_a_code_of_its_own_or_lose_the_users(desk, model):
    model.ask.readings = {
        "oven beeps": {"questions": ["oven error F31"]},
        "oven says error F32": {"questions": ["oven fault"]},
    }
    assert ask(desk, "oven beeps").last(Understood).questions == ["oven beeps"]
    assert ask(desk, "oven says error F32").last(Understood).questions == ["oven fault error f32"]


def test_a_large_models_email_keeps_its_frame_and_its_steps(desk, model):
    email = (
        "Subject: Your lost badge\n\nDear Ana,\n\nThank you for reaching out.\n\n"
        "1. **Call:** Ring security on extension 4410.\n2. Bring a passport to reception.\n\n"
        "Warm regards,\nMaya Lindqvist"
    )
    model.script(email)
    model.ask.readings["mail Ana"] = {"questions": [LOST], "form": "email", "recipient": "Ana"}
    turn = ask(desk, "mail Ana")
    assert turn.text == email.replace("4410.", "4410. [1]").replace("reception.", "reception. [1]")


def test_a_revision_gets_the_last_answer_and_is_not_judged_again(desk, model):
    both = "Call security on extension 4410. Bring a passport to reception."
    model.reply = lambda request: both
    model.ask.readings["Shorter please"] = {"kind": "revision", "change": "shorter"}
    first = ask(desk, LOST)
    assert "any shorter" in ask(desk, "Shorter please", first).last(Notice).text
    assert both in prompt_of(model.requests[1])
    assert sum("Say which of the sources" in each for each in model.ask.prompts) == 1


def test_an_incident_is_about_the_problem_and_not_the_last_words(demo, desk, model):
    model.reply = lambda request: "Replace the temperature probe."
    model.ask.readings = {
        "and F32?": {"questions": ["The oven shows error F32. What now?"], "follows": True},
        "who fixes it": {"questions": ["Who fixes oven error F32?"], "follows": True},
        "log it": {"kind": "incident", "follows": True},
    }
    turns = []
    for message in ("The oven shows error F31", "and F32?", "who fixes it", "log it"):
        turns.append(ask(desk, message, *turns))
    card = desk.service(Changes).get(turns[-1].last(ChangeProposed).change_id)
    assert "'The oven shows error F32'" in repr(card)
    assert "The oven shows error F31\\nand F32?\\nwho fixes it" in repr(card)
    assert demo.traffic.writes() == []


def test_declines_and_thumbs_are_grouped_for_admins_and_go_with_their_conversation(
    make_desk, model, either_store
):
    desk = make_desk(**either_store)
    knowledge = desk.service(Knowledge)
    asked = partial(converse, desk, "ask", work=knowledge.ask)
    conversation, _ = asked("Who won the chess tournament?")
    ask(desk, "When was the chess tournament?")
    model.ask.readings["thanks"] = {"kind": "thanks"}
    asked("thanks")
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
