"""What is set side by side: two periods, or an analyst and their team."""

from dataclasses import dataclass, field
from datetime import timedelta

from services.analysis.dataset import Dataset
from services.analysis.errors import PlanError
from services.analysis.measures.dated import DatedMeasure
from services.analysis.measures.periods import as_period, data_end, label_of, two_periods
from services.analysis.plan import Plan
from services.analysis.validation import respelled
from services.servicenow.filter_wording import first_few
from services.servicenow.filters import ASSIGNED_TO_ME, Filter, OneOf
from services.text.periods import Period, checked_bounds

TEAM_DAYS = 90


@dataclass(frozen=True)
class Side:
    label: str = ""
    period: Period | None = None
    swapped: tuple[Filter, Filter] | None = None
    """A filter of the plan, and the one that takes its place."""
    people: int = 1
    """What adds up is divided among these."""

    def plan_of(self, measure: DatedMeasure) -> Plan:
        plan = measure.over(self.period or measure.period)
        if plan.top:  # The sides must have the same rows, so the top is taken afterwards.
            plan = plan.replace(top=None, sort="descending")
        if self.swapped:
            old, new = self.swapped
            plan = plan.replace(filters=[new if each == old else each for each in plan.filters])
        return plan


@dataclass(frozen=True)
class Sides:
    each: list[Side]
    reading: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    uncut: Side | None = None
    """All of the earlier period, where only its start is compared."""


def sides_of(plan: Plan, measures: list[DatedMeasure], dataset: Dataset) -> Sides:
    if plan.view == "peers":
        return _analyst_and_team(plan, measures[0].period, dataset)
    if not plan.has_two_periods:
        return Sides([Side()])
    for measure in measures:
        measure.require_dates()
    if plan.bucket:
        raise PlanError("Two periods are compared with no time bucket.", "Or ask for the trend.")
    periods = two_periods(dataset, measures[0].period, plan.against)
    later, earlier = periods.labels
    if periods.later == periods.earlier:
        raise PlanError("The two periods are the same.")
    if not periods.is_covered:
        raise PlanError(f"The data does not cover {earlier}.", "Choose a shorter or later period.")
    each = [Side(later, as_period(periods.later)), Side(earlier, as_period(periods.earlier))]
    uncut = periods.uncut and Side(label_of(periods.uncut), as_period(periods.uncut))
    return Sides(each, [f"Periods: {later}, against {earlier}."], periods.notes, uncut)


def analyst_filter(plan: Plan, dataset: Dataset) -> Filter | None:
    """The filter that picks one assignee."""
    assignee = dataset.roles.get("assigned_to")
    for each in plan.filters:
        is_one = isinstance(each, OneOf) and len(each.values) == 1 and not each.negate
        if assignee and (each == ASSIGNED_TO_ME or (is_one and each.field == assignee.name)):
            return each
    return None


def _analyst_and_team(plan: Plan, period: Period | None, dataset: Dataset) -> Sides:
    picked, roles = analyst_filter(plan, dataset), dataset.roles
    if not (picked and roles.keys() >= {"assignment_group", "opened_at"}):
        raise PlanError("That needs one assignee, and tickets that have groups and opening times.")
    (spelt,) = respelled(Plan(filters=[picked]), dataset).filters
    name = spelt.values[0] if isinstance(spelt, OneOf) else dataset.me.name if dataset.me else ""
    assignee, group = roles["assigned_to"].name, roles["assignment_group"].name
    start, end = checked_bounds(period, dataset.now) if period else (data_end(dataset),) * 2
    end = min(end, data_end(dataset))
    start = min(start, end - timedelta(days=TEAM_DAYS))
    if dataset.history:
        dataset.history.require(start.replace(tzinfo=dataset.zone))
    opened = dataset.series(roles["opened_at"]).dt.tz_localize(None)
    is_recent = opened.between(start, end, inclusive="left")
    pairs = dataset.frame.loc[is_recent, [assignee, group]].value_counts().sort_index()
    leading = pairs.sort_values(ascending=False, kind="stable").index.to_frame(index=False)
    team_of = leading.drop_duplicates(assignee).set_index(assignee)[group]
    if name not in team_of.index:
        raise PlanError(f"{name} has no tickets from that time by which to tell their team.")
    team = team_of[name]
    others = sorted(team_of.index[team_of == team].drop(name))
    if not others:
        raise PlanError(f"Nobody else works mainly in {team}.")
    swapped = picked, OneOf(field=assignee, values=others)
    reading = (
        f"Team: the others who had most of their tickets in {team}, in the period or the "
        f"{TEAM_DAYS} days to its end: {first_few(others)}. Tickets go by their present assignee."
    )
    note = f"The team's counts are averages for each of its {len(others):,} other people."
    sides = [Side(name), Side(f"Rest of {team}", None, swapped, len(others))]
    return Sides(sides, [reading], [note] * (len(others) > 1))
