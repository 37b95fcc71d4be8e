"""Deleting conversations: when their owner asks, and when they pass the retention period."""

from collections.abc import Sequence
from datetime import timedelta

from sqlalchemy import select

from services.store.conversations import conversations, turns
from services.store.database import Database
from services.store.schema import utc_now


def delete_conversations(database: Database, ids: Sequence[str]) -> None:
    from services.store.checkpoints import forget  # Loads LangGraph.

    for conversation_id in ids:
        with database.begin() as connection:
            mine = select(turns.c.id).filter_by(conversation_id=conversation_id)
            turn_ids = list(connection.scalars(mine))
        # Checkpoints go first: once the turns are gone, nothing would lead to them.
        forget(database, turn_ids)
        with database.begin() as connection:
            connection.execute(conversations.delete().filter_by(id=conversation_id))


def delete_expired(database: Database, retention_days: int) -> int:
    expired = conversations.c.updated_at < utc_now() - timedelta(days=retention_days)
    with database.begin() as connection:
        ids = list(connection.scalars(select(conversations.c.id).where(expired)))
    delete_conversations(database, ids)
    return len(ids)
