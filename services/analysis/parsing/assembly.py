"""Makes the plan that one set of choices stands for."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, cast, get_args

from services.analysis.errors import Unclear
from services.analysis.measures.catalogue import CATALOGUE
from services.analysis.parsing import slots
from services.analysis.parsing.conditions import joined, only_open_if_implied, refined
from services.analysis.parsing.event_dates import read_event
from services.analysis.parsing.findings import Findings, Senseless
from services.analysis.parsing.implied import read_implied
from services.analysis.parsing.periods import move_back, read_periods
from services.analysis.parsing.ranking import with_ranking
from services.analysis.parsing.shape import UNSHAPED, with_groups, with_view
from services.analysis.parsing.uses import lacking_words, read_mentions, read_phrases
from services.analysis.parsing.when import When, with_dates, without_dates
from services.analysis.plan import STATISTICS, DurationUnit, Measure, MeasureKind, Plan
from services.servicenow.filter_wording import listed
from services.servicenow.filters import OPEN, Filter

HEADS = (*slots.WORDS["head"].split(), "several", "cannot")
UNITS = ("", *get_args(DurationUnit))
REFUSALS = {
    "data": ("That needs something that this data does not hold.", ""),
    "history": (
        "This data holds each ticket's latest values, not when or how they changed.",
        "A ticket's own history is in Action.",
    ),
    "method": (
        "No checked plan computes that.",
        "A plan counts, lists, ranks and compares. It has no forecasts, correlations or business "
        "hours, and no “or” between columns.",
    ),
    "other": (
        "What would you like to count, compare or chart?",
        "For how to do something, use Ask. To change a ticket, use Action.",
    ),
}


@dataclass(frozen=True)
class LastResult:
    """Its plan, without the scope, and a way to find the conditions that pick its tickets."""

    plan: Plan
    rows: Callable[[], list[Filter]]


def assemble(found: Findings, start: Plan, is_same: bool) -> Plan:
    """`start` is the last plan if the question is the `same` with changes, or else some rows."""
    choose = found.choose
    head = choose("head", None, [*HEADS, *[""] * is_same])
    phrases = read_phrases(found)
    reason = choose("cannot") if head == "cannot" else ""
    if (lacking := lacking_words(phrases, found)) and reason in ("", "data"):
        words = listed([f"“{each}”" for each in lacking], "or")
        raise Unclear(f"I cannot match {words} to a column or a value in this data.")
    if reason:
        raise Unclear(*REFUSALS[reason])
    for slot in slots.CHAIN[slots.CHAIN.index("use") + 1 :]:
        choose(slot)
    read_mentions(phrases, found)
    read_implied(found)
    plan, when = without_dates(start, found.columns) if is_same else (start, When())
    dropped = choose("drop") if is_same else ""
    if dropped == "period":
        when.periods = []
    elif is_same and not found.periods and choose("earlier"):
        move_back(when, found)
    plan = _measured(_filtered(plan, found, is_same, dropped), head, found, is_same)
    plan = with_groups(plan, when, found, is_same, dropped)
    plan = only_open_if_implied(
        plan, found.columns, bool(found.periods or when.periods or when.unit)
    )
    plan = read_periods(with_view(plan, when, found, is_same), when, found)
    plan = read_event(plan, when, found)
    return with_ranking(with_dates(plan, when, found.columns), found)


def _filtered(plan: Plan, found: Findings, is_same: bool, dropped: str) -> Plan:
    rows, columns = joined(found.conditions, found.columns), found.columns
    if not is_same:
        return plan.replace(filters=[*plan.filters, *(f for f in rows if f not in plan.filters)])
    kept = [each for each in plan.filters if each.field != columns.find(dropped)]
    return plan.replace(filters=refined(kept, rows, bool(rows and found.choose("also")), columns))


def _measured(plan: Plan, head: str, found: Findings, is_same: bool) -> Plan:
    old = CATALOGUE[plan.measures[0]].plan.measure if plan.measures else plan.measure
    is_statistic = head in ("list", "distinct", *STATISTICS)
    if ("of" in found.named and not is_statistic) or ("percentile" in found.numbers) > (
        head == "percentile"
    ):
        raise Senseless
    if old.kind == "list" and head not in ("", "list"):
        plan = plan.replace(**UNSHAPED)
    if not head:
        unit = plan.measure.kind in STATISTICS and found.choose("unit", None, UNITS)
        return plan.replace(measure=old.model_copy(update={"unit": unit})) if unit else plan
    view = "result" if plan.view in ("themes", "review") else plan.view
    plan = plan.replace(measures=[], measure=Measure(), target=None, view=view)
    if head == "several":
        names = [own for name, own in slots.SIDE_BY_SIDE.items() if found.choose(f"several.{name}")]
        if len(names) < 2:
            raise Senseless
        return plan.replace(measures=names, filters=[f for f in plan.filters if f != OPEN])
    if head == "share":
        part = joined(found.part, found.columns) or old.where
        if is_same and not (part or plan.groups):  # "As a percentage"
            part = plan.filters[-1:]
        filters = [each for each in plan.filters if each not in part]
        return plan.replace(filters=filters, measure=_share(part))
    if head in ("count", "list"):  # After a rate, it is about the tickets that the rate counted.
        plan = plan.replace(filters=joined([*plan.filters, *old.where], found.columns))
    if head in ("count", "themes", "review"):
        return plan
    return plan.replace(measure=_statistic(cast(MeasureKind, head), old, found))


def _share(part: list[Filter]) -> Measure:
    """A rate that the catalogue defines goes by that name."""
    measure = Measure(kind="share", where=part)
    labels = (each.label for each in CATALOGUE.values() if each.plan.measure == measure)
    return measure.model_copy(update={"label": next(labels, "")})


def _statistic(kind: MeasureKind, old: Measure, found: Findings) -> Measure:
    choose, columns, named = found.choose, found.columns, found.named.get("of", [])
    is_two_times = len(named) == 2 and all(columns.dataset.field(n).kind == "time" for n in named)
    if named[1:] and not is_two_times:
        raise Unclear("A plan measures one column at a time.", "Ask for each in turn.")
    name = "..".join(named) or choose("of")
    field = columns.need(name) if name else old.field
    if kind != "list" and not field:
        raise Senseless
    if kind in STATISTICS and columns.dataset.field(field or "").kind != "number":
        raise Senseless
    parts: dict[str, Any] = {"kind": kind, "field": field}
    if kind == "percentile":
        given = [amount.number for amount, _ in found.numbers.get(kind, [])]
        if not (percentile := next(iter(given), old.percentile)) or percentile >= 100:
            raise Unclear("Which percentile?", "Name one, such as the 90th.")
        parts["percentile"] = percentile
    if kind in STATISTICS and (own := columns.dataset.field(field or "").unit):
        unit = choose("unit", None, UNITS) or (field == old.field and old.unit)
        parts["unit"] = unit if unit and unit != own else None
    return Measure(**parts)
