"""Backup and restore. A backup is a SQLite store, whichever database it was taken from."""

import shutil
import sqlite3
import tempfile
from contextlib import closing
from itertools import groupby
from pathlib import Path

from sqlalchemy import Connection, Table, func, select

from services.errors import DeskhandError
from services.store.checkpoints import open_checkpoints
from services.store.database import SQLITE_FILE, Database
from services.store.schema import all_tables
from services.store.sign_ins import people, sessions

ROWS_AT_A_TIME = 1000


def back_up(database: Database, target: Path) -> int:
    """Write a consistent copy, even while Deskhand runs, and give the number of rows."""
    if target.exists():
        raise DeskhandError(f"{target} exists already.", "Choose another name.")
    try:
        with tempfile.TemporaryDirectory(dir=target.parent) as folder:
            with closing(Database(Path(folder))) as copy:
                rows = _copy(database, copy)
            (Path(folder) / SQLITE_FILE).chmod(0o600)
            (Path(folder) / SQLITE_FILE).rename(target)
    except OSError as error:
        raise DeskhandError(
            f"{target} cannot be written: {error.strerror}.", "Choose another place."
        ) from error
    return rows


def restore(database: Database, source: Path) -> int:
    """Fill an empty store. A backup from an earlier release is migrated on the way."""
    _require_backup(source)
    with database.begin() as connection:
        if any(connection.execute(select(table).limit(1)).first() for table in _tables()):
            raise DeskhandError(
                "This store already holds data, which a restore would overwrite.",
                "Use a new DESKHAND_HOME, or an empty database in DESKHAND_DATABASE_URL.",
            )
    with tempfile.TemporaryDirectory() as folder:
        shutil.copyfile(source, Path(folder) / SQLITE_FILE)
        with closing(Database(Path(folder))) as backup:
            return _copy(backup, database)


def _require_backup(source: Path) -> None:
    try:
        address = f"{source.resolve().as_uri()}?mode=ro&immutable=1"
        with closing(sqlite3.connect(address, uri=True)) as backup:
            backup.execute("SELECT version_num FROM alembic_version")
            if backup.execute("PRAGMA quick_check").fetchone() != ("ok",):
                raise sqlite3.DatabaseError("the file is damaged")
    except sqlite3.Error as error:
        raise DeskhandError(
            f"{source} is not a readable Deskhand backup: {error}.",
            "Give a file written by `deskhand backup`.",
        ) from error


def _tables() -> list[Table]:
    # Tokens stay out of backups; people sign in again after a restore.
    return [table for table in all_tables().sorted_tables if table not in (people, sessions)]


def _copy(source: Database, target: Database) -> int:
    copied = 0
    with source.engine.connect() as reading, target.begin() as writing:
        # Every table is read as it stood at one moment.
        if source.is_postgres:
            reading.execution_options(isolation_level="REPEATABLE READ")
        else:
            reading.exec_driver_sql("BEGIN")
        for table in _tables():
            query = select(table).execution_options(yield_per=ROWS_AT_A_TIME)
            for rows in reading.execute(query).mappings().partitions():
                writing.execute(table.insert(), [dict(row) for row in rows])
                copied += len(rows)
            if target.is_postgres:
                _continue_numbering(writing, table)
    _copy_paused_runs(source, target)
    return copied


def _continue_numbering(connection: Connection, table: Table) -> None:
    if (column := table.autoincrement_column) is not None:
        sequence = func.pg_get_serial_sequence(table.name, column.name)
        connection.execute(select(func.setval(sequence, func.max(column))))


def _copy_paused_runs(source: Database, target: Database) -> None:
    with open_checkpoints(source) as reading, open_checkpoints(target) as writing:
        for saved in list(reading.list(None)):
            place = saved.config["configurable"] | {"checkpoint_id": None}
            versions = saved.checkpoint["channel_versions"]
            parent = saved.parent_config or {"configurable": place}
            stored = writing.put(parent, saved.checkpoint, saved.metadata, versions)
            for task, writes in groupby(saved.pending_writes or [], lambda write: write[0]):
                writing.put_writes(stored, [write[1:] for write in writes], task)
