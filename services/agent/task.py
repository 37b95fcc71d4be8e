"""One request and what surrounds it. It is saved with a paused run, so it holds only data."""

from collections.abc import Collection, Sequence
from typing import Any

from pydantic import BaseModel, model_validator

from services.agent.conversation_cards import ConversationCards
from services.agent.events import (
    ApprovalAnswered,
    Option,
    OptionsOffered,
    RequestRead,
    TextDrafted,
    TicketsSeen,
    TicketSummary,
)
from services.agent.literals import numbers_in
from services.agent.ticket_text import Ticket, read_ticket
from services.changes.model import ChangeProposed
from services.changes.service import Changes
from services.desk import Desk
from services.events import Turn
from services.models.calling.syntax import Call
from services.servicenow.records import Record
from services.servicenow.tables import ARTICLE, table_of_number
from services.text.record_numbers import record_numbers

REMEMBERED_TURNS = 6
THIS = "this"
"""As a call's subject: the pinned ticket, or else the one that the last reply was about."""
FOUND = "found"
"""As a call's subject: the one record that the search before it describes."""
EACH = "each"
"""As a call's subject: all that the search before it found."""
THESE = "these"
"""As a call's subject: the tickets that the request names, or else the ticked or listed ones."""
CARD = "card"
"""As a call's subject: the card that is waiting."""


class Route(BaseModel):
    """The calls that code will make. With `options`, it first asks which are meant."""

    calls: list[Call]
    reason: str
    options: list[Option] = []


class Task(BaseModel):
    owner: str
    request: str
    pinned: Ticket | None = None
    earlier_requests: list[str] = []
    earlier_tickets: list[TicketSummary] = []
    last_reply: str = ""
    last_draft: TextDrafted | None = None
    """The message to the caller that the last reply drafted."""
    last_calls: list[Call] = []
    last_listed: list[str] = []
    """The numbers of the records that the last reply was about, in its order."""
    named: list[str] = []
    """The numbers of the records that the request names."""
    ticked: list[str] = []
    cards: list[str] = []
    """The ids of the conversation's cards, oldest first."""
    waiting: list[str] = []
    """The fields on the newest card that is still open, if there is one."""
    waiting_numbers: list[str] = []
    """The tickets of that card, unless it makes a new record."""
    follows_card: bool = False
    """Whether that card is what the last reply showed."""
    picked: str | None = None
    """The record that a playbook was asked to work on."""
    wish: str = ""
    """How the user wants a playbook's text."""
    route: Route | None = None
    """None when the model calls the tools by itself."""

    @model_validator(mode="before")
    @classmethod
    def _with_calls(cls, stored: Any) -> Any:
        """A run that release 0.1.0 paused has names in its route, and has made its first call."""
        route = stored.get("route") if isinstance(stored, dict) else None
        if not isinstance(route, dict) or "calls" in route:
            return stored
        name = route["name"].lower().replace(" ", "_")
        numbers = record_numbers(stored["request"]) if name != route["name"] else []
        calls = [Call(name=name, subject=next(iter(numbers), None))]
        calls += [Call(name=route["then"], subject=FOUND)] if route["then"] else []
        return stored | {"route": Route(calls=calls, reason=route["reason"])}

    @property
    def own_words(self) -> str:
        """All that the user typed. Nothing else may ask for a change or an outgoing query."""
        return "\n".join([*self.earlier_requests, self.request])

    @property
    def subject(self) -> str | None:
        """The number of the record that "it" or "this ticket" stands for."""
        shown = self.last_listed[0] if len(self.last_listed) == 1 else None
        return self.picked or (self.pinned.number if self.pinned else shown)

    def these(self, other_than: Collection[str] = ()) -> list[str]:
        tickets = [
            it for it in self.named if it not in other_than and table_of_number(it) != ARTICLE.name
        ]
        return tickets or self.ticked or self.last_listed


def make_task(
    desk: Desk, request: str, history: Sequence[Turn], pinned: Record | None, ticked: Sequence[str]
) -> Task:
    recent = history[-REMEMBERED_TURNS:]
    shown = [_tickets_of(desk, turn) for turn in recent]
    last = recent[-1] if recent else Turn()
    cards = [each.change_id for turn in recent for each in turn.find(ChangeProposed)]
    waiting = ConversationCards(desk, cards).waiting()
    is_update = bool(waiting) and waiting[0].action == "update"
    task = Task(
        owner=desk.owner,
        request=request,
        pinned=read_ticket(desk.servicenow, pinned.table, pinned.sys_id) if pinned else None,
        earlier_requests=[turn.request for turn in recent if not turn.last(ApprovalAnswered)],
        earlier_tickets=[ticket for tickets in shown for ticket in tickets],
        last_reply=last.text,
        last_draft=_last_draft(recent),
        last_calls=read.calls if (read := last.last(RequestRead)) else [],
        last_listed=[ticket.number for ticket in shown[-1]] if shown else [],
        named=numbers_in(desk.servicenow, request),
        ticked=list(ticked),
        cards=cards,
        waiting=[row.name for row in waiting[0].fields] if waiting else [],
        waiting_numbers=[card.number for card in waiting if card.number and is_update],
        follows_card=any(
            it.change_id == card.id for it in last.find(ChangeProposed) for card in waiting[:1]
        ),
    )
    if (offered := last.last(OptionsOffered)) and (option := _picked(request, offered.options)):
        route = Route(calls=option.calls, reason=f"You picked {option.label}.")
        named = numbers_in(desk.servicenow, offered.request)
        return task.model_copy(update={"request": offered.request, "named": named, "route": route})
    return task


def _last_draft(recent: Sequence[Turn]) -> TextDrafted | None:
    """Asking which reading was meant does not put a draft aside."""
    for turn in reversed(recent):
        if draft := turn.last(TextDrafted):
            return draft if draft.field == "comments" else None
        if not turn.last(OptionsOffered):
            break
    return None


def _tickets_of(desk: Desk, turn: Turn) -> list[TicketSummary]:
    tickets = [ticket for seen in turn.find(TicketsSeen) for ticket in seen.tickets]
    changes = [desk.service(Changes).get(each.change_id) for each in turn.find(ChangeProposed)]
    changed = [
        TicketSummary(number=it.target.number, title=it.target.title) for it in changes if it.target
    ]
    return list({ticket.number: ticket for ticket in changed or tickets}.values())


def _picked(reply: str, options: Sequence[Option]) -> Option | None:
    said = reply.strip(" .").casefold()
    for place, option in enumerate(options, start=1):
        if said in (option.label.strip(" .").casefold(), str(place)):
            return option
    return None
