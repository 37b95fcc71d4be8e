import pytest

from commands.replies import run_turn
from demo.accounts import ANALYST, SENIOR
from services.agent.errors import AgentError
from services.agent.events import ApprovalNeeded, FactsDrawn, Option, OptionsOffered, TextDrafted
from services.agent.service import Agent
from services.events import Notice, Turn
from services.models.calling.syntax import Call
from tests.support.agent import act, changes_of, tools_of
from tests.support.demo_api import add
from tests.support.scripted_model import prompt_of

NOTES = [
    "Cleaned the roller, no change.",
    "Logged in with admin / Maple#7731 to check.",
    "The feed spring is worn.",
    "Priya Nair replaced the feed spring with part FS-20.",
]


def facts(**drawn):
    return {"facts": [{"topic": k, "text": v[0], "entries": v[1:]} for k, v in drawn.items()]}


ACCOUNT = facts(
    problem=["The label printer jams.", 0],
    tried=["cleaning the roller", 1],
    cause=["The feed spring is worn.", 3],
    fix=["Priya Nair replaced the feed spring.", 4],
)


@pytest.fixture
def demo(empty_demo):
    return empty_demo


@pytest.fixture
def ticket(demo, add_incident):
    number = add_incident(
        "Label printer jams on every job",
        description="Omar says that the label printer jams. Call +44 20 7946 0958.",
        caller_id=SENIOR.sys_id,
        opened_at="2026-03-02 09:00:00",
    )
    for note in NOTES:
        demo.update("incident", number, {"work_notes": note}, by=ANALYST)
    return number


def notices(turn):
    return " ".join(each.text for each in turn.find(Notice))


def test_a_summary_has_five_lines_and_each_fact_has_its_entries(desk, model, ticket):
    model.script(ACCOUNT)
    turn = act(desk, "Summarise", ticket)
    assert turn.text.splitlines()[1:] == [
        "- **Problem:** The label printer jams.",
        "- **Did not help:** Cleaning the roller.",
        "- **Cause:** The feed spring is worn.",
        "- **Fix:** Priya Nair replaced the feed spring.",
        "- **Next:** No step is recorded.",
    ]
    (entry,) = turn.last(FactsDrawn).facts[-1].entries
    assert (entry.text, entry.heading[:25]) == (NOTES[3], "Work note, Maya Lindqvist")
    assert "Maple" not in prompt_of(model.requests[0])


def test_resolution_notes_name_no_colleague_unless_the_analyst_insists(desk, model, ticket):
    model.script(ACCOUNT)
    draft = act(desk, "Resolution notes", ticket).last(TextDrafted)
    assert (
        draft.text == "Cause: The feed spring is worn.\nFix: A colleague replaced the feed spring."
    )
    assert "Priya Nair" in draft.as_written


def test_a_name_that_the_instance_does_not_know_is_taken_out_too(make_desk, model, add_incident):
    note = "Zoltan replaced the power supply. That fixed it."
    model.reply = lambda it: "Zoltan, Nobody" if "People:" in prompt_of(it) else note
    desk = make_desk(DESKHAND_MODEL_SMALL="true")
    draft = act(desk, "Resolution notes", add_incident("Till", work_notes=note)).last(TextDrafted)
    assert ("Zoltan" in draft.text, "Zoltan" in draft.as_written) == (False, True)


def test_with_no_fix_there_are_no_notes_and_no_article(desk, model, ticket):
    model.script(facts(tried=["cleaning the roller", 1]))
    for request in ("Resolution notes", "Draft an article"):
        turn = act(desk, request, ticket)
        assert "I found no fix in" in turn.text
        assert (turn.last(TextDrafted), changes_of(desk, turn)) == (None, [])


@pytest.mark.parametrize("judged", ["Yes", "It depends."])
def test_a_reply_is_in_the_callers_language_and_promises_no_date(desk, demo, model, ticket, judged):
    asked = "Ist der Drucker bis Freitag repariert? Ich brauche die Etiketten dringend."
    demo.update("incident", ticket, {"comments": asked}, by=SENIOR)
    model.script(
        facts(cause=["The feed spring is worn.", 3], question=[asked, 5]),
        "We are on it. It will be fixed by Friday. A technician comes tomorrow.",
        judged,
        "Wir kümmern uns darum.",
    )
    turn = act(desk, "Draft reply", ticket)
    assert turn.text == "Hallo Omar,\n\nWir kümmern uns darum.\n\nViele Grüße\nMaya Lindqvist"
    translated = prompt_of(model.requests[-1])
    assert ("We are on it." in translated, "Friday" in translated) == (True, False)
    assert all(day in notices(turn) for day in ("Friday", "tomorrow"))
    (change,) = changes_of(
        desk, run_turn("", desk.service(Agent).use_draft(turn.last(TextDrafted)))
    )
    assert (change.values, demo.traffic.writes()) == ({"comments": turn.text}, [])


