"""The values that Analyze should give, worked out in plain pandas from the docs' definitions.

Nothing here may come from `services.analysis` or the snapshot, whose mistakes it would share.
"""

import math
from dataclasses import dataclass
from numbers import Real
from typing import Any

import pandas as pd

from evals.real_wording.sets import AnalyzeCase
from services.servicenow.instance import ServiceNow
from services.servicenow.tables import TABLES

TICKET_FRAMES = ("incident", "problem", "change_request", "sc_req_item")
FINISHED = ["Resolved", "Closed", "Canceled"]
PERIODS = {"today": "D", "this_week": "W", "this_month": "M", "this_quarter": "Q", "this_year": "Y"}

Label = tuple[str | int | pd.Period, ...]
"""One part for each grouping."""


@dataclass(frozen=True)
class Expected:
    """Any one item of an innermost list will do. A count is an int."""

    numbers: list[list[float]]
    pairs: list[dict[Label, float]]
    top: list[Label]

    def __str__(self) -> str:
        def named(label: Label) -> str:
            return " / ".join(map(str, label))

        pairs = (", ".join(f"{named(k)}: {v:g}" for k, v in each.items()) for each in self.pairs)
        parts = [[f"{number:g}" for number in either] for either in self.numbers]
        parts += [[f"{{{each}}}" for each in pairs], [f"first {named(it)}" for it in self.top]]
        return "; ".join(" or ".join(either) for either in parts if either) or "no answer"


def expected_values(case: AnalyzeCase, names: dict[str, Any]) -> Expected:
    """Raises `ValueError` for an expression that fails, or gives the wrong kind of thing."""

    def evaluated(expression: str, convert: Any) -> list[Any]:
        try:
            result = eval(expression.strip(), dict(names))
            if not (either := result if isinstance(result, list) else [result]):
                raise ValueError("it gives an empty list")
            return [convert(each) for each in either]
        except Exception as error:
            raise ValueError(f"{expression}: {type(error).__name__}: {error}") from error

    return Expected(
        [evaluated(each, _number) for each in case.numbers],
        evaluated(case.pairs, _pairs) if case.pairs else [],
        evaluated(case.top, _label) if case.top else [],
    )


def expression_names(servicenow: ServiceNow) -> dict[str, Any]:
    """What an expression may use. README.md lists it."""
    now, me = pd.Timestamp.now(servicenow.zone), servicenow.me()
    frames = {table: _frame(servicenow, table) for table in (*TICKET_FRAMES, "task_sla")}
    for tickets in (frames[table] for table in TICKET_FRAMES):
        tickets["open"] = tickets.active & ~tickets.state.isin(FINISHED)
        tickets["age_hours"] = _hours(now - tickets.opened_at).where(tickets.open)
        tickets["idle_hours"] = _hours(now - tickets.sys_updated_on).where(tickets.open)
        tickets["hours_to_close"] = _hours(tickets.closed_at - tickets.opened_at)
    incident, slas = frames["incident"], frames["task_sla"].query("stage != 'Cancelled'")
    incident["hours_to_resolve"] = _hours(incident.resolved_at - incident.opened_at)
    incident["breached"] = incident.number.isin(slas.task[slas.has_breached])
    is_running = incident.number.isin(slas.task[slas.stage != "Completed"])
    has_outcome = incident.breached | (incident.number.isin(slas.task) & ~is_running)
    incident["sla_met"] = (~incident.breached).astype(float).where(has_outcome)
    periods = {name: now.tz_localize(None).to_period(unit) for name, unit in PERIODS.items()}

    def month(number: int) -> pd.Period:
        return periods["this_month"] - (now.month - number) % 12

    def backlog(period: pd.Period) -> Any:
        left = incident.resolved_at.fillna(incident.closed_at).fillna(incident.sys_updated_on)
        is_in = incident.opened_at.dt.tz_localize(None) <= period.end_time
        return incident[is_in & (incident.open | (left.dt.tz_localize(None) > period.end_time))]

    helpers = {"month": month, "backlog": backlog, "during": during, "per": per, "pd": pd}
    person = {"me": me.name, "my_groups": [group.name for group in me.groups]}
    return {"now": now, **frames, **periods, **helpers, **person}


def during(times: Any, first: pd.Period, last: pd.Period | None = None) -> Any:
    return times.dt.tz_localize(None).between(first.start_time, (last or first).end_time)


def per(times: Any, unit: str) -> Any:
    return times.dt.tz_localize(None).dt.to_period(unit)


def _hours(lengths: Any) -> Any:
    return lengths.dt.total_seconds() / 3600


def _frame(servicenow: ServiceNow, table: str) -> pd.DataFrame:
    fields, zone = TABLES[table].fields, servicenow.zone
    rows = [{name: it.plain(name, zone) for name in fields} for it in servicenow.records(table)]
    frame = pd.DataFrame(rows)
    for name in (name for name, field in fields.items() if field.kind == "time"):
        frame[name] = pd.to_datetime(frame[name], utc=True).dt.tz_convert(zone)
    return frame


def _number(value: Any) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not math.isfinite(value):
        raise ValueError(f"it gives {value!r:.80}, which is no number")
    return int(float(value)) if pd.api.types.is_integer(value) else float(value)


def _pairs(value: Any) -> dict[Label, float]:
    pairs = {_label(label): _number(it) for label, it in value.items() if not pd.isna(it)}
    if not any(pairs.values()):
        raise ValueError("it gives no number but zero, which any table would pass")
    return pairs


def _label(value: Any) -> Label:
    parts = value if isinstance(value, tuple) else (value,)
    if not all(isinstance(it, str | pd.Period) or pd.api.types.is_integer(it) for it in parts):
        raise ValueError(f"{value!r:.80} is no text, whole number or period")
    return tuple(it if isinstance(it, str | pd.Period) else int(it) for it in parts)
