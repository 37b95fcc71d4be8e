"""Rules for numbers: the N of a top N, percentiles, limits, and the durations they apply to."""

from itertools import pairwise

from services.analysis.errors import Unclear
from services.analysis.fields import Field
from services.analysis.plan import HOURS_IN, Flag, Range
from services.analysis.reading.dates import Written
from services.analysis.reading.desk_words import COUNTERS
from services.analysis.reading.mentions import Kind, Mention, Question
from services.analysis.terms import between

HOURS = {unit[:-1]: hours for unit, hours in HOURS_IN.items()}
HOURS |= {"month": 30 * 24, "quarter": 91 * 24, "year": 365 * 24}
TO_AN_END = ("to", "until", "till", "from", "for")


def read_numbers(question: Question) -> None:
    for number in question.each(Kind.NUMBER):
        before, after = question.before(number), question.after(number)
        is_counted = not number.unit and number.number % 1 == 0 and number.number > 0
        if after.is_a(Kind.STATISTIC) and after.sense == "percentile":
            question.merge([number, after], after.but(number=number.number))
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


def read_durations(question: Question) -> None:
    """Finds the duration meant by "how long", "hours to resolve" or "slowest"."""
    for unit in question.each(Kind.UNIT):
        following = question.after(unit, Kind.LASTING, Kind.BETWEEN)
        is_bucket = question.before(unit).is_a(Kind.BY, Kind.WHICH, Kind.TOP) or not unit.is_plural
        if is_bucket or following.is_a(Kind.FIELD):
            continue
        is_span = following.follows(*TO_AN_END) or question.after(unit).is_a(Kind.BETWEEN)
        if (following.is_a(Kind.EVENT) and is_span) or _is_open(following):
            field, parts = _duration_near(question, unit)
            question.merge(
                [unit, *parts], Mention(Kind.FIELD, fields=(field.name,), unit=unit.sense)
            )
    for cue in question.each(Kind.LASTING, Kind.RANK):
        if cue.is_a(Kind.RANK) and cue.sense not in ("longest", "shortest"):
            continue
        has_limit = any(limit.unit in HOURS for limit in question.each(Kind.LIMIT))
        is_named = any(_unit_of(question, field) for field in question.each(Kind.FIELD))
        if is_named or (has_limit and cue.sense == "took"):
            question.remove(*[cue] * cue.is_a(Kind.LASTING))
            continue
        if cue.is_a(Kind.LASTING) and question.before(cue).is_a(Kind.WHICH, Kind.BY):
            continue  # "What time" is not a duration.
        before = question.before(cue)
        if not cue.lead and (before.sense == "handled" or before.text.lower() == "call"):
            continue  # Handling time and call duration are not the time to resolve.
        field, parts = _duration_near(question, cue)
        named = Mention(Kind.FIELD, text=cue.text, fields=(field.name,))
        question.remove(*parts)
        question.mentions.insert(question.place(cue) + 1, named)
        question.remove(*[cue] * cue.is_a(Kind.LASTING))


def read_limits(question: Question) -> None:
    for limit in question.each(Kind.LIMIT):
        joiner = question.after(limit)
        other = question.after(joiner)
        is_pair = other.is_a(Kind.LIMIT) and not limit.limits.keys() & other.limits.keys()
        is_pair &= joiner.is_a(Kind.AND) and limit.unit in ("", other.unit)
        if is_pair and not _number_named(question, question.after(other)):
            both = other.but(limits=limit.limits | other.limits)
            limit = question.merge([limit, joiner, other], both)
        _apply_limit(question, limit)
    if question.first(Kind.TIMES):  # "How many times were they reopened?"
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


