"""Stretches of time, in the user's wall-clock time. Relative ones stay relative when saved."""

from datetime import date, datetime, time, timedelta
from typing import Annotated, Literal, Self

from dateutil.relativedelta import relativedelta
from pydantic import BaseModel, ConfigDict, Field, model_validator

Unit = Literal["day", "week", "month", "quarter", "year"]
Bounds = tuple[datetime, datetime]  # The start is inside the period, the end is not.

LENGTHS = {
    "hour": relativedelta(hours=1),
    "day": relativedelta(days=1),
    "week": relativedelta(weeks=1),
    "month": relativedelta(months=1),
    "quarter": relativedelta(months=3),
    "year": relativedelta(years=1),
}
Day = Annotated[date, Field(ge=date(1900, 1, 1), le=date(2199, 12, 31))]


class Checked(BaseModel):
    """A misspelt key must fail, or a model's filter could be dropped unseen."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Dates(Checked):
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


class Calendar(Checked):
    """A calendar day, week (from Monday), month, quarter or year: 0 ago is this one, 1 the last."""

    kind: Literal["calendar"] = "calendar"
    unit: Unit
    ago: int = Field(0, ge=0, le=10_000)

    def bounds(self, now: datetime) -> Bounds:
        start = start_of(self.unit, now) - LENGTHS[self.unit] * self.ago
        return start, start + LENGTHS[self.unit]


class Recent(Checked):
    """The last `count` units: whole days ending with today, or hours counted back from now."""

    kind: Literal["recent"] = "recent"
    unit: Unit | Literal["hour"]
    count: int = Field(ge=1, le=100_000)

    def bounds(self, now: datetime) -> Bounds:
        end = now if self.unit == "hour" else start_of("day", now) + ONE_DAY
        return end - LENGTHS[self.unit] * self.count, end


Period = Dates | Calendar | Recent
ONE_DAY = timedelta(days=1)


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
