"""What a follow-up starts from: the last result's plan, or its tickets."""

from collections.abc import Sequence
from functools import cache

from services.analysis.compiler.keys import keys_of
from services.analysis.dataset import Dataset
from services.analysis.errors import Unclear
from services.analysis.events import AnalysisReply
from services.analysis.insights.review import headlines
from services.analysis.measures.catalogue import table_of
from services.analysis.measures.dated import dated_measures, plain_plan
from services.analysis.measures.periods import as_period, two_periods
from services.analysis.parsing.assembly import LastResult
from services.analysis.plan import Plan, Scope
from services.analysis.running import plan_table
from services.analysis.scope import without_scope
from services.analysis.ticket_data import TicketData
from services.events import Turn
from services.servicenow.filters import OPEN, During, Filter, OneOf

SELECT = "Select a bar or a row of that result to list its tickets."


def last_result(history: Sequence[Turn], data: TicketData, scope: Scope) -> LastResult | None:
    last = _last_reply(history, scope)
    if not (last and (shown := last.plan)):
        return None
    plan = without_scope(shown, last.scope).replace(table=table_of(shown))
    plan = plan.replace(measure=plan.measure.model_copy(update={"shows_counts": False}))

    @cache
    def rows() -> list[Filter]:
        """After "top 3 teams", "those tickets" are the tickets of these three."""
        dataset = data.dataset_for(shown)
        start = starting_point(plan, dataset)
        if start.measure.kind == "backlog":
            return [*start.row_filters, OPEN]
        is_limited = (
            start.top or start.having or (start.is_ranked and len(keys_of(start, dataset)) == 1)
        )
        if not (is_limited and plan.is_one_result):
            return [*start.filters, *start.measure.where]
        return [*start.filters, *start.measure.where, _kept_by(plain_plan(shown, dataset), dataset)]

    return LastResult(plan, rows)


def starting_point(previous: Plan, dataset: Dataset) -> Plan:
    """The plain plan that a follow-up refines. What it changes may not fit the measure's name."""
    if previous.view == "review":
        previous = headlines(previous, dataset).replace(chart=previous.chart)
    first = dated_measures(previous, dataset)[0] if previous.has_two_periods else None
    if first and not first.period:
        previous = previous.replace(period=as_period(two_periods(dataset, None).later))
    plan = plain_plan(previous, dataset)
    measure = plan.measure.model_copy(update={"label": ""})
    return plan.replace(measure=measure, table=table_of(previous))


def _kept_by(plan: Plan, dataset: Dataset) -> Filter:
    table = plan_table(plan.replace(across=None), dataset)
    if table.empty:
        raise Unclear("The last result has no tickets.")
    if plan.measure.kind == "list":
        if not (number := dataset.roles.get("number")):
            raise Unclear("The rows of the last result have no numbers to tell them by.")
        return OneOf(field=number.name, values=table[number.label].dropna().tolist())
    keys = keys_of(plan, dataset)
    if plan.has_two_times or plan.top_within or (plan.having and len(keys) > 1):
        raise Unclear("No one condition picks the tickets of the last result.", SELECT)
    if not (plan.top or plan.having):  # "Which has the most" names only the leader.
        values = table.iloc[:, len(keys)]
        table = table[values == values.iloc[0]]
    key = keys[-len(plan.groups)]
    return _any_of([key.filter_for(label) for label in table[key.label].unique()])


def _any_of(filters: Sequence[Filter]) -> Filter:
    first = filters[0]
    if isinstance(first, OneOf):
        return first.having([v for each in filters if isinstance(each, OneOf) for v in each.values])
    if isinstance(first, During):
        periods = [p for each in filters if isinstance(each, During) for p in each.periods]
        return During(field=first.field, periods=periods)
    if len(filters) > 1:
        raise Unclear("No one condition picks the tickets of the last result.", SELECT)
    return first


def _last_reply(history: Sequence[Turn], scope: Scope) -> AnalysisReply | None:
    replies = (turn.last(AnalysisReply) for turn in reversed(history))
    last = next((reply for reply in replies if reply and reply.answered), None)
    return last if last and last.scope.source == scope.source else None
