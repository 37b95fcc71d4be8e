"""What the first release stored is drawn by today's pages, and what waits can be answered."""

import re
from contextlib import closing, suppress

import pytest
from playwright.sync_api import expect

from services.desk import open_store
from services.upkeep.backup import restore
from tests.fixtures.records import number
from tests.support.app import ended_turns, press, settled
from tests.support.outside_services import OutsideServices
from tests.support.stored import (
    AS_STORED,
    STORES,
    cards_of,
    events_of,
    instance_with_the_records,
    select,
)
from tests.support.turns import wait_for

STORE = STORES[0]
CARDS = cards_of(STORE)
ENDINGS = {"stopped": "Stopped.", "running": "Deskhand was shut down during this reply."}
# Whatever the clock says, the changes that were being sent are past their approval.
LONG_AGO = """UPDATE changes SET body = json_set(body,
    '$.approved_at', '2020-01-01T00:00:00Z', '$.attempt.over_at', '2020-01-01T00:00:00Z')
    WHERE status = 'applying'"""
UNFORESEEN = "an error that it did not expect"


@pytest.fixture
def demo(tmp_path):
    with instance_with_the_records(tmp_path) as instance:
        yield instance


@pytest.fixture
def outside():
    with OutsideServices() as services:
        yield services


@pytest.fixture
def app(make_app, env, outside):
    with closing(open_store(env)) as database:
        restore(database, STORE)
        with database.begin() as connection:
            connection.exec_driver_sql(LONG_AGO)
    return make_app(**AS_STORED, **outside.env)


def open_mode(page, app, mode):
    page.goto(f"{app.url}/{'' if mode == 'ask' else mode}?chat=new")
    expect(page.get_by_text("Try one of these")).to_be_visible()
    settled(page)
    page.get_by_test_id("stSidebar").get_by_role("button", name="Older").click()


def open_conversation(page, row):
    query = "SELECT * FROM turns WHERE conversation_id = ? ORDER BY started_at"
    turns = select(STORE, query, row["id"])
    page.locator(f".st-key-conversation-{row['id']} button:visible").click()
    expect(page.locator(f".st-key-ended-{turns[-1]['id']}")).to_be_attached()
    expect(ended_turns(page)).to_have_count(len(turns))
    settled(page)
    return turns


def open_titled(page, start):
    [row] = select(STORE, "SELECT * FROM conversations WHERE title LIKE ?", f"{start}%")
    open_conversation(page, row)


def shown_in(element):
    """Its words and the values of its inputs."""
    inputs = "e => [...e.querySelectorAll('input, textarea')].map(each => each.value)"
    return squeezed(" ".join([element.text_content(), *element.evaluate(inputs)]))


def squeezed(text):
    """Layout, list numbers and citation marks are the page's own."""
    return re.sub(r"(?m)^\d+\. |\W", "", text)


def words_of_card(card):
    if card["status"] == "discarded":
        return [f"Discarded: {card['title']}"]
    changed = [row for row in card["fields"] if row["after"] != row["before"]]
    words = [row["question"] or row["after"]["label"] for row in changed]
    if card["status"] == "applied":
        words += [card["target"]["number"], f"Approved by {card['approved_by']}"]
    else:
        words += [card["title"], "Confirm", *card["notes"], card["problem"]]
        words += [each["number"] for each in card["duplicates"]]
    return words + (words_of_card(CARDS[card["undone_by"]]) if card["undone_by"] else [])


def words_of(event):
    """What the reader of a reply must find in it."""
    match event["kind"]:
        case "text" | "notice":
            return event["text"].splitlines()
        case "failure":
            return [event["cause"], event["next_step"]]
        case "step":
            return [event["title"]]
        case "sources" | "declined":
            sources = event.get("sources", event.get("nearest"))
            return [source["title"] for source in sources if source["url"]]
        case "tool_chosen":
            return [event["reason"]]
        case "tickets_seen" if event["question_for"]:
            return [ticket["number"] for ticket in event["tickets"]]
        case "agent_draft":
            return ["Send as a comment" if event["field"] == "comments" else "Resolve with these"]
        case "change_proposed":
            return words_of_card(CARDS[event["change_id"]])
        case "analysis_reply":
            return [event["sentence"], *(event["notes"] if event["answered"] else [])]
    return []


