"""Rules for numbers: the N of a top N, percentiles, and limits."""

from services.analysis.fields import Field
from services.analysis.parsing.desk_words import COUNTERS
from services.analysis.parsing.durations import HOURS, duration_near, in_units_of
from services.analysis.parsing.mentions import Kind, Mention, Question
from services.servicenow.filters import Flag, Range
from services.text.dates import Written
from services.text.periods import LENGTHS, Recent

NAME_A_COUNT = (Kind.COUNT, Kind.UNIT, Kind.SHARE, Kind.BY)
YEARS = range(1990, 2101)


def read_numbers(question: Question) -> None:
    for number in question.each(Kind.NUMBER):
        before, after = question.before(number), question.after(number)
        is_counted = not number.unit and number.number % 1 == 0 and number.number > 0
        is_ordinal = after.is_a(Kind.SHARE) and after.follows("st", "nd", "rd", "th")
        if is_ordinal or (after.sense == "percentile" and not after.number):
            percentile = Mention(Kind.STATISTIC, "percentile", number=number.number)
            question.merge([number, after], percentile)
        elif is_counted and _is_top(question, before, after):
            number.kind = Kind.TOP
        else:
            _limit(question, number)
    for cue in question.each(Kind.COMPARE):
        unit = question.after(cue)
        if unit.is_a(Kind.UNIT) and unit.follows("a", "an"):
            question.merge([cue, unit], _limited(cue.sense, 1, unit.sense))
        elif cue.text.lower() in ("within", "over", "under", "inside") and unit.is_a(Kind.FILTER):
            question.remove(cue)  # A plain preposition: "under Hardware".
        elif cue.text.lower() == "over" and question.has(Kind.BREAKDOWN):
            cue.kind, cue.sense = Kind.BY, "by"


def read_limits(question: Question) -> None:
    for limit in question.each(Kind.LIMIT):
        joiner = question.after(limit)
        other = question.after(joiner)
        is_pair = other.is_a(Kind.LIMIT) and not limit.limits.keys() & other.limits.keys()
        is_pair &= joiner.is_a(Kind.AND) and limit.unit in ("", other.unit)
        if is_pair and not _number_named(question, question.after(other)):
            both = other.replace(limits=limit.limits | other.limits)
            limit = question.merge([limit, joiner, other], both)
        _apply_limit(question, limit)
    is_averaged = question.has(Kind.STATISTIC, "mean") and not question.first(*NAME_A_COUNT)
    if question.first(Kind.TIMES) or (is_averaged and not question.amounts):
        # "How many times were they reopened?", "reassigned most on average"
        for flag in question.each(Kind.FILTER):
            if counter := counter_of(question, flag):
                question.merge([flag], Mention(Kind.FIELD, fields=(counter.name,)))
                question.remove(*question.each(Kind.TIMES))
    for number in question.each(Kind.NUMBER):
        _apply_number(question, number)


def counter_of(question: Question, mention: Mention) -> Field | None:
    """The count behind "reopened" or "reassigned"."""
    if mention.is_a(Kind.EVENT) and mention.sense == "updated":
        return question.role("sys_mod_count")
    is_flag = isinstance(mention.filter, Flag) and mention.filter.field in COUNTERS
    return question.role(COUNTERS[mention.filter.field]) if mention.filter and is_flag else None


def _is_top(question: Question, before: Mention, after: Mention) -> bool:
    if before.is_a(Kind.COMPARE, Kind.BETWEEN) or after.is_a(Kind.OR_MORE):
        return False
    names_things = after.is_a(Kind.SUBJECT, Kind.FILTER, Kind.UNIT) or (
        after.is_a(Kind.FIELD) and not question.is_amount(after)
    )
    is_introduced = before.is_a(Kind.NOTHING, Kind.WHICH, Kind.LIST, Kind.CHART, Kind.FOLLOW)
    is_ranked = question.has(Kind.RANK)
    return Kind.RANK in (before.kind, after.kind) or (names_things and is_introduced and is_ranked)


def _limited(sense: str, number: float, unit: str) -> Mention:
    limits = {"at_least": number, "at_most": number} if sense == "exactly" else {sense: number}
    return Mention(Kind.LIMIT, limits=limits, unit=unit)


def _with_unit(question: Question, parts: list[Mention]) -> str:
    """Takes the unit that follows the last of `parts`, if there is one."""
    unit = question.after(parts[-1])
    is_percent = unit.is_a(Kind.SHARE) and not unit.sense
    is_unit = unit.is_a(Kind.UNIT, Kind.TIMES) or is_percent or unit.text in ("time", "min")
    if unit.lead or not is_unit:
        return parts[-1].unit
    parts.append(unit)
    if unit.is_a(Kind.UNIT) or unit.text == "min":
        return unit.sense if unit.is_a(Kind.UNIT) else "minute"
    return "%" if is_percent else "times"


