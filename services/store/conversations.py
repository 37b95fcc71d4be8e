"""The tables of conversations, turns and events, and the list of one person's conversations."""

import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import (
    Boolean,
    Column,
    Float,
    ForeignKey,
    Integer,
    String,
    Table,
    Text,
    select,
)

from services.batches import batched
from services.errors import DeskhandError
from services.events import new_id
from services.store.database import Database
from services.store.schema import UtcTime, metadata, utc_now
from services.text.tokens import fold, fold_letters

TITLE_LENGTH = 80
SEARCH_BATCH = 50
# The kinds of event that hold a reply's words, each with its field.
REPLY_FIELDS = {"text": "text", "analysis_reply": "sentence"}

conversations = Table(
    "conversations",
    metadata,
    Column("id", String, primary_key=True),
    Column("owner", String, nullable=False, index=True),
    Column("mode", String, nullable=False),
    Column("subject", String, nullable=False),
    Column("title", Text, nullable=False),
    Column("updated_at", UtcTime, nullable=False),
)

turns = Table(
    "turns",
    metadata,
    Column("id", String, primary_key=True),
    Column(
        "conversation_id",
        ForeignKey("conversations.id", ondelete="CASCADE"),
        nullable=False,
        index=True,
    ),
    Column("request", Text, nullable=False),
    Column("status", String, nullable=False),
    Column("started_at", UtcTime, nullable=False),
    Column("seconds", Float, nullable=False),
    Column("process", String, nullable=False),
    Column("stop_requested", Boolean, nullable=False),
)

events = Table(
    "events",
    metadata,
    Column("turn_id", ForeignKey("turns.id", ondelete="CASCADE"), primary_key=True),
    Column("position", Integer, primary_key=True),
    Column("kind", String, nullable=False),
    Column("payload", Text, nullable=False),
)


@dataclass(frozen=True)
class Conversation:
    id: str
    owner: str
    mode: str
    subject: str
    title: str
    updated_at: datetime


class Conversations:
    """One person's conversations."""

    def __init__(self, database: Database, owner: str) -> None:
        self._database = database
        self._owner = owner
        self._mine = (
            select(conversations)
            .where(conversations.c.owner == owner)
            .order_by(conversations.c.updated_at.desc())
        )

    def create(self, mode: str, subject: str, first_request: str) -> Conversation:
        line = _one_line(first_request)
        title = line if len(line) <= TITLE_LENGTH else f"{line[: TITLE_LENGTH - 1]}…"
        conversation = Conversation(new_id(), self._owner, mode, subject, title, utc_now())
        with self._database.begin() as connection:
            connection.execute(conversations.insert().values(vars(conversation)))
        return conversation

    def get(self, conversation_id: str) -> Conversation | None:
        with self._database.begin() as connection:
            row = connection.execute(self._mine.filter_by(id=conversation_id)).first()
        return Conversation(*row) if row else None

    def recent(
        self, mode: str, *, subject: str | None = None, limit: int | None = None
    ) -> list[Conversation]:
        query = self._mine.filter_by(mode=mode)
        if subject is not None:
            query = query.filter_by(subject=subject)
        with self._database.begin() as connection:
            return [Conversation(*row) for row in connection.execute(query.limit(limit))]

    def rename(self, conversation_id: str, title: str) -> None:
        """It keeps its date, and so its place in the list and its time until retention ends."""
        if not (title := _one_line(title)):
            raise DeskhandError("The name is empty.", "Type a name for the chat.")
        if len(title) > TITLE_LENGTH:
            raise DeskhandError(
                f"The name has {len(title):,} characters; the limit is {TITLE_LENGTH}.",
                "Shorten it.",
            )
        mine = conversations.update().filter_by(id=conversation_id, owner=self._owner)
        with self._database.begin() as connection:
            connection.execute(mine.values(title=title))

    def search(self, mode: str, query: str) -> Iterator[Conversation]:
        """Those with every word of `query` in their title, ticket, requests or replies.

        The newest come first, and older ones are read only when asked for. SQL cannot do the
        matching: a reply is stored as JSON, in pieces that may end in the middle of a word.
        """
        words = _folded(query).split()
        for batch in batched(self.recent(mode), SEARCH_BATCH):
            said = self._said_in([each.id for each in batch])
            for each in batch:
                text = _folded("\n".join([each.subject, each.title, *said[each.id]]))
                if all(word in text for word in words):
                    yield each

    def _said_in(self, ids: list[str]) -> dict[str, list[str]]:
        """The requests and the replies of each conversation."""
        theirs = turns.c.conversation_id.in_(ids)
        pieces = select(events).join(turns).where(theirs, events.c.kind.in_(REPLY_FIELDS))
        replies: dict[str, str] = defaultdict(str)
        said: dict[str, list[str]] = defaultdict(list)
        with self._database.begin() as connection:
            for row in connection.execute(pieces.order_by(events.c.position)):
                replies[row.turn_id] += json.loads(row.payload)[REPLY_FIELDS[row.kind]]
            for row in connection.execute(select(turns).where(theirs)):
                said[row.conversation_id] += [row.request, replies[row.id]]
        return said


def _one_line(text: str) -> str:
    return " ".join(text.replace("\0", "").split())


def _folded(text: str) -> str:
    return fold_letters(fold(text))
