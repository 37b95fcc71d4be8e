"""A period and the one that it is compared with."""

from dataclasses import dataclass
from datetime import datetime, time, timedelta

from services.analysis.dataset import Dataset
from services.analysis.errors import PlanError
from services.text.periods import (
    LENGTHS,
    ONE_DAY,
    Bounds,
    Calendar,
    Dates,
    Interval,
    Period,
    Recent,
    calendar_unit,
    checked_bounds,
    name_of,
    period_name,
)

DEFAULT_PERIOD = Recent(unit="day", count=30)


@dataclass(frozen=True)
class TwoPeriods:
    later: Bounds
    earlier: Bounds
    is_covered: bool
    """False if a file does not reach back to the start of the earlier one."""
    uncut: Bounds | None = None
    """All of the earlier, if the later is still running, so that only as much of it is taken."""

    @property
    def labels(self) -> tuple[str, str]:
        later, earlier = (label_of(bounds) for bounds in (self.later, self.earlier))
        if later == earlier:
            later, earlier = (period_name(as_period(b), b[0]) for b in (self.later, self.earlier))
        return later, earlier

    @property
    def notes(self) -> list[str]:
        if self.uncut:
            return ["The period is not over, so it is compared with as much of the one before."]
        days = [f"{(end - start) / ONE_DAY:,.4g}" for start, end in (self.later, self.earlier)]
        return [f"The periods have {days[0]} and {days[1]} days."] * (days[0] != days[1])


def data_end(dataset: Dataset) -> datetime:
    """A file knows nothing after its last ticket, however long ago that was."""
    if dataset.as_of:
        return dataset.as_of.astimezone(dataset.zone).replace(tzinfo=None)
    extent = dataset.main_time and dataset.span(dataset.main_time)
    return extent[1] + timedelta(seconds=1) if extent else dataset.now


def two_periods(
    dataset: Dataset, period: Period | None, against: Period | None = None
) -> TwoPeriods:
    """With no period, the data's last 30 days. With nothing against it, the period before."""
    until = dataset.now.replace(second=0) if period and not dataset.as_of else data_end(dataset)
    chosen = period or DEFAULT_PERIOD
    start, end = checked_bounds(chosen, until)
    earlier = period_before(chosen, until).bounds(until)
    if start > until:
        raise PlanError("That period has not begun.")
    uncut = earlier if end > until else None
    if against and (given := checked_bounds(against, until)) != earlier:
        earlier, uncut = given, None
    elif uncut:
        earlier = earlier[0], min(earlier[0] + (until - start), start)
    extent = dataset.main_time and dataset.span(dataset.main_time)
    is_covered = bool(dataset.as_of or (extent and extent[0] < earlier[0] + ONE_DAY))
    return TwoPeriods((start, min(end, until)), earlier, is_covered, uncut)


def period_before(period: Period, now: datetime) -> Period:
    if isinstance(period, Calendar):
        return Calendar(unit=period.unit, ago=period.ago + 1)
    start, end = checked_bounds(period, now)
    unit = None if isinstance(period, Recent) else calendar_unit((start, end))
    return as_period((start - (LENGTHS[unit] if unit else end - start), start))


def as_period(bounds: Bounds) -> Period:
    is_whole_days = bounds[0] < bounds[1] and all(edge.time() == time() for edge in bounds)
    return Dates.of(bounds) if is_whole_days else Interval(start=bounds[0], end=bounds[1])


def days_in_words(bounds: Bounds) -> str:
    first, last = bounds[0], max(bounds[0], bounds[1] - timedelta(microseconds=1))
    return f"{first.day} {first:%b} to {last.day} {last:%b %Y}"


def label_of(bounds: Bounds) -> str:
    unit = calendar_unit(bounds)
    return name_of(unit, bounds[0]) if unit else days_in_words(bounds)
