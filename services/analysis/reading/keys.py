"""Rules for what a result is split by: groupings and the time bucket."""

from dataclasses import dataclass, field
from datetime import timedelta
from typing import cast

from services.analysis.errors import Unclear
from services.analysis.periods import Unit, calendar_unit
from services.analysis.plan import Bucket, During, Filter, OneOf
from services.analysis.reading import desk_words as desk
from services.analysis.reading.mentions import Kind, Mention, Question
from services.analysis.reading.times import SPENT, time_of

LONGEST_SPANS: dict[Unit, timedelta] = {
    "day": timedelta(days=45),
    "week": timedelta(days=150),
    "month": timedelta(days=5 * 366),
}


@dataclass
class Keys:
    """`ranked` is what a ranking is of: a field's name, or "bucket". `each` is "in each group"."""

    groups: list[str] = field(default_factory=list)
    bucket: Bucket | None = None
    ranked: str = ""
    each: bool = False
    counted: bool = False  # "How many groups ..." counts the labels, not the rows.


def read_question_words(question: Question) -> None:
    """ "Who" and "where" stand for a column, unless the question names one."""
    event = next((event for event in question.each(Kind.EVENT) if event.sense), None)
    roles = desk.HAPPENINGS[event.sense].actors if event else ("assigned_to",)
    for mention in question.each(Kind.FIELD):  # "People" are callers if they raise tickets.
        actors = [actor.name for role in roles if (actor := question.role(role))]
        mention.fields = tuple(n for n in actors if n in mention.fields)[:1] or mention.fields
    for word in question.each(Kind.WHICH):
        is_opening = all(
            m.is_a(Kind.LIST, Kind.AND, Kind.FOLLOW)
            for m in question.mentions[: question.place(word)]
        )
        is_named = any(
            question.kind_of(m) == "category" and not question.before(m).is_a(Kind.BY)
            for m in question.each(Kind.FIELD)
        )
        is_asked = is_opening or question.before(word).is_a(Kind.BY)
        if word.sense == "when" and is_opening and question.has(Kind.RANK, "most", "fewest"):
            raise Unclear("Should that be by hour of day, by weekday or by month?")
        if word.sense not in ("who", "where") or is_named or not is_asked:
            continue
        column = question.role("location") if word.sense == "where" else question.role(*roles)
        if not column:
            raise Unclear(f"I cannot tell which column “{word.text}” asks for.", "Name the column.")
        if event and word.sense == "who" and (not event.fields or column.name.endswith("by")):
            event.unit = SPENT
        named = Mention(Kind.FIELD, text=word.text, fields=(column.name,))
        question.mentions.insert(question.place(word) + 1, named)


def read_bucket(question: Question, keys: Keys) -> None:
    units = list(question.each(Kind.UNIT))
    for unit in units:
        if unit.sense == "hour" and not question.before(unit).is_a(Kind.COUNT):
            hour = Mention(Kind.FIELD, fields=(f"{time_of(question, unit).name}.hour",))
            question.merge([unit], hour)
    units = [unit for unit in units if unit.sense not in ("hour", "minute")]
    dated = [e for e in question.each(Kind.EVENT) if e.fields and question.before(e).is_a(Kind.BY)]
    pair = _two_events(question)
    compared = [
        f
        for f in question.each(Kind.FILTER)
        if f.sense == "versus" and isinstance(f.filter, During)
    ]
    cues = [*units, *question.each(Kind.TREND), *dated, *compared]
    if not cues and pair and question.before(pair[1]).is_a(Kind.VERSUS):
        cues = [pair[0]]
    if not cues:
        for period in question.each(Kind.FILTER) if pair else ():  # "Opened and closed in May"
            if (
                isinstance(period.filter, During)
                and pair
                and period.filter.field == pair[1].fields[0]
            ):
                both = period.filter.model_copy(update={"field": pair[0].fields[0]})
                question.add_filter([pair[0]], both)
                break
        return
    if len({unit.sense for unit in units}) > 1:
        raise Unclear(f"Should it be by {units[0].sense} or by {units[-1].sense}?")
    cue = cues[0]
    time = question.field_of(pair[0]) if pair else time_of(question, cue)
    if cue in dated:
        time, cue.unit = question.field_of(cue), SPENT
    filters = [m.filter for m in question.each(Kind.FILTER) if m.filter]
    if pair:
        _share_the_period(question, pair)
        question.remove(question.before(pair[1]), *pair)
    keys.bucket = Bucket(
        field=time.name,
        unit=cast(Unit, units[0].sense)
        if units
        else fitting_unit(question, filters, bool(compared)),
        versus=pair[1].fields[0] if pair else None,
    )
    if units:
        before = question.before(cue)
        keys.each = before.sense == "each"
        keys.counted = before.is_a(Kind.COUNT) and cue.is_plural and not cue.lead
        keys.ranked = "" if before.is_a(Kind.BY) or cue.text.lower().endswith("ly") else "bucket"
    question.remove(*units)


