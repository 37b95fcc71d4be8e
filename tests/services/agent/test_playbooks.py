import pytest

from commands.replies import run_turn
from demo.accounts import SENIOR
from services.agent.errors import AgentError
from services.agent.events import ApprovalNeeded, TextDrafted
from services.agent.service import Agent
from tests.support.agent import act, changes_of, tools_of
from tests.support.scripted_model import prompt_of


@pytest.fixture
def demo(tmp_path):
    """Empty, so that a test decides what there is to find."""
    from demo.server import DemoInstance

    with DemoInstance(tmp_path / "empty.sqlite", seed=False) as instance:
        yield instance


@pytest.fixture
def ticket(add_incident):
    return add_incident(
        "Label printer jams on every job",
        description="Omar says that the label printer jams. Call +44 20 7946 0958.",
        caller_id=SENIOR.sys_id,
        work_notes="Cleaned the roller. The user was rude.",
    )


def test_find_a_fix_turns_to_the_web_only_when_nothing_else_fits(make_desk, ticket, add_incident):
    turn = act(make_desk(), "Find a fix", ticket)
    assert tools_of(turn) == ["search_knowledge", "similar_incidents", "web_search"]
    assert turn.last(ApprovalNeeded).queries[0].text == "Label printer jams on every job"

    earlier = add_incident("Label printer jams", state="6", close_notes="Replaced the roller.")
    desk = make_desk()
    desk.snapshot.sync()
    turn = act(desk, "Find a fix", ticket)
    assert tools_of(turn) == ["search_knowledge", "similar_incidents"]
    assert earlier in turn.text
    assert "Replaced the roller." in turn.text


def test_a_summary_loses_what_the_ticket_does_not_say(make_desk, model, ticket):
    model.script("The label printer jams. A technician replaced the mainboard.")
    text = act(make_desk(DESKHAND_MODEL_SMALL="true"), "Summarise", ticket).text
    assert "The label printer jams." in text
    assert "mainboard" not in text
    assert "In Progress" in text


def test_a_reply_to_the_caller_is_written_without_the_work_notes(desk, demo, model, ticket):
    model.script("We are working on it.")
    draft = act(desk, "Draft reply", ticket).last(TextDrafted)
    assert "rude" not in prompt_of(model.requests[0])
    assert draft.text.startswith("Hello Omar,")
    (change,) = changes_of(desk, run_turn("", desk.service(Agent).use_draft(draft)))
    assert (change.values, demo.traffic.writes()) == ({"comments": draft.text}, [])


def test_resolution_notes_come_from_the_work_notes(make_desk, ticket, add_incident):
    desk = make_desk(DESKHAND_MODEL_SMALL="true")
    assert "Cleaned the roller" in act(desk, "Resolution notes", ticket).last(TextDrafted).text
    assert "no work notes" in act(desk, "Resolution notes", add_incident("Untouched")).text


def test_an_article_is_proposed_without_the_people(make_desk, demo, ticket):
    desk = make_desk(DESKHAND_MODEL_SMALL="true")
    (change,) = changes_of(desk, act(desk, "Draft an article", ticket))
    assert (change.table, change.status, demo.traffic.writes()) == ("kb_knowledge", "proposed", [])
    assert "Cleaned the roller" in change.values["text"]
    assert not any(private in change.values["text"] for private in ("Omar", "7946"))


def test_a_handover_lists_open_tickets_with_their_last_note(desk, model, ticket):
    text = act(desk, "Shift handover").text
    assert ticket in text
    assert "Last: Cleaned the roller" in text
    assert model.requests == []


def test_a_playbook_about_a_ticket_needs_one(desk):
    with pytest.raises(AgentError, match="needs a ticket"):
        act(desk, "Summarise")
