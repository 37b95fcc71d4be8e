import pytest

from demo.accounts import ANALYST
from services.servicenow.records import Record
from services.tickets.account.model import LABELS, passages_of
from services.tickets.account.service import TicketReader
from tests.support.scripted_model import prompt_of

FIX = "Replaced the power supply. That fixed it, the till now stays on."
CHATTER = ["Left a voicemail.", "She is in a meeting.", "Moved to the afternoon queue."]


@pytest.fixture
def demo(empty_demo):
    return empty_demo


@pytest.fixture
def note(demo):
    (row,) = demo.insert("incident", [{"short_description": "Till switches off", "state": "2"}])

    def add(*texts):
        for text in texts:
            demo.update("incident", row["number"], {"work_notes": text}, by=ANALYST)
        return row["number"]

    return add


def long_journal(note):
    chatter = [f"{CHATTER[at % 3]} ({at})" for at in range(197)]
    return note("Rang the store.", "Restarted the till, no change.", FIX, *chatter)


def test_a_large_model_reads_every_entry_once_in_parts(make_desk, model, note):
    number, desk = long_journal(note), make_desk(DESKHAND_MODEL_WINDOW="8192")
    model.reply = lambda _: {"facts": [{"topic": "fix", "text": "New supply.", "entries": [3]}]}
    (fact,) = TicketReader(desk, "incident", number).account("fix").facts
    prompts = [prompt_of(each) for each in model.requests]
    assert (fact.passages[0].text, len(prompts) > 1) == (FIX, True)
    assert all(sum(f"\n[{at}] " in each for each in prompts) == 1 for at in range(201))

    TicketReader(desk, "incident", number).account("cause")
    assert len(model.requests) == len(prompts)
    TicketReader(desk, "incident", note("Store confirms.")).account("fix")
    (newest,) = map(prompt_of, model.requests[len(prompts) :])
    assert all(it in newest for it in ("New supply.", "Store confirms."))
    assert "voicemail" not in newest


def test_a_small_model_is_shown_a_fix_in_entry_3_of_200_and_only_once(make_desk, model, note):
    number, desk = long_journal(note), make_desk(DESKHAND_MODEL_SMALL="true")
    model.reply = lambda it: "Yes" if "Yes or No" in prompt_of(it) else "Replaced the power supply."
    (fact,) = TicketReader(desk, "incident", number).account("fix").facts
    assert [passage.text for passage in fact.passages] == [FIX]
    asked = len(model.requests)
    assert TicketReader(desk, "incident", number).account("fix").facts == [fact]
    assert len(model.requests) == asked


def test_a_fact_with_a_code_from_nowhere_is_given_in_its_entrys_words(desk, model, note):
    drawn = [("fix", "Fitted supply PS-900.", [1]), ("cause", "A surge.", [7])]
    model.script(
        {"facts": [dict(zip(("topic", "text", "entries"), it, strict=True)) for it in drawn]}
    )
    facts = TicketReader(desk, "incident", note(FIX)).account("fix", "cause").facts
    assert [fact.text for fact in facts] == [FIX]


def test_no_secret_is_kept_and_a_long_entry_is_read_whole(desk, model, note):
    model.script({"facts": [{"topic": "problem", "text": "It goes off.", "entries": [1, 2]}]})
    number = note(f"Temp password Maple#7731 set. {'The log repeats itself. ' * 200}The end.")
    TicketReader(desk, "incident", number).account("problem")
    (kept,) = desk.folder.glob("accounts/*.json")
    assert "The end." in prompt_of(model.requests[0])
    assert "Maple" not in prompt_of(model.requests[0]) + kept.read_text()


def test_a_reopened_tickets_old_notes_and_a_repeated_secret_are_not_read(demo, desk, note):
    number = note("temp password: Welcome2024", "Welcome2024 did not work")
    done = {"state": "6", "close_code": "Solution provided", "close_notes": "Restarted it."}
    demo.update("incident", number, done)
    assert TicketReader(desk, "incident", number).has_resolution
    demo.update("incident", number, {"state": "2"})
    reader = TicketReader(desk, "incident", number)
    assert not reader.has_resolution
    assert not any("Welcome2024" in passage.text for passage in reader.passages)


def test_a_record_with_no_text_has_an_empty_account(demo, make_desk):
    (row,) = demo.insert("incident", [{"state": "2"}])
    reader = TicketReader(make_desk(DESKHAND_MODEL_SMALL="true"), "incident", row["number"])
    assert reader.account(*LABELS).facts == []


def test_a_problems_workaround_is_read_where_it_is_a_journal():
    shown = "2026-03-02 09:00:00 - Omar Haddad (Workaround)\nUse the web client.\n\n"
    problem = Record.from_reply("problem", {"workaround": {"value": "", "display_value": shown}})
    [passage] = passages_of(problem, [])
    assert passage.text.endswith("Use the web client.")


@pytest.mark.parametrize(("standing", "fixes"), [("Fixed", 1), ("Broken", 0)])
def test_a_small_model_finds_a_fix_that_sounds_like_none(make_desk, model, note, standing, fixes):
    unusual = "Wedged a cork under the left foot of the cash drawer."
    number = note("Restarted the till, no change.", unusual, CHATTER[1])
    replies = {"Fixed, Workaround": standing, "Quote the work": "Wedged a cork under"}
    model.reply = lambda it: next((v for k, v in replies.items() if k in prompt_of(it)), unusual)
    facts = TicketReader(make_desk(DESKHAND_MODEL_SMALL="true"), "incident", number).account("fix")
    assert [fact.passages[0].text for fact in facts.facts] == [unusual] * fixes


@pytest.mark.parametrize(("verdict", "questions"), [("Yes", 1), ("No", 0)])
def test_a_question_in_a_note_may_be_a_colleagues(make_desk, model, note, verdict, questions):
    number, desk = (
        note(FIX, "wants to know when the refund comes?"),
        make_desk(DESKHAND_MODEL_SMALL="true"),
    )
    model.reply = lambda _: verdict
    assert len(TicketReader(desk, "incident", number).account("question").facts) == questions
