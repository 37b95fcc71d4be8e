from playwright.sync_api import expect

from demo.accounts import ANALYST, CALLER
from tests.browser.test_action import MARKUP, add_incident, button, card, holding_reads, row
from tests.services.tickets.surges.test_service import report
from tests.support.app import ended_turns, settled


def test_today_leads_to_cards_and_to_a_ticket_that_waits_for_nothing(demo, model, app, page):
    mine = {"assigned_to": ANALYST.sys_id, "caller_id": CALLER.sys_id, "priority": "1"}
    number = add_incident(demo, MARKUP, **mine)
    parent, *children = report(demo)
    page.goto(f"{app.url}/action")
    first = page.locator(".ticket-row").first
    expect(first).to_contain_text(f"{number} {MARKUP} P1")
    expect(row(page, number)).to_be_visible()
    button(page, f"Link 4 under {parent}").click()
    button(card(page), "Confirm").click()
    expect(page.get_by_text("None left to link")).to_be_visible()
    assert len(demo.rows("incident", f"parent_incident.number={parent}")) == len(children)
    settled(page)  # The tabs are drawn after the surges, and anew when a count has changed.
    page.get_by_role("tab", name="Gone quiet").click()
    button(page, r"Chase all \d+").click()
    button(card(page), "Confirm: send to caller").click()
    expect(page.get_by_text("Nothing has waited 3 days on a caller.")).to_be_visible()
    button(page, "New").click()
    card(page).get_by_label("Short description").fill("Badge reader rejects guests")
    card(page).get_by_label("Short description").press("Enter")
    button(card(page), f"Link it under {parent}").click()
    expect(card(page).get_by_label("Parent incident")).to_have_value(parent)
    button(card(page), "Discard").click()
    assert model.requests == []
    button(page.locator(f".st-key-surge-{parent}"), "Outage update").click()
    expect(page.locator(".ticket-title")).to_contain_text(parent)
    expect(ended_turns(page)).to_have_count(1)
    model.requests.clear()
    button(page, "Unpin").click()
    button(page.locator(f".st-key-surge-{parent}"), "Dismiss").first.click()
    expect(page.get_by_text("None left to link")).to_have_count(0)

    settled(page)
    page.get_by_role("tab", name="Next").click()
    with holding_reads(demo, "/table/cmdb_ci") as reading_devices:
        first.click()
        assert reading_devices.wait(45)
        button(page, "Work note").click()
        expect(card(page)).to_contain_text(f"Work note on {number}")
    page.locator(".st-key-around .ticket-row").first.click()
    expect(page.locator(".ticket-title")).not_to_contain_text(number)
    expect(page.locator(".st-key-around")).to_contain_text(number)
    assert model.requests == []
