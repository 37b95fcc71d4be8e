"""Errors about changes."""

from services.errors import DeskhandError


class ChangeError(DeskhandError):
    """A change cannot be proposed, edited, confirmed or undone as asked."""
