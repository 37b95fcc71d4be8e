"""Who is signed in: each person's encrypted tokens, and the browsers that they use."""

import hashlib
import secrets
from dataclasses import dataclass
from datetime import timedelta

from sqlalchemy import Column, ForeignKey, String, Table, Text, select

from services.store.database import Database
from services.store.schema import UtcTime, metadata, utc_now

SESSION_LIFETIME = timedelta(hours=16)

# ServiceNow gives one person the same token again, so their browsers share a row.
people = Table(
    "signed_in_people",
    metadata,
    Column("owner", String, primary_key=True),
    Column("sys_id", String, nullable=False),
    Column("user_name", String, nullable=False),
    Column("sealed_tokens", Text, nullable=False),
)

sessions = Table(
    "browser_sessions",
    metadata,
    Column("cookie_hash", String, primary_key=True),
    Column("owner", ForeignKey("signed_in_people.owner", ondelete="CASCADE"), nullable=False),
    Column("expires_at", UtcTime, nullable=False),
)


@dataclass(frozen=True)
class Person:
    owner: str
    sys_id: str
    user_name: str


class SignInRecords:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, person: Person, sealed_tokens: str) -> str:
        """Start a session and give its cookie, of which only a hash is kept."""
        cookie = secrets.token_urlsafe(32)
        row = vars(person) | {"sealed_tokens": sealed_tokens}
        with self._database.lock(f"tokens of {person.owner}"), self._database.begin() as connection:
            known = connection.execute(people.update().filter_by(owner=person.owner).values(row))
            if not known.rowcount:
                connection.execute(people.insert().values(row))
            connection.execute(
                sessions.insert().values(
                    cookie_hash=_hash(cookie),
                    owner=person.owner,
                    expires_at=utc_now() + SESSION_LIFETIME,
                )
            )
        return cookie

    def person_with(self, cookie: str) -> Person | None:
        query = (
            select(people.c.owner, people.c.sys_id, people.c.user_name)
            .join(sessions)
            .where(sessions.c.cookie_hash == _hash(cookie), sessions.c.expires_at > utc_now())
        )
        with self._database.begin() as connection:
            row = connection.execute(query).first()
        return Person(*row) if row else None

    def sealed_tokens(self, owner: str) -> str | None:
        with self._database.begin() as connection:
            row = connection.execute(select(people).filter_by(owner=owner)).first()
        return str(row.sealed_tokens) if row else None

    def replace_tokens(self, owner: str, sealed_tokens: str) -> None:
        with self._database.begin() as connection:
            connection.execute(
                people.update().filter_by(owner=owner).values(sealed_tokens=sealed_tokens)
            )

    def remove(self, owner: str) -> None:
        with self._database.begin() as connection:
            connection.execute(people.delete().filter_by(owner=owner))

    def remove_expired(self) -> set[str]:
        """Drop the tokens of people with no session left, and give the owners who remain."""
        with self._database.begin() as connection:
            connection.execute(sessions.delete().where(sessions.c.expires_at <= utc_now()))
            connection.execute(
                people.delete().where(people.c.owner.not_in(select(sessions.c.owner)))
            )
            return set(connection.scalars(select(people.c.owner)))


def _hash(cookie: str) -> str:
    return hashlib.sha256(cookie.encode()).hexdigest()
