"""While the model reads, the page shows what it is doing."""

import queue
import re

from playwright.sync_api import expect

from tests.support.app import App, ended_turns, send, settled
from tests.support.scripted_model import Call


def test_each_mode_names_what_it_waits_for(make_app, page, model, tmp_path):
    app = make_app(App)  # From cold, so that each mode's threads import what they need at once.
    replies = queue.Queue()
    model.reply = lambda request: replies.get(timeout=120)

    def expect_activity(text):
        line = page.locator(".st-key-running")
        expect(line).to_contain_text(re.compile(rf"{text}, \d+ s"))
        expect(line).to_be_in_viewport()
        page.screenshot(path=tmp_path / f"{len(list(tmp_path.glob('*.png')))}.png")

    def begin(mode, request):
        page.goto(f"{app.url}/{mode}")
        expect(page.get_by_text("Try one of these")).to_be_visible()
        if mode == "analyze":
            expect(page.get_by_test_id("stMetric")).to_have_count(5)
        settled(page)
        send(page, request)

    def end_with(reply):
        replies.put(reply)
        expect(ended_turns(page)).to_have_count(1)
        expect(page.locator(".st-key-running")).to_have_count(0)

    begin("", "How long are SmartView pictures kept?")
    expect_activity("Write the answer and check each sentence")
    end_with("SmartView pictures are kept for 7 days.")

    begin("action", "What is 6 times 7?")
    expect_activity("Reading the request")
    replies.put(Call("calculator", expression="6*7"))
    expect_activity("Reading what was found")
    end_with("It is 42.")

    begin("analyze", "How many rows are there?")
    expect_activity("Reading the request")
    replies.put(Call("python_repl_ast", query="len(df)"))
    expect_activity("Reading what was found")
    end_with("That many.")
