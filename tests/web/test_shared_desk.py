"""Two app processes on one PostgreSQL, and people with different rights."""

import shutil
from contextlib import ExitStack
from types import SimpleNamespace

import pytest
from websockets.exceptions import ConnectionClosed

from components.shared.safe_text import label
from demo.accounts import ANALYST, SENIOR, numbered_analyst
from demo.server import DemoInstance
from tests.support.app import ForkedApp
from tests.support.postgres import new_database
from tests.support.scripted_model import Call, ScriptedModel, prompt_of
from tests.support.shift import Analyst, desk_model, kill_in_mid_answer, kill_in_mid_write
from tests.support.visitor import SHARED, Visitor, expire_sessions, sign_in

RESTRICTED_ARTICLE = "must not be told"
QUESTION = "How do I preserve a mailbox for an HR investigation?"


@pytest.fixture(scope="module")
def site(seeded_demo_file, postgres, tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    shutil.copy(seeded_demo_file, folder)
    with ExitStack() as stack:
        demo = stack.enter_context(DemoInstance(folder / "demo.sqlite"))
        demo.insert("sys_user", [numbered_analyst(number).user_row() for number in (1, 2, 3)])
        model = stack.enter_context(ScriptedModel())
        env = model.env | SHARED | {"SERVICENOW_INSTANCE_URL": demo.url}
        env |= {
            "DESKHAND_DATABASE_URL": new_database(postgres),
            "DESKHAND_ADMINS": SENIOR.user_name,
        }
        one, two = (
            stack.enter_context(ForkedApp(env | {"DESKHAND_HOME": str(folder / name)}, folder))
            for name in ("one", "two")
        )
        yield SimpleNamespace(demo=demo, model=model, one=one, two=two, folder=folder)


@pytest.fixture(autouse=True)
def usual_model(site):
    site.model.reply = desk_model()


def test_an_analyst_finds_no_way_to_what_only_a_colleague_may_see(site):
    [secret] = site.demo.insert(
        "incident", [{"short_description": "Zanzibar payroll leak inquiry"}]
    )
    site.demo.hide("incident", secret["number"])
    senior = Visitor(site.one.url, sign_in(site.one.url, SENIOR))
    senior.open("ask").say(QUESTION)
    chat = senior.query
    assert "KB0010057" in senior.text
    assert "Zanzibar" in senior.open("action", f"ticket={secret['number']}").text
    senior.open("analyze").say("mark7mark: chart the incidents by priority")
    senior.click("Pin to report")
    everything = label(f"{len(site.demo.rows('incident')):,} incidents").replace("\\", "\\\\")
    assert everything in senior.text
    assert "Report (1)" in senior.text
    assert "Check again" in senior.open("settings").text

    site.model.requests.clear()
    site.model.ask.prompts.clear()
    analyst, seen = Visitor(site.one.url, sign_in(site.one.url, ANALYST)), []
    assert QUESTION not in analyst.open("ask", chat).text
    assert "Check again" not in analyst.open("settings").text
    analyst.open("ask").say(QUESTION)
    seen.append(analyst.text)
    seen.append(analyst.open("action", f"ticket={secret['number']}").text)
    analyst.open("analyze").say("mark8mark: chart the incidents by priority")
    seen.append(analyst.text)
    analyst.open("action")
    for call in (
        Call("get_record", number=secret["number"]),
        Call("similar_incidents", query="payroll leak inquiry"),
        Call("find_records", text="payroll leak inquiry"),
        Call("search_knowledge", query=QUESTION),
    ):
        site.model.script(call, "That is all.")
        analyst.say(f"Look into {secret['number']}, the payroll leak inquiry")
        seen.append(analyst.text)

    shown = "\n".join([*seen, *map(prompt_of, site.model.requests), *site.model.ask.prompts])
    for private in (
        "Zanzibar",
        "KB0010057",
        RESTRICTED_ARTICLE,
        "mark7mark",
        "Report (1)",
        everything,
    ):
        assert private not in shown
    assert "not a valid tool" not in shown
    log = (site.folder / "one" / "deskhand.log").read_text() + site.one.log.read_text()
    assert "signed in" in log
    for text in ("payroll", "mailbox", ANALYST.password, SHARED["DESKHAND_SECRET_KEY"]):
        assert text not in log


def test_a_change_proposed_on_one_process_is_confirmed_once_on_either(site):
    person = Analyst(site.one.url, 3)
    person.page.open("action").say(person.request("action"))
    elsewhere = Visitor(site.two.url, person.cookie).open("action", person.page.query)
    site.demo.traffic.clear()

    for page in (elsewhere, person.page):
        page.click("Confirm")
        page.wait_until(lambda page=page: "Created INC" in page.text)

    writes = [each for each in site.demo.traffic.writes() if each.path.endswith("/incident")]
    assert [write.user for write in writes] == ["analyst3"]


def test_no_click_or_message_runs_once_its_session_has_expired(site):
    person = Analyst(site.one.url, 3)
    person.page.open("action", "chat=new").say(person.request("action"))
    asking = Visitor(site.one.url, person.cookie).open("ask", "chat=new")
    site.demo.traffic.clear()
    site.model.requests.clear()

    expire_sessions(site.one.env)
    with pytest.raises(ConnectionClosed):
        person.page.click("Confirm")
    with pytest.raises(ConnectionClosed):
        asking.send(QUESTION)
    assert (site.demo.traffic.writes(), site.model.requests) == ([], [])


def test_a_tab_that_reconnects_as_someone_else_cannot_press_the_last_persons_buttons(site):
    person = Analyst(site.one.url, 3)
    with person.page:
        person.page.open("action", "chat=new").say(person.request("action"))
    site.demo.traffic.clear()

    with Visitor(site.one.url, sign_in(site.one.url, ANALYST), resume=person.page) as tab:
        tab.click("Confirm")
        assert site.demo.traffic.writes() == []
        assert "mark3mark" not in tab.text


def test_killing_a_process_loses_no_conversation_and_doubles_no_write(site):
    assert kill_in_mid_write(site.one, site.two, site.demo) == 1
    site.one.start()
    assert kill_in_mid_answer(site.two, site.one, site.model)
