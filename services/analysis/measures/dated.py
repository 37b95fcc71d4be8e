"""A measure apart from its period, so that it can be taken over any. It gives plain plans."""

from dataclasses import dataclass, replace

from services.analysis import wording
from services.analysis.dataset import Dataset
from services.analysis.errors import PlanError
from services.analysis.measures.catalogue import CATALOGUE, Timing, defined_measure
from services.analysis.plan import Bucket, Measure, Plan, open_at_end, split_open_at_end
from services.analysis.terms import age_at_name
from services.servicenow.filters import OPEN, During, Empty, Filter, OneOf
from services.text.periods import Period, checked_bounds

PLAIN = {key: getattr(Plan(), key) for key in ("measures", "period", "against", "target", "view")}
SHAPED = ("result", "compare")
TIME_OF = {"resolved_by": "resolved_at", "closed_by": "closed_at", "time_to_close": "closed_at"}
TIME_OF |= {"time_to_resolve": "resolved_at", "time_to_fulfil": "closed_at"}


@dataclass(frozen=True)
class DatedMeasure:
    """`period` is the one that was asked for, if any. `plan` is without it."""

    label: str
    plan: Plan
    time: str | None
    timing: Timing
    period: Period | None
    dataset: Dataset
    definition: str = ""

    def over(self, period: Period | None) -> Plan:
        plan = self.plan
        if self.timing == "now" or not self.time:
            return plan
        if plan.bucket:
            plan = plan.replace(bucket=plan.bucket.model_copy(update={"field": self.time}))
        if self.timing == "at the end":
            return self._at_the_end(plan, self.time, period)
        if not period:
            return plan
        filters = [each for each in plan.filters if each != Empty(field=self.time, negate=True)]
        return plan.replace(filters=[*filters, During(field=self.time, periods=[period])])

    def with_bucket(self, bucket: Bucket) -> "DatedMeasure":
        return replace(self, plan=self.plan.replace(bucket=bucket))

    @property
    def unit(self) -> str:
        return wording.unit_of(self.plan, self.dataset)

    @property
    def heading(self) -> str:
        return f"{self.label} ({self.unit})" if self.unit else self.label

    def require_dates(self) -> None:
        if self.timing == "now":
            raise PlanError(
                f"{self.label} is known only as it is now.", "The backlog can be taken at any date."
            )
        if not self.time:
            raise PlanError("The data has no dates.")
        dates = [each.field for each in self.plan.filters if isinstance(each, During)]
        if self.time in dates or (dates and not self.period):
            raise PlanError("That needs one period with a start and an end.", "Name one.")

    def _at_the_end(self, plan: Plan, opened: str, period: Period | None) -> Plan:
        measure, now = plan.measure, self.dataset.now
        if plan.bucket:
            if measure.kind not in ("count", "backlog"):
                raise PlanError(f"{self.label} cannot be drawn over time.", "Compare two periods.")
            axis = [During(field=opened, periods=[period])] if period else []
            backlog = Measure(kind="backlog", label=measure.label)
            return plan.replace(filters=[*plan.filters, *axis], measure=backlog)
        if not period or (end := checked_bounds(period, now)[1]) > now:
            return plan.replace(filters=[*plan.filters, OPEN])
        if measure.field == "age":
            measure = measure.model_copy(update={"field": age_at_name(end)})
        return plan.replace(filters=[*plan.filters, *open_at_end(opened, period)], measure=measure)


def dated_measures(plan: Plan, dataset: Dataset) -> list[DatedMeasure]:
    if not plan.measures:
        return [_own(plan, dataset)]
    if plan.measure != Measure():
        raise PlanError("The plan has both named measures and one of its own.", "Give only one.")
    return [_named(name, plan, dataset) for name in dict.fromkeys(plan.measures)]


def plain_plan(plan: Plan, dataset: Dataset) -> Plan:
    """The plan's first measure over its period, as the compiler takes it."""
    if plan.is_plain:
        return plan
    first = dated_measures(plan, dataset)[0]
    return first.over(first.period)


