"""Declined questions and thumbs, from which the knowledge gaps are listed."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal

from sqlalchemy import (
    Column,
    ColumnElement,
    Connection,
    ForeignKey,
    String,
    Table,
    Text,
    delete,
    func,
    insert,
    select,
)

from services.events import new_id
from services.store.database import Database
from services.store.schema import UtcTime, metadata, utc_now

Signal = Literal["declined", "unhelpful", "helpful"]
KEPT_DAYS = 90

feedback = Table(
    "knowledge_feedback",
    metadata,
    Column("id", String(32), primary_key=True),
    Column("instance", Text, nullable=False),
    Column("owner", Text, nullable=False),
    # Empty for the command line, which stores no conversation.
    Column("turn_id", ForeignKey("turns.id", ondelete="CASCADE"), index=True),
    Column("question", Text, nullable=False),
    Column("signal", String(16), nullable=False),
    Column("at", UtcTime, nullable=False, index=True),
)


@dataclass(frozen=True)
class FeedbackEntry:
    question: str
    signal: Signal
    at: datetime
    owner: str


class Feedback:
    def __init__(self, database: Database, instance: str, owner: str) -> None:
        self._begin = database.begin
        self._instance = instance
        self._owner = owner

    def note_declined(self, turn_id: str | None, question: str) -> None:
        with self._begin() as db:
            delete_old_feedback(db)
            db.execute(insert(feedback), self._row(turn_id, question, "declined"))

    def rate(self, turn_id: str, question: str, helpful: bool | None) -> None:
        """None takes the thumb back."""
        with self._begin() as db:
            db.execute(delete(feedback).where(self._thumb_on(turn_id)))
            if helpful is not None:
                signal: Signal = "helpful" if helpful else "unhelpful"
                db.execute(insert(feedback), self._row(turn_id, question, signal))

    def rating(self, turn_id: str) -> bool | None:
        with self._begin() as db:
            signal = db.scalar(select(feedback.c.signal).where(self._thumb_on(turn_id)))
        return None if signal is None else bool(signal == "helpful")

    def of_everyone(self, limit: int) -> list[FeedbackEntry]:
        """Newest first. Not fit to show as they are."""
        query = (
            select(feedback.c.question, feedback.c.signal, feedback.c.at, feedback.c.owner)
            .where(self._kept())
            .order_by(feedback.c.at.desc())
            .limit(limit)
        )
        with self._begin() as db:
            return [FeedbackEntry(*row) for row in db.execute(query)]

    def count(self) -> int:
        with self._begin() as db:
            return db.scalar(select(func.count()).where(self._kept())) or 0

    def _kept(self) -> ColumnElement[bool]:
        return (feedback.c.instance == self._instance) & (feedback.c.at >= _oldest_kept())

    def _thumb_on(self, turn_id: str) -> ColumnElement[bool]:
        mine = (feedback.c.owner == self._owner) & (feedback.c.turn_id == turn_id)
        return mine & (feedback.c.signal != "declined")

    def _row(self, turn_id: str | None, question: str, signal: Signal) -> dict[str, object]:
        who = {"id": new_id(), "instance": self._instance, "owner": self._owner}
        return {**who, "turn_id": turn_id, "question": question, "signal": signal, "at": utc_now()}


def delete_old_feedback(db: Connection) -> None:
    db.execute(delete(feedback).where(feedback.c.at < _oldest_kept()))


def _oldest_kept() -> datetime:
    return utc_now() - timedelta(days=KEPT_DAYS)
