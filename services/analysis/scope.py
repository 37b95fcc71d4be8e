"""How the period and groups chosen above the chat apply to a question."""

from services.analysis.compiler.conditions import all_of
from services.analysis.completeness import earliest_needed
from services.analysis.dataset import Dataset
from services.analysis.plan import Plan, Scope
from services.servicenow.filters import During, Filter, OneOf


def scope_filters(scope: Scope, dataset: Dataset) -> list[Filter]:
    filters: list[Filter] = []
    if scope.period and dataset.main_time:
        filters.append(During(field=dataset.main_time.name, periods=[scope.period]))
    if scope.groups and (group := dataset.roles.get("assignment_group")):
        filters.append(OneOf(field=group.name, values=scope.groups))
    return filters


def with_scope(plan: Plan, scope: Scope, dataset: Dataset) -> Plan:
    """A period or group named in the question wins over the scope's.

    The period goes by the measure's own date, as on the overview's tiles.
    """
    named = {each.field for each in (*plan.filters, *plan.measure.where)}
    groups = [f for f in scope_filters(Scope(groups=scope.groups), dataset) if f.field not in named]
    plan = plan.replace(filters=[*plan.filters, *groups])
    has_period = plan.period or any(isinstance(each, During) for each in plan.filters)
    if has_period or plan.view == "review" or not (scope.period and dataset.main_time):
        return plan
    return plan.replace(period=scope.period)


def without_scope(plan: Plan, scope: Scope) -> Plan:
    """What a follow-up starts from, since the scope may have changed meanwhile."""

    def is_from_scope(condition: Filter) -> bool:
        if isinstance(condition, During) and scope.period:  # As earlier releases stored it.
            return condition == During(field=condition.field, periods=[scope.period])
        return (
            isinstance(condition, OneOf)
            and condition.values == scope.groups
            and not condition.negate
        )

    filters = [condition for condition in plan.filters if not is_from_scope(condition)]
    return plan.replace(
        filters=filters, period=None if plan.period == scope.period else plan.period
    )


def narrowed(dataset: Dataset, scope: Scope) -> Dataset:
    """Only the rows in scope, for code that knows nothing of plans.

    It keeps a `history` only if rows in scope are missing.
    """
    filters = scope_filters(scope, dataset)
    if not filters:
        return dataset
    rows = dataset.subset(dataset.frame[dataset.evaluate(all_of(filters, dataset, "df"))])
    if has_all_in_scope(dataset, scope):
        rows.history = None
    return rows


def has_all_in_scope(dataset: Dataset, scope: Scope) -> bool:
    start = earliest_needed(scope_filters(scope, dataset), dataset)
    return not dataset.history or bool(start and start >= dataset.history.since)


def rows_in_scope(dataset: Dataset, scope: Scope) -> int:
    filters = scope_filters(scope, dataset)
    if not filters:
        return len(dataset.frame)
    return int(dataset.evaluate(all_of(filters, dataset, "df")).sum())


def check_for_code(rows: Dataset, scope: Scope) -> None:
    """Nothing tells which of the `narrowed` rows some code counts, so it waits for them all.

    Under a limit, and with no period, it gets what is copied, and its reply has to say so.
    """
    if rows.history and (start := earliest_needed(scope_filters(scope, rows), rows)):
        rows.history.require(start)
    elif rows.history:
        rows.history.require_final()
