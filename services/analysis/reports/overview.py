"""Headline figures for a period, each against the period before it."""

from contextlib import suppress
from dataclasses import dataclass

import pandas as pd

from services.analysis import wording
from services.analysis.dataset import Dataset
from services.analysis.errors import PlanError
from services.analysis.measures.catalogue import CATALOGUE
from services.analysis.measures.dated import dated_measures
from services.analysis.measures.periods import as_period, days_in_words, two_periods
from services.analysis.plan import Plan, Scope
from services.analysis.running import plan_table
from services.analysis.scope import scope_filters
from services.text.periods import Bounds

TILES = {
    "opened": "Opened",
    "backlog": "Backlog",
    "backlog_age": "Backlog age",
    "time_to_resolve": "Time to resolve",
    "sla_met": "SLA met",
}
UNITS = {"days": " days", "hours": " h"}


@dataclass(frozen=True)
class Headline:
    name: str
    definition: str
    unit: str
    value: float | None
    previous: float | None
    better: int
    """1 if higher is better, -1 if lower is, 0 if neither."""

    @property
    def text(self) -> str:
        return "–" if self.value is None else f"{self.value:{self._format}}{self.unit}"

    @property
    def change(self) -> str | None:
        if self.value is None or self.previous is None:
            return None
        unit = " points" if self.unit == "%" else self.unit
        return f"{self.value - self.previous:+{self._format}}{unit}"

    @property
    def _format(self) -> str:
        return ",.1f" if self.unit else ",.0f"


@dataclass(frozen=True)
class Overview:
    period: Bounds
    previous: Bounds | None
    """None if the data does not reach back that far."""
    headlines: list[Headline]
    missing: str = ""
    """Which incidents are copied, if that is why a period has no figures."""

    @property
    def caption(self) -> str:
        if self.missing and not self.headlines:
            return f"No figures for {days_in_words(self.period)}. {self.missing}"
        if self.missing:
            return f"{days_in_words(self.period)}, with no comparison. {self.missing}"
        if self.previous is None:
            return f"{days_in_words(self.period)}. The data does not cover the period before."
        return f"{days_in_words(self.period)}, against {days_in_words(self.previous)}"


def overview(dataset: Dataset, scope: Scope) -> Overview | None:
    """None if the rows have no opening time."""
    opened = dataset.roles.get("opened_at")
    if not (opened and dataset.span(opened)):
        return None
    periods = two_periods(dataset, scope.period)
    period, previous = periods.later, periods.earlier if periods.is_covered else None
    missing = ""
    if history := dataset.history:
        since = history.since.replace(tzinfo=None)
        if period[0] < since:
            return Overview(period, None, [], history.caveat)
        if previous and previous[0] < since:
            previous, missing = None, history.caveat
    rows = Plan(filters=scope_filters(Scope(groups=scope.groups), dataset))

    def compute() -> Overview:
        headlines = []
        for name in TILES:
            # The data lacks a field, or has unknown states, which the page asks about just above.
            with suppress(PlanError):
                headlines.append(_headline(name, rows, dataset, period, previous))
        return Overview(period, previous, headlines, missing)

    return dataset.cached(("overview", tuple(scope.groups), period, previous), compute)


def _headline(
    name: str, rows: Plan, dataset: Dataset, period: Bounds, previous: Bounds | None
) -> Headline:
    (measure,) = dated_measures(rows.replace(measures=[name]), dataset)
    plans = [measure.over(as_period(bounds)) for bounds in (period, previous) if bounds]
    cells = [plan_table(plan, dataset).to_numpy()[0, 0] for plan in plans]
    value, before, *_ = (*(None if pd.isna(cell) else float(cell) for cell in cells), None)
    terms = [field.definition for field in wording.fields_of(plans[0], dataset)]
    definition = " ".join(filter(None, [measure.definition, *terms]))
    unit = UNITS.get(measure.unit, measure.unit)
    return Headline(TILES[name], definition, unit, value, before, CATALOGUE[name].better)
