"""Resolution SLAs. They run round the clock, and pause while an incident waits for others."""

from datetime import datetime, timedelta

from demo.data.ticket import CANCELED, CLOSED, IN_PROGRESS, NEW, RESOLVED, Ticket
from demo.data.values import Row, audit, duration, flag, stamp, sys_id

TARGETS = {
    1: timedelta(hours=4),
    2: timedelta(days=1),
    3: timedelta(days=3),
    4: timedelta(days=7),
    5: timedelta(days=14),
}
_STAGES = {
    NEW: "in_progress",
    IN_PROGRESS: "in_progress",
    RESOLVED: "completed",
    CLOSED: "completed",
    CANCELED: "cancelled",
}


def definitions() -> list[Row]:
    return [
        {
            "sys_id": sys_id("contract_sla", str(priority)),
            "name": f"P{priority} resolution",
            "duration": duration(target),
        }
        for priority, target in TARGETS.items()
    ]


def measure(ticket: Ticket, now: datetime) -> Row:
    """The ticket's `task_sla` row."""
    opened, target = ticket.report.opened, TARGETS[ticket.report.priority]
    stage = _STAGES.get(ticket.row["state"], "paused")
    active = stage in ("in_progress", "paused")
    changes = [(moment, state) for moment, state in ticket.states if state != CLOSED]
    end = now if active else changes[-1][0]
    elapsed, breach_time = timedelta(), opened + target
    ends = [moment for moment, _ in changes[1:]] + [end]
    for (start, state), until in zip(changes, ends, strict=True):
        if state in (NEW, IN_PROGRESS):
            elapsed += until - start
        elif elapsed <= target:
            breach_time += until - start
    left = duration(max(target - elapsed, timedelta()))
    percentage = f"{100 * elapsed / target:.2f}"
    return {
        "task": ticket.row["sys_id"],
        "sla": sys_id("contract_sla", str(ticket.report.priority)),
        "stage": stage,
        "active": flag(active),
        "has_breached": flag(elapsed > target),
        "start_time": stamp(opened),
        "end_time": "" if active else stamp(end),
        "planned_end_time": stamp(breach_time),
        "duration": duration(elapsed),
        "time_left": left,
        "business_time_left": left,
        "percentage": percentage,
        "business_percentage": percentage,
        **audit(opened, end, "system"),
    }
