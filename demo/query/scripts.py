"""The `javascript:` helpers that filters use. They are looked up, never run.

Calendar helpers work in the caller's zone and give UTC.
"""

import calendar
import re
from datetime import UTC, datetime, timedelta

from demo import times
from demo.session import Session

PREFIX = "javascript:"

_CALL = re.compile(r"(?:gs\.)?(?:getUser\(\)\.)?(\w+)\(([^()]*)\);?")
_AGO = re.compile(r"(minute|hour|day|month|quarter|year)sAgo(Start|End)?")
_EDGE = re.compile(r"(beginning|end)Of(This|Current|Last|Next)(\d*)([A-Z][a-z]+?)s?")
_NAMED_DAYS = {"Today": "ThisDay", "Yesterday": "LastDay", "Tomorrow": "NextDay"}
_DIRECTIONS = {"This": 0, "Current": 0, "Last": -1, "Next": 1}
_MONTHS_IN = {"month": 1, "quarter": 3, "year": 12}
_SECONDS_IN = {"minute": 60, "hour": 3600, "day": 86400, "week": 604800}
_DAY_EDGES = {"start": "00:00:00", "end": "23:59:59"}


def evaluate(session: Session, script: str) -> list[str]:
    """The values that a script stands for. Raises `ValueError` if it is not a known helper."""
    call = _CALL.fullmatch(script.removeprefix(PREFIX).strip())
    if call is None:
        raise ValueError("not a call")
    name = call[1]
    arguments = [argument.strip(" '\"") for argument in call[2].split(",") if argument.strip()]
    match name:
        case "getUserID" | "getID":
            return [session.account.sys_id]
        case "getUserName" | "getName":
            return [session.account.user_name]
        case "getMyGroups":
            return session.group_ids()
    return [times.stamp(_moment(name, arguments, datetime.now(session.zone)))]


def shift(moment: datetime, unit: str, count: int) -> datetime:
    if unit in _MONTHS_IN:
        year, month = divmod(moment.year * 12 + moment.month - 1 + count * _MONTHS_IN[unit], 12)
        day = min(moment.day, calendar.monthrange(year, month + 1)[1])
        return moment.replace(year=year, month=month + 1, day=day)
    if unit not in _SECONDS_IN:
        raise ValueError("not a unit of time")
    step = timedelta(seconds=count * _SECONDS_IN[unit])
    if unit in ("day", "week"):
        return moment + step
    return (moment.astimezone(UTC) + step).astimezone(moment.tzinfo)


def _moment(name: str, arguments: list[str], now: datetime) -> datetime:
    for day, period in _NAMED_DAYS.items():
        name = name.replace(day, period)
    if name in ("now", "nowDateTime", "nowNoTZ"):
        return now
    if name == "dateGenerate":
        day, clock = arguments
        return times.parse(f"{day} {_DAY_EDGES.get(clock, clock)}", now.tzinfo or UTC)
    if ago := _AGO.fullmatch(name):
        [distance] = arguments
        then = shift(now, ago[1], -int(distance))
        return _edge(then, ago[1], ago[2] == "End") if ago[2] else then
    if edge := _EDGE.fullmatch(name):
        end, direction, unit = edge[1] == "end", _DIRECTIONS[edge[2]], edge[4].lower()
        # "Last 7 days" runs up to and including today.
        count = int(edge[3] or 1) if not (edge[3] and end and direction < 0) else 0
        return _edge(shift(now, unit, direction * count), unit, end)
    raise ValueError("not a known helper")


def _edge(moment: datetime, unit: str, end: bool) -> datetime:
    start = moment.replace(second=0, microsecond=0)
    if unit != "minute":
        start = start.replace(minute=0, hour=start.hour if unit == "hour" else 0)
    if unit == "week":
        start -= timedelta(days=start.weekday())
    if unit in _MONTHS_IN:
        start = start.replace(day=1, month=start.month - (start.month - 1) % _MONTHS_IN[unit])
    return shift(start, unit, 1) - timedelta(seconds=1) if end else start
