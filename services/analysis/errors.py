"""Why a question has no answer."""

from services.errors import DeskhandError


class PlanError(DeskhandError):
    """A plan does not fit the data: an unknown field, a mean of text, too many periods."""


class Unclear(DeskhandError):
    """Part of a question is unaccounted for. The reply asks or declines; it is not a failure."""