def expect_words(element, words):
    def missing():
        shown = shown_in(element)
        return [each for each in words if squeezed(each) not in shown]

    # Streamlit fetches the code of an input when one is first drawn.
    with suppress(AssertionError):
        wait_for(lambda: not missing(), seconds=30)
    assert missing() == []


def expect_no_error(page, failures=0):
    expect(page.get_by_test_id("stException")).to_have_count(0)
    expect(page.get_by_text(UNFORESEEN)).to_have_count(0)
    expect(page.get_by_test_id("stAlertContentError")).to_have_count(failures)


def expect_turns(page, turns):
    messages = page.get_by_test_id("stChatMessage")
    for at, turn in enumerate(turns):
        events, reply = events_of(STORE, turn["id"]), messages.nth(2 * at + 1)
        expect(messages.nth(2 * at)).to_contain_text(turn["request"])
        words = [each for event in events for each in words_of(event)]
        expect_words(reply, [*words, ENDINGS.get(turn["status"], "")])
        figures = [each for event in events for each in event.get("figures", [])]
        expect(reply.locator(".js-plotly-plot")).to_have_count(len(figures))
    expect_no_error(page, failures=sum(turn["status"] == "failed" for turn in turns))


def test_each_conversation_is_drawn_and_nothing_runs_again(app, page, demo, model, outside):
    for mode in ("ask", "action", "analyze"):
        open_mode(page, app, mode)
        for row in select(STORE, "SELECT * FROM conversations WHERE mode = ?", mode):
            expect_turns(page, open_conversation(page, row))
    assert (demo.traffic.writes(), model.requests, outside.requests) == ([], [], [])


def test_the_pins_the_change_log_and_the_cards_of_buttons_are_drawn(app, page, demo, tmp_path):
    page.goto(f"{app.url}/analyze?chat=new")
    pins = [row["id"] for row in select(STORE, "SELECT id FROM report_pins")]
    replies = [e for pin in pins for e in events_of(STORE, pin) if e["kind"] == "analysis_reply"]
    page.get_by_role("button", name=f"Report ({len(pins)})").click()
    report = page.get_by_role("dialog")
    expect(report.get_by_role("button", name="Unpin")).to_have_count(len(pins))
    expect(report.get_by_role("button", name="CSV")).to_have_count(len(pins))
    charts = sum(len(reply["figures"]) for reply in replies)
    expect(report.locator(".js-plotly-plot")).to_have_count(charts)
    # A pin is computed again, and the first release misspelt one title.
    expect_words(report, [reply["title"].replace("categorys", "categories") for reply in replies])
    expect_no_error(page)
    page.screenshot(path=tmp_path / "report.png")

    for card in (card for card in CARDS.values() if card["on_desk"]):
        page.goto(f"{app.url}/action?ticket={card['target']['number']}")
        asked_again = {"problem": "Deskhand was interrupted"} if card["attempt"] else {}
        expect_words(page.locator(".st-key-button-cards"), words_of_card(card | asked_again))
        expect_no_error(page)

    page.get_by_role("button", name="Change log").click()
    log = page.get_by_role("dialog").get_by_role("grid", include_hidden=True)
    logged = [card for card in CARDS.values() if card["status"] in ("applied", "failed")]
    expect(log).to_have_attribute("aria-rowcount", str(len(logged) + 1))
    assert demo.traffic.writes() == []


def test_what_was_waiting_can_be_answered(app, page, demo, model, outside):
    open_mode(page, app, "action")
    open_titled(page, f"Add a work note to {number(2)}")
    reply = page.get_by_test_id("stChatMessage").last
    reply.get_by_role("button", name="Confirm").click()
    expect(reply.get_by_role("link", name=f"Updated {number(2)}")).to_be_visible()
    assert [entry["value"] for entry in demo.journal("incident", number(2))] == ["ordered a roller"]

    # A large model left the first, and a small one the second.
    for query in ("dock firmware", "webcam drivers"):
        open_titled(page, f"Search the web for {query}")
        expect(page.get_by_label("Query for DuckDuckGo")).to_have_value(query)
        expect(press(page, "Send").get_by_role("link", name="vendor.example").first).to_be_visible()
        expect_no_error(page)
    assert outside.searches == ["dock firmware", "webcam drivers"]
    assert len(demo.traffic.writes()) == 1
