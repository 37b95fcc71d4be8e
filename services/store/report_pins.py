"""The replies that one person has pinned to their report. They outlive their conversation."""

from sqlalchemy import Column, String, Table, Text, select

from services.store.database import Database
from services.store.schema import UtcTime, metadata, utc_now

report_pins = Table(
    "report_pins",
    metadata,
    Column("owner", String, primary_key=True),
    Column("id", String, primary_key=True),
    Column("recipe", Text, nullable=False),
    Column("pinned_at", UtcTime, nullable=False),
)


class ReportPins:
    def __init__(self, database: Database, owner: str) -> None:
        self._database = database
        self._owner = owner

    def recipes(self) -> dict[str, str]:
        """By id, in the order in which they were pinned."""
        query = select(report_pins).filter_by(owner=self._owner).order_by("pinned_at")
        with self._database.begin() as connection:
            return {row.id: row.recipe for row in connection.execute(query)}

    def add(self, pin_id: str, recipe: str) -> None:
        row = {"owner": self._owner, "id": pin_id, "recipe": recipe, "pinned_at": utc_now()}
        with self._database.lock(f"report of {self._owner}"):
            if pin_id not in self.recipes():
                with self._database.begin() as connection:
                    connection.execute(report_pins.insert().values(row))

    def remove(self, pin_id: str) -> None:
        with self._database.begin() as connection:
            connection.execute(report_pins.delete().filter_by(owner=self._owner, id=pin_id))