@pytest.mark.parametrize("greeting", [[], ["Estimado cliente:"]])
def test_a_reply_is_steered_without_being_written_anew(desk, model, ticket, greeting):
    steer = Call(name="draft_reply", subject=ticket, arguments={"wish": "in Spanish"})
    draft = TextDrafted(
        number=ticket, field="comments", text="Hello Omar,\n\nIt is mended.\n\nMaya"
    )
    offered = OptionsOffered(request="in Spanish", options=[Option(label="Go", calls=[steer])])
    model.script(*greeting, "La impresora funciona de nuevo.")
    text = act(desk, "Go", ticket, [Turn(events=[draft, offered])]).text
    assert text == "Hola Omar,\n\nLa impresora funciona de nuevo.\n\nUn saludo,\nMaya Lindqvist"
    assert "It is mended." in prompt_of(model.requests[0])


def test_an_article_has_steps_and_no_person(desk, demo, model, ticket):
    symptom = facts(problem=["Labels jam for Omar, on +44 20 7946 0958.", 0])["facts"]
    model.script(
        {"facts": symptom + ACCOUNT["facts"][1:]}, "1. Fit feed spring FS-20.\n2. Test it."
    )
    (change,) = changes_of(desk, act(desk, "Draft an article", ticket))
    assert (change.table, change.status, demo.traffic.writes()) == ("kb_knowledge", "proposed", [])
    assert "1. Fit feed spring FS-20.\n2. Test it." in change.values["text"]
    assert not any(it in change.values["text"] for it in ("Omar", "7946", "Priya", "roller"))


def test_find_a_fix_leaves_out_what_was_tried_and_then_turns_to_the_web(
    make_desk, model, ticket, add_incident
):
    tried = add_incident("Label printer jams", state="6", close_notes="Cleaning the roller.")
    model.reply = lambda request: "Yes" if "Already done" in prompt_of(request) else ACCOUNT
    desk = make_desk()
    desk.snapshot.sync()
    turn = act(desk, "Find a fix", ticket)
    assert tools_of(turn) == ["search_knowledge", "similar_incidents", "web_search"]
    assert turn.last(ApprovalNeeded).queries[0].text == "Label printer jams on every job"

    other = add_incident("Label printer jams a job", state="6", close_notes="Updated firmware.")
    desk = make_desk()
    desk.snapshot.sync()
    text = act(desk, "Find a fix", ticket).text
    assert text.startswith("Left out, as it was tried already: cleaning the roller.")
    assert (other in text, tried in text) == (True, False)

    model.reply = lambda request: "It depends."
    text = act(desk, "Find a fix", ticket).text
    assert text.startswith("Tried already: cleaning the roller.")
    assert other in text and tried in text


def test_find_a_fix_starts_with_the_linked_problems_workaround(desk, demo, model, ticket):
    values = {"short_description": "Labels curl", "workaround": "Feed them one by one."}
    (problem,) = demo.insert("problem", [values])
    demo.update("incident", ticket, {"problem_id": problem["sys_id"]})
    model.reply = lambda request: "No" if "Already done" in prompt_of(request) else ACCOUNT
    turn = act(desk, "Find a fix", ticket)
    assert f"### Workaround of {problem['number']}\nFeed them one by one." in turn.text
    assert "web_search" not in tools_of(turn)


def test_a_handover_says_who_named_the_next_step(make_desk, demo, model, ticket):
    step = "Next: chase the supplier on Tuesday for the spare part, still to do."
    demo.update("incident", ticket, {"work_notes": step}, by=SENIOR)
    text = act(make_desk(DESKHAND_MODEL_SMALL="true"), "Shift handover").text
    assert f"{step} (Work note, Omar Haddad, 20" in text
    assert model.requests == []


