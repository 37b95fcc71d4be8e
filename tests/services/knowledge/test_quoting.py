"""Beside a small model, answers are the article's own lines."""

import pytest

from services.events import Notice
from services.knowledge.answer import coverage
from services.knowledge.events import Declined, Understood
from services.knowledge.verify.citations import as_plain_text
from tests.support.articles import article, ask
from tests.support.scripted_model import prompt_of

SOFTPHONE = """
<h2>Before you start</h2><p>You need to be on the office network.</p>
<h2>On Windows</h2><ol><li>Quit the softphone and start it again.</li>
<li>Open Settings and select Reconnect.</li></ol>
<h2>On a Mac</h2><ol><li>Open the Softphone menu and select Reset.</li></ol>
<h2>For the service desk</h2><p>Assign the ticket to Voice L2 and reissue the token in the admin
console.</p><pre>pbxctl reissue</pre>"""


@pytest.fixture
def desk(make_desk, demo):
    demo.insert("kb_knowledge", [article("KB0000007", "Softphone will not register", SOFTPHONE)])
    return make_desk(DESKHAND_MODEL_SMALL="true")


def rewording(**replies):
    """Plays the model by the label that ends its prompt. Any other text is given back as it is."""

    def reply(request):
        asked = prompt_of(request).rstrip()
        if "Does the text say everything" in asked:
            return "Yes"
        endings = {"To:": "to", "question:": "question", "Look up:": "question"}
        name = next((it for ending, it in endings.items() if asked.endswith(ending)), "")
        last = request["messages"][-1]["content"].rpartition("Text: ")[2]
        return replies[name] if name else replies.get("text", str)(last)

    return reply


def test_the_branch_that_fits_comes_whole_with_its_prerequisite(desk, model):
    model.ask.unbacked = ["On a Mac", "Before you", "For the service"]
    assert ask(desk, "The softphone will not register on Windows").text == (
        "**Before you start**\n\nYou need to be on the office network. [1]\n\n**On Windows**\n\n"
        "1. Quit the softphone and start it again. [1]\n2. Open Settings and select Reconnect. [1]"
    )
    assert model.requests == []


def test_a_name_that_the_article_lacks_is_pointed_out(desk):
    turn = ask(desk, "The softphone will not register on Ubuntu")
    assert turn.text.endswith("\n\nKB0000007 does not mention Ubuntu.")


def test_a_fact_is_its_own_line_and_a_near_miss_is_declined(desk, model):
    assert ask(desk, "How much does a replacement badge cost?").text == (
        "A replacement badge costs $15. [1]"
    )
    model.ask.unbacked = ["colour"]
    assert ask(desk, "What colour is a replacement badge?").last(Declined)


def test_an_email_has_every_step_of_the_users_and_none_of_the_desks(desk, model):
    model.reply = rewording(to="Ana", question="The softphone will not register")
    email = ask(desk, "Draft an email to Ana about the softphone that will not register")
    text = as_plain_text(email.text)
    assert text.startswith("Subject: Softphone will not register\n\nDear Ana,\n\n")
    assert "On Windows\n\n1. Quit the softphone and start it again.\n2. Open Settings" in text
    assert not [word for word in ("Voice L2", "pbxctl", "*", "[1]") if word in text]
    assert "service desk" in email.last(Notice).text
    shorter = ask(desk, "Make it shorter", email)
    assert "2. Open Settings" in shorter.text
    assert len(shorter.text) < len(email.text)


def test_a_translated_line_that_loses_a_figure_stays_as_it_was(desk, model):
    def in_german(line):
        return "Rufen Sie den Sicherheitsdienst an, sofort." if "4410" in line else f"DE {line}"

    model.reply = rewording(question="How do I replace a lost badge?", text=in_german)
    turn = ask(desk, "Wie kann ich einen verlorenen Ausweis ersetzen lassen?")
    assert "1. Call security on extension 4410." in turn.text
    assert "2. DE Bring a passport" in turn.text
    assert turn.last(Notice).text.startswith("1 line is left untranslated")


def test_a_follow_up_is_completed_from_the_last_question(desk, model):
    model.reply = rewording(question="The oven shows error F32")
    turn = ask(desk, "same but F32", ask(desk, "The oven shows error F31"))
    assert "Before: The oven shows error F31\nMessage: same but F32" in prompt_of(
        model.requests[-1]
    )
    assert "temperature probe" in turn.text


def test_thanks_is_not_looked_up(desk, model):
    turn = ask(desk, "great, thanks a lot")
    assert (turn.last(Understood), turn.last(Declined), model.ask.prompts) == (None, None, [])


def test_an_email_has_only_the_case_that_fits_and_the_analyst_sees_all(desk, demo, model):
    cases = """<h2>What does the lamp do?</h2><ul>
    <li>Blinks: take the lens cap off and press the power button twice.</li>
    <li>Stays dark: plug your cable into the socket under the table.</li></ul>"""
    demo.insert("kb_knowledge", [article("KB0000008", "Projector shows no picture", cases)])
    model.ask.unbacked = ["Stays dark"]
    model.reply = rewording(to="Ana", question="The projector shows no picture, lamp blinks")
    assert "under the table" in ask(desk, "The projector shows no picture, lamp blinks").text
    email = ask(desk, "Draft an email to Ana, whose projector shows no picture, lamp blinks").text
    assert "lens cap" in email
    assert "under the table" not in email


def test_a_follow_up_drops_the_last_question_where_the_model_repeats_it(desk, model):
    model.reply = rewording(question="The oven shows error F31 | The oven shows error F32")
    turn = ask(desk, "same but F32", ask(desk, "The oven shows error F31"))
    assert turn.last(Understood).questions == ["The oven shows error F32"]


def test_a_doubtful_yes_does_not_cover_an_identifier_that_the_article_lacks(desk, monkeypatch):
    monkeypatch.setattr(coverage, "log_odds", lambda models, prompt: 0)
    assert ask(desk, "The softphone will not register: SIP_AUTH_EXPIRED").last(Declined)


def test_a_doubtful_yes_needs_a_part_that_may_hold_the_answer(desk, model, monkeypatch):
    monkeypatch.setattr(coverage, "log_odds", lambda models, prompt: 0.5)
    model.reply = lambda request: "softphone"
    assert not ask(desk, "The softphone will not register").last(Declined)
    model.ask.unbacked = ["lie in the section"]
    assert ask(desk, "The softphone will not register").last(Declined)


def test_a_faint_no_is_overruled_only_by_a_code_that_the_article_lists(desk, model, monkeypatch):
    monkeypatch.setattr(coverage, "log_odds", lambda models, prompt: -2.5)
    model.reply = lambda request: "oven"
    assert "temperature probe" in ask(desk, "oven F32").text
    assert ask(desk, "oven stays cold").last(Declined)
