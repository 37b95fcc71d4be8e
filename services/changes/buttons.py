"""The cards that need no model: New, Work note, Comment to caller, Assign, Hold and Resolve.

Most of them also work on the tickets that are ticked in the grid.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import timedelta

from services.changes.batch import distinct_numbers
from services.changes.model import Change
from services.changes.service import Changes
from services.changes.transitions import FIXED_STATE, may_move
from services.desk import Desk
from services.servicenow.instance import EVERY_FIELD
from services.servicenow.records import Record
from services.servicenow.states import states_of
from services.store.schema import utc_now

RECEIPT_STAYS = timedelta(minutes=15)
REMINDER = "We are waiting for your reply. Please let us know whether you still need our help."


@dataclass(frozen=True)
class Button:
    label: str
    title: str
    """The card's title, with `{}` for the ticket's number."""
    show: tuple[str, ...] = ()
    values: Mapping[str, str] = field(default_factory=dict)


_WORK_NOTE = Button("Work note", "Work note on {}", ("work_notes",))
_COMMENT = Button("Comment to caller", "Comment to the caller of {}", ("comments",))
_CHASE = Button("Chase", "Chase the caller of {}", values={"comments": REMINDER})
_ASSIGN = Button("Assign", "Assign {}", ("assignment_group", "assigned_to"))


def buttons_for(ticket: Record) -> list[Button]:
    """None for a closed ticket, which ServiceNow lets only admins change."""
    if ticket.value("active") == "false":
        return []
    to_me = {} if ticket.value("assigned_to") else {"assigned_to": "me"}
    states = [button for button, works in _moves(ticket) if works]
    return [_WORK_NOTE, _COMMENT, replace(_ASSIGN, values=to_me), *states]


def moves_in_servicenow(ticket: Record) -> bool:
    """Whether a link has to stand in for Hold or Resolve."""
    return ticket.value("active") != "false" and not all(works for _, works in _moves(ticket))


def buttons_for_many(table: str) -> list[Button]:
    states = [] if table in FIXED_STATE else _state_buttons(table)
    return [_ASSIGN, *states, _WORK_NOTE, _CHASE]


def _moves(ticket: Record) -> list[tuple[Button, bool]]:
    table, now = ticket.table, ticket.value("state")
    return [
        (button, may_move(table, now, button.values["state"], ticket.value("type")))
        for button in _state_buttons(table, but_for=now)
    ]


def _state_buttons(table: str, but_for: str = "") -> list[Button]:
    states = states_of(table)
    return [
        Button(label, title, values={"state": values[0]})
        for label, title, values in (
            ("Hold", "Put {} on hold", states.on_hold),
            ("Resolve", "Resolve {}", states.done),
        )
        if values and values[0] != but_for
    ]


class ButtonCards:
    """They are stored like any change, so a reload or another tab finds them."""

    def __init__(self, desk: Desk) -> None:
        self._desk = desk
        self._changes = desk.service(Changes)
        self._store = self._changes.store

    def new(self, table: str) -> Change:
        return self._add_card([self._changes.proposals().one(table, None, {})])[0]

    def press(self, button: Button, ticket: Record) -> Change:
        # The ticket on the page may be minutes old.
        record = self._desk.servicenow.get(ticket.table, ticket.sys_id, EVERY_FIELD)
        change = self._changes.proposals().one(record.table, record, button.values, button.show)
        return self._add_card([change.having(title=button.title.format(record.number))])[0]

    def press_for_many(self, button: Button, numbers: Sequence[str]) -> list[Change]:
        card = self._changes.proposals().many(distinct_numbers(numbers), button.values, button.show)
        return self._add_card([it.having(title=button.title.format(it.number)) for it in card])

    def beside(self, ticket: Record | None) -> list[list[Change]]:
        """This ticket's cards and fresh receipts, and those of new records and of many tickets."""
        since = utc_now() - RECEIPT_STAYS
        cards = dict.fromkeys(
            change.card
            for change in self._store.on_desk()
            if change.batch or change.action == "create" or _is_on(change, ticket)
            if change.status != "applied" or (change.approved_at or since) > since
        )
        return [self._store.on_card(card) for card in cards]

    def waiting_elsewhere(self, ticket: Record | None) -> list[Change]:
        """Cards that were begun on other tickets, and neither confirmed nor discarded."""
        return [
            change
            for change in self._store.on_desk()
            if change.is_open and change.revision > 1 and change.target and not change.batch
            if not _is_on(change, ticket)
        ]

    def put_away(self, change_id: str) -> None:
        self._store.save_all(it.having(on_desk=False) for it in self._changes.card_of(change_id))

    def _add_card(self, card: list[Change]) -> list[Change]:
        """A second press finds the first one's card. Receipts and untouched cards make room."""
        with self._changes.lock():
            for key in {change.card for change in self._store.on_desk()}:
                other = [it for it in self._store.on_card(key) if it.status != "discarded"]
                if not other:  # Discarded in this very moment.
                    continue
                if all(it.is_open for it in other) and _titles(other) == _titles(card):
                    return other
                if all(it.status == "applied" for it in other):
                    self.put_away(other[0].id)
                elif all(it.status == "proposed" and it.revision == 1 for it in other):
                    self._changes.discard_all(other)
            return self._store.add_all([change.having(on_desk=True) for change in card])


def _titles(card: Sequence[Change]) -> set[tuple[str, bool]]:
    return {(change.title, bool(change.batch)) for change in card}


def _is_on(change: Change, ticket: Record | None) -> bool:
    return bool(ticket and change.target and change.target.sys_id == ticket.sys_id)
