"""The conditions that a question implies and does not name, such as open, overdue or mine."""

from services.analysis.errors import Unclear
from services.analysis.measures.catalogue import IDLE_DAYS
from services.analysis.parsing import slots
from services.analysis.parsing.findings import Findings
from services.servicenow.filters import (
    ASSIGNED_TO_ME,
    IN_MY_GROUPS,
    Empty,
    Filter,
    Flag,
    OneOf,
    Range,
)


def read_implied(found: Findings) -> None:
    for name in slots.FLAGS:
        is_ahead = name == "breached" and found.choose("date") == "due"  # It has not breached yet.
        if not is_ahead and (label := found.choose(name)):
            found.add(_flag(name, label == "yes", found), name)
    for use in ("has", "no"):
        if name := found.choose(use):
            found.add_presence(found.columns.need(name), use == "has", use)
    for role in slots.IMPLIED:
        if label := found.choose(slot := f"implied.{role}"):
            found.add(_value(role, label, found), slot)


def _value(role: str, label: str, found: Findings) -> Filter:
    column, words = found.columns.need(role), label.lstrip("!")
    values = found.question.vocabulary.values_called(tuple(words.split())).get(column)
    if not values:
        raise Unclear(f"{found.columns.dataset.field(column).label} has no value “{words}”.")
    return OneOf(field=column, values=values, negate=label != words)


def _flag(name: str, value: bool, found: Findings) -> Filter:
    columns = found.columns
    if name == "idle":
        return Range(field=columns.need(name), at_least=IDLE_DAYS, negate=not value)
    if name == "unassigned":
        return Empty(field=columns.need("assigned_to"), negate=not value)
    if name in ("mine", "my_team"):
        return _personal(name, value, found)
    if name == "breached":
        # Where a table has one SLA outcome, it is taken to be that of the resolution.
        kind = found.choose("sla")
        is_own = kind == "response" or (kind and columns.find(f"{kind}_sla_met"))
        return Flag(field=columns.need(f"{kind}_sla_met" if is_own else name), value=not value)
    return Flag(field=columns.need(name), value=value != (name == "failed"))


def _personal(name: str, value: bool, found: Findings) -> Filter:
    if not (me := found.columns.dataset.me):
        raise Unclear("This data does not say which of its people you are.", "Give the name.")
    if name == "mine" and found.choose("date") in ("resolved", "closed"):
        return OneOf(field=found.columns.need("resolved_by"), values=[me.name], negate=not value)
    flag = ASSIGNED_TO_ME if name == "mine" else IN_MY_GROUPS
    return Flag(field=found.columns.need(flag.field), value=value)