def in_units_of(field: Field, mention: Mention) -> dict[str, float]:
    if mention.unit in HOURS and not field.unit:
        raise Unclear(f"{field.label} is not a duration, so “{mention.text}” does not fit it.")
    scale = (
        HOURS[mention.unit] / HOURS_IN[field.unit] if field.unit and mention.unit in HOURS else 1
    )
    return {name: limit * scale for name, limit in mention.limits.items()}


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
    if unit.lead or not (
        unit.is_a(Kind.UNIT, Kind.TIMES) or is_percent or unit.text in ("time", "min")
    ):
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
    if upper.is_a(Kind.NUMBER) and (upper is not after or upper.lead in ((), ("to",))):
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
    if limit.unit == "clock":
        _apply_hours(question, limit)
        return
    before, after = question.before(limit, Kind.SUBJECT, Kind.NOT), question.after(limit)
    counts_rows = question.after(limit, Kind.FILTER, Kind.EVENT).is_a(Kind.SUBJECT) or (
        after.is_a(Kind.FILTER) and after.is_plural
    )
    is_of_result = question.is_amount(before) and question.before(before).is_a(Kind.STATISTIC)
    if limit.unit == "%" or (is_of_result and question.before(limit) is before):
        limit.kind = Kind.HAVING
        return
    if not limit.unit and counts_rows and not after.lead and not _number_named(question, before):
        limit.kind = Kind.HAVING
        return
    is_measured = question.before(before).is_a(Kind.STATISTIC) or question.before(limit).is_a(
        Kind.SUBJECT
    )
    for side in [after] * (not after.lead or after.follows("of", "in")) + [before]:
        field = _number_named(question, side)
        if field and (limit.unit in HOURS) <= bool(field.unit):
            parts = (
                [limit]
                if side is before and is_measured and side.is_a(Kind.FIELD)
                else [side, limit]
            )
            if side is before and question.before(limit).is_a(Kind.NOT):
                question.remove(side)
                parts = [limit]
            question.add_filter(parts, Range(field=field.name, **in_units_of(field, limit)))
            return
    if limit.unit in HOURS:
        field, parts = _duration_near(question, limit)
        question.add_filter([limit, *parts], Range(field=field.name, **in_units_of(field, limit)))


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
    """ "With 3 reassignments", or else a year."""
    for side in (question.after(number), question.before(number)):
        is_measured = question.before(side).is_a(Kind.STATISTIC)
        if (
            question.kind_of(side) == "number"
            and not is_measured
            and not 1990 <= number.number <= 2100
        ):
            name = question.field_of(side).name
            exactly = Range(field=name, at_least=number.number, at_most=number.number)
            question.add_filter([side, number], exactly)
            return
    if number.text.isdigit() and 1990 <= number.number <= 2100:
        year = Written(int(number.number), months=12).dates(question.dataset.now.date())
        question.merge([number], Mention(Kind.PERIOD, "in", period=year))


def _unit_of(question: Question, mention: Mention) -> str | None:
    return question.dataset.field(mention.fields[0]).unit


def _is_open(mention: Mention) -> bool:
    return mention.filter == Flag(field="open")


def _duration_near(question: Question, anchor: Mention) -> tuple[Field, list[Mention]]:
    """The duration that `anchor` is about, and the other mentions that name it."""
    dataset = question.dataset
    events = [event for event in question.each(Kind.EVENT) if event.fields]
    for start, end in pairwise(events):
        cue, joiner = question.before(start), question.before(end)
        parts = [start, end, *([cue, joiner] if cue.is_a(Kind.BETWEEN) else [])]
        if joiner is start and end.follows("after", "of") and start.sense != "opened":
            start, end = end, start
        elif not (cue.is_a(Kind.BETWEEN) or (joiner is start and end.follows("to", "until"))):
            continue
        if found := _duration(question, start.fields[0], end.fields[0]):
            return found, parts
    # "Took 2 days to resolve" says more than a "closed" elsewhere in the question does.
    events.sort(
        key=lambda e: (not e.follows("to"), abs(question.place(e) - question.place(anchor)))
    )
    opened = dataset.main_time
    for event in events:
        is_own = event.follows("to") or not question.after(event).is_a(Kind.PERIOD)
        if opened and (found := _duration(question, opened.name, event.fields[0])):
            return found, [event] * is_own
    still_open = next(filter(_is_open, question.each(Kind.FILTER)), None)
    took = question.role("time_to_resolve", "time_to_close")
    is_past = still_open and still_open.follows("were", "was", "stay", "stayed", "remained")
    if still_open and is_past and took:
        return took, [still_open]
    is_about_age = any(word in anchor.text.lower() for word in ("older", "younger", "newer"))
    if (still_open or is_about_age or question.has(Kind.BACKLOG)) and "age" in dataset.roles:
        return dataset.roles["age"], []
    if question.previous and (name := question.previous.measure.field) and dataset.field(name).unit:
        return dataset.field(name), []
    durations = [took] if took else [field for field in dataset.offered("number") if field.unit]
    if not durations:
        raise Unclear(f"This data has no duration that “{anchor.text}” could be about.")
    return question.settle(anchor.text, [field.name for field in durations]), []


def _duration(question: Question, start: str, end: str) -> Field | None:
    dataset = question.dataset
    terms = filter(None, (question.role("time_to_resolve"), question.role("time_to_close")))
    named = next((term for term in terms if term.columns == (start, end)), None)
    return named or dataset.fields.get(between(dataset.field(start), dataset.field(end)))
