"""Files that one person has uploaded for analysis."""

from dataclasses import dataclass
from typing import IO

from sqlalchemy import Column, ForeignKey, Integer, LargeBinary, String, Table, Text, select

from services.events import new_id
from services.store.database import Database
from services.store.schema import UtcTime, metadata, utc_now

PART_BYTES = 8 * 2**20  # Both databases cap one value, and a driver copies it several times.

uploads = Table(
    "uploads",
    metadata,
    Column("id", String, primary_key=True),
    Column("owner", String, nullable=False, index=True),
    Column("name", Text, nullable=False),
    Column("date_order", String),
    Column("created_at", UtcTime, nullable=False),
)

upload_parts = Table(
    "upload_parts",
    metadata,
    Column("upload_id", ForeignKey("uploads.id", ondelete="CASCADE"), primary_key=True),
    Column("position", Integer, primary_key=True),
    Column("content", LargeBinary, nullable=False),
)


@dataclass(frozen=True)
class Upload:
    id: str
    name: str
    date_order: str | None


class Uploads:
    def __init__(self, database: Database, owner: str) -> None:
        self._database = database
        self._owner = owner

    def all(self) -> list[Upload]:
        """The newest first."""
        query = select(uploads.c.id, uploads.c.name, uploads.c.date_order)
        query = query.where(uploads.c.owner == self._owner).order_by(uploads.c.created_at.desc())
        with self._database.begin() as connection:
            return [Upload(*row) for row in connection.execute(query)]

    def add(self, name: str, file: IO[bytes], date_order: str | None) -> Upload:
        upload = Upload(new_id(), name.replace("\0", ""), date_order)
        row = vars(upload) | {"owner": self._owner, "created_at": utc_now()}
        with self._database.begin() as connection:
            connection.execute(uploads.insert().values(row))
            for position, content in enumerate(iter(lambda: file.read(PART_BYTES), b"")):
                part = {"upload_id": upload.id, "position": position, "content": content}
                connection.execute(upload_parts.insert().values(part))
        return upload

    def content(self, upload_id: str) -> bytes:
        query = select(upload_parts.c.content).join(uploads).order_by(upload_parts.c.position)
        query = query.where(uploads.c.id == upload_id, uploads.c.owner == self._owner)
        with self._database.begin() as connection:
            return b"".join(connection.scalars(query))

    def delete(self, upload_id: str) -> None:
        mine = uploads.delete().where(uploads.c.id == upload_id, uploads.c.owner == self._owner)
        with self._database.begin() as connection:
            connection.execute(mine)
