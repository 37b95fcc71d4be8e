"""What an Action turn records, besides steps, text and proposed changes."""

from typing import Any, Literal

from pydantic import BaseModel

from services.events import Event


class ToolUsed(Event):
    """A call that passed the guards. `reason` answers "Why this tool?"."""

    kind: Literal["tool_used"] = "tool_used"
    tool: str
    input: dict[str, Any]
    reason: str


class OutgoingQuery(BaseModel):
    tool: str
    service: str
    text: str
    removed: list[str] = []
    """The kinds of private detail that were taken out, such as "a name"."""


class ApprovalNeeded(Event):
    """The run is paused until the user has said which of these queries may go out."""

    kind: Literal["approval_needed"] = "approval_needed"
    run_id: str
    pause_id: str
    queries: list[OutgoingQuery]


class Ticket(BaseModel):
    """What later steps may rely on about a record that a tool returned."""

    number: str
    title: str
    description: str = ""
    people: list[str] = []
    priority: str = ""


class TicketsSeen(Event):
    """Lets a later request say "it". With `question_for`, the user was asked to pick one."""

    kind: Literal["tickets_seen"] = "tickets_seen"
    tickets: list[Ticket]
    question_for: str = ""
