"""The surges that one person has dismissed.

Each is kept as a conversation with no turns, in a mode that no page lists, whose subject is the
tickets' numbers. So backups and retention cover it, and it needs no table of its own.
"""

from collections.abc import Sequence
from datetime import timedelta

from services.store.conversations import Conversations, conversations
from services.store.database import Database
from services.store.schema import utc_now

MODE = "dismissed_surge"
KEPT = timedelta(days=7)
"""Far longer than a surge is shown."""


class Dismissals:
    def __init__(self, database: Database, owner: str) -> None:
        self._database = database
        self._conversations = Conversations(database, owner)

    def numbers(self) -> set[str]:
        """Of the tickets that were in a surge when it was dismissed."""
        kept = self._conversations.recent(MODE)
        return {number for each in kept for number in each.subject.splitlines()}

    def add(self, numbers: Sequence[str]) -> None:
        old = conversations.c.updated_at < utc_now() - KEPT
        with self._database.begin() as connection:
            connection.execute(conversations.delete().filter_by(mode=MODE).where(old))
        self._conversations.create(MODE, "\n".join(numbers), "A dismissed surge")
