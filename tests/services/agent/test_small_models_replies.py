"""What a small model is asked, and what is kept of its answers, when it drafts a reply."""

import pytest

from demo.accounts import ANALYST, SENIOR
from services.agent.events import Option, OptionsOffered
from services.events import Notice, Turn
from services.models.calling.syntax import Call
from tests.support.agent import act
from tests.support.scripted_model import prompt_of

FIX = "Replaced the feed spring. That fixed it, the printer no longer jams."
TASK = "nb the creased labels can be used again, feed them in by hand. Omar is a total idiot."
TOLD = "Please feed the creased labels in by hand, so that you can use them again."


@pytest.fixture
def demo(empty_demo):
    return empty_demo


@pytest.fixture
def env(env):
    return env | {"DESKHAND_MODEL_SMALL": "true"}


@pytest.fixture
def draft(desk, demo, model, add_incident):
    number = add_incident("Label printer jams on every job", caller_id=SENIOR.sys_id)
    for note in ("The cause is a worn feed spring.", FIX, TASK, "Off at five today."):
        demo.update("incident", number, {"work_notes": note}, by=ANALYST)
    asked = "It works now, thanks. Must I throw the creased labels away?"
    demo.update("incident", number, {"comments": asked}, by=SENIOR)

    def write(wish="", about=" tone", reworded=""):
        def reply(request):
            prompt = prompt_of(request)
            if "Reword each work note" in prompt:
                return (
                    TOLD
                    if "creased" in prompt
                    else f"Hi {SENIOR.name.split()[0]}, a spring was worn."
                )
            if "still has to do something" in prompt:
                return "Yes" if "creased" in prompt else "No"
            known = {"Wish:": about, "Change it as": reworded, "What is the cause": "Worn spring."}
            return next((it for key, it in known.items() if key in prompt), "Yes")

        model.reply = reply
        call = Call(name="draft_reply", subject=number, arguments={"wish": wish} if wish else {})
        offered = OptionsOffered(request=wish, options=[Option(label="Go", calls=[call])])
        return act(desk, "Go", number, [Turn(events=[offered])])

    return write


def test_the_callers_task_is_worded_from_its_note_and_not_from_the_question(draft, model):
    assert TOLD in draft().text
    (prompt,) = (it for it in map(prompt_of, model.requests) if "Reword each work note" in it)
    assert ("by hand" in prompt, "throw" in prompt, "idiot" in prompt) == (True, False, False)


def test_a_wish_for_news_adds_the_cause_and_rewords_nothing(draft, model):
    assert f"A spring was worn. {TOLD}" in draft("what it was", " cover").text
    assert not any("Change it as" in prompt_of(each) for each in model.requests)


@pytest.mark.parametrize(
    ("about", "is_kept"), [(" tone", False), (" length", True), (" omit", True)]
)
def test_only_a_wish_for_less_may_halve_the_draft(draft, about, is_kept):
    turn = draft("snappy", about, "Feed them by hand.")
    assert ("Feed them by hand." in turn.text, TOLD in turn.text) == (is_kept, not is_kept)
    assert any("lost facts" in each.text for each in turn.find(Notice)) != is_kept


def test_a_sentence_with_a_blank_to_fill_in_is_dropped(draft):
    text = draft("warmer", reworded=f"Good news! {TOLD} You still have to [list tasks].").text
    assert (f"Good news! {TOLD}" in text, "still have to" in text) == (True, False)
