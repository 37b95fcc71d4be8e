import re
import threading
from contextlib import contextmanager
from urllib.parse import unquote

from playwright.sync_api import expect

from demo.accounts import ANALYST, SENIOR
from services.changes.buttons import Button, ButtonCards
from services.changes.service import Changes
from tests.support.app import say, settled
from tests.support.contrast import expect_readable
from tests.support.scripted_model import Call, prompt_of

LAPTOP = (
    "A customer has just called about a faulty laptop. Create a ServiceNow incident for this issue."
)
MARKUP = "<img src=x> $a $b :red[c] \\\\srv\\_new"
# Whether a click would get through to the next Confirm button, at the moment that it appears.
WATCH_THE_NEXT_CONFIRM = """() => {
    const find = () => document.querySelector('[class*="st-key-confirm-"] button');
    const old = find();
    new MutationObserver(() => {
        if (find() && find() !== old) window.takesClicks ??= getComputedStyle(find()).pointerEvents;
    }).observe(document.body, {subtree: true, childList: true});
}"""


def grid(page):
    return page.frame_locator(".st-key-grid iframe")


def row(page, number):
    return grid(page).get_by_role("row").filter(has_text=number)


def button(within, name):
    return within.get_by_role("button", name=re.compile(rf"(^| ){name}$"))


def card(page):
    return page.locator('[class*="st-key-card-"]:visible').last


def choose(page, field, option):
    card(page).get_by_role("combobox", name=field).click()
    page.get_by_role("option", name=option).click()
    settled(page)


def show_all(page):
    page.get_by_role("radio", name="All", exact=True).click()
    expect(page.get_by_text(re.compile(r"^50 of more than 200, as of"))).to_be_visible()


def add_incident(demo, title, **values):
    return demo.insert("incident", [{"short_description": title, **values}])[0]["number"]


@contextmanager
def holding_reads(demo, of):
    """Gives an event that is set once a request which mentions `of` is being held up."""
    held, release, outer = threading.Event(), threading.Event(), demo.faults.before_request

    def hold(request):
        if of in unquote(request.target):
            held.set()
            release.wait(60)
        elif outer:
            outer(request)

    demo.faults.before_request = hold
    try:
        yield held
    finally:
        demo.faults.before_request = outer
        release.set()


def expect_all_on(page, number):
    expect(page).to_have_url(re.compile(rf"\?ticket={number}$"))
    expect(grid(page).get_by_role("row", selected=True)).to_contain_text(number)
    expect(page.locator(".ticket-title")).to_contain_text(number)


def test_the_highlight_the_address_and_the_pane_move_together(demo, desk, app, page):
    first, closed = (add_incident(demo, "Dock is dead", state=state) for state in "27")
    ticket = desk.servicenow.get("incident", closed)
    waiting = desk.service(ButtonCards).press(Button("", "Sort {}", ("contact_type",)), ticket)
    desk.service(Changes).edit_all([waiting], {"work_notes": "By phone"})
    page.goto(f"{app.url}/action?ticket={first}")
    show_all(page)
    button(page, "Resolve").dblclick()
    expect(card(page)).to_contain_text(f"Resolve {first}")
    settled(page)
    expect(button(page, "Confirm")).to_have_count(1)

    with holding_reads(demo, "element=contact_type") as drawing_its_card:
        with holding_reads(demo, ticket.sys_id) as reading_the_ticket:
            # The second request still carries the first ticket's address.
            for target in (row(page, closed), button(page, "Refresh")):
                reading_the_ticket.clear()
                target.click()
                assert reading_the_ticket.wait(45)
                expect_all_on(page, first)
        # The run cannot end, which is when Streamlit would remove what is left of the last one.
        assert drawing_its_card.wait(45)
        expect_all_on(page, closed)
        assert button(page, "Resolve").count() == button(page, "Confirm").count() == 0
        assert page.get_by_placeholder(f"Ask about {first}").count() == 0
    settled(page)

    page.go_back()
    expect_all_on(page, first)
    expect(card(page)).to_contain_text(f"Resolve {first}")
    button(page, "New chat").click()
    expect(page).to_have_url(re.compile(r"\?chat=new$"))
    expect(page.locator(".ticket-title")).to_have_count(0)
    expect(grid(page).get_by_role("row", selected=True)).to_have_count(0)


