import pytest

from services.control import Control, controlled_by


class Watched:
    """The events that the code under test emits, and its Stop button."""

    def __init__(self):
        self.events = []
        self.control = Control(self.events.append)

    def find(self, kind):
        return [event for event in self.events if isinstance(event, kind)]


@pytest.fixture
def watched():
    watched = Watched()
    with controlled_by(watched.control):
        yield watched
