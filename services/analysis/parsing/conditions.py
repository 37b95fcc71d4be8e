"""Joins a question's conditions with each other, and with those of the result before it."""

from collections.abc import Sequence

from services.analysis.parsing.columns import Columns
from services.analysis.parsing.findings import Senseless
from services.analysis.plan import Plan
from services.servicenow.filters import OPEN, Contains, Empty, Filter, Flag, Limits, OneOf, Range

COUNTED_BY = {"reopened": "reopen_count", "reassigned": "reassignment_count"}


def joined(conditions: Sequence[Filter], columns: Columns) -> list[Filter]:
    """One condition for each field, where they can be joined, and none that another implies."""
    found: list[Filter] = []
    for new in (_as_flag(each, columns) for each in conditions):
        for at, old in enumerate(found):
            if both := _both(old, new):
                found[at] = both
                break
        else:
            found.append(new)
    ranged = {each.field for each in found if isinstance(each, Range)}
    implied = {flag for flag, counter in COUNTED_BY.items() if columns.find(counter) in ranged}
    return [each for each in found if each.field not in implied]


def refined(
    old: Sequence[Filter], new: Sequence[Filter], is_added: bool, columns: Columns
) -> list[Filter]:
    """In a follow-up, a value replaces that column's earlier ones, or is added to them."""
    replaced = {
        each.field for each in new if not (isinstance(each, OneOf) and (is_added or each.negate))
    }
    kept = [each for each in old if each.field not in replaced]
    for condition in (each for each in new if isinstance(each, OneOf) and not each.negate):
        excluded = condition.model_copy(update={"negate": True})
        if excluded in kept:  # "And P4 too", after it was left out.
            kept.remove(excluded)
            new = [each for each in new if each != condition]
    return joined([*kept, *new], columns)


def only_open_if_implied(plan: Plan, columns: Columns, has_period: bool) -> Plan:
    """An age, an idle time, a reason for waiting or a lack of an assignee is an open ticket's."""
    if OPEN in plan.filters and columns.find("resolved_by") in plan.groups:
        raise Senseless
    chosen = {f.field: f.values for f in plan.filters if isinstance(f, OneOf) and not f.negate}
    if states := chosen.get(columns.find("state") or ""):
        is_said = all(columns.dataset.states.get(state) == "open" for state in states)
        return plan.replace(filters=[f for f in plan.filters if not (is_said and f == OPEN)])
    is_implied = bool({columns.find("age"), columns.find("idle")} & set(plan.field_names))
    is_implied |= columns.find("hold_reason") in chosen
    is_implied |= not has_period and Empty(field=columns.find("assigned_to") or "") in plan.filters
    if is_implied and columns.find(OPEN.field) and not (plan.measures or OPEN in plan.filters):
        if Flag(field=OPEN.field, value=False) in plan.filters:
            raise Senseless
        return plan.replace(filters=[*plan.filters, OPEN])
    return plan


def _as_flag(condition: Filter, columns: Columns) -> Filter:
    """ "Reopened at least once" is "reopened"."""
    for flag, counter in COUNTED_BY.items():
        if isinstance(condition, Range) and condition.field == columns.find(counter):
            limits = condition.model_dump(include=set(Limits.model_fields), exclude_none=True)
            if limits in ({"above": 0}, {"at_least": 1}):
                return Flag(field=flag)
            if limits in ({"at_most": 0}, {"below": 1}, {"at_least": 0, "at_most": 0}):
                return Flag(field=flag, value=False)
    return condition


def _both(old: Filter, new: Filter) -> Filter | None:
    if old == new:
        return old
    if isinstance(old, Flag) and isinstance(new, Flag) and old.field == new.field:
        raise Senseless
    if old.field != new.field or getattr(old, "negate", None) != getattr(new, "negate", None):
        return None
    if isinstance(old, OneOf) and isinstance(new, OneOf):
        return old.having([*old.values, *new.values])
    if isinstance(old, Contains) and isinstance(new, Contains):
        return old.model_copy(update={"texts": [*old.texts, *new.texts]})
    if isinstance(old, Range) and isinstance(new, Range):
        if old.at_least is not None and old.at_least == old.at_most and new.at_least == new.at_most:
            ends = sorted((old.at_least, new.at_least or 0))  # "Once or twice"
            return (
                Range(field=old.field, at_least=ends[0], at_most=ends[1])
                if ends[1] - ends[0] == 1
                else None
            )
        is_said_twice = {old.at_least, old.above} != {None} and {new.at_least, new.above} != {None}
        return old if is_said_twice else old.model_copy(update=new.model_dump(exclude_none=True))
    return None
