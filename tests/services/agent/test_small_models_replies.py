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

    def write(wish="", about=" tone", reworded="", request="Go", doubted="-"):
        def reply(request):
            prompt = prompt_of(request)
            if "Reword each work note" in prompt:
                return (
                    TOLD
                    if "creased" in prompt
                    else f"Hi {SENIOR.name.split()[0]}, a spring was worn."
                )
            if "Is all of that sentence true" in prompt:
                return "No" if f"for the user: {doubted}" in prompt else "Yes"
            if "Does that sentence mention a spring?" in prompt:
                return "Yes" if "spring was worn" in prompt else "No"
            if "Name it." in prompt:
                return " a spring"
            if isinstance(about, dict) and "Wish:" in prompt:
                return about[prompt.rsplit("Wish: ", 1)[1].split("\n")[0]]
            if "still has to do something" in prompt:
                return "Yes" if "creased" in prompt else "No"
            known = {"Wish:": about, "Change it as": reworded, "What is the cause": "Worn spring."}
            return next((it for key, it in known.items() if key in prompt), "Yes")

        model.reply = reply
        call = Call(name="draft_reply", subject=number, arguments={"wish": wish} if wish else {})
        offered = OptionsOffered(request=request, options=[Option(label="Go", calls=[call])])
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


def test_a_sentence_that_its_note_does_not_bear_out_is_left_out_and_shown(draft):
    turn = draft("what it was", " cover", doubted="A spring")
    assert ("spring" in turn.text, TOLD in turn.text) == (False, True)
    assert "A spring was worn." in turn.last(Notice).text


@pytest.mark.parametrize("quoted", ["what it was", "what it was, no parts talk"])
def test_what_is_to_be_left_out_goes_with_no_rewording_even_if_it_was_not_quoted(
    draft, model, quoted
):
    about = {"what it was": " cover", "no parts talk": " omit"}
    turn = draft(quoted, about, request="write back, what it was, no parts talk")
    assert ("spring" in turn.text, TOLD in turn.text) == (False, True)
    assert turn.last(Notice).text == "Left out, as you asked: A spring was worn."
    assert not any("Change it as" in prompt_of(each) for each in model.requests)


def test_a_wish_beside_one_for_news_is_heeded(draft, model):
    about = {"what it was": " cover", "say sorry": " say", "what it was + say sorry": " cover"}
    assert "Sorry!" in draft("what it was + say sorry", about, f"Sorry! It was worn. {TOLD}").text
    assert any("as follows: say sorry. " in prompt_of(each) for each in model.requests)


def test_of_a_pasted_email_only_the_news_is_passed_on(desk, demo, model, add_incident):
    number = add_incident("Plotter is down", caller_id=SENIOR.sys_id)
    mail = "From: Ola <ola@plotters.example>\nThe belt ships on Monday. You have to fit it."
    demo.update("incident", number, {"work_notes": mail}, by=ANALYST)
    demo.update("incident", number, {"comments": "When does the belt come?"}, by=SENIOR)
    gist = "The belt ships on Monday. You have to fit it."
    model.reply = lambda request: gist if "This email was sent" in prompt_of(request) else "Yes"
    text = act(desk, "Draft reply", number).text
    assert ("The belt ships on Monday." in text, "fit it" in text) == (True, False)


@pytest.fixture
def relayed(desk, demo, model, add_incident):
    """The notes that are reworded, of a journal that ends in the caller's question."""

    def of(*entries):
        number = add_incident("Label printer jams on every job", caller_id=SENIOR.sys_id)
        journal = [*((ANALYST, *it) for it in entries), (SENIOR, "comments", "When is it due?")]
        rows = [
            {"element": field, "value": text, "sys_created_by": author.user_name}
            | {"sys_created_on": f"2026-03-02 09:0{minute}:00"}
            | {"element_id": demo.get("incident", number)["sys_id"]}
            for minute, (author, field, text) in enumerate(journal)
        ]
        demo.insert("sys_journal_field", rows)

        def reply(request):
            prompt = prompt_of(request)
            if "still has to do something" in prompt:
                return "Yes" if "creased" in prompt else "No"
            known = {"What is the cause": "Worn spring.", "Reword each": "So it is."}
            return next((it for key, it in known.items() if key in prompt), "Yes")

        model.reply = reply
        act(desk, "Draft reply", number)
        return " ".join(it for it in map(prompt_of, model.requests) if "Reword each work" in it)

    return of


def test_a_task_that_the_desk_has_passed_on_does_not_answer_a_new_question(relayed):
    earlier = [("work_notes", FIX), ("work_notes", TASK), ("comments", TOLD)]
    assert "is not due" in relayed(*earlier, ("work_notes", "A service is not due on this model."))


@pytest.mark.parametrize("is_told", [True, False])
def test_a_cause_is_not_told_again_when_there_is_news(relayed, is_told):
    notes = relayed(
        ("work_notes", "The root cause is a worn feed spring."),
        *[("comments", "A spring is worn.")] * is_told,
        ("work_notes", "The part is due on Friday."),
    )
    assert ("part is due" in notes, "spring" in notes) == (True, not is_told)
