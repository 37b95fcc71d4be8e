"""Rules for what is kept and in which order: rankings, lists of rows, and limits on results."""

from typing import Any

from services.analysis.errors import Unclear
from services.analysis.fields import Field
from services.analysis.parsing.amounts import counter_of
from services.analysis.parsing.durations import HOURS
from services.analysis.parsing.mentions import BUCKET, Keys, Kind, Mention, Question
from services.analysis.plan import HOURS_IN, STATISTICS, Measure, Plan
from services.analysis.wording import unit_of
from services.servicenow.filters import Empty, Flag, Limits

RISING = ("fewest", "lowest", "shortest", "oldest", "ascending")
ONLY_SORTING = ("sort", "ascending", "descending")
BY_TIME = ("oldest", "newest")
LESS_IS_BETTER = ("reopen_count", "reassignment_count", "age", "time_to_resolve", "time_to_close")
USUAL_TOP = 10


def read_natural_order(question: Question) -> None:
    """ "Sorted by month" asks for the order that there is anyway."""
    for cue in question.each(Kind.RANK):
        by = question.after(cue)
        key = question.after(by)
        is_label = key.is_a(Kind.UNIT, Kind.FIELD) and not question.is_amount(key)
        if cue.sense == "sort" and by.is_a(Kind.BY) and is_label:
            question.remove(cue)


def read_ranking(question: Question, keys: Keys, measure: Measure) -> dict[str, Any]:
    ranks, top = list(question.each(Kind.RANK)), question.first(Kind.TOP)
    is_list = measure.kind == "list"
    if not ranks or not (is_list or question.is_split(keys)):
        return {}
    rising = {_is_rising(question, rank, measure) for rank in ranks if rank.sense != "sort"}
    if len(rising) > 1 or (question.has(Kind.RANK, *BY_TIME) and not is_list):
        return {}
    if keys.ranked == BUCKET and keys.groups:
        raise Unclear("I can rank periods or groups, but not periods within groups.")
    parts: dict[str, Any] = {"sort": "ascending" if rising == {True} else "descending"}
    is_within = keys.each and bool(keys.ranked) and len(keys.groups) + bool(keys.bucket) > 1
    is_one_row = is_list and not any(m.is_plural for m in question.each(Kind.SUBJECT, Kind.FILTER))
    if top:
        parts["top"] = int(top.number)
    elif any(rank.sense not in ONLY_SORTING for rank in ranks):
        parts["top"] = 1 if is_within or is_one_row else USUAL_TOP
    question.remove(*ranks, *filter(None, [top]))
    return parts | {"top_within": is_within and "top" in parts}


def read_listing(question: Question, keys: Keys) -> Measure | None:
    """As in "list the open P1s", "the 5 oldest tickets" and "which incident took longest"."""
    if keys.groups or keys.bucket or question.first(Kind.SHARE, Kind.CHART, Kind.DISTINCT):
        return None
    amounts = question.amounts
    if not _asks_for_rows(question, bool(amounts)):
        return None
    for statistic in question.each(Kind.STATISTIC):
        if not (amounts and statistic.sense in ("max", "min")):
            return None
        as_rank(statistic)
    rank = question.first(Kind.RANK)
    if not rank:
        return None if amounts or question.has(Kind.COUNT) else Measure(kind="list")
    if question.has(Kind.COUNT) and not amounts:
        return None
    by = question.field_of(amounts[0]) if amounts else _implied_order(question, rank)
    question.remove(*amounts[:1])
    return Measure(kind="list", field=by.name) if by else None


def read_having(question: Question, plan: Plan) -> dict[str, Any]:
    """As in "groups with more than 500 incidents". A limit in the wrong unit is left over."""
    limit = question.first(Kind.HAVING)
    if not limit:
        return {"having": Limits(above=0)} if plan.across == "count" and not plan.having else {}
    unit = unit_of(plan.replace(across=None), question.dataset)
    if limit.unit in HOURS and unit in HOURS_IN:
        scale = HOURS[limit.unit] / HOURS_IN[unit]
    elif limit.unit in ("", unit):
        scale = 1
    else:
        return {}
    question.remove(limit)
    return {"having": Limits(**{name: number * scale for name, number in limit.limits.items()})}


def as_rank(statistic: Mention) -> None:
    """The "maximum" of "the maximum average" orders the results, and is no measure."""
    statistic.kind, statistic.sense = Kind.RANK, "highest" if statistic.sense == "max" else "lowest"


def _is_rising(question: Question, rank: Mention, measure: Measure) -> bool:
    if rank.sense not in ("best", "worst"):
        return rank.sense in RISING
    if measure.kind in STATISTICS and measure.field not in LESS_IS_BETTER:
        raise Unclear(f"Does “{rank.text}” mean the highest or the lowest here?")
    if measure.kind == "count" and rank.sense == "best":
        raise Unclear("Best by what?", "Name a measure, such as SLA compliance or time to resolve.")
    more_is_better = Flag(field="sla_met") in (measure.where or question.filters)
    return more_is_better == (rank.sense == "worst")


def _asks_for_rows(question: Question, has_amount: bool) -> bool:
    subject, rank = question.first(Kind.SUBJECT), question.first(Kind.RANK)
    if subject and subject.follows("on", "for", "a", "any") and has_amount:
        return False  # "The most times a ticket was reopened" is a number.
    for cue in question.each(Kind.LIST, Kind.WHICH):
        target = question.after(cue)
        shows_a_kind = cue.is_a(Kind.LIST) and target.filter and not question.previous
        names_rows = question.after(cue, Kind.FILTER, Kind.TOP, Kind.RANK).is_a(Kind.SUBJECT)
        if cue.sense == "list" or target.sense == "those" or shows_a_kind or names_rows:
            return True
    if rank and rank.sense in BY_TIME:
        return True
    if not (rank and subject):
        return False
    is_ranked_after = question.place(subject) < question.place(rank)
    return question.has(Kind.TOP) or not has_amount or is_ranked_after


def _implied_order(question: Question, rank: Mention) -> Field | None:
    """ "Most reassigned" goes by that count, and "latest resolved" by that time."""
    if rank.sense not in BY_TIME:
        counters = (counter_of(question, mention) for mention in question.each(Kind.FILTER))
        return next(filter(None, counters), None)
    filled = {f.field for f in question.filters if isinstance(f, Empty) and f.negate}
    times = question.dataset.times
    return next((time for time in times if time.name in filled), question.dataset.main_time)