def read_groups(question: Question, keys: Keys) -> None:
    """Every field that is left, and is not being measured, is a grouping."""
    is_listed = False
    for mention in question.each(Kind.FIELD):
        before = question.before(mention, Kind.DISTINCT)
        is_listed = before.is_a(Kind.BY) or (is_listed and before.is_a(Kind.AND, Kind.VERSUS))
        is_listed |= mention.lead == ("a",) and before.is_a(
            Kind.SUBJECT
        )  # "Tickets a caller raises"
        if question.is_amount(mention) and not _is_banded(question, mention, is_listed):
            continue
        if question.kind_of(mention) == "id" and not is_listed:
            question.merge([mention], Mention(Kind.SUBJECT))
            continue
        counter = question.before(mention, Kind.DISTINCT, Kind.FILTER)
        is_counted = counter.is_a(Kind.COUNT) and (mention.is_plural or counter.sense == "how many")
        if not is_listed and (is_counted or question.before(mention).is_a(Kind.DISTINCT)):
            if question.first(Kind.COUNT, Kind.BY, Kind.RANK) and not question.has(Kind.HAVING):
                mention.sense = "distinct"
                continue
            keys.counted = is_counted
            question.remove(*question.each(Kind.DISTINCT))
        elif question.before(mention).is_a(Kind.SHARE) and mention.is_plural and not is_listed:
            raise Unclear(
                f"I can give a share of {question.dataset.noun}s, but not of {mention.text}."
            )
        elif not is_listed and _is_out_of_place(question, mention, keys):
            continue
        name = question.field_of(mention).name
        if not is_listed and not keys.ranked:
            keys.ranked = name
            keys.groups.insert(0, name)
        elif name not in keys.groups:
            keys.groups.append(name)
        keys.each |= before.sense == "each"
        question.remove(mention)
    for mention in question.each(Kind.FILTER):
        condition = mention.filter
        is_compared = mention.sense == "versus" or question.has(Kind.VERSUS)
        is_compared |= question.has(Kind.RANK) and not keys.ranked and " or " in mention.text
        if isinstance(condition, OneOf) and len(condition.values) > 1 and is_compared:
            keys.groups += [condition.field] * (condition.field not in keys.groups)
    keys.groups = list(dict.fromkeys(keys.groups))
    if len(keys.groups) > 2:
        raise Unclear("I can group by two things at most, and by time.", "Leave one out.")
    if keys.groups or keys.bucket:
        question.remove(*question.each(Kind.VERSUS, Kind.BREAKDOWN, Kind.BETWEEN))


def fitting_unit(question: Question, filters: list[Filter], whole: bool = False) -> Unit:
    """A bucket that gives a readable number of points or, with `whole`, one for each period."""
    dataset = question.dataset
    filters = [*filters, *(question.previous.filters if question.previous else [])]
    span = (dataset.main_time and dataset.span(dataset.main_time)) or (dataset.now, dataset.now)
    for condition in filters:
        if isinstance(condition, During) and not condition.negate:
            bounds = [period.bounds(dataset.now) for period in condition.periods]
            units = {calendar_unit(pair) for pair in bounds}
            if whole:
                if len(units) > 1 or not (unit := units.pop()):
                    raise Unclear("I can compare whole days, weeks, months, quarters or years.")
                return unit
            start = span[0] if condition.relation in ("before", "until") else min(bounds)[0]
            span = start, span[1] if condition.relation in ("since", "after") else max(bounds)[1]
            break
    return next((unit for unit, most in LONGEST_SPANS.items() if span[1] - span[0] <= most), "year")


def _two_events(question: Question) -> tuple[Mention, Mention] | None:
    for joiner in question.each(Kind.AND, Kind.VERSUS):
        first, second = question.before(joiner, Kind.SUBJECT), question.after(joiner)
        if first.is_a(Kind.EVENT) and second.is_a(Kind.EVENT) and first.fields and second.fields:
            return (first, second) if first.fields != second.fields else None
    return None


def _share_the_period(question: Question, pair: tuple[Mention, Mention]) -> None:
    for mention in question.each(Kind.FILTER):
        if isinstance(mention.filter, During) and mention.filter.field in pair[1].fields:
            mention.filter = mention.filter.model_copy(update={"field": pair[0].fields[0]})


def _is_banded(question: Question, mention: Mention, is_listed: bool) -> bool:
    """Whether a number is the grouping ("incidents by age") rather than the measure."""
    others = [m for m in question.each(Kind.FIELD) if m is not mention]
    if is_listed:
        is_sort_key = question.has(Kind.RANK) and not any(map(question.is_amount, others))
        return not is_sort_key
    is_spread = question.has(Kind.BREAKDOWN) or mention.text.lower() in ("ageing", "aging")
    has_other_key = others or question.first(Kind.BY, Kind.TREND)
    return is_spread and not has_other_key and not question.has(Kind.STATISTIC)


def _is_out_of_place(question: Question, mention: Mention, keys: Keys) -> bool:
    """ "How many incidents ... priority?" wants one number, so a loose field is not understood."""
    before = question.before(mention)
    if keys.ranked not in ("", "bucket") and not before.is_a(Kind.AND, Kind.VERSUS):
        return True  # Only one grouping may go without "by".
    is_shown = question.first(Kind.BREAKDOWN, Kind.CHART, Kind.RANK, Kind.VERSUS, Kind.HAVING)
    is_asked = before.is_a(Kind.WHICH) or mention.follows("all", "various")
    is_single = question.has(Kind.COUNT, "how many") or question.has(Kind.STATISTIC)
    return is_single and not is_shown and not is_asked
