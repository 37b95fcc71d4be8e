"""One request and what surrounds it. It is saved with a paused run, so it holds only data."""

import re
from collections.abc import Sequence

from pydantic import BaseModel

from services.agent.events import ApprovalAnswered, Mention, TicketsSeen
from services.agent.ticket_text import Ticket, read_ticket
from services.changes.model import ChangeProposed
from services.changes.service import Changes
from services.desk import Desk
from services.events import Turn
from services.servicenow.records import Record
from services.text.numbers import ORDINALS
from services.text.record_numbers import record_numbers
from services.text.tokens import words

REMEMBERED_TURNS = 6


class Route(BaseModel):
    """What code will do: the tool or playbook `name`, or just talk if that is None."""

    name: str | None
    reason: str
    then: str | None = None
    """The tool to call on the records that `name` finds."""


class Task(BaseModel):
    owner: str
    request: str
    pinned: Ticket | None = None
    earlier_requests: list[str] = []
    earlier_tickets: list[Mention] = []
    last_reply: str = ""
    last_shown: str | None = None
    """The record that the last reply was about, if it was about just one."""
    picked: str | None = None
    """The record that the user chose when asked which one `request` meant."""
    route: Route | None = None
    """None when the model calls the tools by itself."""

    @property
    def own_words(self) -> str:
        """All that the user typed. Nothing else may ask for a change or an outgoing query."""
        return "\n".join([*self.earlier_requests, self.request])

    @property
    def subject(self) -> str | None:
        """The number of the record that "it" or "this ticket" stands for."""
        implied = self.pinned.number if self.pinned else self.last_shown
        return self.picked or next(iter(record_numbers(self.request)), implied)


def make_task(desk: Desk, request: str, history: Sequence[Turn], pinned: Record | None) -> Task:
    recent = history[-REMEMBERED_TURNS:]
    shown = [_tickets_of(desk, turn) for turn in recent]
    task = Task(
        owner=desk.owner,
        request=request,
        pinned=read_ticket(desk.servicenow, pinned.table, pinned.sys_id) if pinned else None,
        earlier_requests=[turn.request for turn in recent if not turn.last(ApprovalAnswered)],
        earlier_tickets=[ticket for tickets in shown for ticket in tickets],
        last_reply=recent[-1].text if recent else "",
        last_shown=shown[-1][0].number if shown and len(shown[-1]) == 1 else None,
    )
    asked = recent[-1].last(TicketsSeen) if recent else None
    if asked and asked.question_for and (picked := _pick(request, asked.tickets)):
        return task.model_copy(update={"request": asked.question_for, "picked": picked})
    return task


def _tickets_of(desk: Desk, turn: Turn) -> list[Mention]:
    tickets = [ticket for seen in turn.find(TicketsSeen) for ticket in seen.tickets]
    changes = [desk.service(Changes).get(each.change_id) for each in turn.find(ChangeProposed)]
    changed = [
        Mention(number=it.target.number, title=it.target.title) for it in changes if it.target
    ]
    return list({ticket.number: ticket for ticket in changed or tickets}.values())


def _pick(reply: str, options: Sequence[Mention]) -> str | None:
    """The option that a reply such as "INC0010023" or "the second one" names, and nothing more."""
    said = [word for word in words(reply) if not re.fullmatch("the|one|please|i|mean|it|s", word)]
    for place, option in enumerate(options, start=1):
        ordinals = [word for word, value in ORDINALS.items() if value == place]
        if " ".join(said) in (option.number.lower(), str(place), *ordinals):
            return option.number
    return None
