"""Errors about changes."""

from services.errors import DeskhandError


class ChangeError(DeskhandError):
    """A change cannot be proposed, edited, confirmed or undone as asked."""


class CardChanged(ChangeError):
    """The stored change is no longer the one that the caller saw."""

    def __init__(self) -> None:
        super().__init__("This card has changed since you last saw it.", "Check it again.")
