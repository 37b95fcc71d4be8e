"""The tables of every past release open whole, and a backup loses nothing."""

import shutil
import sqlite3
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import func

from services.errors import DeskhandError
from services.store.database import SQLITE_FILE, Database
from services.store.schema import all_tables
from services.upkeep.backup import back_up, restore
from tests.support.stored import STORES, select


def rows_of(file):
    names = {row["name"] for row in select(file, "SELECT name FROM sqlite_master")}
    ours = names & set(all_tables().tables)
    return {name: sorted(select(file, f"SELECT * FROM {name}"), key=repr) for name in ours}


def test_the_migrations_make_the_tables_that_the_code_expects(make_desk, either_store):
    with make_desk(**either_store).database.begin() as connection:
        assert compare_metadata(MigrationContext.configure(connection), all_tables()) == []


@pytest.mark.parametrize("file", STORES, ids=lambda file: file.stem)
def test_each_releases_store_keeps_every_row(file, make_desk, either_store):
    database = make_desk(**either_store).database
    restore(database, file)
    with database.begin() as connection:
        for name, rows in rows_of(file).items():
            count = func.count().select().select_from(all_tables().tables[name])
            assert connection.scalar(count) == len(rows), name


def test_a_backup_through_either_store_loses_nothing(make_desk, either_store, tmp_path):
    file, database = STORES[-1], make_desk(**either_store).database
    restore(database, file)
    back_up(database, tmp_path / "backup")

    assert rows_of(tmp_path / "backup") == rows_of(file)
    with pytest.raises(DeskhandError, match="already holds data"):
        restore(database, file)
    with pytest.raises(DeskhandError, match="exists already"):
        back_up(database, tmp_path / "backup")


def test_restore_names_a_file_that_is_no_backup(cli, tmp_path):
    (tmp_path / "notes.txt").write_text("Not a store")
    outcome = cli("restore", tmp_path / "notes.txt")
    assert (outcome.code, "notes.txt is not a readable Deskhand backup" in outcome.err) == (1, True)


def test_a_later_releases_store_is_refused_untouched(tmp_path):
    file = shutil.copy(STORES[0], tmp_path / SQLITE_FILE)
    with closing(sqlite3.connect(file)) as store, store:
        store.execute("UPDATE alembic_version SET version_num = '99'")
    with pytest.raises(DeskhandError, match="format 99"):
        Database(tmp_path)
    assert rows_of(file) == rows_of(STORES[0])


def test_restore_leaves_no_file_where_there_was_none(cli, tmp_path):
    assert cli("restore", tmp_path / "misspelt").code == 1
    assert not (tmp_path / "misspelt").exists()
