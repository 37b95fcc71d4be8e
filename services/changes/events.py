"""What a turn records about a change."""

from typing import Literal

from services.events import Event


class ChangeProposed(Event):
    """A card belongs here. The stored change says what it holds and what became of it."""

    kind: Literal["change_proposed"] = "change_proposed"
    change_id: str
