"""What a playbook is made of."""

from collections.abc import Callable
from dataclasses import dataclass

from services.agent.flow import Flow, Move, call, say
from services.agent.task import Task
from services.agent.ticket_text import Ticket
from services.agent.tools.base import Result
from services.desk import Desk


@dataclass(frozen=True)
class Playbook:
    title: str
    """On its button. A request that is just this title runs it, on any model."""
    purpose: str
    examples: str
    """Other ways to ask for it, one per line."""
    steps: Flow
    """Its first move is a call, and asks no model."""
    needs_ticket: bool = True


def on_ticket(steps: Callable[[Desk, Ticket, list[Result]], Move]) -> Flow:
    """Read the ticket first. `steps` gets it, and the results of its own calls."""

    def flow(desk: Desk, task: Task, results: list[Result]) -> Move:
        if not results:
            reason = "It starts from the ticket as it is now, with its journal."
            return call("get_record", reason, number=task.subject)
        read, *later = results
        return steps(desk, read.tickets[0], later) if read.tickets else say(read.text)

    return flow