def test_code_gives_the_times_and_counts_of_an_outage(desk, demo, model, ticket, add_incident):
    parent = demo.get("incident", ticket)["sys_id"]
    child = add_incident("No labels", parent_incident=parent, opened_at="2026-03-02 08:30:00")
    (change,) = demo.insert("change_request", [{"short_description": "New label stock"}])
    done = {"state": "6", "close_code": "Solution provided", "close_notes": "See the notes."}
    demo.update("incident", ticket, done | {"caused_by": change["sys_id"]})
    demo.update("incident", ticket, {"resolved_at": "2026-03-02 11:45:00"})
    news = facts(answer=["Jobs from that morning must be sent again.", 4])["facts"]
    model.script(
        {"facts": ACCOUNT["facts"] + news}, "Labels could not be printed. It hit 400 people."
    )

    review = act(desk, "Post-incident review", ticket).text
    assert "**Duration:** 3 h 15 min from the first report" in review
    assert f"- 2026-03-02 09:30 CET: The first child, {child}, was opened." in review
    assert "### Child tickets (1)" in review
    assert all(it in review for it in (change["number"], "recorded as the cause", "Still open"))

    notice = act(desk, "Outage update", ticket).text
    assert "Labels could not be printed. It was first reported on Monday 02 March, 09:30" in notice
    assert "We have had 2 reports." in notice
    assert "It was resolved on Monday 02 March, 12:45 CET." in notice
    assert "400" not in notice
    assert "must be sent again" in prompt_of(model.requests[-1])


@pytest.fixture
def catalog_task(demo):
    headset = add(demo, "sc_cat_item", name="Headset")["sys_id"]
    item = add(demo, "sc_req_item", cat_item=headset, quantity="2")["sys_id"]
    for place, (text, value) in enumerate({"Colour": "Teal", "Password": "Maple#7731"}.items()):
        question = add(demo, "item_option_new", question_text=text, order=str(place))["sys_id"]
        answer = add(demo, "sc_item_option", item_option_new=question, value=value)["sys_id"]
        add(demo, "sc_item_option_mtom", request_item=item, sc_item_option=answer)
    task = {"request_item": item, "short_description": "Deliver it", "work_notes": "Sent by post."}
    return add(demo, "sc_task", **task)["number"]


def test_playbooks_know_what_was_ordered(desk, model, catalog_task):
    model.script(facts(problem=["Deliver it.", 0], fix=["Sent by post.", 1]), "It is on its way.")
    summary = act(desk, "Summarise", catalog_task).text
    assert summary.splitlines()[1:3] == [
        "- **Fix:** Sent by post.",
        "- **Next:** No step is recorded.",
    ]
    assert "Headset, quantity 2 (Open)\n- Colour: Teal" in summary
    notes = act(desk, "Resolution notes", catalog_task).text
    assert notes == "Ordered: Headset, quantity 2.\nFix: Sent by post."
    act(desk, "Draft reply", catalog_task)
    assert "Colour: Teal" in prompt_of(model.requests[-1])
    assert "Maple" not in summary + str(model.requests)
    model.reply = lambda request: "No"
    assert "Headset" in act(desk, "Find a fix", catalog_task).steps[0].input


def test_a_small_models_reply_names_the_order_and_does_not_reopen_it(
    make_desk, demo, model, catalog_task
):
    demo.update("sc_task", catalog_task, {"state": "3", "active": "false"})
    model.reply = lambda request: "No"
    text = act(make_desk(DESKHAND_MODEL_SMALL="true"), "Draft reply", catalog_task).text
    assert "This is about your order: Headset, quantity 2." in text
    assert "still working" not in text


def test_a_playbook_about_a_ticket_needs_one(desk):
    with pytest.raises(AgentError, match="needs a ticket"):
        act(desk, "Summarise")


def test_a_draft_is_never_steered_onto_another_ticket(desk, model, ticket):
    steer = Call(name="draft_reply", subject=ticket, arguments={"wish": "shorter"})
    draft = TextDrafted(number="INC0099999", field="comments", text="Hi,\n\nYour visa came.\n\nM")
    offered = OptionsOffered(request="shorter", options=[Option(label="Go", calls=[steer])])
    model.script(ACCOUNT, "The printer has a new spring.", "It has a new spring.")
    assert "new spring" in act(desk, "Go", ticket, [Turn(events=[draft, offered])]).text
    assert not any("visa" in prompt_of(request) for request in model.requests)
