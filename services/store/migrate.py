"""Brings a store to this release's format, or refuses one from a later release."""

from pathlib import Path

from sqlalchemy import Connection, Engine, inspect, text

from services.errors import DeskhandError

FORMAT_VERSION = 1
"""The number of the last migration in `migrations/versions/`."""


def migrate(engine: Engine) -> None:
    with engine.begin() as connection:
        found = stored_version(connection)
        if found > FORMAT_VERSION:
            raise DeskhandError(
                f"The store has format {found}, and this Deskhand reads up to {FORMAT_VERSION}.",
                "Upgrade Deskhand. Nothing in the store was changed.",
            )
        if found < FORMAT_VERSION:
            _upgrade(connection)


def stored_version(connection: Connection) -> int:
    if not inspect(connection).has_table("alembic_version"):
        return 0
    return int(connection.scalar(text("SELECT version_num FROM alembic_version")) or 0)


def _upgrade(connection: Connection) -> None:
    from alembic import command, config  # Slow to load, and seldom needed.

    if connection.dialect.name == "sqlite":
        # Python's driver would commit each table by itself, so a kill could leave half of them.
        connection.exec_driver_sql("BEGIN")
    settings = config.Config(attributes={"connection": connection})
    folder = str(Path(__file__).parent / "migrations")
    settings.set_main_option("script_location", folder.replace("%", "%%"))
    command.upgrade(settings, str(FORMAT_VERSION))
