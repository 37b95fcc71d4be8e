"""Starts, pauses and stops an incident's SLAs as it changes. They run around the clock."""

from demo import times
from demo.choices import CUSTOM_STATE
from demo.schema import TASK_SLA
from demo.session import Session
from demo.store import rows
from demo.store.rows import Row

_NEW = "1"
_STAGE_IN_STATE = {
    "3": "paused",
    CUSTOM_STATE: "paused",
    "6": "completed",
    "7": "completed",
    "8": "cancelled",
}
_ENDED = ("completed", "cancelled")


def update_slas(session: Session, old: Row, new: Row) -> None:
    if new["sys_class_name"] != "incident":
        return
    stage = _STAGE_IN_STATE.get(new["state"], "in_progress")
    restarts = not old["sys_id"] or old["priority"] != new["priority"]
    if restarts or old["state"] != new["state"]:
        for sla, target in _running(session, new["sys_id"]):
            answered = target == "response" and stage != "cancelled" and new["state"] != _NEW
            _move(session, sla, "cancelled" if restarts else "completed" if answered else stage)
    reopened = _STAGE_IN_STATE.get(old["state"]) in _ENDED
    if (restarts or reopened) and stage not in _ENDED:
        _start(session, new, stage)


def _running(session: Session, task_id: str) -> list[tuple[Row, str]]:
    found = session.connection.execute(
        "SELECT t.sys_id, target FROM task_sla t LEFT JOIN contract_sla d ON d.sys_id = t.sla "
        "WHERE t.task = ? AND t.stage IN ('in_progress', 'paused')",
        [task_id],
    ).fetchall()
    return [
        (sla, target)
        for sys_id, target in found
        if (sla := rows.load(session.connection, TASK_SLA, sys_id))
    ]


def _move(session: Session, sla: Row, stage: str) -> None:
    if stage == sla["stage"]:
        return
    changes = {"stage": stage}
    if sla["stage"] == "in_progress" and "" < sla["planned_end_time"] < times.now():
        changes["has_breached"] = "true"
    if stage in _ENDED:
        changes |= {"active": "false", "end_time": times.now()}
    rows.update(session.connection, sla, changes, "system")


def _start(session: Session, incident: Row, stage: str) -> None:
    definitions = session.connection.execute(
        "SELECT sys_id, duration, target FROM contract_sla WHERE name LIKE ? AND duration != ''",
        [f"P{incident['priority']} %"],
    ).fetchall()
    now = times.now()
    started = [
        {
            "task": incident["sys_id"],
            "sla": sys_id,
            "stage": stage,
            "start_time": now,
            "planned_end_time": times.stamp(times.parse(now) + times.duration_length(allowed)),
            "time_left": allowed,
            "business_time_left": allowed,
            "percentage": "0",
            "business_percentage": "0",
        }
        for sys_id, allowed, target in definitions
        if target != "response" or incident["state"] == _NEW
    ]
    rows.insert(session.connection, TASK_SLA, started)
