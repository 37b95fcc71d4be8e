"""No cap changes a result in silence. Each case goes just beyond one."""

import pytest

from demo.accounts import ANALYST, SENIOR
from services.agent.replies import answer
from services.agent.task import Task
from services.agent.tools.registry import TOOLS
from services.changes.options import FieldOptions
from services.changes.service import Changes
from services.events import Notice, Turn
from services.knowledge.events import Understood
from services.knowledge.service import Knowledge
from services.models.calling import syntax
from services.tickets.queues import View, list_tickets
from services.tickets.triage.service import Triage
from tests.support.agent import act
from tests.support.articles import ARTICLES, LOCKER, OVEN, article, ask
from tests.support.scripted_model import prompt_of
from tests.support.triage import add_incident

FILLER = " ".join(f"word{at}" for at in range(90))


@pytest.fixture
def demo(empty_demo):
    empty_demo.insert("kb_knowledge", ARTICLES)
    return empty_demo


def notices(turn):
    return " ".join(each.text for each in turn.find(Notice))


def test_a_search_of_tickets_needs_every_word(demo, desk):
    start = " ".join(FILLER.split()[:40])
    add_incident(demo, "One", description=start)
    wanted = add_incident(demo, "Two", description=f"{start} zebra")
    listed = list_tickets(desk.servicenow, View(text=f"{start} zebra")).page.records
    assert [each.number for each in listed] == [wanted]


def test_a_name_is_not_settled_on_part_of_the_directory(demo, desk):
    names = ["Aaron Lee", *(f"Ashlee Number{at}" for at in range(1000)), "Zoe Lee"]
    demo.insert("sys_user", [{"name": name} for name in names])

    def asked_about(name):
        values = {"short_description": "Jam", "assigned_to": name}
        return desk.service(Changes).propose_create("incident", values).field("assigned_to")

    assert [each.label for each in asked_about("Lee").options] == ["Aaron Lee", "Zoe Lee"]
    assert "fits more than 50" in asked_about("Ashlee").question


def test_every_group_is_listed_and_found_however_long_its_name(demo, desk):
    long = "Zone one two three four five six seven eight"
    demo.insert("sys_user_group", [{"name": n} for n in (long, *(f"G{at}" for at in range(500)))])
    assert desk.service(FieldOptions).listed("sys_user_group")[-1].label == long
    values = {"short_description": "Jam", "assignment_group": long}
    assert desk.service(Changes).propose_create("incident", values).questions == []


def test_many_open_incidents_hide_no_fix_and_fixes_that_start_alike_stay_apart(demo, desk):
    for at, fix in enumerate(["Restarted it.", "Replaced it."]):
        notes, day = f"{FILLER[:120]} {fix}", f"2020-01-0{at + 1} 09:00:00"
        add_incident(demo, "Till frozen", state="7", close_notes=notes, opened_at=day)
    demo.insert("incident", [{"short_description": "Till frozen"}] * 30)
    tool = TOOLS["similar_incidents"]
    text = tool.call(desk, {"query": "Till frozen", "resolved_only": True}).text
    assert ("Restarted it." in text, "Replaced it." in text) == (True, True)
    assert "These are the 4 most alike" in tool.call(desk, {"query": "Till frozen"}).text


def test_many_closed_or_vanished_incidents_hide_no_duplicate(demo, desk):
    waiting = add_incident(demo, "Till frozen at exit", opened_at="2020-01-01 09:00:00")
    closed = demo.insert(
        "incident", [{"short_description": "Till frozen at exit", "state": "7"}] * 35
    )
    desk.service(Triage).learn()
    card = desk.service(Changes).propose_create(
        "incident", {"short_description": "Till frozen at exit again"}
    )
    assert [each.number for each in card.duplicates] == [waiting]
    demo.delete("incident", *(row["sys_id"] for row in closed))
    assert [each.number for each in desk.service(Triage).similar("Till frozen", 1)] == [waiting]


def test_a_long_note_that_the_instance_cut_is_not_reported_as_whole(demo, desk, monkeypatch):
    number, changes = add_incident(demo, "Jam"), desk.service(Changes)
    update = desk.servicenow.update
    monkeypatch.setattr(
        desk.servicenow,
        "update",
        lambda table, key, values: update(table, key, {"work_notes": values["work_notes"][:1100]}),
    )
    card = changes.propose_update(number, {"work_notes": FILLER * 2})
    [made] = changes.confirm_all([card], wait=True)
    assert made.remarks == ("Could not be read back: the end of the work note.",)


def test_a_record_says_how_many_entries_it_leaves_out(demo, desk):
    number = add_incident(demo, "Printer jams", work_notes="Changed the roller.")
    for at in range(13):
        demo.update("incident", number, {"comments": f"Any news {at}?"})
    assert "2 earlier journal entries" in TOOLS["get_record"].call(desk, {"number": number}).text


def test_a_handover_reads_more_tickets_than_the_agent_has_steps(demo, make_desk):
    for _ in range(3):
        add_incident(demo, "Jam", assigned_to=ANALYST.sys_id, work_notes="Waiting")
    desk = make_desk(DESKHAND_AGENT_STEPS="7", DESKHAND_MODEL_SMALL="true")
    assert act(desk, "Shift handover").text.count("Waiting (Work note") == 3


def test_a_long_article_and_a_long_chat_say_what_was_left_out(demo, desk, model):
    demo.insert("kb_knowledge", [article("KB0000009", "Long", f"<p>{'abcd ' * 1400}</p>")])
    text = TOOLS["get_record"].call(desk, {"number": "KB0000009"}).text
    assert "the first 6,000 of its 6,999 characters" in text
    model.script("Hello.")
    turn = act(desk, "Hello", history=[Turn(request="Hello")] * 7)
    assert "the last 6 requests" in notices(turn)


def test_a_reply_is_reworded_from_the_whole_of_it(desk, model):
    model.script("Shorter.")
    task = Task(owner="", request="Shorten that", last_reply=f"{FILLER * 2} zebra")
    list(answer(desk, task, syntax.Call(name="reply")))
    assert "zebra" in prompt_of(model.requests[0])


def test_a_long_question_keeps_its_error_code_and_a_fifth_question_is_handed_back(desk, model):
    knowledge = desk.service(Knowledge)
    assert knowledge.retriever().find(f"{FILLER} and error F32").hits[0].article.number == OVEN
    assert "first 80 of 93 words, and error f32" in notices(ask(desk, f"{FILLER} and error F32"))
    five = [f"Where is the {it}?" for it in ("moon", "sun", "sea", "zoo", "pub")]
    model.ask.readings[" ".join(five)] = {"questions": five}
    turn = ask(desk, " ".join(five))
    assert len(turn.last(Understood).questions) == 4
    assert "Ask again: Where is the pub?" in notices(turn)


def test_hidden_articles_that_rank_higher_hide_no_readable_one(demo, make_desk):
    rows = [
        article(f"KB000{at + 100:04}", "Bicycle lockers", "Bicycle lockers") for at in range(55)
    ]
    demo.hide("kb_knowledge", *(row["number"] for row in demo.insert("kb_knowledge", rows)))
    account = {
        "SERVICENOW_INSTANCE_USERNAME": SENIOR.user_name,
        "SERVICENOW_INSTANCE_PASSWORD": SENIOR.password,
    }
    found = make_desk(ANALYST, **account).service(Knowledge).retriever().find("bicycle lockers", 1)
    assert [hit.article.number for hit in found.hits] == [LOCKER]
