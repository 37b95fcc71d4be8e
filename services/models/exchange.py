"""What passes between the chat model and a provider."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from langchain_core.messages import BaseMessage

Schema: TypeAlias = dict[str, Any]

DEFAULT_WINDOW = 32_768
BYTES_PER_TOKEN = 3


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    parameters: Schema

    def as_function(self) -> Schema:
        """The form that model services and chat templates share."""
        return {"type": "function", "function": vars(self)}


@dataclass(frozen=True)
class Request:
    messages: Sequence[BaseMessage]
    tools: Sequence[Tool] = ()
    must_call: bool = False
    schema: Schema | None = None
    options: Sequence[str] = ()
    """The reply is to be exactly one of these."""
    weighed: bool = False
    """The probability of each option is wanted."""
    max_tokens: int | None = None
    stop: Sequence[str] = ()


@dataclass(frozen=True)
class Call:
    name: str
    arguments: Any


@dataclass(frozen=True)
class Ending:
    """The last piece of every reply."""

    calls: list[Call] = field(default_factory=list)
    cut_off: bool = False
    input_tokens: int = 0
    output_tokens: int = 0
    weights: dict[str, float] | None = None
    """The probability of each option, where the provider can tell."""


Reply: TypeAlias = Generator[str | Ending, None, None]
Ask: TypeAlias = Callable[[Request], Reply]


class Provider(ABC):
    """One chat model at one service. Making it checks the settings, and does nothing slow."""

    label: str
    constrains_replies = False
    """Whether schemas and options are enforced whatever the model is."""

    @property
    def small(self) -> bool:
        return False

    @property
    def window(self) -> int:
        return DEFAULT_WINDOW

    def count_tokens(self, text: str) -> int:
        """A cautious estimate, as a service's own tokenizer is not at hand."""
        return len(text.encode()) // BYTES_PER_TOKEN + 1

    def pending_setup(self) -> str | None:
        """What slow, one-time work the first request would start."""
        return None

    def warm(self, requests: Sequence[Request]) -> None:  # noqa: B027
        """Get ready to answer prompts that start like these. A service needs nothing."""

    @abstractmethod
    def reply(self, request: Request) -> Reply:
        """Yield text as it is written, then one `Ending`. Failures are `ModelError`s."""


def whole(reply: Reply) -> tuple[str, Ending]:
    """Wait for all of a reply."""
    pieces = list(reply)
    text = "".join(piece for piece in pieces if isinstance(piece, str))
    return text, next(piece for piece in pieces if isinstance(piece, Ending))
