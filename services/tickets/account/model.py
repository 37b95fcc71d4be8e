"""An account, its facts, and the passages of the ticket that they point to."""

import hashlib
import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from itertools import groupby
from textwrap import wrap
from typing import Literal

from pydantic import BaseModel, ConfigDict

from services.servicenow.journal import JournalEntry
from services.servicenow.records import Record
from services.servicenow.tables import caller_field
from services.text.secrets import secrets_in, without_secrets

PASSAGE_CHARACTERS = 400
"""A longer entry, such as a pasted email or log, becomes several passages."""

Kind = Literal["description", "note", "caller", "desk", "resolution"]
Topic = Literal["problem", "tried", "cause", "workaround", "fix", "next_step", "question", "answer"]
LABELS: dict[Topic, str] = {
    "problem": "Problem",
    "tried": "Did not help",
    "cause": "Cause",
    "workaround": "Workaround",
    "fix": "Fix",
    "next_step": "Next",
    "question": "The caller asks",
    "answer": "For the caller",
}
KIND_LABELS: dict[Kind, str] = {
    "description": "Description",
    "note": "Work note",
    "caller": "Caller",
    "desk": "Comment to caller",
    "resolution": "Resolution notes",
}
_FINDINGS = {"cause_notes": "Root cause", "workaround": "Workaround"}
"""A problem's fields, which are read as notes that say what they are."""


class Passage(BaseModel):
    """Its secrets are withheld, so no model and no file ever gets them."""

    model_config = ConfigDict(frozen=True)

    kind: Kind
    text: str
    author: str = ""
    time: datetime | None = None

    @property
    def line(self) -> str:
        return f"{KIND_LABELS[self.kind]}: {self.text}"


class Fact(BaseModel):
    topic: Topic
    text: str
    passages: list[Passage]
    confirmed: bool = True
    """False for a cause that is only suspected, and for a fix that nobody has seen work."""

    @property
    def label(self) -> str:
        if self.topic == "cause" and not self.confirmed:
            return "Suspected cause"
        return LABELS[self.topic] + ", not confirmed yet" * (not self.confirmed)

    @property
    def line(self) -> str:
        return f"{self.label}: {self.text}"


class Account(BaseModel):
    facts: list[Fact] = []

    def about(self, *topics: Topic) -> list[Fact]:
        return [fact for topic in topics for fact in self.facts if fact.topic == topic]

    def first(self, *topics: Topic) -> Fact | None:
        return next(iter(self.about(*topics)), None)


class CachedAccount(Account):
    """What is kept of a ticket, so that nothing is read twice."""

    read: list[str] = []
    """The digests of the passages that a large model has read, or a small one for dead ends."""
    bases: dict[Topic, str] = {}
    """The digest of what a small model was shown for each topic."""


def passages_of(record: Record, journal: list[JournalEntry]) -> list[Passage]:
    """All that the ticket says, oldest first. `journal` is newest first, as it is parsed."""
    caller = record.label(caller_field(record.table))
    opening = record.value("description").strip() or record.title
    whole = [Passage(kind="description", text=opening, time=record.time("opened_at"))]
    for entry in reversed(journal):
        kind: Kind = "caller" if entry.author == caller else "desk"
        kind = "note" if entry.kind == "work_notes" else kind
        whole.append(Passage(kind=kind, text=entry.text, author=entry.author, time=entry.time))
    whole += [
        Passage(kind="note", text=f"{label}: {text}")
        for name, label in _FINDINGS.items()
        if (text := _field_text(record, name))
    ]
    # Reopening leaves the notes of the fix that did not hold.
    is_reopened = record.value("reopen_count") not in ("", "0") and record.is_open
    whole += [
        Passage(kind="resolution", text=text, time=record.time("resolved_at"))
        for name in ("fix_notes", "close_notes")
        if (text := _field_text(record, name)) and not is_reopened
    ]
    secrets = {secret for each in whole for secret in secrets_in(each.text)}
    return [
        each.model_copy(update={"text": part})
        for each in whole
        for part in _parts(without_secrets(each.text, secrets))
    ]


def last_entry(passages: Sequence[Passage]) -> list[Passage]:
    """The passages of the entry that the last of them is from."""
    entries = groupby(passages, key=lambda each: (each.kind, each.author, each.time))
    return next(reversed([list(parts) for _, parts in entries]), [])


def digest_of(passages: Iterable[Passage]) -> str:
    whole = "\n".join(each.model_dump_json() for each in passages)
    return hashlib.blake2b(whole.encode(), digest_size=8).hexdigest()


def _field_text(record: Record, name: str) -> str:
    if name in ("cause_notes", "fix_notes") and record.value(name):
        from services.text.markup import plain_text  # Its parsers are slow to import.

        return plain_text(record.value(name))
    # Where the workaround is a journal, only its display value holds the text.
    return (record.value(name) or record.label(name)).strip()


def _parts(text: str) -> Iterator[str]:
    """Each is one line, cut between sentences where that can be done."""
    part = ""
    for sentence in re.split(r"(?<=[.!?])\s|\n", text):
        for piece in wrap(" ".join(sentence.split()), PASSAGE_CHARACTERS, break_on_hyphens=False):
            if part and len(part) + len(piece) >= PASSAGE_CHARACTERS:
                yield part
                part = ""
            part = f"{part} {piece}".strip()
    if part:
        yield part
