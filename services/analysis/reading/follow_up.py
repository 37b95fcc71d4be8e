"""Tells a follow-up from a new question, and lays it over the plan before it."""

from typing import Any

from services.analysis.plan import During, Filter, Measure, OneOf, Plan
from services.analysis.reading.keys import Keys
from services.analysis.reading.mentions import Kind, Question

STANDS_ALONE = (Kind.SUBJECT, Kind.COUNT, Kind.WHICH, Kind.BACKLOG)
OPENERS = (Kind.AND, Kind.NOT, Kind.BY, Kind.BREAKDOWN, Kind.CLEAR)
UNRANKED: dict[str, Any] = {"sort": "natural", "top": None, "top_within": False}


def is_follow_up(question: Question) -> bool:
    mentions = question.mentions
    if not mentions:
        return False
    first = mentions[0]
    words = {word for mention in mentions for word in mention.lead}
    # In "incidents except those raised by phone", "those" points inside the question itself.
    pointer = question.first(Kind.SUBJECT, Kind.FOLLOW)
    if pointer and pointer.sense == "those":
        return True
    if question.has(Kind.FOLLOW, "about", "instead") or first.text.lower() == "and":
        return True
    if first.is_a(Kind.FOLLOW) or (
        first.sense == "except" and not question.first(Kind.COUNT, Kind.WHICH)
    ):
        return not question.has(Kind.COUNT, "how many")
    if question.first(*STANDS_ALONE):
        return "that" in question.text.lower().rstrip("?. ").split()[-1:]
    named = [m for m in mentions if m.is_a(Kind.FIELD, Kind.VALUE, Kind.FILTER, Kind.EVENT)]
    if first.is_a(*OPENERS) and (
        not first.is_a(Kind.BREAKDOWN) or question.after(first).is_a(Kind.BY, Kind.BREAKDOWN)
    ):
        return True
    if not named or (words & {"it", "that", "this"} and not question.has(Kind.LASTING)):
        return True
    # A lone condition, such as "for Network" or "P2", changes only which rows are used.
    is_condition = all(
        m.is_a(Kind.VALUE, Kind.FILTER, Kind.PERIOD, Kind.AND, Kind.OR, Kind.NUMBER)
        or m.text.lower() == "p"
        for m in mentions
    )
    return is_condition and (
        bool(first.lead) or len(named) == len([m for m in mentions if not m.is_a(Kind.NUMBER)]) == 1
    )


def read_removals(question: Question) -> None:
    """ "All priorities", "remove the group filter", "all time"."""
    previous = question.previous
    cues = list(question.each(Kind.CLEAR))
    removes = any(cue.sense == "filter" for cue in cues) and question.has(Kind.NOT)
    if not previous:
        question.remove(*(cue for cue in cues if not removes))
        return
    filtered = {condition.field for condition in previous.filters}
    names: set[str] = set()
    for mention in question.each(Kind.FIELD, Kind.VALUE, Kind.FILTER):
        fields = {
            *mention.fields,
            *mention.values,
            *([mention.filter.field] if mention.filter else []),
        }
        if fields & filtered and (
            removes or (mention.is_a(Kind.FIELD) and mention.follows("all", "any"))
        ):
            names |= fields
            question.remove(mention)
    units = list(question.each(Kind.UNIT, Kind.LASTING)) if removes else []
    if units or question.has(Kind.CLEAR, "time"):
        names |= {f.field for f in previous.filters if isinstance(f, During)}
    if removes:
        question.remove(*question.each(Kind.NOT), *units)
        names = names or (set() if question.first(Kind.FIELD, Kind.VALUE) else filtered)
    question.remove(*cues)
    question.previous = previous.but(filters=[f for f in previous.filters if f.field not in names])


