"""A disk that takes no writes. Root ignores permissions, so limits and pragmas stand in for it."""

import errno
import resource
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest
from sqlalchemy import event, text

from demo.server import DemoInstance
from services.changes.service import Changes
from services.control import as_failure
from services.disk import DiskError
from services.events import Failure, Text
from services.store.checks import check_store
from services.store.turn_records import TurnRecords
from services.upkeep.backup import back_up, restore
from tests.support.app import process_env
from tests.support.stored import STORES
from tests.support.turns import ended

LONG = "word " * 9000


@pytest.fixture
def demo(empty_demo):
    empty_demo.insert("incident", [{"short_description": "Printer jams"}])
    return empty_demo


@contextmanager
def every_connection(database, statement):
    def run(connection, *_):
        connection.execute(statement)

    event.listen(database.engine, "checkout", run)
    yield
    event.remove(database.engine, "checkout", run)
    database.engine.dispose()


def full(database):
    return every_connection(database, "PRAGMA max_page_count=1")


@contextmanager
def no_file_beyond(size):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@pytest.mark.filterwarnings("ignore:.*joblib will operate in serial mode")
@pytest.mark.parametrize("instance", ["set", "the demo, on the same disk"])
def test_each_command_names_the_disk_and_blames_no_file(cli, env, instance):
    assert cli("records").code == 0
    settings = {}
    if instance != "set":
        DemoInstance(Path(env["DESKHAND_HOME"], "demo.sqlite"), seed=False)
        settings = {name: "" for name in env if name.startswith("SERVICENOW_")}
    for command in ("act hello", "records", "sync", "doctor", "ask why", "analyze count"):
        with no_file_beyond(0):
            outcome = cli(*command.split(), **settings)
        said = outcome.out + outcome.err
        assert (outcome.code, "the disk is full" in said) == (1, True), said
        assert not any(word in said for word in ("Traceback", "delete", "move it"))
    assert cli("records", **settings).code == 0


def test_output_that_its_disk_refuses_fails_the_command(env, tmp_path):
    size = 10**8
    with (tmp_path / "out").open("w") as file, no_file_beyond(size):
        file.seek(size)
        command = [sys.executable, "-m", "deskhand", "records", "--json"]
        done = subprocess.run(
            command, env=process_env(env), stdout=file, stderr=subprocess.PIPE, text=True
        )
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert "the disk allows no larger file" in done.stderr


def test_a_full_store_refuses_whole_and_keeps_what_it_had(desk):
    kept = desk.conversations.create("ask", "", "Kept")
    with full(desk.database), pytest.raises(DiskError, match=r"the disk is full .*deskhand.sqlite"):
        desk.installation.turns.start(kept, LONG, lambda *_: [])
    assert (desk.conversations.get(kept.id), desk.installation.turns.of(kept)) == (kept, [])


def test_the_check_of_the_store_tries_a_write(make_desk, either_store):
    desk = make_desk(**either_store)
    database, home = desk.database, desk.installation.home
    read_only = "SET transaction_read_only=on" if database.is_postgres else "PRAGMA query_only=1"
    with every_connection(database, read_only):
        check = check_store(database, home)
    assert (check.status, "is read-only" in check.detail) == ("failed", True)
    assert check_store(database, home).status == "ok"


def test_postgres_says_when_its_disk_is_full(make_desk, postgres_url):
    database = make_desk(DESKHAND_DATABASE_URL=postgres_url).database
    with pytest.raises(DiskError, match="the disk is full"), database.begin() as connection:
        connection.execute(text("DO $$ BEGIN RAISE disk_full; END $$"))


def test_a_reply_that_could_not_be_stored_says_so_and_is_stored_when_there_is_room(desk):
    conversation = desk.conversations.create("ask", "", "Go")
    with full(desk.database):
        desk.installation.turns.start(conversation, "Go", lambda *_: [Text(text=LONG)])
        turn = ended(desk, conversation)
        assert (turn.text, "the disk is full" in turn.last(Failure).cause) == (LONG, True)
    desk.installation.turns.of(conversation)
    [(stored, _)] = TurnRecords(desk.database).load(conversation, None)
    assert (stored.status, stored.text) == (turn.status, LONG)


def test_a_change_whose_receipt_cannot_be_stored_says_so_and_is_not_made_twice(demo, desk):
    changes = desk.service(Changes)
    card = changes.propose_create("incident", {"short_description": "Lift stuck"})

    def refuse_once_sent(connection, *_):
        connection.execute(f"PRAGMA query_only={len(demo.traffic.writes())}")

    event.listen(desk.database.engine, "checkout", refuse_once_sent)
    with pytest.raises(DiskError, match="may be in ServiceNow already"):
        changes.confirm_all([card], wait=True)
    event.remove(desk.database.engine, "checkout", refuse_once_sent)
    desk.database.engine.dispose()
    assert changes.confirm_all([card], wait=True)[0].status == "applied"
    assert len(demo.traffic.writes()) == 1


def test_a_backup_that_does_not_fit_leaves_nothing(desk, tmp_path):
    restore(desk.database, STORES[-1])
    back_up(desk.database, tmp_path / "whole")
    (folder := tmp_path / "backups").mkdir()
    nearly = (tmp_path / "whole").stat().st_size - 8192
    with no_file_beyond(nearly), pytest.raises(DiskError, match="the disk is full"):
        back_up(desk.database, folder / "cut")
    assert not list(folder.iterdir())


@pytest.mark.parametrize(
    ("code", "told"), [(errno.ENOSPC, "is full"), (errno.EROFS, "is read-only")]
)
def test_the_disk_is_named_even_from_inside_a_librarys_own_error(code, told):
    error = RuntimeError("The library failed")
    error.__cause__ = OSError(code, "Refused", "/data/file")
    assert as_failure(error).cause == f"Deskhand cannot write: the disk {told} (/data/file)."