def test_the_agent_works_on_the_picked_row_and_confirm_creates_one_incident(demo, model, app, page):
    number = add_incident(demo, f"Till is frozen {MARKUP}", description="It shows error T-77")
    page.goto(f"{app.url}/action")
    show_all(page)
    row(page, number).click()
    ticket = page.locator(".st-key-pinned-ticket")
    expect(ticket.get_by_role("heading")).to_have_text(f"{number} Till is frozen {MARKUP}")
    assert model.requests == []

    newer = add_incident(demo, "Arrived meanwhile", opened_at="2099-01-01 00:00:00")
    button(page, "Refresh").click()
    expect(row(page, newer)).to_have_attribute("row-index", "0")
    expect(grid(page).get_by_role("row", selected=True)).to_contain_text(number)

    model.script(Call("get_record", number=number), "Restart the till.")
    expect(say(page, "what should she try")).to_contain_text("Restart the till.")
    assert "error T-77" in prompt_of(model.requests[0])

    button(page, "Unpin").click()
    expect(page.get_by_test_id("stChatMessage")).to_have_count(0)
    expect(grid(page).get_by_role("row", selected=True)).to_have_count(0)
    say(page, LAPTOP)
    expect(card(page).get_by_label("Short description")).to_have_value("Faulty laptop")
    assert demo.traffic.writes() == []
    button(card(page), "Confirm").dblclick()
    receipt = page.get_by_role("link", name=re.compile(r"Created INC\d+"))
    expect(receipt).to_be_visible()
    [made] = demo.rows("incident", "correlation_idSTARTSWITHdeskhand:")
    expect(receipt).to_have_attribute("href", re.compile(made["sys_id"]))
    expect(row(page, made["number"])).to_be_visible()

    grid(page).get_by_role("columnheader", name="Number").click()
    oldest = min(each["number"] for each in demo.rows("incident"))
    expect(row(page, oldest)).to_have_attribute("row-index", "0")
    page.reload()
    expect(receipt).to_have_text(f"Created {made['number']}")
    assert len(demo.traffic.writes()) == 1

    page.goto(f"{app.url}/action?ticket={number}")
    expect(page.get_by_test_id("stChatMessage").last).to_contain_text("Restart the till.")
    page.get_by_role("tab", name="Similar incidents").click()
    expect(ticket.get_by_text("Suggested group")).to_be_visible()


