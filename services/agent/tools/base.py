"""What a tool is made of."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Annotated, Any, Generic, TypeVar

from pydantic import BaseModel, ConfigDict, StringConstraints, ValidationError

from services.agent.errors import ToolError
from services.agent.settings import AgentSettings
from services.agent.task import Task
from services.agent.ticket_text import Ticket
from services.desk import Desk
from services.events import Source

EXAMPLES_IN_DESCRIPTION = 4
QUERY_CHARACTERS = 500

Needed = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Query = Annotated[Needed, StringConstraints(max_length=QUERY_CHARACTERS)]
Values = dict[str, Any]


class Arguments(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)


A = TypeVar("A", bound=Arguments)


class Result(BaseModel):
    """`text` is written by code. A strong model reads it; with a weak one it is the answer."""

    text: str
    sources: list[Source] = []
    tickets: list[Ticket] = []
    change_id: str | None = None
    failed: bool = False


@dataclass(frozen=True)
class PublicService:
    """Marks a tool whose argument leaves the company, and so is cleaned and approved first."""

    name: str
    argument: str = "query"
    takes_a_list: bool = False
    takes_famous_names: bool = False
    """Only known people are removed, because "Ada Lovelace" and "St Helens" are fair queries."""


@dataclass(frozen=True)
class Tool(Generic[A]):
    name: str
    title: str
    """For the step trail."""
    purpose: str
    examples: str
    """Requests that call for it, one per line. The first few go into its description."""
    arguments: type[A]
    run: Callable[[Desk, A], Result]
    fill: Callable[[Desk, Task], Values]
    """Finds the arguments when the model is too weak to write the call."""
    fits: Callable[[Task], bool] = lambda task: True
    """False rules the tool out for a weak model, as when the request lacks what it needs."""
    cue: Callable[[str], object] = lambda request: False
    """Whether a request's words point to this tool, as by naming it. It tips a close choice."""
    offered: Callable[[AgentSettings], bool] = lambda settings: True
    writes: bool = False
    public: PublicService | None = None

    @property
    def description(self) -> str:
        examples = " ".join(f'"{line}"' for line in lines(self.examples)[:EXAMPLES_IN_DESCRIPTION])
        return f"{self.purpose} Examples: {examples}"

    def call(self, desk: Desk, values: Mapping[str, Any]) -> Result:
        # Models fill the arguments that they have no use for with null or "".
        given = {name: value for name, value in values.items() if value not in (None, "")}
        try:
            arguments = self.arguments.model_validate(given)
        except ValidationError as error:
            problems = [
                f"{each['loc'][0]} is empty"
                if each["type"] in ("missing", "string_too_short", "too_short")
                else f"{each['loc'][0]}: {each['msg'].lower()}"
                for each in error.errors()
            ]
            raise ToolError(f"{self.name} was not run: {'; '.join(problems)}.") from error
        return self.run(desk, arguments)


def saying(pattern: str) -> Callable[[str], object]:
    return re.compile(rf"\b(?:{pattern})\b", re.I).search


def lines(text: str) -> list[str]:
    return [line.strip() for line in text.strip().splitlines()]


def quoted(sources: list[Source], nothing_found: str) -> Result:
    """Each passage under its title, followed by its citation."""
    parts = [f"**{each.title}** [{each.number}]\n{each.passage}".strip() for each in sources]
    return Result(text="\n\n".join(parts) or nothing_found, sources=sources)
