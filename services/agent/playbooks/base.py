"""What a playbook is made of."""

from collections.abc import Callable
from dataclasses import dataclass

from services.agent.flow import Flow, Move, call, say
from services.agent.task import Task
from services.agent.ticket_text import Ticket
from services.agent.tools.base import Arguments, Result
from services.desk import Desk
from services.models.calling.tools import ToolSpec


@dataclass(frozen=True, kw_only=True)
class Playbook(ToolSpec[Arguments]):
    title: str
    """On its button. A request that is just this title runs it, on any model."""
    steps: Flow
    """Its first move is a call, and asks no model."""
    arguments: type[Arguments] = Arguments

    @property
    def needs_ticket(self) -> bool:
        return self.subject == "always"


def on_ticket(steps: Callable[[Desk, Ticket, list[Result]], Move]) -> Flow:
    """Read the ticket first. `steps` gets it, and the results of its own calls."""

    def flow(desk: Desk, task: Task, results: list[Result]) -> Move:
        if not results:
            reason = "It starts from the ticket as it is now, with its journal."
            return call("get_record", reason, number=task.subject)
        read, *later = results
        return steps(desk, read.tickets[0], later) if read.tickets else say(read.text)

    return flow
