"""The flows that code takes for a weak model. How well routes are chosen is for `evals/`."""

import pytest

from services.agent.events import ApprovalNeeded, ToolChosen
from services.agent.service import Agent
from services.changes.service import Changes
from services.events import Notice
from tests.support.agent import act, changes_of, resume, tools_of
from tests.support.scripted_model import prompt_of


@pytest.fixture
def env(env):
    return env | {"DESKHAND_MODEL_SMALL": "true"}


def extracts(model, *texts):
    """The model gives these when asked for an argument, and has no opinion on tools."""
    remaining = iter(texts)
    model.reply = lambda request: "?" if "Name the tool" in prompt_of(request) else next(remaining)


def test_a_new_incident_keeps_the_users_words_and_drops_an_invented_title(desk, model):
    request = "Omar Haddad called about a cracked screen. Create a P2 incident for this issue."
    extracts(model, "Cracked screen", "Server room is on fire")
    first, second = (changes_of(desk, act(desk, request))[0].values for _ in range(2))
    assert first["short_description"] == "Cracked screen"
    assert first["description"] == "Omar Haddad called about a cracked screen."
    assert first["caller_id"] == "Omar Haddad"
    assert "fire" not in second["short_description"]


def test_an_incident_about_nothing_is_not_proposed(desk):
    turn = act(desk, "Create an incident")
    assert "short_description is empty" in turn.text
    assert changes_of(desk, turn) == []


def test_it_means_the_incident_that_was_just_created(desk, model):
    extracts(model, "Cracked screen")
    created = act(desk, "Log an incident: cracked screen")
    (change,) = changes_of(desk, created)
    changes = desk.service(Changes)
    change = changes.edit(change.id, change.revision, {"caller_id": "me"})
    number = changes.confirm(change.id, change.revision, wait=True).number
    (update,) = changes_of(desk, act(desk, "Assign it to the Network team", history=[created]))
    assert (update.number, update.values["assignment_group"]) == (number, "Network")


def test_a_described_ticket_is_searched_for_and_several_are_asked_about(desk, add_incident):
    request = "Resolve my ticket about the laminator: new roll"
    pinned, first = add_incident("Till is frozen"), add_incident("Zebra laminator jams")
    assert desk.service(Agent).why(request).tool == "find_records"
    turn = act(desk, request, pinned)
    assert tools_of(turn) == ["find_records", "update_record"]
    assert changes_of(desk, turn)[0].number == first

    second = add_incident("Laminator prints blanks")
    asked = act(desk, request)
    assert changes_of(desk, asked) == []
    assert "Which one" in asked.text
    (change,) = changes_of(desk, act(desk, second, history=[asked]))
    assert (change.number, change.values["close_notes"]) == (second, "New roll")
    assert change.questions == []


def test_a_search_for_each_record_has_one_approval_and_survives_a_restart(
    make_desk, outside, add_incident
):
    first = add_incident("Zebra laminator jams on lon-prn-02", description="It shows error 4012.")
    second = add_incident("Zebra laminator prints blank labels")
    request = "List the incidents about the laminator and for each one search the web for a fix"
    approval = act(make_desk(), request).last(ApprovalNeeded)
    texts = [query.text for query in approval.queries]
    assert sorted(texts) == [
        "Zebra laminator jams on error 4012",
        "Zebra laminator prints blank labels",
    ]

    turn = resume(make_desk(), approval, [text if "jams" in text else None for text in texts])
    assert outside.searches == ["Zebra laminator jams on error 4012"]
    assert f"### {first}\n**Vendor help**" in turn.text
    assert f"### {second}\nNot sent" in turn.text


def test_a_sum_is_shown_with_its_expression(desk, model):
    extracts(model, "(4 + 8) / 3")
    assert act(desk, "Divide the sum of four and eight by three").text == "(4 + 8) / 3 = 4"
    assert act(desk, "What is 48 * 366?").text == "48 * 366 = 17568"


def test_a_city_that_the_user_did_not_name_is_not_looked_up(desk, model):
    extracts(model, "Oslo, Norway; Paris")
    assert act(desk, "How is the weather in Oslo?").last(ToolChosen).input == {"cities": ["Oslo"]}


def test_a_tool_that_is_off_is_said_to_be_off(make_desk):
    turn = act(make_desk(DESKHAND_PUBLIC_TOOLS="off"), "How is the weather in Oslo?")
    assert tools_of(turn) == []
    assert "DESKHAND_PUBLIC_TOOLS" in turn.text


def test_a_second_job_in_one_request_is_not_dropped_in_silence(desk, add_incident):
    number = add_incident("Till is frozen", assigned_to="")
    turn = act(desk, f"Assign {number} to me and then search the web for frozen tills")
    assert changes_of(desk, turn)[0].values["assigned_to"] == "Maya Lindqvist"
    assert "search the web for frozen tills" in turn.last(Notice).text
