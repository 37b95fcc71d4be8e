import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pandas as pd
import pytest

from demo.accounts import ANALYST
from demo.faults import Fault
from services.control import Control, controlled_by
from services.servicenow import errors
from services.servicenow.sync import mirror, segments
from services.servicenow.sync.snapshot import Snapshot


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "snapshot"


@pytest.fixture
def snapshot(servicenow, folder):
    return Snapshot(servicenow, folder)


@pytest.fixture
def as_if_large(monkeypatch):
    monkeypatch.setattr(mirror, "SMALL_TABLE_ROWS", 0)
    monkeypatch.setattr(segments, "ROWS_PER_SEGMENT", 20)


def ids(snapshot):
    return sorted(snapshot.frame()["sys_id"])


def test_the_frame_is_typed_and_has_labels(instance, connect, folder):
    values = {"caller_id": ANALYST.sys_id, "opened_at": "2026-07-01 22:30:00", "u_site": "berlin"}
    values |= {"reopen_count": "1200", "calendar_stc": "102197", "short_description": "N/A"}
    instance.insert("incident", [values, {}])
    instance.policy.hidden_fields = {"description"}
    frame = Snapshot(connect(extra_fields="u_site,calendar_stc,knowledge"), folder).frame()
    row = frame.iloc[0]
    assert list(row[["caller_id", "state", "u_site"]]) == ["Maya Lindqvist", "New", "Berlin"]
    assert list(row[["reopen_count", "calendar_stc", "short_description"]]) == [1200, 102197, "N/A"]
    assert row["opened_at"] == pd.Timestamp("2026-07-01 22:30", tz="UTC")
    assert frame["active"].dtype == frame["knowledge"].dtype == "boolean"
    assert frame["caller_id"].isna().tolist() == [False, True]
    assert "description" not in frame


def test_an_empty_table_gives_an_empty_frame_with_columns(snapshot):
    assert (snapshot.as_of, snapshot.version) == (None, "")
    assert snapshot.frame().empty and "priority" in snapshot.frame()


def test_sla_status_is_the_worst_of_a_tickets_slas(instance, snapshot, add_incidents):
    met, running, breached, cancelled = add_incidents(4)
    slas = [
        (met, "completed", "false"),
        (running, "completed", "false"),
        (running, "paused", "false"),
        (breached, "completed", "true"),
        (breached, "in_progress", "false"),
        (cancelled, "cancelled", "true"),
    ]
    names = ("task", "stage", "has_breached")
    rows = instance.insert("task_sla", [dict(zip(names, sla, strict=True)) for sla in slas])
    assert snapshot.frame()["sla_status"].fillna("").tolist() == ["Met", "Running", "Breached", ""]
    instance.update("task_sla", rows[2]["sys_id"], {"has_breached": "true"})
    snapshot.sync()
    assert snapshot.frame()["sla_status"][1] == "Breached"
    instance.policy.denied_tables = {"task_sla"}
    snapshot.sync()
    assert "sla_status" not in snapshot.frame()


@pytest.mark.parametrize("is_large", [False, True])
def test_a_refresh_follows_every_kind_of_change(
    request, instance, snapshot, add_incidents, is_large
):
    if is_large:
        request.getfixturevalue("as_if_large")
    readable = add_incidents(200, hidden=[50, 120])
    snapshot.sync()
    changed, deleted, moved_away = readable[30], readable[90], readable[150]
    revealed = instance.update("incident", "INC0010051", {"_restricted": "false"})
    instance.update("incident", changed, {"short_description": "Changed"})
    instance.delete("incident", deleted)
    instance.update("incident", moved_away, {"_restricted": "true"})
    [new] = instance.insert("incident", [{}])
    snapshot.sync()
    expected = {*readable, new["sys_id"], revealed["sys_id"]} - {deleted, moved_away}
    assert ids(snapshot) == sorted(expected)
    assert snapshot.frame().set_index("sys_id")["short_description"][changed] == "Changed"


def test_a_deletion_during_a_refresh_does_not_mask_an_earlier_one(
    instance, snapshot, add_incidents, as_if_large, monkeypatch
):
    readable = add_incidents(400)
    snapshot.sync()
    instance.delete("incident", readable[90])
    halve = mirror.Mirror._list_miscounted

    def delete_then_halve(*arguments):
        monkeypatch.setattr(mirror.Mirror, "_list_miscounted", halve)
        instance.delete("incident", readable[30])
        return halve(*arguments)

    monkeypatch.setattr(mirror.Mirror, "_list_miscounted", delete_then_halve)
    snapshot.sync()
    assert readable[90] not in ids(snapshot)


def test_slas_follow_a_repair_and_an_incident_that_comes_into_view(
    instance, snapshot, add_incidents, as_if_large
):
    [repaired, _] = add_incidents(3, hidden=[1])
    revealed = instance.get("incident", "INC0010002")["sys_id"]
    breach = {"stage": "completed", "has_breached": "true", "sys_updated_on": "2024-01-01 00:00:00"}
    old, _ = instance.insert("task_sla", [breach | {"task": each} for each in (repaired, revealed)])
    snapshot.sync()
    instance.delete("task_sla", old["sys_id"])
    instance.insert("task_sla", [{"task": repaired, "stage": "completed"}])
    instance.update("incident", revealed, {"_restricted": "false"})
    snapshot.sync()
    assert snapshot.frame()["sla_status"].fillna("").tolist() == ["Met", "Breached", ""]


def test_two_updates_in_one_second_are_both_seen(instance, snapshot, add_incidents):
    [sys_id] = add_incidents(1)
    for title in ("One", "Two"):
        values = {"short_description": title, "sys_updated_on": "2025-01-01 00:00:00"}
        instance.update("incident", sys_id, values)
        snapshot.sync()
        assert snapshot.frame()["short_description"][0] == title


