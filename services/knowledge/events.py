"""What an Ask turn records beside its steps, sources and text."""

from typing import Literal

from services.events import Event, Source

Form = Literal["plain", "email", "steps", "line"]


class Understood(Event):
    """How the request was read. The next turn follows on from it."""

    kind: Literal["understood"] = "understood"
    questions: list[str]
    """What is searched for, each able to stand alone."""
    form: Form = "plain"
    recipient: str = ""
    brevity: int = 0
    """How many times something shorter has been asked for."""
    revision: Literal["", "form", "shorter", "wording"] = ""
    """What is to change in the last answer. Empty for a new question."""

    @property
    def topic(self) -> str:
        return " ".join(self.questions)


class Declined(Event):
    """The knowledge base has no answer to any part of the request."""

    kind: Literal["declined"] = "declined"
    nearest: list[Source]


class Unanswered(Event):
    """The parts of a request that have no answer, where other parts have one."""

    kind: Literal["unanswered"] = "unanswered"
    questions: list[str]