def test_a_shift_by_buttons_needs_no_model(demo, model, app, page, new_page):
    demo.insert("sys_user", [{"name": "Quinn Abara"}, {"name": "Quinn Zeller"}])
    number = add_incident(demo, "Badge reader is dead", state="2")
    page.goto(f"{app.url}/action")
    show_all(page)
    row(page, number).get_by_role("gridcell").first.press("Enter")
    ticket = page.locator(".st-key-pinned-ticket")

    expect(ticket).to_contain_text("Badge reader is dead")
    page.keyboard.press("Tab")
    expect(button(page, "Refresh")).to_be_focused()
    button(ticket, "Work note").press("Enter")
    expect(card(page)).to_contain_text("The caller does not see it")
    expect(card(page)).to_be_focused()
    card(page).get_by_label("Work note").fill("Checked the cable")
    card(page).get_by_label("Work note").press("Tab")
    expect(button(card(page), "Confirm: add work note")).to_be_focused()
    other_tab = new_page(color_scheme="dark")
    other_tab.goto(page.url)
    expect(card(other_tab).get_by_label("Work note")).to_have_value("Checked the cable")
    card(page).get_by_label("Work note").fill("Checked the cable twice")
    card(page).get_by_label("Work note").press("Tab")
    settled(page)
    button(card(other_tab), "Confirm: add work note").click()
    expect(card(other_tab)).to_contain_text("This card has changed")
    expect(card(other_tab).get_by_label("Work note")).to_have_value("Checked the cable twice")
    expect_readable(other_tab)
    assert demo.traffic.writes() == []
    other_tab.close()
    demo.faults.add("lost_reply", 1)
    button(card(page), "Confirm: add work note").press("Enter")
    expect(ticket.locator(".work_notes")).to_contain_text("Checked the cable twice")
    expect(card(page)).to_contain_text("Approved by")
    expect(card(page)).to_be_focused()
    expect_readable(page)
    button(card(page), "Done").press("Enter")
    expect(page.get_by_test_id("stChatInputTextArea")).to_be_focused()
    button(page, "Go to the chat").press("Enter")
    expect(page.get_by_test_id("stChatInputTextArea")).to_be_focused()

    button(ticket, "Comment to caller").click()
    card(page).get_by_label("Comment to caller").fill("Your PIN is 4821")
    button(card(page), "Confirm: send to caller").dblclick()
    expect(card(page).get_by_label("What was found")).to_contain_text("4821")
    button(card(page), "Keep it as written").click()
    expect(card(page)).to_contain_text("kept as written")
    card(page).get_by_label("Comment to caller").fill(f"Your PIN is 4821. {MARKUP}")
    button(card(page), "Confirm: send to caller").click()
    expect(card(page)).to_contain_text("check this before the caller sees it")
    settled(page)
    button(card(page), "Use the cleaned text").click()
    cleaned = f"Your PIN is (withheld). {MARKUP}"
    expect(card(page).get_by_label("Comment to caller")).to_have_value(cleaned)
    button(card(page), "Confirm: send to caller").click()
    expect(ticket.locator(".comments")).to_contain_text(MARKUP)

    button(ticket, "Assign").click()
    expect(card(page).get_by_label("Assigned to")).to_have_value(ANALYST.name)
    card(page).get_by_label("Assigned to").fill("Quinn")
    button(card(page), "Confirm").click()
    expect(card(page)).to_contain_text("Which do you mean?")
    choose(page, "Assigned to", "Quinn Zeller")
    demo.update("incident", number, {"assigned_to": SENIOR.sys_id}, by=SENIOR)
    button(card(page), "Confirm").click()
    expect(card(page)).to_contain_text(f"Before: {SENIOR.name}")
    button(card(page), "Confirm").click()
    expect(ticket).to_contain_text("Quinn Zeller")

    button(ticket, "Resolve").click()
    choose(page, "Resolution code", "Hardware replaced")
    button(card(page), "Confirm").click()
    expect(card(page)).to_contain_text("Resolution notes is required")
    card(page).get_by_label("Resolution notes").fill("Swapped the reader")
    demo.update("incident", number, {"urgency": "1", "work_notes": MARKUP}, by=SENIOR)
    page.evaluate(WATCH_THE_NEXT_CONFIRM)
    button(card(page), "Confirm").dblclick()
    expect(card(page).get_by_role("listitem")).to_contain_text(
        ["Urgency went from", "Priority went from", f"Work note by {SENIOR.name}: {MARKUP}"]
    )
    expect(ticket).to_contain_text("3 - Moderate")
    settled(page)
    assert page.evaluate("window.takesClicks") == "none"
    assert demo.get("incident", number)["state"] == "2"
    button(card(page), "Confirm").click()
    expect(row(page, number)).to_contain_text("Resolved")
    button(card(page), "Undo").click()
    expect(card(page)).to_contain_text("Any email that ServiceNow sent stays sent")
    button(card(page), "Confirm").click()
    expect(row(page, number)).to_contain_text("In Progress")

    button(page, "Change log").click()
    expect(page.get_by_role("dialog")).to_contain_text("State: Resolved → In Progress")

    journal = sorted((each["element"], each["value"]) for each in demo.journal("incident", number))
    notes = [("work_notes", MARKUP), ("work_notes", "Checked the cable twice")]
    assert journal == [("comments", cleaned), *notes]
    assert (len(demo.traffic.writes()), model.requests) == (5, [])

    page.goto(f"{app.url}/action?ticket=REQ0010090")
    expect(ticket).to_contain_text("Who is it for?")
    link = ticket.get_by_role("link", name="Set the state in ServiceNow")
    expect(link).to_have_attribute("href", re.compile(r"/sc_request\.do\?sys_id="))
    expect(button(ticket, "Resolve")).to_have_count(0)
    ticket.get_by_role("button", name="SCTASK0010090").click()
    expect(button(ticket, "Resolve")).to_be_visible()
    page.get_by_role("combobox", name="Table").click()
    page.get_by_role("option", name="Catalog tasks").click()
    expect(page.get_by_role("link", name="Order in ServiceNow")).to_be_visible()
