"""Stretches of time, in the user's wall-clock time. Relative ones stay relative when saved.

`period_reader` finds them in text.
"""

from datetime import UTC, date, datetime, time, timedelta
from typing import Annotated, Literal, Self

from dateutil.relativedelta import relativedelta
from pydantic import Field, NaiveDatetime, model_validator

from services.errors import DeskhandError
from services.strict import StrictModel

Unit = Literal["day", "week", "month", "quarter", "year"]
ClockUnit = Literal["minute", "hour"]
Relation = Literal["in", "since", "after", "before", "until"]
Bounds = tuple[datetime, datetime]  # The start is inside the period, the end is not.

LENGTHS = {
    "minute": relativedelta(minutes=1),
    "hour": relativedelta(hours=1),
    "day": relativedelta(days=1),
    "week": relativedelta(weeks=1),
    "month": relativedelta(months=1),
    "quarter": relativedelta(months=3),
    "year": relativedelta(years=1),
}
ONE_DAY = timedelta(days=1)
FIRST_YEAR, LAST_YEAR = 1900, 2199
Day = Annotated[date, Field(ge=date(FIRST_YEAR, 1, 1), le=date(LAST_YEAR, 12, 31))]


class BadPeriod(DeskhandError):
    """Words that name no period, or a date that does not exist or could be read two ways."""


class Dates(StrictModel):
    """Whole days from `first` to `last`, both included."""

    kind: Literal["dates"] = "dates"
    first: Day
    last: Day

    @model_validator(mode="after")
    def _is_in_order(self) -> Self:
        if self.last < self.first:
            raise ValueError("the period ends before it starts")
        return self

    @classmethod
    def of(cls, bounds: Bounds) -> "Dates":
        return cls(first=bounds[0].date(), last=(bounds[1] - timedelta(seconds=1)).date())

    def in_year(self, year: int) -> "Dates":
        start, end = self.bounds(datetime.min)
        shift = relativedelta(years=year - start.year)
        return Dates.of((start + shift, max(end + shift, start + shift + ONE_DAY)))

    def bounds(self, now: datetime) -> Bounds:
        return datetime.combine(self.first, time()), datetime.combine(self.last, time()) + ONE_DAY


class Interval(StrictModel):
    """From the time `start` up to the time `end`."""

    kind: Literal["interval"] = "interval"
    start: NaiveDatetime
    end: NaiveDatetime

    @model_validator(mode="after")
    def _is_in_order(self) -> Self:
        if self.end < self.start:
            raise ValueError("the period ends before it starts")
        return self

    def bounds(self, now: datetime) -> Bounds:
        return self.start, self.end


class Calendar(StrictModel):
    """A calendar day, week (from Monday), month, quarter or year: 1 ago is the last, -1 next."""

    kind: Literal["calendar"] = "calendar"
    unit: Unit
    ago: int = Field(0, ge=-10_000, le=10_000)

    def bounds(self, now: datetime) -> Bounds:
        start = start_of(self.unit, now) - LENGTHS[self.unit] * self.ago
        return start, start + LENGTHS[self.unit]


class Recent(StrictModel):
    """The last `count` units: whole days ending with today, or clock time back from now."""

    kind: Literal["recent"] = "recent"
    unit: Unit | ClockUnit
    count: int = Field(ge=1, le=100_000)

    @property
    def ends_now(self) -> bool:
        return self.unit in ("minute", "hour")

    def bounds(self, now: datetime) -> Bounds:
        end = now if self.ends_now else start_of("day", now) + ONE_DAY
        return end - LENGTHS[self.unit] * self.count, end


Period = Dates | Calendar | Recent | Interval


def edges(
    period: Period, relation: Relation, now: datetime
) -> tuple[datetime | None, datetime | None]:
    """The first time that fits and the first that no longer does, in the zone of `now`, if any."""
    start, end = (edge.replace(tzinfo=now.tzinfo) for edge in checked_bounds(period, now))
    if now.tzinfo and isinstance(period, Recent) and period.ends_now:
        # Two hours are two hours on the night that the clocks change too.
        elapsed = LENGTHS[period.unit] * period.count
        start, end = (now.astimezone(UTC) - elapsed).astimezone(now.tzinfo), now
    return {
        "in": (start, end),
        "since": (start, None),
        "after": (end, None),
        "before": (None, start),
        "until": (None, end),
    }[relation]


def checked_bounds(period: Period, now: datetime) -> Bounds:
    """In wall-clock time. Raises `BadPeriod` beyond the years that tables can hold."""
    try:
        start, end = period.bounds(now.replace(tzinfo=None))
        if start.year >= FIRST_YEAR and end <= datetime(LAST_YEAR + 1, 1, 1):
            return start, end
    except (OverflowError, ValueError):
        pass
    raise BadPeriod(
        f"That period starts before {FIRST_YEAR} or ends after {LAST_YEAR}.", "Name a shorter one."
    )


def start_of(unit: Unit, moment: datetime) -> datetime:
    day = datetime.combine(moment.date(), time())
    if unit == "day":
        return day
    if unit == "week":
        return day - timedelta(days=day.weekday())
    months = {"month": 1, "quarter": 3, "year": 12}[unit]
    return day.replace(month=day.month - (day.month - 1) % months, day=1)


def calendar_unit(bounds: Bounds) -> Unit | None:
    """The unit that `bounds` is exactly one of, if any."""
    start, end = bounds
    units: tuple[Unit, ...] = ("day", "week", "month", "quarter", "year")
    return next((u for u in units if start_of(u, start) == start == end - LENGTHS[u]), None)


def name_of(unit: Unit, start: datetime | date) -> str:
    day = f"{start.day} {start:%B %Y}"
    return {
        "day": day,
        "week": f"the week of {day}",
        "month": f"{start:%B %Y}",
        "quarter": f"Q{(start.month + 2) // 3} {start.year}",
        "year": str(start.year),
    }[unit]


def period_name(period: Period, now: datetime) -> str:
    """With the dates that it comes to, so that the user can see how it was taken."""
    start, end = bounds = checked_bounds(period, now)
    if isinstance(period, Recent):
        length = f"{period.count:,} {period.unit}s" if period.count > 1 else period.unit
        first = edges(period, "in", now)[0] or start
        since = _time_name(first) if period.ends_now else name_of("day", first)
        return f"the last {length} (from {since})"
    if isinstance(period, Interval):
        return " to ".join(dict.fromkeys(map(_time_name, bounds)))
    if unit := calendar_unit(bounds):
        return name_of(unit, start)
    return f"{name_of('day', start)} to {name_of('day', end - ONE_DAY)}"


def _time_name(moment: datetime) -> str:
    return f"{name_of('day', moment)} {moment:%H:%M}"
