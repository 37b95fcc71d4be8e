"""Rules that tie periods, buckets and weekdays to a time column: opened, resolved or another."""

from itertools import combinations, product

from services.analysis.errors import Unclear
from services.analysis.fields import Field
from services.analysis.parsing.desk_words import COUNTERS
from services.analysis.parsing.mentions import Kind, Mention, Question
from services.servicenow.filters import During, Flag
from services.text.periods import LENGTHS, Calendar, Dates, Period, calendar_unit


def read_period_before(question: Question) -> None:
    """As in "and the week before that?", after a question about one week."""
    periods = _previous_periods(question)
    for unit in question.each(Kind.UNIT):
        cue = question.after(unit)
        if not (periods and cue.text.lower() == "before" and not cue.lead):
            continue
        period = periods[0]
        start, end = period.bounds(question.dataset.now)
        if calendar_unit((start, end)) == unit.sense:
            earlier: Period = Dates.of((start - LENGTHS[unit.sense], start))
            if isinstance(period, Calendar):
                earlier = Calendar(unit=period.unit, ago=period.ago + 1)
            question.merge([unit, cue], Mention(Kind.PERIOD, "in", period=earlier))


def read_periods(question: Question) -> None:
    for mention in question.each(Kind.PERIOD):
        periods, parts = [mention.period], [mention]
        while (joiner := question.after(parts[-1])).is_a(Kind.AND, Kind.OR, Kind.VERSUS):
            other = question.after(joiner, Kind.AND)
            if not other.is_a(Kind.PERIOD) or {other.sense, mention.sense} != {"in"}:
                break
            periods.append(other.period)
            parts += [joiner, other]
        for other in question.each(Kind.PERIOD):  # "Compare March with April"
            if other not in parts and other.sense == "in" and question.has(Kind.VERSUS):
                periods, parts = [*periods, other.period], [*parts, other]
        if len(periods) == 1 and question.before(mention).is_a(Kind.VERSUS):
            periods += _previous_periods(question)  # "Compared with last month"
        _refuse_undated_verb(question, mention)
        _read_deadline(question, mention)
        time = time_of(question, mention)
        condition = During.model_validate(
            {
                "field": time.name,
                "periods": _in_one_year(parts) or periods,
                "relation": mention.sense,
            }
        )
        is_listed = any(part.is_a(Kind.AND) for part in parts) and question.has(Kind.BY)
        is_compared = len(periods) > 1 and (is_listed or question.has(Kind.VERSUS))
        question.add_filter(parts, condition).sense = "versus" if is_compared else ""
    _refuse_clashing_periods(question)
    for mention in question.each(Kind.FIELD, Kind.FILTER):
        _move_time_part(question, mention)


def time_of(question: Question, mention: Mention) -> Field:
    """The time column that a period or bucket is about. The nearest verb decides."""
    place = question.place(mention)
    events = [event for event in question.each(Kind.EVENT) if event.fields]
    after = question.after(mention)
    adjoining = (
        [after]
        if after in events and mention.is_a(Kind.UNIT) and after.lead in ((), ("of",))
        else []
    )
    earlier = [event for event in reversed(events) if question.place(event) < place]
    if event := next(iter([*adjoining, *earlier, *events]), None):
        event.is_spent = True
        return question.field_of(event)
    if previous := question.previous:
        names = [f.field for f in previous.filters if isinstance(f, During)]
        if name := previous.bucket.field if previous.bucket else next(iter(names), None):
            return question.dataset.field(name)
    if opened := question.role("opened_at"):
        return opened
    if not question.dataset.times:
        raise Unclear(f"This data has no dates, so “{mention.text}” cannot be applied to it.")
    return question.settle(mention.text, [time.name for time in question.dataset.times])


def read_open_as_a_verb(question: Question) -> None:
    """ "How many did we open in March?" is not about those that are open now."""
    opened = question.role("opened_at")
    for flag in question.each(Kind.FILTER):
        words = [w for m in question.mentions[: question.place(flag) + 1] for w in m.lead]
        is_verb = "did" in words and not {"have", "stay", "remain"}.intersection(words)
        is_verb |= flag.text.lower() == "opens" or flag.lead[-1:] in (("we",), ("they",), ("from",))
        end = question.after(flag)
        is_verb |= end.is_a(Kind.EVENT) and end.lead == ("to",)  # "Open-to-close time"
        is_adjective = question.after(flag).is_a(Kind.SUBJECT) and not flag.lead
        if opened and flag.filter == Flag(field="open") and is_verb and not is_adjective:
            question.merge([flag], Mention(Kind.EVENT, "opened", fields=(opened.name,)))


def _read_deadline(question: Question, period: Mention) -> None:
    """ "Resolved by 31 March" and "opened through April" take in all that came before."""
    by = question.before(period)
    is_by = by.text.lower() == "by" and question.before(by).is_a(Kind.EVENT) and not period.lead
    if period.sense == "in" and (is_by or period.lead in (("through",), ("up", "through"))):
        period.sense = "until"
        question.remove(*[by] * is_by)


def _refuse_undated_verb(question: Question, period: Mention) -> None:
    """A count of reopenings does not say when they happened."""
    verb = question.before(period)
    is_counted = isinstance(verb.filter, Flag) and verb.filter.field in COUNTERS
    if is_counted and not any(event.fields for event in question.each(Kind.EVENT)):
        raise Unclear(
            f"This data does not record when a ticket was {verb.text.lower()}.",
            f"You can ask about those opened {period.text} that were {verb.text.lower()}.",
        )


def _refuse_clashing_periods(question: Question) -> None:
    """No time lies in two periods that are apart, so a zero would only hide a misreading."""
    now = question.dataset.now
    for one, other in combinations(question.each(Kind.FILTER), 2):
        this, that = one.filter, other.filter
        if not (isinstance(this, During) and isinstance(that, During)) or this.field != that.field:
            continue
        pairs = product(*([period.bounds(now) for period in f.periods] for f in (this, that)))
        overlap = any(a[0] < b[1] and b[0] < a[1] for a, b in pairs)
        if this.relation == that.relation == "in" and not overlap:
            raise Unclear(
                f"“{one.text}” and “{other.text}” do not overlap.",
                "Name one period, or join the two with “and”.",
            )


def _previous_periods(question: Question) -> list[Period]:
    filters = question.previous.filters if question.previous else []
    return [f.periods[0] for f in filters if isinstance(f, During) and f.relation == "in"]


def _in_one_year(parts: list[Mention]) -> list[Dates]:
    """In "March and April 2025", the year is that of both."""
    named = [part for part in parts if isinstance(part.period, Dates)]
    periods = [part.period for part in named if isinstance(part.period, Dates)]
    if len(periods) < 2 or len(named) * 2 - 1 < len(parts) or not named[-1].text[-4:].isdigit():
        return []
    year = periods[-1].first.year
    return [
        period if part.text[-4:].isdigit() else period.in_year(year)
        for part, period in zip(named, periods, strict=True)
    ]


def _move_time_part(question: Question, mention: Mention) -> None:
    """ "Resolved on a Monday" is about the weekday of resolving, not of opening."""
    condition, main = mention.filter, question.dataset.main_time
    name = condition.field if condition else mention.fields[0]
    start, _, part = name.rpartition(".")
    if main and start == main.name and part in ("weekday", "weekend", "hour"):
        name = f"{time_of(question, mention).name}.{part}"
        if condition:
            mention.filter = condition.model_copy(update={"field": name})
        else:
            mention.fields = (name,)
