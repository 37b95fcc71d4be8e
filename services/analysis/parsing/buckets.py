"""Rules for results over time: the bucket, two dates side by side, and the backlog."""

from datetime import timedelta
from typing import cast, get_args

from services.analysis.errors import Unclear
from services.analysis.parsing.mentions import BUCKET, Keys, Kind, Mention, Question
from services.analysis.parsing.times import time_of
from services.analysis.plan import Bucket
from services.servicenow.filters import During, Flag
from services.text.periods import Unit, calendar_unit

MAX_SPANS: dict[Unit, timedelta] = {
    "day": timedelta(days=45),
    "week": timedelta(days=150),
    "month": timedelta(days=5 * 366),
}
IS_OPEN = Flag(field="open")


def read_bucket(question: Question, keys: Keys) -> None:
    for unit in question.each(Kind.UNIT):
        if unit.sense == "hour" and not question.before(unit).is_a(Kind.COUNT):
            hour = f"{time_of(question, unit).name}.hour"
            question.merge([unit], Mention(Kind.FIELD, fields=(hour,)))
    units = [unit for unit in question.each(Kind.UNIT) if unit.sense in get_args(Unit)]
    if len({unit.sense for unit in units}) > 1:
        raise Unclear(f"Should it be by {units[0].sense} or by {units[-1].sense}?")
    by_date = [
        e for e in question.each(Kind.EVENT) if e.fields and question.before(e).is_a(Kind.BY)
    ]
    compared = [m for m in _periods(question) if m.sense == "versus"]
    cue = next(iter([*units, *question.each(Kind.TREND), *by_date, *compared]), None)
    pair = _two_events(question)
    if pair and (cue or question.before(pair[1]).is_a(Kind.VERSUS)):
        time, versus = _side_by_side(question, *pair)
    elif cue:
        time = (question.field_of(cue) if cue in by_date else time_of(question, cue)).name
        cue.is_spent, versus = True, None
    else:
        if pair:
            _both_in_period(question, *pair)
        return
    size = cast(Unit, units[0].sense) if units else _fitting_unit(question, whole=bool(compared))
    keys.bucket = Bucket(field=time, unit=size, versus=versus)
    for unit in units[:1]:
        before = question.before(unit)
        keys.each = before.sense == "each"
        keys.counted = before.is_a(Kind.COUNT) and unit.is_plural and not unit.lead
        keys.is_adverb = unit.text.lower().endswith("ly")
        keys.ranked = "" if before.is_a(Kind.BY, Kind.AND) or keys.is_adverb else BUCKET
        joiner = question.after(unit)
        if before.is_a(Kind.BY) and joiner.is_a(Kind.AND):  # "By month and priority"
            question.remove(joiner)
    question.remove(*units)


def read_backlog(question: Question, keys: Keys) -> bool:
    """Whether the backlog over time is the measure. With no time, it is just what is open."""
    cue, as_of = question.first(Kind.BACKLOG), question.first(Kind.AS_OF)
    has_other_measure = question.first(Kind.FIELD, Kind.SHARE)
    for mention in question.each(Kind.FILTER):
        day = question.after(mention)
        is_past = day in _periods(question) and day.text.lower().startswith(("on ", "yesterday"))
        if mention.filter == IS_OPEN and (is_past or as_of or question.has(Kind.TREND)):
            cue = cue or mention
    opened = question.role("opened_at")
    if not (cue and opened and question.role("open")):
        return False
    if has_other_measure or not (keys.bucket or _periods(question)):
        question.add_filter([cue], IS_OPEN)
        return False
    unit = keys.bucket.unit if keys.bucket else _fitting_unit(question, whole=bool(as_of))
    keys.bucket = Bucket(field=opened.name, unit=unit)
    still_open = [mention for mention in question.each(Kind.FILTER) if mention.filter == IS_OPEN]
    question.remove(cue, *still_open, *question.each(Kind.AS_OF))
    return True


def _periods(question: Question) -> list[Mention]:
    return [mention for mention in question.each(Kind.FILTER) if isinstance(mention.filter, During)]


def _fitting_unit(question: Question, whole: bool) -> Unit:
    """A bucket that gives a readable number of points or, with `whole`, one for each period."""
    dataset = question.dataset
    filters = [*question.filters, *(question.previous.filters if question.previous else [])]
    first, last = (dataset.main_time and dataset.span(dataset.main_time)) or (dataset.now,) * 2
    if asked := next((f for f in filters if isinstance(f, During) and not f.negate), None):
        bounds = [period.bounds(dataset.now) for period in asked.periods]
        if whole:
            units = {calendar_unit(pair) for pair in bounds}
            if len(units) > 1 or not (unit := units.pop()):
                raise Unclear("I can compare whole days, weeks, months, quarters or years.")
            return unit
        first = first if asked.relation in ("before", "until") else min(bounds)[0]
        last = last if asked.relation in ("since", "after") else max(bounds)[1]
    return next((unit for unit, most in MAX_SPANS.items() if last - first <= most), "year")


def _two_events(question: Question) -> tuple[Mention, Mention] | None:
    for joiner in question.each(Kind.AND, Kind.VERSUS):
        first, second = question.before(joiner, Kind.SUBJECT), question.after(joiner)
        if first.is_a(Kind.EVENT) and second.is_a(Kind.EVENT) and first.fields and second.fields:
            return (first, second) if first.fields != second.fields else None
    return None


def _side_by_side(question: Question, first: Mention, second: Mention) -> tuple[str, str]:
    """In "opened vs resolved last month", the period becomes that of the shared axis."""
    names = question.field_of(first).name, question.field_of(second).name
    for mention in _periods(question):
        if mention.filter and mention.filter.field == names[1]:
            mention.filter = mention.filter.model_copy(update={"field": names[0]})
    question.remove(question.before(second), first, second)
    return names


def _both_in_period(question: Question, first: Mention, second: Mention) -> None:
    """In "opened and closed in May", both happened in May."""
    for condition in question.filters:
        if isinstance(condition, During) and condition.field in second.fields:
            question.add_filter([first], condition.model_copy(update={"field": first.fields[0]}))
            return