def _limit(question: Question, number: Mention) -> None:
    parts, before = [number], question.before(number)
    unit = _with_unit(question, parts)
    after = question.after(parts[-1])
    upper = question.after(after) if before.is_a(Kind.BETWEEN) and after.is_a(Kind.AND) else after
    other = question.after(after)
    is_either = after.is_a(Kind.OR) and other.is_a(Kind.NUMBER) and unit in ("", "times")
    if is_either and other.number == number.number + 1 and not before.is_a(Kind.COMPARE):
        parts += [after, other]  # "Once or twice"
        limits = {"at_least": number.number, "at_most": other.number}
        unit = _with_unit(question, parts)
        question.merge(parts, Mention(Kind.LIMIT, limits=limits, unit=unit))
    elif upper.is_a(Kind.NUMBER) and (upper is not after or upper.lead in ((), ("to",))):
        parts += [before, after, upper] if upper is not after else [upper]
        upper_unit = _with_unit(question, parts)
        scale = HOURS[unit] / HOURS[upper_unit] if unit in HOURS and upper_unit in HOURS else 1
        limits = {"at_least": number.number * scale, "at_most": upper.number}
        question.merge(parts, Mention(Kind.LIMIT, limits=limits, unit=upper_unit or unit))
    elif after.is_a(Kind.OR_MORE):
        parts.append(after)
        unit = unit or _with_unit(question, parts)
        question.merge(parts, _limited(after.sense, number.number, unit))
    elif before.is_a(Kind.COMPARE):
        question.merge([before, *parts], _limited(before.sense, number.number, unit))
    elif unit in ("times", "clock"):
        question.merge(parts, _limited("exactly", number.number, unit))
    elif unit in HOURS and number.follows("in"):
        question.merge(parts, _limited("at_most", number.number, unit))


def _number_named(question: Question, mention: Mention) -> Field | None:
    return (
        question.field_of(mention) if question.is_amount(mention) else counter_of(question, mention)
    )


def _apply_limit(question: Question, limit: Mention) -> None:
    """A limit applies to the number beside it, to a duration, or to the results themselves."""
    if limit.unit == "clock":
        _apply_hours(question, limit)
    elif recent := _recent_period(question, limit):
        question.merge([limit], Mention(Kind.PERIOD, "in", period=recent))
    elif _limits_results(question, limit):
        limit.kind = Kind.HAVING
    elif found := _number_beside(question, limit) or _duration_of(question, limit):
        field, parts = found
        is_denied = question.before(limit).is_a(Kind.NOT)  # The "not" must stay in front.
        condition = Range(field=field.name, **in_units_of(field, limit))
        question.add_filter([limit] if is_denied else [limit, *parts], condition)
        question.remove(*parts)


def _recent_period(question: Question, limit: Mention) -> Recent | None:
    """ "Updated within 7 days" and "not updated for over a week" count back from now."""
    verb = question.before(limit)
    if verb.sense not in ("updated", "opened", "raised") or limit.unit not in LENGTHS:
        return None
    is_denied = question.before(verb).is_a(Kind.NOT)
    if len(limit.limits) > 1 or not (is_denied or limit.limits.keys() & {"at_most", "below"}):
        return None
    return Recent.model_validate({"unit": limit.unit, "count": max(limit.limits.values())})


def _limits_results(question: Question, limit: Mention) -> bool:
    """As in "below 50%", "an average time over 5 hours" and "more than 500 incidents"."""
    before, after = question.before(limit), question.after(limit)
    is_statistic = question.is_amount(before) and question.before(before).is_a(Kind.STATISTIC)
    if limit.unit == "%" or is_statistic:
        return True
    if limit.unit or after.lead or _number_named(question, before):
        return False
    is_of_rows = question.after(limit, Kind.FILTER, Kind.EVENT).is_a(Kind.SUBJECT)
    is_of_groups = question.kind_of(before) == "category"  # "Sites with at least one P1"
    return is_of_rows or (after.is_a(Kind.FILTER) and (after.is_plural or is_of_groups))


def _number_beside(question: Question, limit: Mention) -> tuple[Field, list[Mention]] | None:
    """The field, and the mentions that the filter uses up."""
    before, after = question.before(limit, Kind.SUBJECT, Kind.NOT), question.after(limit)
    sides = [after, before] if not after.lead or after.follows("of", "in") else [before]
    for side in sides:
        field = _number_named(question, side)
        if field and (field.unit or limit.unit not in HOURS):
            # In "resolution time for tickets over 48 hours", the field is still to be measured.
            is_apart = side is before and question.before(limit).is_a(Kind.SUBJECT)
            return field, [] if is_apart and side.is_a(Kind.FIELD) else [side]
    return None


def _duration_of(question: Question, limit: Mention) -> tuple[Field, list[Mention]] | None:
    return duration_near(question, limit) if limit.unit in HOURS else None


def _apply_hours(question: Question, limit: Mention) -> None:
    """ "After 6 pm" starts at 18:00, and "from 9 am to 5 pm" ends at 17:00."""
    if not (time := question.dataset.main_time):
        return
    start = limit.limits.get("above", limit.limits.get("at_least"))
    end = limit.limits.get("below", limit.limits.get("at_most"))
    if start is not None and start == end:
        end = start + 1
    is_overnight = start is not None and end is not None and start > end
    if is_overnight:
        start, end = end, start
    hours = Range(field=f"{time.name}.hour", at_least=start, below=end, negate=is_overnight)
    question.add_filter([limit], hours)


def _apply_number(question: Question, number: Mention) -> None:
    """A number that stands alone is a year, or an exact amount: "with 3 reassignments"."""
    if number.text.isdigit() and number.number in YEARS:
        year = Written(int(number.number), months=12).dates(question.dataset.now.date())
        question.merge([number], Mention(Kind.PERIOD, "in", period=year))
        return
    for side in (question.after(number), question.before(number)):
        if question.kind_of(side) == "number" and not question.before(side).is_a(Kind.STATISTIC):
            name = question.field_of(side).name
            exactly = Range(field=name, at_least=number.number, at_most=number.number)
            question.add_filter([side, number], exactly)
            return
