"""Which date a question goes by: when tickets were opened, resolved, closed, due or still open."""

from datetime import timedelta

from services.analysis.parsing.columns import Columns
from services.analysis.parsing.findings import Findings
from services.analysis.parsing.when import BACKLOG, When, has_only_rates
from services.analysis.plan import Plan
from services.servicenow.filters import OPEN, During, Filter, OneOf
from services.text.periods import Interval

SOON = timedelta(hours=24)
ENDS = ("resolved", "closed")


def read_event(plan: Plan, when: When, found: Findings) -> Plan:
    """Sets `when.date`. Some events add a condition, or take the place of one."""
    label, columns = found.choose("date"), found.columns
    is_level = OPEN in plan.filters and plan.view in ("compare", "why", "trend")
    if named := found.named.get("date"):
        when.date = named[0]
    elif label == BACKLOG or (is_level and not (label or when.date)):
        when.date = BACKLOG
    elif label in ENDS and (state := _as_a_state(label, plan, when, columns)):
        is_said = any(each.field == state.field for each in (*plan.filters, *plan.measure.where))
        return plan if is_said else _requiring(plan, state)
    elif label and (not plan.measures[1:] or (label == "opened" and has_only_rates(plan))):
        when.date = columns.need(label)
        plan = plan.replace(measures=[m for m in plan.measures if m not in ("opened", *ENDS)])
    for event in ENDS if when.periods or when.unit else ():
        # What was resolved last week may be closed by now.
        state, time = _state(event, columns), columns.find(event)
        if state in plan.filters and time and when.date in ("", time):
            plan, when.date = plan.replace(filters=[f for f in plan.filters if f != state]), time
    _look_ahead(plan, when, columns)
    is_stale = when.date == columns.find("updated") and any(each.negate for each in when.periods)
    return (
        _requiring(plan, OPEN) if is_stale or when.date in (BACKLOG, columns.find("due")) else plan
    )


def _as_a_state(event: str, plan: Plan, when: When, columns: Columns) -> OneOf | None:
    """With no time in the question, "closed" is a state: a cancelled ticket has that date too."""
    state = _state(event, columns)
    is_timed = when.periods or when.unit or plan.view != "result"
    is_counted = plan.measure.kind in ("count", "list", "share") and not plan.measures
    is_meant = event == "closed" or state in plan.filters or not columns.find(event)
    return state if is_meant and is_counted and not is_timed else None


def _state(meaning: str, columns: Columns) -> OneOf | None:
    labels = [label for label, means in columns.dataset.states.items() if means == meaning]
    return OneOf(field=columns.need("state"), values=labels) if labels else None


def _look_ahead(plan: Plan, when: When, columns: Columns) -> None:
    """With no period, what is due is due soon, and what is planned is yet to start."""
    now = columns.dataset.now
    if when.periods or when.unit or plan.view != "result":
        return
    if when.date == columns.find("due"):
        when.move_to(Interval(start=now, end=now + SOON))
    elif when.date == columns.find("start"):
        when.periods = [During(field="", periods=[Interval(start=now, end=now)], relation="since")]


def _requiring(plan: Plan, condition: Filter) -> Plan:
    return plan if condition in plan.filters else plan.replace(filters=[*plan.filters, condition])
