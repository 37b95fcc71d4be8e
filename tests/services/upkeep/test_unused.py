import os
import time
from datetime import timedelta

import pytest
from sqlalchemy import select

from demo.accounts import ANALYST, SENIOR
from services.knowledge.scope import KnowledgeScope
from services.knowledge.service import Knowledge
from services.store.passages import passages, vectors
from services.store.schema import utc_now
from services.store.sign_ins import Person, SignInRecords, sessions
from services.tickets.triage.service import Triage
from services.upkeep.retention import tidy
from tests.support.articles import ARTICLES, found
from tests.support.triage import signed_in_as

TICKETS = KnowledgeScope(table="incident")
SECRET = "Zanzibar payroll inquiry"


@pytest.fixture
def demo(empty_demo):
    empty_demo.insert("kb_knowledge", ARTICLES)
    rows = [{"short_description": each, "description": each} for each in (SECRET, "Jammed")]
    empty_demo.hide("incident", empty_demo.insert("incident", rows)[0]["number"])
    return empty_demo


def last_used(folder, days_ago):
    then = time.time() - days_ago * 86400
    for path in [folder, *folder.rglob("*")]:
        os.utime(path, (then, then))


def column(desk, which):
    with desk.database.begin() as connection:
        return list(connection.scalars(select(which)))


def files_in(folder):
    return sorted(path for path in folder.rglob("*") if path.is_file())


def test_all_that_was_copied_for_someone_who_left_goes_and_the_rest_stays(make_desk):
    left, stays = make_desk(SENIOR), make_desk(ANALYST)
    stays.service(Knowledge).sync()
    for desk, days_ago in ((left, 31), (stays, 29)):
        desk.snapshot.sync()
        found(desk, "payroll", scope=TICKETS)
        last_used(desk.folder, days_ago)
    records = SignInRecords(left.database)
    records.add(Person(left.owner, SENIOR.sys_id, SENIOR.user_name), "sealed")
    with left.database.begin() as connection:
        connection.execute(sessions.update().values(expires_at=utc_now() - timedelta(days=30)))
    titles, embedded = column(left, passages.c.title), len(column(left, vectors.c.digest))

    tidy(stays.installation)

    assert (left.folder.exists(), stays.snapshot.row_count) == (False, 1)
    assert records.sealed_tokens(left.owner) is None
    for title in (SECRET, "Jammed"):
        titles.remove(title)
    assert sorted(column(left, passages.c.title)) == sorted(titles)
    assert len(column(left, vectors.c.digest)) == embedded - 1
    # If they come back after all, it is built again.
    assert (len(left.snapshot.frame()), len(found(left, "payroll", scope=TICKETS))) == (2, 2)


def test_what_the_installation_shares_stays_and_a_former_accounts_copy_goes(make_desk):
    former, desk = make_desk(**signed_in_as(SENIOR)), make_desk(ANALYST)
    home = desk.installation.home
    for each in (former, desk):
        each.service(Triage).learn()
        last_used(each.installation.folder, 400)
    shared = files_in(desk.installation.folder), files_in(home / "triage-1")
    assert all(shared)

    tidy(desk.installation)

    assert (files_in(desk.installation.folder), files_in(home / "triage-1")) == shared
    assert not former.installation.folder.exists()


def test_someone_who_still_comes_loses_their_old_triage_and_a_snapshot_that_they_never_use(
    make_desk,
):
    desk = make_desk(SENIOR)
    desk.snapshot.sync()
    (desk.folder / "triage-1").mkdir()
    for name in ("triage-1/wording.npz", "kept.json"):
        (desk.folder / name).touch()
    last_used(desk.folder, 20)
    last_used(desk.folder / "snapshot", 31)

    tidy(desk.installation)

    assert [path.name for path in desk.folder.iterdir()] == ["kept.json"]
    assert desk.folder.stat().st_mtime < time.time() - 19 * 86400


@pytest.mark.parametrize("still_comes", [True, False])
def test_a_private_index_in_a_shared_store_follows_its_owners_use_of_any_machine(
    make_desk, either_store, tmp_path, still_comes
):
    desk = make_desk(SENIOR, **either_store)
    desk.service(Knowledge).choose_scope(TICKETS)
    found(desk, "payroll", scope=TICKETS)
    desk.folder.rename(tmp_path / "another machine")
    if still_comes:
        desk.conversations.create("ask", "", "Payroll?")
    tidy(desk.installation)
    assert (SECRET in column(desk, passages.c.title)) is still_comes
