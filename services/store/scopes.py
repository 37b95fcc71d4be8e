"""What each person has chosen for Ask to search, and for Analyze to work on, as JSON."""

from sqlalchemy import Column, String, Table, Text, select

from services.store.database import Database
from services.store.schema import metadata

knowledge_scopes = Table(
    "knowledge_scopes",
    metadata,
    Column("owner", Text, primary_key=True),
    Column("scope", Text, nullable=False),
)

analysis_scopes = Table(
    "analysis_scopes",
    metadata,
    Column("owner", String, primary_key=True),
    Column("scope", Text, nullable=False),
)


class Scopes:
    def __init__(self, database: Database, table: Table) -> None:
        self._database = database
        self._table = table

    def of(self, owner: str) -> str | None:
        with self._database.begin() as db:
            scope: str | None = db.scalar(select(self._table.c.scope).filter_by(owner=owner))
        return scope

    def by_owner(self) -> dict[str, str]:
        with self._database.begin() as db:
            return {row.owner: row.scope for row in db.execute(select(self._table))}

    def save(self, owner: str, scope: str) -> None:
        # Without the lock, two tabs that save at once would both insert on PostgreSQL.
        with self._database.lock(f"{self._table.name}/{owner}"), self._database.begin() as db:
            db.execute(self._table.delete().filter_by(owner=owner))
            db.execute(self._table.insert().values(owner=owner, scope=scope))
