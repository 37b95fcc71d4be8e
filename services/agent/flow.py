"""Steps that code decides. A flow looks at the results so far and gives the next move.

It keeps no state of its own, so a run that was paused can go on in another process.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from services.agent.task import Task
from services.agent.tools.base import Result, Values
from services.desk import Desk
from services.events import Event, Text


@dataclass(frozen=True)
class PlannedCall:
    tool: str
    values: Values
    reason: str


@dataclass(frozen=True)
class Move:
    """Events to show, then calls to make. With no calls, the run ends."""

    events: Iterable[Event] = ()
    calls: Sequence[PlannedCall] = ()


Flow = Callable[[Desk, Task, list[Result]], Move]


def call(tool: str, reason: str, **values: object) -> Move:
    return Move(calls=[PlannedCall(tool, values, reason)])


def say(*paragraphs: str) -> Move:
    return Move([Text(text="\n\n".join(filter(None, paragraphs)))])
