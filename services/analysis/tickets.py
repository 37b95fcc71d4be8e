"""The plan that lists the tickets behind one row of a result."""

from collections.abc import Sequence

from services.analysis.compiler.keys import keys_of
from services.analysis.dataset import Dataset
from services.analysis.plan import STATISTICS, Measure, Plan
from services.servicenow.filters import During, Empty, Filter


def tickets_plan(plan: Plan, labels: Sequence[str], dataset: Dataset) -> Plan:
    """`labels` are the row's label cells in order; a single number has none."""
    keys = keys_of(plan, dataset)
    if plan.across:
        keys = keys[1:] if plan.bucket else keys[:-1]
    filters: list[Filter] = [*plan.filters, *plan.measure.where]
    for key, label in zip(keys, labels, strict=True):
        if key.unit or key.field.kind != "time":
            filters.append(key.filter_for(label))
        elif label == key.field.label:  # The second of two compared dates was picked.
            moved = plan.but(filters=filters).axis_filters
            update = {"field": key.field.name}
            filters = [f.model_copy(update=update) if f in moved else f for f in filters]
    if plan.measure.kind == "backlog" and keys and keys[0].unit:
        *asked, period = plan.but(filters=filters).axis_filters
        filters = [condition for condition in filters if condition not in (*asked, period)]
        filters.append(During(field=period.field, periods=period.periods, relation="until"))
        filters.append(
            During(field="left_backlog", periods=period.periods, relation="until", negate=True)
        )
    by = plan.measure.field if plan.measure.kind in STATISTICS else None
    if by:
        filters.append(Empty(field=by, negate=True))
    return Plan(filters=filters, measure=Measure(kind="list", field=by), sort="descending")
