"""A change in plain words."""

from services.agent.changes.model import Change


def describe(change: Change) -> str:
    """The card or receipt as plain text, for a terminal or a model."""
    return "\n".join(
        [change.title, *(f"{name}: {value}" for name, value in change.values.items())]
    )
