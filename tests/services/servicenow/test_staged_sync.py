from datetime import UTC, datetime, timedelta

import pytest

from demo.faults import Fault
from services.servicenow import errors
from services.servicenow.query import raw_value
from services.servicenow.sync import snapshot as snapshots
from services.servicenow.sync.cost import check_first_sync, estimate_first_sync
from services.servicenow.sync.snapshot import Snapshot
from services.servicenow.sync.stages import CannotLimitHistory
from tests.support.staged_sync import sync_in_stages, sync_until_an_outage

NOW = datetime.now(UTC)


def ago(days):
    return raw_value(NOW - timedelta(days=days))


def closed(days, **values):
    times = dict.fromkeys(("opened_at", "closed_at", "sys_updated_on"), ago(days))
    return {"state": "7", **times, **values}


@pytest.fixture
def snapshot(servicenow, tmp_path):
    return Snapshot(servicenow, tmp_path)


@pytest.fixture
def year(instance, monkeypatch):
    """A closed incident every third day, and three old ones that a recent question needs."""
    sync_in_stages(monkeypatch, 40)
    needed = [
        closed(900, state="2", closed_at=""),
        closed(900, closed_at=ago(2)),  # By a script that leaves no stamp.
        closed(900, state="3", active="false"),
    ]
    rows = instance.insert("incident", [*needed, *map(closed, range(1, 360, 3))])
    sla = {"stage": "completed", "sys_updated_on": ago(900)}
    instance.insert("task_sla", [sla | {"task": row["sys_id"]} for row in rows])
    return rows


def ids(rows):
    return sorted(row["sys_id"] for row in rows)


def whole_rows_read(instance):
    reads = instance.traffic.requests(path="/table/incident")
    return sum(seen.rows for seen in reads if "number" in seen.params["sysparm_fields"])


def test_what_has_arrived_is_complete_from_a_time_on(instance, snapshot, year):
    sync_until_an_outage(instance, snapshot, lambda extent: raw_value(extent.since) < ago(30))
    incidents = snapshot.so_far()
    since = raw_value(incidents.extent.since)
    due = [*year[:3], *(row for row in year if row["sys_updated_on"] >= since)]
    assert set(ids(due)) <= set(incidents.frame["sys_id"]) and len(incidents.frame) < len(year) / 2
    assert set(incidents.frame["sla_status"]) == {"Met"}
    assert (snapshot.as_of, snapshot.version, snapshot.row_count) == (None, "", 0)


@pytest.mark.parametrize("state", ["7", "2"])
def test_a_sync_goes_on_where_it_stopped_even_among_tied_stamps(
    instance, servicenow, snapshot, tmp_path, monkeypatch, state
):
    sync_in_stages(monkeypatch, 40)
    rows = instance.insert("incident", [closed(5, state=state)] * 160)
    instance.faults.before_request = lambda _: (
        whole_rows_read(instance) > 100 and instance.faults.add(Fault.HIBERNATION)
    )
    with pytest.raises(errors.Unavailable):
        snapshot.sync()
    instance.faults.clear()
    instance.traffic.clear()
    for part in list(tmp_path.glob("parts/*"))[:1]:
        part.write_bytes(part.read_bytes()[:50])
    assert sorted(Snapshot(servicenow, tmp_path).frame()["sys_id"]) == ids(rows)
    assert whole_rows_read(instance) <= 80


def test_what_changed_while_a_sync_was_stopped_is_caught_up(instance, snapshot, year):
    sync_until_an_outage(instance, snapshot, lambda extent: raw_value(extent.since) < ago(30))
    for row in (year[4], year[-1]):
        instance.update("incident", row["sys_id"], {"state": "2"})
    instance.delete("incident", year[5]["sys_id"], year[1]["sys_id"])
    instance.insert("task_sla", [{"task": year[6]["sys_id"], "has_breached": "true"}])
    frame = snapshot.frame().set_index("sys_id")
    assert sorted(frame.index) == ids(instance.rows("incident"))
    assert sorted(frame.index[frame["open"]]) == ids([year[0], year[4], year[-1]])
    assert list(frame.index[frame["sla_status"] != "Met"]) == [year[6]["sys_id"]]


def test_the_last_copy_stays_whole_while_the_weekly_one_is_made(
    instance, snapshot, year, monkeypatch
):
    frame = snapshot.frame()
    monkeypatch.setattr(snapshots, "COPY_AGAIN_EVERY", timedelta(0))
    sync_until_an_outage(instance, snapshot, lambda extent: not extent.is_final)
    assert len(snapshot.so_far().frame) < len(year) and snapshot.frame() is frame


def test_a_limit_on_the_history_leaves_older_rows_and_their_slas_unread(
    instance, connect, tmp_path, year
):
    snapshot = Snapshot(connect(history_months=2), tmp_path)
    snapshot.sync()
    since = snapshot.extent.since
    assert snapshot.extent.is_final and 59 <= (NOW - since).days <= 93
    due = [*year[:3], *(row for row in year if row["sys_updated_on"] >= raw_value(since))]
    instance.update("incident", year[-1]["sys_id"], {"state": "2"})
    instance.traffic.clear()
    snapshot.sync(thorough=True)
    assert sorted(snapshot.frame()["sys_id"]) == ids([*due, year[-1]])
    assert sum(seen.rows for seen in instance.traffic.requests(path="task_sla")) <= len(due) + 5

    unlimited = Snapshot(connect(), tmp_path)
    unlimited.sync()
    assert (unlimited.row_count, unlimited.extent.since) == (len(year), None)


@pytest.mark.parametrize("field", ["active", "resolved_at"])
def test_an_account_that_cannot_filter_gets_all_or_nothing(
    instance, connect, snapshot, tmp_path, year, field
):
    instance.policy.hidden_fields = {field}
    extents = []
    instance.faults.before_request = lambda _: extents.append(snapshot.extent)
    assert len(snapshot.frame()) == len(year) and not any(extents)
    with pytest.raises(CannotLimitHistory):
        Snapshot(connect(history_months=2), tmp_path / "limited").sync()


def test_the_cost_is_estimated_for_the_history_that_is_set(connect, year):
    whole, limited = (estimate_first_sync(connect(history_months=each)) for each in (None, 2))
    assert (whole.incidents, whole.slas) == (len(year), len(year))
    assert 20 <= limited.incidents <= 33 and limited.disk_bytes < whole.disk_bytes / 3
    assert "about 120 incidents and 120 SLA rows" in check_first_sync(connect()).detail
