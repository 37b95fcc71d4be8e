import pytest
from streamlit.testing.v1 import AppTest

from services.changes.service import Changes

EVERYONE = "Seen by everyone who can open the ticket, the caller too."
INTERNAL = "The work note is internal: the caller does not see it."


@pytest.fixture
def demo(empty_demo):
    return empty_demo


def page(desk, change):
    from components.shared.change_card import draw_card

    draw_card(desk, [change], "chat", scroll=False)


def test_a_card_says_who_sees_the_work_note_apart_from_who_sees_the_rest(demo, desk):
    number = demo.insert("incident", [{"short_description": "Dock is dead"}])[0]["number"]

    def told(**values):
        change = desk.service(Changes).propose_update(number, values)
        app = AppTest.from_function(page, args=(desk, change), default_timeout=30).run()
        assert not app.exception
        lines = (each.value.replace("\\", "").partition(" ") for each in app.caption)
        return [text for icon, _, text in lines if "visibility" in icon or "lock" in icon]

    assert told(work_notes="Rang them") == []
    assert told(description="No lights") == [EVERYONE]
    assert told(description="No lights", work_notes="Rang them") == [
        f"**Description:** {EVERYONE}",
        INTERNAL,
    ]
