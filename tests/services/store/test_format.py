"""What users stored opens, whole, in every later release."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import func, select

from services.agent.events import ApprovalNeeded
from services.agent.service import Agent
from services.analysis.events import AnalysisReply
from services.analysis.reports.service import Reports
from services.changes.model import ChangeProposed
from services.changes.service import Changes
from services.errors import DeskhandError
from services.events import Event
from services.knowledge.service import Knowledge
from services.store.database import SQLITE_FILE, Database
from services.store.migrate import FORMAT_VERSION
from services.store.schema import all_tables
from services.upkeep.backup import back_up, restore

FIXTURES = Path(__file__).parents[2] / "fixtures"
VERSIONS = range(1, FORMAT_VERSION + 1)


def rows_of(file):
    with closing(sqlite3.connect(f"{file.as_uri()}?immutable=1", uri=True)) as store:
        names = [
            name for (name,) in store.execute("SELECT name FROM sqlite_master WHERE type='table'")
        ]
        ours = set(names) & set(all_tables().tables)
        return {name: sorted(store.execute(f"SELECT * FROM {name}"), key=repr) for name in ours}


def test_the_migrations_make_the_tables_that_the_code_expects(make_desk, either_store):
    with make_desk(**either_store).database.begin() as connection:
        assert compare_metadata(MigrationContext.configure(connection), all_tables()) == []


@pytest.mark.parametrize("version", VERSIONS)
def test_each_releases_store_opens_whole(version, make_desk, either_store):
    file = FIXTURES / f"store-format-{version}.sqlite"
    desk = make_desk(SERVICENOW_INSTANCE_KEY="demo", **either_store)
    restore(desk.database, file)

    with desk.database.begin() as connection:
        for name, rows in rows_of(file).items():
            count = select(func.count()).select_from(all_tables().tables[name])
            assert connection.scalar(count) == len(rows), name
    turns = {
        mode: [t for c in desk.conversations.recent(mode) for t in desk.installation.turns.of(c)]
        for mode in ("ask", "action", "analyze")
    }
    events = {turn.id: turn.events for each in turns.values() for turn in each}
    for turn_id, position, kind, payload in rows_of(file)["events"]:
        event = events[turn_id][position]
        assert type(event) is not Event, kind
        assert json.loads(payload).items() <= event.model_dump(mode="json").items()

    ratings = {desk.service(Knowledge).rating(turn) for turn in turns["ask"]}
    assert ratings == {True, False, None}
    proposed = [e.change_id for turn in turns["action"] for e in turn.find(ChangeProposed)]
    statuses = {desk.service(Changes).get(each).status for each in proposed}
    assert statuses == {"applied", "proposed", "discarded"}
    pauses = [event for turn in turns["action"] for event in turn.find(ApprovalNeeded)]
    assert sorted(map(desk.service(Agent).is_waiting, pauses)) == [False, False, True, True]
    replies = {turn.id: turn.last(AnalysisReply) for turn in turns["analyze"]}
    for pin, reply in desk.service(Reports).run().replies.items():
        if replies[pin].scope.source:
            assert reply.table == replies[pin].table != []


def test_a_backup_through_either_store_loses_nothing(make_desk, either_store, tmp_path):
    file, database = (
        FIXTURES / f"store-format-{FORMAT_VERSION}.sqlite",
        make_desk(**either_store).database,
    )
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
    file = shutil.copy(FIXTURES / "store-format-1.sqlite", tmp_path / SQLITE_FILE)
    with closing(sqlite3.connect(file)) as store, store:
        store.execute("UPDATE alembic_version SET version_num = '99'")
    with pytest.raises(DeskhandError, match="format 99"):
        Database(tmp_path)
    assert rows_of(file) == rows_of(FIXTURES / "store-format-1.sqlite")


def test_restore_leaves_no_file_where_there_was_none(cli, tmp_path):
    assert cli("restore", tmp_path / "misspelt").code == 1
    assert not (tmp_path / "misspelt").exists()
