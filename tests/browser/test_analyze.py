from contextlib import suppress

from playwright.sync_api import expect

from tests.support.app import ended_turns, say, settled
from tests.support.contrast import expect_readable

AMBIGUOUS = b"""number,opened_at,priority,state
INC1,02/03/2026 08:00,1 - Critical,New
INC2,04/03/2026 09:00,4 - Low,Handed over
"""
IS_A_TILE_CLIPPED = """() => [...document.querySelectorAll('[data-testid="stMetric"] *')]
    .some(part => part.clientWidth > 0 && part.scrollWidth > part.clientWidth)"""


def select(page, reply, part, across, down, labels):
    """Clicks at a fraction of the part's box. A click is lost while Plotly draws, so it repeats."""
    caption = reply.get_by_text(f"Tickets behind {labels}")

    def is_listed():
        settled(page)
        if not caption.is_visible() and (box := part.bounding_box()):
            position = {"x": across * box["width"], "y": down * box["height"]}
            part.click(position=position, force=True)
            with suppress(AssertionError):
                expect(caption).to_be_visible(timeout=5_000)
        return caption.is_visible()

    assert any(is_listed() for _ in range(10))


def test_chart_tickets_follow_up_correction_and_upload(make_app, page, desk):
    total = sum(1 for _ in desk.servicenow.records("incident", fields=["number"]))
    page.goto(f"{make_app(DESKHAND_MODEL_SMALL='true').url}/analyze")
    expect(page.get_by_text(f"{total:,} incidents, as of").first).to_be_visible()
    expect(page.get_by_test_id("stMetric")).to_have_count(5)
    for width in (640, 1280):
        page.set_viewport_size({"width": width, "height": 768})
        page.wait_for_function(f"() => !({IS_A_TILE_CLIPPED})()")

    reply = say(page, "Plot a bar chart of incidents by priority")
    bars = reply.locator(".barlayer .point")
    expect(bars).to_have_count(5)
    expect(reply).to_contain_text(f"Used {total:,} of {total:,} incidents")
    reply.get_by_text("Code", exact=True).click()
    expect(reply.get_by_test_id("stCode")).to_contain_text("px.bar")
    expect_readable(page)
    page.emulate_media(color_scheme="dark")
    expect(page.get_by_test_id("stApp")).to_have_css("color-scheme", "dark")
    expect_readable(page)
    reply.get_by_text("Table", exact=True).click()
    expect(reply.get_by_test_id("stDataFrame")).to_contain_text("1 - Critical")

    settled(page)
    bars.nth(2).scroll_into_view_if_needed()
    bars.nth(2).click(force=True)
    expect(reply).to_contain_text("Tickets behind 3 - Moderate")
    expect(reply.get_by_test_id("stDataFrame").first).to_contain_text("/action?ticket=INC")

    reply = say(page, "only P1")
    expect(reply.locator(".barlayer .point")).to_have_count(1)

    reply.get_by_role("button", name="Adjust").click()
    dialog = page.get_by_role("dialog")
    dialog.get_by_test_id("stCheckbox").get_by_text("Priority").click()
    settled(page)
    dialog.get_by_role("button", name="Run").click()
    expect(ended_turns(page)).to_have_count(3)
    expect(page.get_by_test_id("stChatMessage").last.locator(".barlayer .point")).to_have_count(5)

    page.get_by_role("button", name="Upload").click()
    file = {"name": "march.csv", "mimeType": "text/csv", "buffer": AMBIGUOUS}
    page.get_by_role("dialog").locator("input[type=file]").set_input_files(file)
    page.get_by_role("button", name="2 March 2026").click()
    expect(page.get_by_text("2 incidents in march.csv")).to_be_visible()
    form = page.get_by_test_id("stForm")
    expect(form).to_contain_text("Handed over")
    settled(page)
    form.get_by_text("Closed", exact=True).click()
    form.get_by_role("button", name="Save").click()
    expect(page.get_by_role("button", name="States")).to_be_visible()
    page.reload()
    expect(ended_turns(page)).to_have_count(3)
    expect(say(page, "How many are open?")).to_contain_text("1 incident that is open")
    expect(say(page, "How many incidents in March 2026?")).to_contain_text("There are 2 incidents")

    reply = say(page, "Pie of incidents by priority")
    select(page, reply, reply.locator(".pielayer .trace"), 0.9, 0.4, "1 - Critical: 1")
    expect_readable(page)
    reply = say(page, "Heatmap of incidents by priority and state")
    select(page, reply, reply.locator(".nsewdrag"), 0.05, 0.1, "1 - Critical, New: 1")
