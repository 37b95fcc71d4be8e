"""What every mode shares: conversations that last, plain failures, settings and sign-in."""

import threading

from playwright.sync_api import expect

from demo.accounts import ANALYST
from tests.support.app import ended_turns, say, send
from tests.support.scripted_model import Refusal
from tests.support.shift import QUESTIONS, desk_model
from tests.support.visitor import SHARED


def go_to(page, name):
    page.get_by_test_id("stSidebarNav").get_by_role("link", name=name).click()


def test_a_reply_survives_a_click_a_mode_change_a_reload_and_a_restart(app, page, model):
    hosts, release = set(), threading.Event()
    page.on("request", lambda request: hosts.add(request.url.split("/")[2]))
    model.reply = lambda request: release.wait(120) and desk_model()(request)
    page.goto(app.url)
    send(page, QUESTIONS[0])
    expect(page.get_by_role("button", name="Stop").last).to_be_visible()
    go_to(page, "Settings")
    expect(page.get_by_role("cell", name="Signed in as Maya Lindqvist")).to_be_visible()
    page.get_by_role("tab", name="In force").click()
    go_to(page, "Ask")
    expect(page.get_by_test_id("stChatMessage")).to_have_count(2)
    page.reload()
    release.set()
    expect(ended_turns(page)).to_have_count(1)
    assert sum(QUESTIONS[0] in str(request) for request in model.requests) == 1

    app.kill()
    app.start()
    page.reload()
    expect(page.get_by_test_id("stChatMessage").last).to_contain_text("SmartView")
    model.reply = lambda request: Refusal(401, "Incorrect API key provided", "invalid_api_key")
    expect(say(page, QUESTIONS[1]).get_by_test_id("stAlert")).to_contain_text("OPENAI_API_KEY")

    page.locator(".st-key-delete-chat button:visible").click()
    page.get_by_role("dialog").get_by_role("button", name="Delete").click()
    expect(page.get_by_text("Try one of these")).to_be_visible()
    expect(page.get_by_test_id("stSidebar")).not_to_contain_text("SmartView")
    assert hosts == {app.url.removeprefix("http://")}


def test_a_wrong_password_is_explained_in_every_mode(make_app, page):
    app = make_app(SERVICENOW_INSTANCE_PASSWORD="not-the-password")
    for mode in ("", "action", "analyze"):
        page.goto(f"{app.url}/{mode}")
        expect(page.get_by_test_id("stAlert").first).to_contain_text("SERVICENOW_INSTANCE_PASSWORD")
        expect(page.locator("body")).not_to_contain_text("not-the-password")


def test_a_deep_link_leads_through_sign_in_and_a_reload_keeps_it(make_app, page, demo):
    number = demo.insert("incident", [{"short_description": "Kettle is offline"}])[0]["number"]
    page.goto(f"{make_app(**SHARED).url}/action?ticket={number}")
    page.get_by_role("button", name="Sign in with ServiceNow").click()
    page.get_by_label("User name").fill(ANALYST.user_name)
    page.get_by_label("Password").fill(ANALYST.password)
    page.get_by_role("button", name="Allow").click()
    expect(page.get_by_role("heading", name="Kettle is offline")).to_be_visible()

    page.reload()
    expect(page.get_by_test_id("stSidebar")).to_contain_text(ANALYST.name)
    expect(page.get_by_test_id("stSidebarNav")).not_to_contain_text("Settings")

    page.get_by_role("link", name="Sign out").click()
    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_role("button", name="Sign in with ServiceNow")).to_be_visible()
