"""How the period and groups chosen above the chat apply to a question."""

from services.analysis.compiler.conditions import all_of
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
    """A period or group named in the question wins over the scope's."""
    named = [*plan.filters, *plan.measure.where]
    added: list[Filter] = []
    for condition in scope_filters(scope, dataset):
        if not isinstance(condition, During):
            added += [condition] * all(other.field != condition.field for other in named)
        elif not any(isinstance(other, During) for other in plan.filters):
            time = plan.bucket.field if plan.bucket else condition.field
            added.append(condition.model_copy(update={"field": time}))
    return plan.replace(filters=[*plan.filters, *added])


def without_scope(plan: Plan, scope: Scope) -> Plan:
    """What a follow-up starts from, since the scope may have changed meanwhile."""

    def is_from_scope(condition: Filter) -> bool:
        if isinstance(condition, During):
            return (
                condition == During(field=condition.field, periods=[scope.period])
                if scope.period
                else False
            )
        return (
            isinstance(condition, OneOf)
            and condition.values == scope.groups
            and not condition.negate
        )

    return plan.replace(filters=[f for f in plan.filters if not is_from_scope(f)])


def narrowed(dataset: Dataset, scope: Scope) -> Dataset:
    """Only the rows in scope, for code that knows nothing of plans."""
    filters = scope_filters(scope, dataset)
    if not filters:
        return dataset
    return dataset.subset(dataset.frame[dataset.evaluate(all_of(filters, dataset, "df"))])


def rows_in_scope(dataset: Dataset, scope: Scope) -> int:
    filters = scope_filters(scope, dataset)
    if not filters:
        return len(dataset.frame)
    return int(dataset.evaluate(all_of(filters, dataset, "df")).sum())