def refined(question: Question, filters: list[Filter], keys: Keys, parts: dict[str, Any]) -> Plan:
    """The previous plan with what the follow-up states. The rest stays, where it still fits."""
    plan = question.previous
    assert plan
    adds = question.has(Kind.FOLLOW, "also")
    measure: Measure | None = parts.get("measure")
    if measure and plan.measure.where and measure.kind in ("count", "list"):
        plan = plan.but(filters=[*plan.filters, *plan.measure.where])
    if (
        measure
        and measure.kind == "share"
        and not (measure.where or plan.has_keys or keys.groups or keys.bucket)
        and plan.filters
    ):
        # "As a percentage", of a count: its last condition becomes the part.
        part = next(
            (f for f in reversed(plan.filters) if not isinstance(f, During)), plan.filters[-1]
        )
        plan = plan.but(filters=[f for f in plan.filters if f != part])
        parts["measure"] = Measure(kind="share", where=[part])
    for condition in filters:
        where = plan.measure.where
        if not measure and any(part.field == condition.field for part in where):
            changed = [condition if part.field == condition.field else part for part in where]
            plan = plan.but(measure=Measure(kind="share", where=changed))
        else:
            plan = plan.but(filters=_with(plan.filters, condition, adds, filters))
    wants_one_number = measure and not plan.is_ranked and question.has(Kind.COUNT, "how many")
    if (measure and measure.kind == "list") or wants_one_number:
        plan = plan.but(groups=[], bucket=None, having=None, across=None, chart="auto", **UNRANKED)
    if measure and measure.kind != plan.measure.kind:
        plan = plan.but(across=None, having=None)
    if plan.measure.kind == "list" and (measure or keys.groups or keys.bucket):
        plan = plan.but(measure=Measure(), **UNRANKED)
    return _with_keys(question, plan, keys).but(**parts)


def _with(filters: list[Filter], new: Filter, adds: bool, stated: list[Filter]) -> list[Filter]:
    kept = []
    for old in filters:
        if old.field != new.field or old in stated:
            kept.append(old)
        elif isinstance(old, OneOf) and isinstance(new, OneOf) and (adds or new.negate):
            if old.negate == new.negate:
                new = old.model_copy(
                    update={"values": list(dict.fromkeys(old.values + new.values))}
                )
            elif rest := [value for value in old.values if value not in new.values]:
                new = old.model_copy(update={"values": rest})
            elif old.negate:  # What was left out is let back in.
                return [condition for condition in filters if condition != old]
        elif getattr(new, "negate", False):
            kept.append(old)
    return [*kept, new]


def _with_keys(question: Question, plan: Plan, keys: Keys) -> Plan:
    if not (keys.groups or keys.bucket):
        return plan
    words = question.text.lower()
    adds = question.has(Kind.FOLLOW, "also") or any(
        w in words.split()[:2] for w in ("and", "split", "break")
    )
    replaces = question.has(Kind.FOLLOW, "instead") or bool(keys.ranked)
    # A grouping that the filters have narrowed to one value no longer tells anything apart.
    single = {
        f.field
        for f in plan.filters
        if isinstance(f, OneOf) and len(f.values) == 1 and not f.negate
    }
    groups = [name for name in plan.groups if name not in single]
    bucket = keys.bucket or plan.bucket
    if keys.groups:
        groups = (
            list(dict.fromkeys([*groups[:1], *keys.groups]))[-2:]
            if adds and not replaces
            else keys.groups
        )
        bucket = keys.bucket if replaces and (keys.ranked or not plan.groups) else bucket
    elif replaces and (keys.ranked or not plan.bucket):
        groups = []
    if keys.bucket and plan.bucket and keys.bucket.field == plan.bucket.field:
        bucket = plan.bucket.model_copy(update={"unit": keys.bucket.unit})
    if groups[:1] != plan.groups[:1] or not groups:
        plan = plan.but(having=None, **UNRANKED)
    fits = (plan.chart in ("line", "area")) == bool(bucket) and plan.chart != "heatmap"
    return plan.but(groups=groups, bucket=bucket, chart=plan.chart if fits else "auto")
