"""Signing in, and what becomes of an open tab when its session ends."""

from playwright.sync_api import expect

from demo.accounts import ANALYST, SENIOR
from tests.support.app import settled
from tests.support.visitor import SHARED, expire_sessions

NOTE, UNSENT = "Descaled it.\nIt boils at <100 °C & hums.", "Who else has a kettle?"


def sign_in_button(page):
    return page.get_by_role("button", name="Sign in with ServiceNow")


def sign_in(page, account, decision="Allow"):
    sign_in_button(page).click()
    page.get_by_label("User name").fill(account.user_name)
    page.get_by_label("Password").fill(account.password)
    page.get_by_role("button", name=decision).click()


def keep_from_noticing_expiry(page):
    """Waits for a blocked check, since one that was already on its way would still learn of it."""
    with page.expect_event("requestfailed", lambda request: request.url.endswith("/session")):
        page.route("**/session", lambda route: route.abort())


def test_an_ended_session_leads_through_sign_in_to_the_same_place_and_draft(make_app, page, demo):
    number = demo.insert("incident", [{"short_description": "Kettle is offline"}])[0]["number"]
    app = make_app(**SHARED)
    heading = page.get_by_role("heading", name="Kettle is offline")
    note, chat = page.get_by_label("Work note"), page.get_by_test_id("stChatInputTextArea")
    confirm = page.get_by_role("button", name="Confirm: add work note")
    page.goto(f"{app.url}/action?ticket={number}")
    sign_in(page, ANALYST, "Deny")
    sign_in(page, ANALYST)
    page.get_by_role("button", name="Work note").click()
    expect(page.get_by_test_id("stSidebar")).to_contain_text(ANALYST.name)
    expect(page.get_by_test_id("stSidebarNav")).not_to_contain_text("Settings")
    chat.fill(UNSENT)
    note.fill(NOTE)
    expect(page.locator(".st-key-timer-around")).to_have_count(0)

    keep_from_noticing_expiry(page)
    expire_sessions(app.env)
    confirm.click()
    expect(confirm).to_be_disabled()
    page.unroute("**/session")
    sign_in(page, ANALYST)
    expect(note).to_have_value(NOTE)
    expect(chat).to_have_value(UNSENT)
    assert not [each for each in demo.traffic.writes() if each.path.startswith("/api/")]
    confirm.click()
    expect(page.locator(".journal-entry.work_notes .as-typed")).to_have_text(NOTE)
    settled(page)

    keep_from_noticing_expiry(page)
    expire_sessions(app.env)
    chat.press("Enter")
    expect(chat).to_be_disabled()
    page.unroute("**/session")
    expect(sign_in_button(page)).to_be_visible()
    other_tab = page.context.new_page()
    other_tab.goto(app.url)
    sign_in(other_tab, ANALYST)
    expect(chat).to_have_value(UNSENT)

    expire_sessions(app.env)
    sign_in(page, SENIOR)
    expect(heading).to_be_visible()
    expect(other_tab.get_by_test_id("stSidebar")).to_contain_text(SENIOR.name)
    settled(page)
    expect(chat).to_have_value("")

    chat.fill(UNSENT)
    other_tab.get_by_role("link", name="Sign out").click()
    other_tab.get_by_role("button", name="Sign out").click()
    expect(sign_in_button(page)).to_be_visible()
    assert "kettle" not in page.evaluate("JSON.stringify(sessionStorage)")
