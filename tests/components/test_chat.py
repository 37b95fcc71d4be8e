import threading

import pytest
from streamlit.testing.v1 import AppTest

from services.events import Progress
from services.upkeep.retention import delete_conversations
from tests.support.turns import ended, wait_for


def page(desk):
    from components.shared.chat import Chat
    from services.events import Text

    Chat(desk, "ask").draw(
        lambda request, history: [Text(text=request)], draw_reply=lambda turn: None
    )


def test_a_request_to_a_chat_that_was_deleted_elsewhere_starts_a_new_one(desk):
    deleted = desk.conversations.create("ask", "", "Earlier")
    app = AppTest.from_function(page, args=(desk,), default_timeout=30).run()
    delete_conversations(desk.database, [deleted.id])

    app.chat_input[0].set_value("Still here?").run()

    assert not app.exception
    [conversation] = desk.conversations.recent("ask")
    assert ended(desk, conversation).text == "Still here?"


@pytest.mark.parametrize("done", [3, 8])
def test_progress_is_shown_only_until_it_is_complete(desk, done):
    release, turns = threading.Event(), desk.installation.turns

    def work(request, history):
        yield Progress(label="Checking SLAs", done=done, total=8)
        release.wait(60)

    conversation = desk.conversations.create("ask", "", "How many?")
    turns.start(conversation, "How many?", work)
    wait_for(lambda: turns.of(conversation)[-1].progress)
    app = AppTest.from_function(page, args=(desk,), default_timeout=30).run()
    release.set()

    bars = [bar.proto.text for bar in app.get("progress")]
    is_reading = any("Reading the request" in each.value for each in app.markdown)
    assert (bars, is_reading) == (([], True) if done == 8 else (["Checking SLAs"], False))