def test_a_refresh_of_a_large_table_reads_few_rows(instance, snapshot, add_incidents, as_if_large):
    readable = add_incidents(800, hidden=range(0, 800, 50))
    snapshot.sync()
    instance.update("incident", readable[100], {"short_description": "Changed"})
    instance.delete("incident", readable[600])
    instance.traffic.clear()
    snapshot.sync()
    assert snapshot.row_count == len(readable) - 1
    assert sum(seen.rows for seen in instance.traffic.requests()) < 100


def test_access_that_changes_without_a_trace_is_followed(instance, snapshot, add_incidents):
    readable = add_incidents(10)
    snapshot.sync()
    for hidden, expected in ((True, readable[1:]), (False, readable)):
        instance.hide("incident", readable[0], hidden=hidden)
        snapshot.sync()
        assert ids(snapshot) == expected


@pytest.mark.parametrize("sign", ["spot check", "new group", "an hour later", "thorough"])
def test_a_large_table_is_checked_in_full_on_any_sign_of_changed_access(
    instance, snapshot, add_incidents, as_if_large, monkeypatch, sign
):
    readable = add_incidents(100)
    snapshot.sync()
    lost = readable[::10] if sign == "spot check" else readable[70:71]
    instance.hide("incident", *lost)
    if sign == "new group":
        [group] = instance.insert("sys_user_group", [{"name": "Network"}])
        instance.insert("sys_user_grmember", [{"user": ANALYST.sys_id, "group": group["sys_id"]}])
    if sign == "an hour later":
        monkeypatch.setattr(mirror, "LIST_ALL_EVERY", timedelta(0))
    snapshot.sync(thorough=sign == "thorough")
    assert ids(snapshot) == sorted(set(readable) - set(lost))


def test_a_renamed_group_has_one_name_everywhere(instance, snapshot, add_incidents):
    [group] = instance.insert("sys_user_group", [{"name": "Network"}])
    add_incidents(5, assignment_group=group["sys_id"])
    snapshot.sync()
    instance.update("sys_user_group", group["sys_id"], {"name": "Connectivity"})
    snapshot.sync()
    assert set(snapshot.frame()["assignment_group"]) == {"Connectivity"}


def test_the_version_and_frame_stay_while_nothing_changes(instance, snapshot, add_incidents):
    add_incidents(3)
    frame, version, as_of = snapshot.frame(), snapshot.version, snapshot.as_of
    instance.traffic.clear()
    snapshot.ensure_fresh(60)
    assert instance.traffic.total == 0
    snapshot.ensure_fresh(0)
    assert snapshot.frame() is frame and snapshot.version == version and snapshot.as_of > as_of


def test_a_failed_sync_keeps_the_last_good_state(instance, snapshot, add_incidents):
    readable = add_incidents(5)
    snapshot.sync()
    as_of = snapshot.as_of
    instance.delete("incident", readable[0])
    instance.faults.add(Fault.SERVER_ERROR, after=3, path="/table/incident")
    with pytest.raises(errors.Unavailable):
        snapshot.sync()
    assert (ids(snapshot), snapshot.as_of) == (readable, as_of)


def test_a_killed_sync_keeps_the_last_good_state_and_frees_the_lock(
    instance, snapshot, folder, add_incidents
):
    readable = add_incidents(5)
    snapshot.sync()
    instance.delete("incident", readable[0])
    asked = threading.Event()
    instance.faults.request_latency = 0.1
    instance.faults.before_request = lambda request: asked.set()
    arguments = [instance.url, ANALYST.user_name, ANALYST.password, "deskhand", str(folder)]
    with subprocess.Popen([sys.executable, "-m", "evals.sync_readers", *arguments]) as child:
        assert asked.wait(60)
        child.kill()
    instance.faults.clear()
    assert ids(snapshot) == readable
    snapshot.sync()
    assert ids(snapshot) == readable[1:]


def test_losing_the_table_deletes_the_copy(instance, snapshot, folder, add_incidents):
    add_incidents(3)
    snapshot.frame()
    instance.policy.denied_tables = {"incident"}
    for action in (snapshot.sync, snapshot.frame):
        with pytest.raises(errors.Forbidden):
            action()
    assert not list(folder.glob("*.parquet"))


@pytest.mark.parametrize("pattern", ["*.parquet", "manifest.json"])
def test_damaged_files_are_fetched_again(servicenow, snapshot, folder, add_incidents, pattern):
    readable = add_incidents(3)
    snapshot.sync()
    for path in folder.glob(pattern):
        path.write_bytes(path.read_bytes()[:50])
    assert ids(Snapshot(servicenow, folder)) == readable


def test_syncs_that_start_together_read_the_table_once(instance, connect, folder, add_incidents):
    add_incidents(20)
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda _: Snapshot(connect(), folder).ensure_fresh(), range(3)))
    reads = instance.traffic.requests(path="/table/incident")
    assert sum(seen.rows for seen in reads if "number" in seen.params["sysparm_fields"]) == 20


def test_a_first_sync_shows_progress_and_keeps_four_requests_in_flight(
    instance, snapshot, add_incidents, as_if_large
):
    add_incidents(200)
    instance.faults.request_latency = 0.03
    events = []
    with controlled_by(Control(events.append)):
        snapshot.sync()
    assert 1 < instance.traffic.peak_in_flight <= 4
    shares = [event.fraction for event in events if event.label == "Reading incidents"]
    assert len(shares) >= 10 and shares == sorted(shares) and shares[-1] == 1
