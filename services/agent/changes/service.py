"""The one path by which Deskhand changes ServiceNow."""

from collections.abc import Mapping

from services.desk import Desk

from services.agent.changes.model import Change


class Changes:
    """One person's changes. Only `confirm` leads to a write."""

    def __init__(self, desk: Desk) -> None:
        self._desk = desk

    def propose_create(self, table: str, values: Mapping[str, str]) -> Change:
        """Store a card for a new record. `values` are in words: names, labels, a priority."""
        raise NotImplementedError

    def propose_update(self, number: str, values: Mapping[str, str]) -> Change:
        """Store a card that changes the record with this number."""
        raise NotImplementedError

    def get(self, change_id: str) -> Change:
        raise NotImplementedError

    def edit(self, change_id: str, revision: int, values: Mapping[str, str]) -> Change:
        """Alter a proposed change, or answer its questions."""
        raise NotImplementedError

    def confirm(self, change_id: str, revision: int, *, wait: bool = False) -> Change:
        """Make the revision that the user saw, once, however often this is called."""
        raise NotImplementedError

    def discard(self, change_id: str) -> Change:
        raise NotImplementedError

    def undo(self, change_id: str) -> Change:
        """Propose the change that takes an applied one back."""
        raise NotImplementedError

    def log(self, *, everyone: bool = False, limit: int = 200) -> list[Change]:
        """Approved changes, newest first."""
        raise NotImplementedError
