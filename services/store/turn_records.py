"""Writes and reads the turns of a conversation, with their events."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import Select, select

from services.events import Event, Turn, TurnStatus, read_event
from services.store.conversations import Conversation, conversations, events, turns
from services.store.database import Database
from services.store.schema import utc_now


class TurnRecords:
    """The turns of conversations whose owner the caller has already checked."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, conversation: Conversation, turn: Turn, process: str) -> None:
        now = utc_now()
        with self._database.begin() as connection:
            connection.execute(
                turns.insert().values(
                    id=turn.id,
                    conversation_id=conversation.id,
                    request=turn.request,
                    status=turn.status,
                    started_at=now,
                    seconds=0,
                    process=process,
                    stop_requested=False,
                )
            )
            connection.execute(
                conversations.update().filter_by(id=conversation.id).values(updated_at=now)
            )

    def save(
        self, turn_id: str, position: int, new: Sequence[Event], status: TurnStatus, seconds: float
    ) -> bool:
        """Append events. False if the work should end: it was stopped or deleted elsewhere."""
        with self._database.begin() as connection:
            stop_requested = connection.scalar(
                turns.update()
                .filter_by(id=turn_id)
                .values(status=status, seconds=seconds)
                .returning(turns.c.stop_requested)
            )
            if new and stop_requested is not None:
                rows = [
                    {"position": at, "kind": event.kind, "payload": event.model_dump_json()}
                    for at, event in enumerate(new, position)
                ]
                connection.execute(events.insert().values(turn_id=turn_id), rows)
        return stop_requested is False

    def request_stop(self, turn_id: str) -> None:
        with self._database.begin() as connection:
            connection.execute(turns.update().filter_by(id=turn_id).values(stop_requested=True))

    def load(self, conversation: Conversation, last: int | None) -> list[tuple[Turn, str]]:
        """The latest turns, oldest first, each with the process that ran it."""
        latest = (
            select(turns)
            .filter_by(conversation_id=conversation.id)
            .order_by(turns.c.started_at.desc())
            .limit(last)
        )
        return self._read(latest)

    def get(self, turn_id: str) -> tuple[Turn, str] | None:
        return next(iter(self._read(select(turns).filter_by(id=turn_id))), None)

    def _read(self, newest_first: Select[Any]) -> list[tuple[Turn, str]]:
        with self._database.begin() as connection:
            found = {
                row.id: (Turn(row.id, row.request, [], row.status, row.seconds), row.process)
                for row in reversed(connection.execute(newest_first).all())
            }
            in_order = select(events).where(events.c.turn_id.in_(found)).order_by("position")
            for row in connection.execute(in_order):
                found[row.turn_id][0].events.append(read_event(row.kind, row.payload))
        return list(found.values())
