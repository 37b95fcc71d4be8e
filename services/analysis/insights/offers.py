"""What can be asked next of a result with one click, each with its plan."""

from contextlib import suppress
from typing import get_args

import pandas as pd

from services.analysis.dataset import Dataset
from services.analysis.errors import PlanError
from services.analysis.events import AnalysisReply, Offer
from services.analysis.insights.noise import SPLITTABLE
from services.analysis.insights.sides import analyst_filter
from services.analysis.insights.why import why_then
from services.analysis.measures.dated import DatedMeasure, dated_measures
from services.analysis.plan import Plan
from services.analysis.ticket_data import TicketData
from services.text.periods import Unit, name_of

BESIDE_THE_TEAM = ("resolved", "backlog", "time_to_resolve", "sla_met", "first_contact_resolution")


def offers(reply: AnalysisReply, dataset: Dataset) -> list[Offer]:
    plan = reply.plan
    if not (plan and plan.view in ("result", "compare", "trend")):
        return []
    first, *others = dated_measures(plan, dataset)
    found = []
    if analyst := analyst_filter(plan, dataset):
        allowed = TicketData(dataset).measure_names()
        names = [name for name in BESIDE_THE_TEAM if name in allowed]
        peers = Plan(view="peers", table=plan.table, filters=[analyst], period=first.period)
        found += [Offer(label="Beside the team", plan=peers.replace(measures=names))] * bool(names)
    is_summed_up = plan.having or plan.across or plan.top_within or plan.target is not None
    with suppress(PlanError):  # The measure has no period to move.
        first.require_dates()
        if not (others or is_summed_up or first.plan.measure.kind == "list"):
            found += _over_time(plan, first, reply)
    return found


def _over_time(plan: Plan, measure: DatedMeasure, reply: AnalysisReply) -> list[Offer]:
    groups, kind = measure.plan.groups, measure.plan.measure.kind
    can_split = kind in (*SPLITTABLE, "backlog") and not groups
    if plan.has_two_periods:
        return [Offer(label="Why did it change?", plan=plan.replace(view="why"))] * can_split
    if plan.bucket and (plan.bucket.versus or groups or plan.is_ranked):
        return []
    is_timeline = bool(plan.bucket) or plan.view == "trend"
    found = []
    if not is_timeline and len(groups) < 2 and groups == plan.groups:
        label = "Compare with the period before"
        label = label if measure.period else "Compare the last 30 days with the 30 before"
        found.append(Offer(label=label, plan=plan.replace(view="compare", chart="auto")))
    if (
        not groups
        and plan.view != "trend"
        and (kind in ("count", "backlog") or measure.timing == "during")
    ):
        found.append(Offer(label="What is the trend?", plan=plan.replace(view="trend")))
    if is_timeline and can_split and not reply.rows_left_out:
        found += _about_the_peak(plan, measure, pd.DataFrame(reply.table).dropna())
    return found


def _about_the_peak(plan: Plan, measure: DatedMeasure, table: pd.DataFrame) -> list[Offer]:
    if len(table) < 2:
        return []
    unit = next(unit for unit in get_args(Unit) if unit.title() == table.columns[0])
    peak = max(table.to_numpy()[1:], key=lambda row: row[1])  # The first has nothing before it.
    start = pd.Timestamp(str(peak[0])).to_pydatetime()
    when = f"{'on' if unit == 'day' else 'in'} {name_of(unit, start)}"
    return [Offer(label=f"What happened {when}?", plan=why_then(plan, measure, unit, start))]
