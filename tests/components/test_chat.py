from streamlit.testing.v1 import AppTest

from services.upkeep.retention import delete_conversations
from tests.support.turns import ended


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
