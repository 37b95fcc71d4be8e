"""What a model takes a message to be."""

from dataclasses import dataclass, field
from typing import Literal

from services.knowledge.events import Form, Understood
from services.text.languages import ENGLISH

Kind = Literal["question", "revision", "thanks", "incident"]
Change = Literal["", "shorter", "wording"]


@dataclass(frozen=True)
class Earlier:
    """The conversation's last question."""

    understood: Understood
    answer: str
    articles: list[str]


@dataclass(frozen=True)
class Request:
    kind: Kind = "question"
    questions: list[str] = field(default_factory=list)
    """Each stands alone, in the language of most articles."""
    follows: bool = False
    """It goes on with the matter of the last question."""
    wants_fact: bool = False
    form: Form | None = None
    recipient: str = ""
    change: Change = ""
    language: str = ENGLISH
    """Of the answer."""
