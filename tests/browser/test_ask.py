from playwright.sync_api import expect

from tests.support.app import press, say
from tests.support.scripted_model import prompt_of

EMAIL = (
    "You are a customer service agent. "
    "Draft an email to a customer on how to use the SmartView Camera."
)


def test_an_email_is_drafted_cited_shortened_and_copied(make_app, new_page, model, demo):
    model.reply = lambda request: (
        "none" if prompt_of(request).endswith("To:") else "How to use the SmartView Camera"
    )
    page = new_page(permissions=["clipboard-read", "clipboard-write"])
    page.goto(make_app(DESKHAND_MODEL_SMALL="true").url)

    email = say(page, EMAIL)
    answer = email.locator(".answer")
    expect(answer).to_contain_text("lets you see inside your SmartCool refrigerator")
    expect(answer.locator("ol > li")).to_have_count(6)
    link = f"{demo.url}/kb_view.do?sysparm_article=KB0010001"
    expect(email.get_by_role("link", name="KB0010001 ·")).to_have_attribute("href", link)
    answer.get_by_role("button").first.click()
    expect(email.locator(".passage")).to_be_visible()
    expect(email.locator(".passage")).to_contain_text("Swipe to move between shelves")
    page.keyboard.press("Escape")
    length = len(answer.inner_text())

    shorter = say(page, "Make it shorter")
    assert len(shorter.locator(".answer").inner_text()) < length
    shorter.get_by_role("button", name="Copy").click()
    expect(shorter.get_by_role("button", name="Copied")).to_be_visible()
    copied = page.evaluate("navigator.clipboard.readText()")
    assert copied.startswith("Subject: How to use the SmartView Camera")
    assert "[1]" not in copied

    say(page, "How do I fix VPN error 809?").get_by_label("Thumbs down").click()
    expect(press(page, "Draft email")).to_contain_text("Kind regards,")

    declined = say(page, "How do I fix VPN error 810?")
    expect(declined).to_contain_text("has no answer")
    expect(declined).to_contain_text("Nearest articles")
    card = press(page, "Log incident")
    assert demo.traffic.writes() == []
    expect(card.get_by_role("button", name="Confirm")).to_be_visible()
    declined = page.get_by_test_id("stChatMessage").filter(has_text="has no answer").first
    declined.get_by_role("button", name="Log incident").dblclick()
    expect(page.get_by_text("Its card is already waiting").first).to_be_visible()
    expect(page.get_by_role("button", name="Confirm")).to_have_count(1)

    page.get_by_role("button", name="Searching: all articles").click()
    page.get_by_role("dialog").get_by_text("Problems").click()
    expect(page.get_by_label("Fields to read")).to_be_visible()
    page.get_by_role("button", name="Apply").click()
    expect(page.get_by_role("button", name="Searching: all problems")).to_be_visible()