def _named(name: str, asked: Plan, dataset: Dataset) -> DatedMeasure:
    defined = defined_measure(name).fitted(dataset)
    own, time = defined.plan, next(iter(defined.times), None)
    is_alone = len(set(asked.measures)) == 1
    filters, period = _without_period(asked.filters, time if is_alone else None, asked.period)
    plan = asked.replace(**PLAIN, filters=[*own.filters, *filters], measure=own.measure)
    if time and dataset.field(time) is not dataset.roles.get("opened_at"):
        plan = plan.replace(filters=[*plan.filters, Empty(field=time, negate=True)])
    has_own_shape = asked.is_one_result or (own.groups and is_alone and asked.view in SHAPED)
    if own.groups and not has_own_shape and own.groups != asked.groups:
        raise PlanError(f"“{name}” has a grouping of its own.", "Ask for it alone.")
    if has_own_shape and not (own.measure.kind == "list" and asked.has_keys):
        groups = list(dict.fromkeys([*own.groups, *asked.groups]))
        if len(groups) > 2:
            raise PlanError(f"{defined.label} has no room for that grouping.", "Filter instead.")
        shape = {key: getattr(own, key) for key in ("sort", "top", "chart")}
        given = asked.model_dump(include=set(shape), exclude_defaults=True)
        plan = plan.replace(**shape | given, groups=groups)
    elif own.measure.kind == "list":
        plan = plan.replace(measure=Measure())
    plan = plan.replace(measure=plan.measure.model_copy(update={"label": defined.label}))
    definition = f"{defined.label}: {defined.definition[0].lower()}{defined.definition[1:]}"
    if len(defined_measure(name).times) > 1 and time:
        definition += f" A period goes by {dataset.field(time).label}."
    return DatedMeasure(defined.label, plan, time, defined.timing, period, dataset, definition)


def _own(asked: Plan, dataset: Dataset) -> DatedMeasure:
    """A measure that the plan spells out."""
    plan = asked.replace(**PLAIN)
    if not asked.is_one_result:
        plan = plan.replace(measure=plan.measure.model_copy(update={"shows_counts": False}))
    filters, ended = split_open_at_end(plan.filters)
    timing: Timing = "during"
    time, period = usual_time(plan, dataset), asked.period or ended
    if ended or plan.measure.kind == "backlog":
        timing = "at the end"
    elif not any(isinstance(each, During) for each in filters) and not plan.bucket:
        timing = _timing(plan, dataset)
    if timing == "at the end":
        if "left_backlog" not in dataset.roles:
            raise PlanError("A backlog needs the times when tickets were opened and resolved.")
        filters, time = [f for f in filters if f != OPEN], dataset.roles["opened_at"].name
    if not ended:
        filters, period = _without_period(filters, time, period)
    plan = plan.replace(filters=filters)
    label = wording.measure_name(plan, dataset)
    if plan.measure.kind == "count" and not plan.across and time and timing != "now":
        label = f"{label} {dataset.field(time).noun}" if timing == "during" else "Backlog"
    return DatedMeasure(label, plan, time, timing, period, dataset)


def _timing(plan: Plan, dataset: Dataset) -> Timing:
    """An age or a state is known only for the present, but what was open is known for any day."""
    fields = wording.fields_of(plan, dataset)
    if OPEN not in plan.filters:
        return "now" if any(field.uses_now for field in fields) else "during"
    is_current = any(field.uses_now or field is dataset.roles.get("state") for field in fields)
    return "now" if is_current or "left_backlog" not in dataset.roles else "at the end"


def usual_time(plan: Plan, dataset: Dataset) -> str | None:
    """The date that the plan names, or else the one that the catalogue takes for its measure."""
    if plan.bucket:
        return plan.bucket.field
    dates = [f.field for f in plan.filters if isinstance(f, During)]
    dates += [f.field for f in plan.filters if isinstance(f, Empty) and f.negate]
    if named := [name for name in dates if dataset.field(name).kind == "time"]:
        return named[0]
    role_of = {field.name: role for role, field in dataset.roles.items()}
    roles = [TIME_OF.get(role_of.get(name, ""), "") for name in plan.field_names]
    for each in plan.filters:
        if isinstance(each, OneOf) and role_of.get(each.field) == "state" and not each.negate:
            roles += ["closed_at"] * all(dataset.states.get(v) == "closed" for v in each.values)
    for defined in CATALOGUE.values():
        if _measured(plan.measure) and _measured(defined.plan.measure) == _measured(plan.measure):
            roles += defined.times
    times = [dataset.roles[role] for role in roles if role in dataset.roles]
    return next((time.name for time in (*times, dataset.main_time) if time), None)


def _measured(measure: Measure) -> list[str]:
    return [measure.field] if measure.field else [part.field for part in measure.where]


def _without_period(
    filters: list[Filter], time: str | None, period: Period | None
) -> tuple[list[Filter], Period | None]:
    """A lone period on the measure's own date is the period that was asked for."""
    dated = [each for each in filters if isinstance(each, During) and each.field == time]
    if dated and dated == [During(field=dated[0].field, periods=[period or dated[0].periods[0]])]:
        return [each for each in filters if each != dated[0]], dated[0].periods[0]
    return filters, period
