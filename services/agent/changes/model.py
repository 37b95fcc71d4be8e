"""A change as it is stored and shown."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, ConfigDict

Status = Literal["proposed", "applying", "applied", "failed", "discarded"]
FieldKind = Literal[
    "line", "text", "html", "choice", "reference", "work_note", "comment"
]
JOURNAL_KINDS = ("work_note", "comment")


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True)


class Value(Frozen):
    """A field's value as ServiceNow stores it, and as people read it."""

    raw: str = ""
    label: str = ""


class FieldChange(Frozen):
    """One row of a card."""

    name: str
    label: str
    kind: FieldKind
    before: Value = Value()
    after: Value = Value()
    required: bool = False
    question: str = ""
    """Why `after` is not settled, such as a name that fits two people."""
    options: tuple[Value, ...] = ()
    """The answers to offer for `question`."""

    @property
    def is_journal(self) -> bool:
        return self.kind in JOURNAL_KINDS

    @property
    def differs(self) -> bool:
        return self.after.raw != self.before.raw


class Target(Frozen):
    """The record that a change alters or made."""

    sys_id: str
    number: str
    title: str
    url: str


class Attempt(Frozen):
    """Noted just before a write is sent, to tell afterwards whether it arrived."""

    sent_at: datetime
    known_ids: tuple[str, ...] = ()
    update_count: str = ""
    equal_entries: dict[str, int] = {}


class Change(Frozen):
    """A create or an update, from proposal to receipt."""

    id: str
    table: str
    action: Literal["create", "update"]
    title: str
    fields: tuple[FieldChange, ...]
    proposed_at: datetime
    revision: int = 1
    """Rises whenever the card would look different. An approval holds for one revision."""
    status: Status = "proposed"
    target: Target | None = None
    turn_id: str | None = None
    """The turn that proposed it, or None for a button."""
    undoes: str | None = None
    notes: tuple[str, ...] = ()
    """What to know before confirming."""
    problem: str = ""
    """Why the last Confirm did not go through."""
    approved_by: str = ""
    approved_at: datetime | None = None
    attempt: Attempt | None = None
    stored: dict[str, Value] = {}
    """What the fields held when they were read back."""
    not_kept: tuple[str, ...] = ()
    """Names of the fields that ServiceNow dropped or altered."""

    @property
    def number(self) -> str | None:
        """The record's number. A new record has none until it is made."""
        return self.target.number if self.target else None

    @property
    def url(self) -> str | None:
        return self.target.url if self.target else None

    @property
    def writes(self) -> tuple[FieldChange, ...]:
        """The rows that Confirm sends."""
        return tuple(
            field for field in self.fields if field.differs and not field.question
        )

    @property
    def values(self) -> dict[str, str]:
        """Field names and their new values, in words."""
        return {
            field.name: field.after.label
            for field in self.fields
            if field.differs or field.question
        }

    @property
    def questions(self) -> list[str]:
        """What must be answered before the change can be confirmed."""
        return [
            field.question or f"{field.label} is required."
            for field in self.fields
            if field.question or (field.required and not field.after.raw)
        ]

    def field(self, name: str) -> FieldChange | None:
        return next((field for field in self.fields if field.name == name), None)

    def having(self, **updates: object) -> "Change":
        return self.model_copy(update=updates)
