"""What an Ask turn records beside its steps, sources and text."""

from typing import Literal

from pydantic import Field

from services.events import Event, Source
from services.text.tokens import terms

MESSAGE_CHARACTERS = 400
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
    language: str = "en"
    """Of the answer."""
    tone: str = ""
    """The user's wish for other wording."""
    wants_fact: bool = False
    about: str = ""
    """The problem, if this only follows on from it."""
    messages: list[str] = Field(default_factory=list)
    """What the user has typed on this problem."""

    @property
    def topic(self) -> str:
        return " ".join(self.questions)

    def in_full(self, question: str) -> str:
        """With the message that it was drawn from, whose circumstances a model may have dropped."""
        message = self.messages[-1] if self.messages else question
        is_sole = len(self.questions) == 1 and terms(message) != terms(question)
        return f"{question} (From: {message[:MESSAGE_CHARACTERS]})" if is_sole else question

    @property
    def problem(self) -> str:
        return self.about or self.topic


class Declined(Event):
    """The knowledge base has no answer to any part of the request."""

    kind: Literal["declined"] = "declined"
    nearest: list[Source]


class Unanswered(Event):
    """The parts of a request that have no answer, where other parts have one."""

    kind: Literal["unanswered"] = "unanswered"
    questions: list[str]
