"""A typed question's plan without a large model: its likeliest reading, or a choice of them."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass

from services.analysis import wording
from services.analysis.compiler.conditions import condition_code
from services.analysis.dataset import Dataset
from services.analysis.errors import PlanError, Unclear
from services.analysis.events import Offer
from services.analysis.follow_ups import last_result
from services.analysis.history import MissingHistory
from services.analysis.measures.catalogue import table_of
from services.analysis.measures.dated import dated_measures
from services.analysis.parsing.classifier import question_classifier
from services.analysis.parsing.reader import PlanReading, gist, readings
from services.analysis.plan import EVERYTHING, Measure, Plan, Scope
from services.analysis.scope import with_scope
from services.analysis.ticket_data import TicketData
from services.analysis.validation import check_plan, check_values
from services.events import Turn
from services.servicenow.errors import Forbidden
from services.servicenow.filter_wording import listed, lower_first
from services.servicenow.filters import Contains, OneOf
from services.text.periods import BadPeriod, period_name

SURE = 0.75
"""Under this probability it asks. `python -m evals.analysis_reading` shows what each bar gives."""
CLOSE, MAX_OFFERS = 0.08, 3
SHARE_NAMES = ("assignment_group", "category", "cmdb_ci", "contact_type")
VIEWS = {
    "compare": "{}, against {earlier}",
    "why": "Why it changed: {}",
    "trend": "Trend: {}",
    "peers": "Beside the team: {}",
    "themes": "Recurring issues: {}",
    "review": "Review: {}",
}


class Unsure(Unclear):
    """No reading is likely enough. The user can pick one."""

    def __init__(self, offers: list[Offer], doubt: str) -> None:
        next_step = "Pick one of these, or put it another way." if offers else "Put it another way."
        super().__init__(doubt or "I am not sure what you mean.", next_step)
        self.offers = offers


@dataclass(frozen=True)
class ReadPlan:
    """The plans have the scope applied."""

    plan: Plan
    remarks: list[str]
    other_readings: list[Offer]


def read_question(
    question: str,
    data: TicketData,
    history: Sequence[Turn] = (),
    scope: Scope = EVERYTHING,
) -> ReadPlan:
    """Raises `Unclear`, `PlanError` or `BadPeriod` to ask or to decline."""
    found = readings(question, data, question_classifier(), last_result(history, data, scope))
    close = [each.plan for each in found if each.plan and each.probability >= CLOSE]
    refusal = found[0].refusal if found else None
    if refusal and not close:
        raise refusal
    if refusal or not found or not _is_sure(found, data):
        raise Unsure(_offers(close, data, scope), refusal.cause if refusal else "")
    plan, *others = close
    _check(plan, data)
    others += _in_other_columns(plan, data)
    if plan.bucket and plan.is_one_result and not plan.groups:
        others += _spread_over_time(plan)
    offers = _offers(others, data, scope, "Instead: ")
    return ReadPlan(with_scope(plan, scope, data.dataset_for(plan)), found[0].remarks, offers)


def described(plan: Plan, data: TicketData) -> str:
    """In a line. Raises `PlanError` for a plan that does not fit the data."""
    dataset = _fields_of(plan, data)
    measures = dated_measures(plan, dataset)
    first = measures[0].over(measures[0].period)
    check_plan(first, dataset)
    name = listed([lower_first(each.label) for each in measures]) if measures[1:] else ""
    name = name or lower_first(wording.title(first, dataset))
    name = f"list of {name}" if first.measure.kind == "list" else name
    if first.is_ranked:
        by = dataset.field(first.measure.field).noun if first.measure.field else ""
        end = "lowest" if first.sort == "ascending" else "highest"
        name += f", {end}{f' {by}' * (first.measure.kind == 'list' and bool(by))} first"
    rows = wording.conditions(first.filters, dataset)
    text = f"{name} ({rows})" if rows else name
    is_peak = plan.view == "why" and plan.bucket
    earlier = period_name(plan.against, dataset.now) if plan.against else "the period before"
    form = "Explain the peak: {}" if is_peak else VIEWS.get(plan.view, "{}")
    return form.format(text, earlier=earlier)


def _fields_of(plan: Plan, data: TicketData) -> Dataset:
    """Without its view, as finding themes is too slow for a plan that may never run."""
    return data.dataset_for(plan.replace(view="result"))


def _is_sure(found: list[PlanReading], data: TicketData) -> bool:
    """Doubt as to which column a name is in does not stop the answer, which says which it took."""
    first, *others = found
    if first.probability >= SURE or not first.plan:
        return first.probability >= SURE
    alike = {gist(PlanReading(plan)) for plan in _in_other_columns(first.plan, data)}
    return first.probability + sum(it.probability for it in others if gist(it) in alike) >= SURE


def _check(plan: Plan, data: TicketData) -> None:
    """A subject that no ticket mentions is more likely something that the data lacks."""
    dataset = data.dataset_for(plan)
    state = dataset.roles.get("state")
    conditions = [*plan.filters, *plan.measure.where]
    states = [f for f in conditions if isinstance(f, OneOf) and state and f.field == state.name]
    check_values(Plan(filters=list(states)), dataset)
    for each in (f for f in conditions if isinstance(f, Contains) and not f.negate):
        if not dataset.evaluate(condition_code(each, dataset, "df")).any():
            words = listed([f"“{text}”" for text in each.texts], "or")
            raise Unclear(
                f"No {dataset.noun} mentions {words}, and no column or value has that name."
            )


def _in_other_columns(plan: Plan, data: TicketData) -> list[Plan]:
    """Network may be both a category and a group, and the words seldom settle which."""
    dataset = data.table(table_of(plan))
    fields = [dataset.roles[role] for role in SHARE_NAMES if role in dataset.roles]
    named = [
        f for f in plan.filters if isinstance(f, OneOf) and dataset.fields.get(f.field) in fields
    ]
    return [
        plan.replace(
            filters=[
                each.model_copy(update={"field": field.name}) if f == each else f
                for f in plan.filters
            ]
        )
        for each in named
        for field in fields
        if field.name != each.field and set(each.values) <= set(dataset.values(field))
    ]


def _spread_over_time(plan: Plan) -> list[Plan]:
    """Some tickets' share of each month could also be each month's share of those tickets."""
    part = plan.measure.where
    if not part or not all(isinstance(each, OneOf | Contains) for each in part):
        return []
    return [plan.replace(filters=[*plan.filters, *part], measure=Measure(kind="share"))]


def _offers(plans: Iterable[Plan], data: TicketData, scope: Scope, start: str = "") -> list[Offer]:
    found: dict[str, Offer] = {}
    for plan in plans:
        with suppress(Unclear, PlanError, BadPeriod, Forbidden, MissingHistory):
            _check(plan.replace(view="result"), data)
            scoped = with_scope(plan, scope, _fields_of(plan, data))
            label = wording.upper_first(start + described(scoped, data))
            found.setdefault(label, Offer(label=label, plan=scoped))
    return list(found.values())[:MAX_OFFERS]
