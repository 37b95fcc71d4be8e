"""What every mode shares: conversations that last, plain failures, and settings."""

import re
import threading

from playwright.sync_api import expect

from demo.faults import Fault
from tests.support.app import ended_turns, say, send, settled
from tests.support.scripted_model import Refusal
from tests.support.shift import QUESTIONS, desk_model


def go_to(page, name):
    page.get_by_test_id("stSidebarNav").get_by_role("link", name=name).click()


def test_a_reply_survives_a_click_a_mode_change_a_reload_and_a_restart(app, page, model):
    hosts, release = set(), threading.Event()
    page.on("request", lambda request: hosts.add(request.url.split("/")[2]))
    model.reply = lambda request: release.wait(120) and desk_model()(request)
    page.goto(app.url)
    send(page, QUESTIONS[0])
    expect(page.get_by_role("button", name="Stop").last).to_be_visible()
    send(page, QUESTIONS[2])
    expect(page.get_by_text("Waiting for the reply above")).to_be_visible()
    go_to(page, "Settings")
    expect(page.get_by_role("cell", name="Signed in as Maya Lindqvist")).to_be_visible()
    page.get_by_role("tab", name="In force").click()
    for name, value in (("SERVICENOW_TIMEOUT", "75 (default)"), ("OPENAI_API_KEY", "(set)")):
        setting = page.get_by_role("row", name=re.compile(f"^{name} "))
        expect(setting.get_by_role("cell").first).to_have_text(value)
    go_to(page, "Ask")
    expect(page.get_by_test_id("stChatMessage")).to_have_count(4)
    page.reload()
    release.set()
    expect(ended_turns(page)).to_have_count(2)
    expect(page.get_by_test_id("stChatMessage").last).to_contain_text("KB0010008")
    assert sum(QUESTIONS[0] in str(request) for request in model.requests) == 1

    page.get_by_test_id("stChatInputTextArea").fill("Half a question")
    app.kill()
    app.start()
    page.get_by_label("Token").fill(app.link.partition("token=")[2])
    page.get_by_role("button", name="Open Deskhand").click()
    expect(page.get_by_test_id("stChatInputTextArea")).to_have_value("Half a question")
    expect(page.get_by_test_id("stChatMessage").nth(1)).to_contain_text("SmartView")
    model.reply = lambda request: Refusal(401, "Incorrect API key provided", "invalid_api_key")
    expect(say(page, QUESTIONS[1]).get_by_test_id("stAlert")).to_contain_text("OPENAI_API_KEY")

    sidebar, name = page.get_by_test_id("stSidebar"), "**Fridge** :red[$1 $2] <b>"
    sidebar.get_by_role("button", name="Rename this chat", exact=True).click()
    sidebar.get_by_label("Name of the chat").fill(name)
    sidebar.get_by_role("button", name="Save").click()
    row = sidebar.locator('[class*="st-key-conversation-"]')
    expect(row).to_contain_text(name)
    for words, found in (("toaster", 0), ("PAPER fridge", 1)):
        sidebar.get_by_label("Search chats").fill(words)
        expect(row).to_have_count(found)
    settled(page)

    sidebar.get_by_role("button", name="Delete this chat", exact=True).click()
    page.get_by_role("dialog").get_by_role("button", name="Delete").click()
    expect(page.get_by_text("Try one of these")).to_be_visible()
    expect(row).to_have_count(0)
    assert hosts == {app.url.removeprefix("http://")}


def test_a_wrong_password_is_explained_in_every_mode(make_app, page):
    app = make_app(SERVICENOW_INSTANCE_PASSWORD="not-the-password")
    for mode in ("", "action", "analyze"):
        page.goto(f"{app.url}/{mode}")
        expect(page.get_by_test_id("stAlert").first).to_contain_text("SERVICENOW_INSTANCE_PASSWORD")
        expect(page.locator("body")).not_to_contain_text("not-the-password")


def test_what_a_page_says_of_the_instance_follows_its_sleep_and_waking(make_app, page, demo):
    demo.faults.add(Fault.HIBERNATION)
    app, tabs = make_app(), {"": page}
    tabs |= {mode: page.context.new_page() for mode in ("action", "analyze", "settings")}
    for mode, tab in tabs.items():
        tab.goto(f"{app.url}/{mode}")
        expect(tab.get_by_text("The instance is hibernating").first).to_be_visible()
        settled(tab)

    demo.faults.clear()
    for tab in tabs.values():
        expect(tab.locator("body")).not_to_contain_text(re.compile("hibernating|Not connected"))
    settings = tabs["settings"]
    expect(settings.get_by_role("cell", name=f"{demo.url} answers")).to_be_visible()

    demo.faults.add(Fault.HIBERNATION)
    settings.reload()
    expect(settings.get_by_role("row", name="ServiceNow")).to_contain_text("hibernating")


def test_the_checks_are_dated_in_the_zone_of_the_browser(app, new_page):
    page = new_page(timezone_id="Asia/Tokyo")
    page.goto(f"{app.url}/settings")
    expect(page.get_by_text("As of")).to_contain_text("JST")
