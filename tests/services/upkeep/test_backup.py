import io
import shutil
import signal
import sqlite3
import subprocess
import sys
import tracemalloc
from contextlib import closing

import pytest
import requests
from sqlalchemy import event

from services.errors import DeskhandError
from services.store.checkpoints import paused_runs
from services.store.database import SQLITE_FILE, Database
from services.store.uploads import PART_BYTES, Uploads
from services.upkeep import backup
from services.upkeep.backup import back_up, restore
from tests.support.app import free_port, process_env
from tests.support.stored import STORES, cards_of

# It signals itself when it comes to the last of the tables.
SIGNALLED_LATE = """
import os, sys
from sqlalchemy import Engine, event
from cli import main

@event.listens_for(Engine, "before_cursor_execute")
def end(connection, cursor, statement, *_):
    if statement.startswith("INSERT INTO events"):
        os.kill(os.getpid(), int(sys.argv[1]))

sys.exit(main(sys.argv[2:]))
"""


@pytest.fixture
def demo(empty_demo):
    return empty_demo


def signalled(number, home, *arguments):
    command = [sys.executable, "-c", SIGNALLED_LATE, str(int(number)), *arguments]
    env = process_env({"DESKHAND_HOME": str(home)})
    return subprocess.run(command, env=env, capture_output=True, check=False).returncode


def test_memory_does_not_grow_with_the_uploads(make_desk, either_store, tmp_path):
    database, content = make_desk(**either_store).database, bytes(6 * PART_BYTES)
    upload = Uploads(database, "ann").add("large.csv", io.BytesIO(content), None)
    with closing(Database(tmp_path)) as restored:
        tracemalloc.start()
        back_up(database, tmp_path / "backup")
        restore(restored, tmp_path / "backup")
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert Uploads(restored, "ann").content(upload.id) == content
    assert peak < len(content) * 0.75


def test_a_killed_backup_leaves_nothing_that_restores_and_the_next_clears_it(cli, env, tmp_path):
    home, folder = env["DESKHAND_HOME"], tmp_path / "backups"
    folder.mkdir()
    cli("restore", STORES[-1])

    assert signalled(signal.SIGKILL, home, "backup", folder / "monday") == -signal.SIGKILL

    [left] = folder.iterdir()
    assert left.name.startswith("deskhand-incomplete-")
    refused = cli("restore", left / SQLITE_FILE, DESKHAND_HOME=str(tmp_path / "new"))
    assert (refused.code, "holds no rows" in refused.err) == (1, True)
    assert cli("backup", folder / "tuesday").code == 0
    assert list(folder.iterdir()) == [folder / "tuesday"]


def test_a_terminated_restore_leaves_the_store_empty_and_can_be_run_again(cli, env, tmp_path):
    assert signalled(signal.SIGTERM, tmp_path / "home", "restore", STORES[-1]) == 130

    assert not list((tmp_path / "home").glob("deskhand-incomplete-*"))
    assert "nothing to back up" in cli("backup", tmp_path / "backup").err
    assert cli("restore", STORES[-1]).code == 0


def test_a_restore_that_fails_among_the_paused_runs_can_be_run_again(
    make_desk, either_store, monkeypatch
):
    database = make_desk(**either_store).database
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(backup, "groupby", lambda *_: 1 / 0)
        restore(database, STORES[-1])
    assert restore(database, STORES[-1]) > 0
    assert len(paused_runs(database)) == 2


def test_the_links_of_a_restored_demo_reach_it(
    cli, make_desk, either_store, empty_demo_file, tmp_path
):
    source, port = tmp_path / "backup", free_port()
    shutil.copy(STORES[-1], source)
    with closing(sqlite3.connect(source)) as store, store:
        for table, column in (("events", "payload"), ("changes", "body")):
            store.execute(f"UPDATE {table} SET {column} = replace({column}, '43743', '{port}')")
    assert cli("restore", source, **either_store).code == 0
    shutil.copy(empty_demo_file, tmp_path / "home" / "demo.sqlite")

    unset = {f"SERVICENOW_INSTANCE_{name}": "" for name in ("URL", "USERNAME", "PASSWORD")}
    url = make_desk(**unset, **either_store).servicenow.url
    link = next(card["target"]["url"] for card in cards_of(source).values() if card["target"])
    assert link.startswith(f"{url}/")
    assert "demo" in requests.get(link, timeout=20).text.lower()


def test_a_running_backup_is_not_cleared_by_another(desk, tmp_path):
    restore(desk.database, STORES[-1])
    started = []

    @event.listens_for(desk.database.engine, "before_cursor_execute")
    def start_another(connection, cursor, statement, *_):
        if statement.startswith("SELECT events.") and not started:
            started.append(True)
            back_up(desk.database, tmp_path / "second")

    back_up(desk.database, tmp_path / "first")
    assert (tmp_path / "first").stat().st_size == (tmp_path / "second").stat().st_size


@pytest.mark.parametrize("home", ["mistyped/home", "."])
def test_a_home_with_no_store_is_refused_and_nothing_is_made(cli, either_store, tmp_path, home):
    folder = tmp_path / "folder"
    folder.mkdir()
    outcome = cli("backup", folder / "backup", DESKHAND_HOME=str(folder / home), **either_store)
    assert (outcome.code, "has stored nothing in" in outcome.err) == (1, True)
    assert not list(folder.iterdir())
    if url := either_store["DESKHAND_DATABASE_URL"]:
        with pytest.raises(DeskhandError, match="has stored nothing"):
            Database(folder, url, create=False)


def test_an_empty_store_is_refused(make_desk, either_store, tmp_path):
    with pytest.raises(DeskhandError, match="nothing to back up"):
        back_up(make_desk(**either_store).database, tmp_path / "backup")
    assert not (tmp_path / "backup").exists()
