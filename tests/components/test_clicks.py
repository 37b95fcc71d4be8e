import pytest
import requests

from tests.support.app import ForkedApp
from tests.support.visitor import Visitor


@pytest.fixture
def demo(empty_demo):
    return empty_demo


def test_a_click_that_arrives_with_a_poll_is_not_lost(env, desk, tmp_path):
    chats = [desk.conversations.create("action", "", f"Chat {name}") for name in "ABCDEFG"]
    with ForkedApp(env, tmp_path) as app:
        [cookie] = requests.get(app.link, allow_redirects=False).cookies
        with Visitor(app.url, f"{cookie.name}={cookie.value}").open("action") as page:

            def after(label):
                page.click(label, with_poll=True)
                assert page.errors == []
                return page.text

            assert "Chat A" not in page.text
            assert "Chat A" in after(":gray[Older]")
            assert "**Chat" not in after("New chat")
            assert "**Chat A**" in after("Chat A")
            assert "Name of the chat" in after("Rename this chat")
            assert "Name of the chat" not in after("Cancel")
            assert "This cannot be undone" in after("Delete this chat")
            assert "This cannot be undone" in after("Refresh")  # As when a reply ends.
            assert "Chat A" not in after("Delete")
    assert desk.conversations.get(chats[0].id) is None
